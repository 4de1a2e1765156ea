//! A kernel's parameters, from its source. Drivers tell them only if the program has asked at its build, and
//! adding that option would change the program's binaries and the keys of its caches.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::rc::Rc;

use cl_source::declarations::{Arena, File, Files, Passed, Prelude, parse};
use cl_source::options::BuildOptions;
use clprobe_layer::protocol::Function;
use clprobe_layer::protocol::records::Build;
use rustc_hash::FxHashMap;

use crate::tracer::reader::Texts;

/// The oldest sources are forgotten once all have more bytes than this.
const MAX_SOURCE_BYTES: usize = 64 << 20;

#[derive(Clone, PartialEq)]
pub struct Parameter {
    pub name: String,
    /// Such as `global const float* x`.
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
}

enum Source {
    /// Only a failure needs the parameters, so a source is not read before.
    Unread {
        text: String,
        options: String,
    },
    Read(Signatures),
    /// The ids of a link's inputs.
    Linked(Vec<u64>),
}

impl Sources {
    pub fn add(&mut self, build: &Build, [code, options, ..]: &Texts) {
        if code.is_empty() || self.by_id.contains_key(&build.id) {
            return;
        }
        let [text, options] = [code, options].map(|it| String::from_utf8_lossy(it).into_owned());
        let source = match build.function == Function::clLinkProgram as u8 {
            true => Source::Linked(
                code.as_chunks().0.iter().map(|id| u64::from_ne_bytes(*id)).collect(),
            ),
            false => Source::Unread { text, options },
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

    /// Headers are looked for from the current folder of the process `pid`.
    pub fn parameters(&mut self, build: u64, kernel: &str, pid: u32) -> Option<Rc<[Parameter]>> {
        let source = self.by_id.get_mut(&build)?;
        if let Source::Unread { text, options } = source {
            let folder = std::fs::read_link(format!("/proc/{pid}/cwd")).unwrap_or(".".into());
            *source = Source::Read(signatures(text, options, folder).unwrap_or_default());
        }
        match source {
            Source::Read(kernels) => kernels.get(kernel).cloned(),
            // The list is taken out, so that the search ends even if the ids form a circle.
            Source::Linked(inputs) => {
                let inputs = std::mem::take(inputs);
                let found = inputs.iter().find_map(|input| self.parameters(*input, kernel, pid));
                self.by_id.insert(build, Source::Linked(inputs));
                found
            }
            Source::Unread { .. } => None,
        }
    }
}

fn signatures(text: &str, options: &str, folder: PathBuf) -> Option<Signatures> {
    let (arena, options) = (Arena::default(), BuildOptions::parse(options).ok()?);
    let mut files =
        Files::new(&arena, &folder, options.include_folders().map(|it| folder.join(it)).collect());
    let root = File::new("source.cl", text, &arena).ok()?;
    let unit = parse(&mut files, &Prelude::of(&options), vec![root]).ok()?;
    let kernels = unit.kernels.into_iter().filter_map(|found| found.kernel.ok()).map(|kernel| {
        let parameters = kernel.parameters.iter().map(|parameter| Parameter {
            name: parameter.name.to_owned(),
            declaration: parameter.declaration.clone(),
            takes: match &parameter.passed {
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
