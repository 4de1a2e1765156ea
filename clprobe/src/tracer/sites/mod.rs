//! Finds the line of the program's own code that made a call, from a stack of return addresses and
//! the line of Python that it runs under.

mod symbols;
mod wrappers;

use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use cl_profile::Site;
use cl_profile::ledger::SiteId;
use clprobe_layer::protocol::MAX_SITES;
use clprobe_layer::protocol::records::{self, NO_SITE, PythonLine};
use rustc_hash::FxHashMap;

pub use self::symbols::Symbols;
use super::reader::{Texts, text_of};

pub fn site_id(number: u32) -> Option<SiteId> {
    (number != NO_SITE).then_some(SiteId(number))
}

/// The stacks of one process.
#[derive(Clone, Default)]
pub struct Stacks {
    modules: Vec<PathBuf>,
    code: Vec<Mapping>,
    /// The frames of each site, and the id of its line of Python.
    sites: FxHashMap<SiteId, (Box<[Frame]>, u32)>,
    python_lines: FxHashMap<u32, Site>,
}

#[derive(Clone)]
struct Mapping {
    addresses: Range<u64>,
    start: Frame,
}

/// A return address, as a position in a file.
#[derive(Clone, Copy)]
struct Frame {
    module: u32,
    offset: u32,
}

impl Stacks {
    /// Reads lines of `/proc/PID/maps`, which then apply to the stacks that are added later.
    pub fn set_mappings(&mut self, lines: &[u8]) {
        self.code =
            lines.split(|byte| *byte == b'\n').filter_map(|line| self.mapping(line)).collect();
    }

    fn mapping(&mut self, line: &[u8]) -> Option<Mapping> {
        let (fields, path) = line.split_at(line.iter().position(|byte| *byte == b'/')?);
        let mut fields = str::from_utf8(fields)
            .ok()?
            .split([' ', '-'])
            .filter_map(|it| u64::from_str_radix(it, 16).ok());
        let (addresses, offset) = (fields.next()?..fields.next()?, fields.next()?.try_into().ok()?);
        let path = Path::new(OsStr::from_bytes(path));
        let module = self.modules.iter().position(|known| known == path).unwrap_or_else(|| {
            self.modules.push(path.to_owned());
            self.modules.len() - 1
        });
        Some(Mapping { addresses, start: Frame { module: module as u32, offset } })
    }

    pub fn add_line(
        &mut self,
        PythonLine { id, number }: PythonLine,
        [file, function, ..]: &Texts,
    ) {
        let mut site = Site::default();
        (site.file, site.function, site.line) =
            (Some(text_of(file)), Some(text_of(function)), Some(number));
        self.python_lines.extend((id <= MAX_SITES as u32).then_some((id, site)));
    }

    pub fn add(&mut self, records::Site { id, line }: records::Site, return_addresses: &[u8]) {
        let frame = |bytes: &[u8; 8]| {
            let address = u64::from_ne_bytes(*bytes);
            let Mapping { addresses, start } =
                self.code.iter().find(|it| it.addresses.contains(&address))?;
            let offset = start.offset.checked_add((address - addresses.start).try_into().ok()?)?;
            Some(Frame { offset, ..*start })
        };
        if id <= MAX_SITES as u32 {
            let frames = return_addresses.as_chunks().0.iter().take(64).filter_map(frame).collect();
            self.sites.insert(SiteId(id), (frames, line));
        }
    }

    /// The innermost place in the stack that is outside every wrapper library. If a wrapper's own
    /// thread made the call, this is the wrapper's innermost place.
    ///
    /// Under Python, a place in machine code counts only if it has a line, as the user's own extension
    /// does when it is built with debug info. Otherwise the site is the line of Python.
    pub fn name(&self, id: SiteId, symbols: &mut Symbols) -> Option<Site> {
        let ((frames, line), mut first) = (self.sites.get(&id)?, None);
        let in_python = self.python_lines.get(line);
        for Frame { module, offset } in frames {
            let module = &self.modules[*module as usize];
            if wrappers::is_system_module(module) {
                continue;
            }
            // The byte before a return address is a part of the call.
            for site in symbols.sites_at(module, offset.saturating_sub(1).into()) {
                if !wrappers::is_wrapper(site) && (in_python.is_none() || site.line.is_some()) {
                    return Some(site.clone());
                }
                first.get_or_insert_with(|| site.clone());
            }
        }
        in_python.cloned().or(first)
    }
}
