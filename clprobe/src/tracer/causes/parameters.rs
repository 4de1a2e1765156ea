//! A kernel's parameters, from its source. Drivers tell them only if the program has asked at its build, and
//! adding that option would change the program's binaries and the keys of its caches.
//!
//! A wrong type would send the user after a mistake that is not there, so whatever is a guess is left out.

use std::collections::VecDeque;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use cl_source::declarations::{Arena, File, Files, Passed, Prelude, parse};
use cl_source::options::BuildOptions;
use clprobe_layer::protocol::Function;
use clprobe_layer::protocol::records::Build;
use rustc_hash::FxHashMap;

use crate::tracer::reader::Texts;
use crate::tracer::trace_start::TraceStart;

/// The oldest sources are forgotten once all have more bytes than this.
const MAX_SOURCE_BYTES: usize = 64 << 20;

#[derive(Clone, PartialEq)]
pub struct Parameter {
    pub name: String,
    /// Such as `global const float* x`, or the name alone if the type is not known.
    pub declaration: String,
    pub takes: Takes,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Takes {
    /// A value of this many bytes.
    Value(u64),
    LocalMemory,
    /// A handle of this type.
    Object(&'static str),
    Unknown,
}

type Signatures = FxHashMap<String, Rc<[Parameter]>>;

/// The sources of all processes' builds, because a forked child launches what its parent has built.
#[derive(Default)]
pub struct Sources {
    by_id: FxHashMap<u64, Source>,
    /// The id and the size of each, the oldest first.
    order: VecDeque<(u64, usize)>,
    bytes: usize,
    trace_start: TraceStart,
}

enum Source {
    Compiled(Compiled),
    /// The ids of a link's inputs.
    Linked(Vec<u64>),
}

struct Compiled {
    text: String,
    options: String,
    /// The program's folder at the build. `None` if it is not known where the headers came from.
    folder: Option<PathBuf>,
    /// Only a failure needs the parameters, so a source is not read before.
    kernels: Option<Signatures>,
}

impl Sources {
    pub fn add(&mut self, build: &Build, [code, options, _, folder]: &Texts) {
        let folder = Some(PathBuf::from(OsStr::from_bytes(folder)))
            .filter(|it| it.is_absolute() && build.hides_source == 0);
        // Builds of one text share an id, though each may have found other headers.
        if let Some(Source::Compiled(earlier)) = self.by_id.get_mut(&build.id) {
            earlier.folder.take_if(|it| Some(&*it) != folder.as_ref());
            earlier.kernels = None;
        }
        if code.is_empty() || self.by_id.contains_key(&build.id) {
            return;
        }
        let [text, options] = [code, options].map(|it| String::from_utf8_lossy(it).into_owned());
        let source = match build.function == Function::clLinkProgram as u8 {
            true => Source::Linked(
                code.as_chunks().0.iter().map(|id| u64::from_ne_bytes(*id)).collect(),
            ),
            false => Source::Compiled(Compiled { text, options, folder, kernels: None }),
        };
        self.by_id.insert(build.id, source);
        self.order.push_back((build.id, code.len()));
        self.bytes += code.len();
        while self.bytes > MAX_SOURCE_BYTES
            && let Some((id, bytes)) = self.order.pop_front()
        {
            self.by_id.remove(&id);
            self.bytes -= bytes;
        }
    }

    pub fn parameters(&mut self, build: u64, kernel: &str) -> Option<Rc<[Parameter]>> {
        match self.by_id.get_mut(&build)? {
            Source::Compiled(source) => {
                if source.kernels.is_none() {
                    source.kernels = Some(signatures(source, self.trace_start).unwrap_or_default());
                }
                source.kernels.as_ref()?.get(kernel).cloned()
            }
            // The list is taken out, so that the search ends even if the ids form a circle.
            Source::Linked(inputs) => {
                let inputs = std::mem::take(inputs);
                let found = inputs.iter().find_map(|input| self.parameters(*input, kernel));
                self.by_id.insert(build, Source::Linked(inputs));
                found
            }
        }
    }
}

fn signatures(source: &Compiled, trace_start: TraceStart) -> Option<Signatures> {
    let (arena, options) = (Arena::default(), BuildOptions::parse(&source.options).ok()?);
    let folder = source.folder.as_deref().unwrap_or(Path::new("/"));
    let include_folders = Vec::from_iter(options.include_folders().map(|it| folder.join(it)));
    let mut files = Files::new(&arena, folder, include_folders.clone());
    let root = File::new("source.cl", &source.text, &arena).ok()?;
    let unit = parse(&mut files, &Prelude::of(&options), vec![root]).ok()?;
    let is_certain = |header: &Path| {
        source.folder.is_some()
            && trace_start.finds_unchanged(header)
            && !has_rival(header, folder, &include_folders)
    };
    files.paths().all(is_certain).then_some(())?;
    let kernels = unit.kernels.into_iter().filter_map(|found| found.kernel.ok());
    let kernels = kernels.filter(|kernel| !kernel.has_guessed_names).map(|kernel| {
        let parameters = kernel.parameters.iter().map(|parameter| Parameter {
            name: parameter.name.to_owned(),
            declaration: match parameter.is_guessed {
                true => parameter.name.to_owned(),
                false => parameter.declaration.clone(),
            },
            takes: match &parameter.passed {
                _ if parameter.is_guessed => Takes::Unknown,
                Passed::Value(ty) => unit
                    .types
                    .layout(ty, kernel.place)
                    .map_or(Takes::Unknown, |it| Takes::Value(it.size)),
                Passed::Pointer { space: "local", .. } => Takes::LocalMemory,
                Passed::Sampler => Takes::Object("cl_sampler"),
                Passed::Pointer { .. } | Passed::Image | Passed::Pipe(_) => Takes::Object("cl_mem"),
            },
        });
        (kernel.name.to_owned(), parameters.collect())
    });
    Some(kernels.collect())
}

/// Whether a header of the current folder has a namesake in a folder of `-I`. Each driver has its own
/// order for the two.
fn has_rival(header: &Path, folder: &Path, include_folders: &[PathBuf]) -> bool {
    header.strip_prefix(folder).is_ok_and(|name| {
        include_folders.iter().any(|it| it.join(name).canonicalize().is_ok_and(|it| it != header))
    })
}
