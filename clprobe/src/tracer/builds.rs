//! Records which programs were built, from which source and options, and how often.

use std::path::PathBuf;
use std::time::Duration;

use cl_profile::ledger::{Habit, SiteId, Tallies};
use cl_profile::{Fingerprint, ProgramStats};
use cl_source::declarations::Outline;
use cl_source::headers::{Header, Headers, includes_nothing};
use clprobe_layer::protocol::Function;
use clprobe_layer::protocol::records::Build;
use rustc_hash::{FxHashMap, FxHashSet};

use super::reader::{Texts, text_of};
use super::sites::site_id;
use super::trace_start::TraceStart;

/// Past this many different builds, further ones are not told apart.
const MAX_BUILDS: usize = 1 << 15;

/// The magic number of SPIR-V. The layer does not see specialization constants, so two builds of
/// the same SPIR-V may differ.
const SPIR_V: u32 = 0x0723_0203;

/// A source and its headers are outlined only up to this size, since their tokens take much memory.
const LONGEST_OUTLINED: usize = 2 << 20;

/// pyopencl appends this, a random number and [`CACHE_DEFEAT_END`] to a source that it caches itself.
const CACHE_DEFEAT_START: &[u8] = b"\n\n__constant int pyopencl_defeat_cache_";
const CACHE_DEFEAT_END: &[u8] = b" = 0;";

const LONGEST_OPTIONS: usize = 4096;
const MAX_KERNELS: usize = 1000;

/// The fingerprint of each build, by the layer's id. All processes share them, because a forked
/// child launches what its parent has built.
#[derive(Default)]
pub struct Fingerprints {
    builds: FxHashMap<u64, Built>,
    trace_start: TraceStart,
}

#[derive(Clone, Default)]
struct Built {
    fingerprint: Fingerprint,
    /// The files that the build may have read. `None` if those and the fingerprint do not cover all
    /// of the program's source, as for a binary.
    headers: Option<Vec<PathBuf>>,
    outline: Option<Outline>,
}

impl Fingerprints {
    pub fn of(&self, id: u64) -> Fingerprint {
        self.builds.get(&id).map(|built| built.fingerprint.clone()).unwrap_or_default()
    }

    fn add(&mut self, build: &Build, code: &[u8], options: &str) -> Built {
        let known = |id| self.builds.get(&id).cloned().unwrap_or_default();
        if build.is_known != 0 {
            return known(build.id);
        }
        let built = if build.function == Function::clLinkProgram as u8 {
            let ids = code.as_chunks().0.iter().map(|id| u64::from_ne_bytes(*id));
            let parts = Vec::from_iter(ids.map(known));
            let hashes =
                Vec::from_iter(parts.iter().flat_map(|part| part.fingerprint.hash.to_le_bytes()));
            let headers: Option<Vec<_>> = parts.into_iter().map(|part| part.headers).collect();
            let headers = headers.filter(|lists| !lists.is_empty()).map(|lists| lists.concat());
            Built { fingerprint: Fingerprint::new(&hashes, options), headers, outline: None }
        } else {
            let is_source = !code.is_empty()
                && build.hides_source == 0
                && !code.starts_with(&SPIR_V.to_ne_bytes());
            let code = without_cache_defeat(code).unwrap_or(code);
            let source = is_source.then(|| String::from_utf8_lossy(code));
            let headers = source.as_ref().and_then(|source| headers_of(source, options));
            Built {
                fingerprint: Fingerprint::new(code, options),
                outline: source
                    .zip(headers.as_ref())
                    .and_then(|(source, headers)| outline_of(&source, headers, options)),
                headers: headers.map(|files| files.into_iter().map(|header| header.path).collect()),
            }
        };
        if self.builds.len() < MAX_BUILDS {
            self.builds.insert(build.id, built.clone());
        }
        built
    }
}

/// The source as the user wrote it, if pyopencl has appended its line.
fn without_cache_defeat(source: &[u8]) -> Option<&[u8]> {
    let rest = source.strip_suffix(CACHE_DEFEAT_END)?;
    let digits = rest.iter().rev().take_while(|byte| byte.is_ascii_hexdigit()).count();
    rest[..rest.len() - digits].strip_suffix(CACHE_DEFEAT_START)
}

fn outline_of(source: &str, headers: &[Header], options: &str) -> Option<Outline> {
    let size = source.len() + headers.iter().map(|header| header.bytes.len()).sum::<usize>();
    (size <= LONGEST_OUTLINED).then_some(())?;
    let headers = Vec::from_iter(headers.iter().map(|it| String::from_utf8_lossy(&it.bytes)));
    Outline::of(&Vec::from_iter(headers.iter().map(|text| &**text).chain([source])), options)
}

/// The files that a source may include. `None` if it has an `#include` and none is found, as when the
/// program has moved to another folder.
fn headers_of(source: &str, options: &str) -> Option<Vec<Header>> {
    if includes_nothing(source) {
        return Some(Vec::new());
    }
    let files = Headers::of_build(source, options).filter(|it| !it.reads_clock)?.files;
    (!files.is_empty()).then_some(files)
}

/// The builds of one process.
#[derive(Clone, Default)]
pub struct Builds {
    /// The statistics and the first site of each program, by its hash and its kernels' names.
    pub programs: FxHashMap<(u64, Vec<u8>), (ProgramStats, Option<SiteId>)>,
    /// The hash, function, devices and kernels of each build so far.
    seen: FxHashSet<(u64, u8, u64, Vec<u8>)>,
    /// The numbers with which each outline has been built, by the outline's code and the devices.
    families: FxHashMap<(u64, u64), FxHashSet<u64>>,
}

impl Builds {
    /// Adds a build that has succeeded.
    pub fn add(
        &mut self,
        build: Build,
        texts: Texts,
        known: &mut Fingerprints,
        tallies: &mut Tallies,
    ) {
        let ([code, options, kernels, _], site) = (texts, site_id(build.site));
        let options = String::from_utf8_lossy(&options);
        let Built { fingerprint: Fingerprint { hash, .. }, headers, outline } =
            known.add(&build, &code, &options);
        let is_identified = headers
            .is_some_and(|files| files.iter().all(|it| known.trace_start.finds_unchanged(it)));
        let has_room = self.programs.len() < MAX_BUILDS;
        let is_repeat = is_identified
            && has_room
            && !self.seen.insert((hash, build.function, build.devices, kernels.clone()));
        let family =
            outline.filter(|_| has_room).and_then(|it| self.earlier_family(it, build.devices));
        tallies.note_next_build();
        // A build outside `--since` and `--until` was not timed, and is not listed.
        if build.ns == 0 || !has_room {
            return;
        }
        if let Some(function) = Function::ALL.get(usize::from(build.function)).map(|it| it.name()) {
            if is_repeat {
                tallies.count(Habit::RepeatedBuild(function), site, 0, build.ns);
            } else if let Some(family) = family {
                tallies.count_rebuild(Habit::Rebuild { function, family }, site, hash, build.ns);
            }
        }
        let (program, _) =
            self.programs.entry((hash, kernels)).or_insert_with_key(|(_, kernels)| {
                let (names, mut program) = (text_of(kernels), ProgramStats::default());
                let names = names.split(';').filter(|name| !name.is_empty());
                program.program = format!("{hash:016x}");
                program.options = options.trim().chars().take(LONGEST_OPTIONS).collect();
                program.kernels = names.take(MAX_KERNELS).map(String::from).collect();
                (program, site)
            });
        program.builds += 1;
        program.build_time = program.build_time.saturating_add(Duration::from_nanos(build.ns));
    }

    /// Remembers a build. If it has new numbers in an outline that was built before, gives a number
    /// that all those builds share.
    fn earlier_family(&mut self, Outline { code, numbers }: Outline, devices: u64) -> Option<u64> {
        let family = self.families.entry((code, devices)).or_default();
        (family.insert(numbers) && family.len() > 1).then_some(code ^ devices)
    }
}
