//! What a program or library says of an address: its debug info, or else its symbols.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs::File;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use addr2line::Loader;
use cl_profile::Site;
use object::{Object, ObjectSegment, ObjectSymbol, ReadCache, SymbolKind};

use crate::demangle;

/// The modules that have been opened, for all processes.
#[derive(Default)]
pub struct Symbols(HashMap<PathBuf, Module>);

#[derive(Default)]
struct Module {
    /// Ranges of the file, and the addresses of their starts.
    segments: Vec<(Range<u64>, u64)>,
    functions: Vec<(Range<u64>, String)>,
    debug_info: Option<Loader>,
    sites: HashMap<u64, Vec<Site>>,
}

impl Symbols {
    /// A site for each function that was inlined at this position of the file, innermost first.
    pub fn sites_at(&mut self, file: &Path, offset: u64) -> &[Site] {
        let module =
            self.0.entry(file.to_owned()).or_insert_with(|| Module::open(file).unwrap_or_default());
        if !module.sites.contains_key(&offset) {
            module.sites.insert(offset, module.look_up(file, offset));
        }
        &module.sites[&offset]
    }
}

impl Module {
    fn open(file: &Path) -> Option<Self> {
        let data = ReadCache::new(File::open(file).ok()?);
        let object = object::File::parse(&data).ok()?;
        let segments = object.segments().map(|segment| {
            let (start, len) = segment.file_range();
            (start..start.saturating_add(len), segment.address())
        });
        let symbols = object.symbols().chain(object.dynamic_symbols());
        let functions =
            symbols.filter(|symbol| symbol.kind() == SymbolKind::Text).filter_map(|symbol| {
                Some((
                    symbol.address()..symbol.address().checked_add(symbol.size())?,
                    symbol.name().ok()?.to_owned(),
                ))
            });
        let debug_file = match object.has_debug_symbols() {
            true => Some(file.to_owned()),
            false => separate_debug_files(&object, file).into_iter().find(|it| it.is_file()),
        };
        Some(Self {
            segments: segments.collect(),
            functions: functions.collect(),
            debug_info: debug_file.and_then(|file| Loader::new(file).ok()),
            sites: HashMap::new(),
        })
    }

    fn look_up(&self, file: &Path, offset: u64) -> Vec<Site> {
        let segment = self.segments.iter().find(|(range, _)| range.contains(&offset));
        let address =
            segment.map_or(offset, |(range, start)| start.wrapping_add(offset - range.start));
        let mut sites =
            self.debug_info.as_ref().and_then(|it| lines_at(it, address)).unwrap_or_default();
        sites.resize_with(sites.len().max(1), Site::default);
        let symbol = self.functions.iter().find(|(range, _)| range.contains(&address));
        if let (Some(outermost), Some((_, name))) = (sites.last_mut(), symbol) {
            // Debug info of lines alone names a function without its namespace.
            outermost.function =
                demangled(name).or(outermost.function.take()).or(Some(name.clone()));
        }
        for site in sites.iter_mut().filter(|site| site.line.is_none()) {
            site.address =
                Some(format!("{}+{address:#x}", file.file_name().unwrap_or_default().display()));
        }
        sites
    }
}

fn lines_at(debug_info: &Loader, address: u64) -> Option<Vec<Site>> {
    let (mut frames, mut sites) = (debug_info.find_frames(address).ok()?, Vec::new());
    while let Some(frame) = frames.next().ok()? {
        let mut site = Site::default();
        let name = frame.function.as_ref().and_then(|function| function.raw_name().ok());
        site.function = name.map(|name| demangled(&name).unwrap_or(name.into()));
        if let Some(location) = frame.location {
            (site.file, site.line) =
                (location.file.map(String::from), location.line.filter(|line| *line > 0));
        }
        sites.push(site);
    }
    Some(sites)
}

fn demangled(symbol: &str) -> Option<String> {
    // A C++ name without parameters also parses as a Rust name, with the same result.
    let rust = rustc_demangle::try_demangle(symbol).ok();
    rust.map(|name| format!("{name:#}")).or_else(|| demangle::cpp(symbol))
}

/// Where distributions and `objcopy --add-gnu-debuglink` put what they strip.
fn separate_debug_files<'a>(object: &impl Object<'a>, file: &Path) -> Vec<PathBuf> {
    let by_id =
        object.build_id().ok().flatten().and_then(<[u8]>::split_first).map(|(first, rest)| {
            let rest = String::from_iter(rest.iter().map(|byte| format!("{byte:02x}")));
            format!("/usr/lib/debug/.build-id/{first:02x}/{rest}.debug").into()
        });
    let link = object.gnu_debuglink().ok().flatten().map(|(name, _)| OsStr::from_bytes(name));
    let beside = link
        .into_iter()
        .flat_map(|name| [file.with_file_name(name), file.with_file_name(".debug").join(name)]);
    by_id.into_iter().chain(beside).collect()
}
