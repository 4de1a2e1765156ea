//! Records which programs were built, from which source and options, and how often.

use std::time::Duration;

use cl_profile::ledger::{Habit, SiteId, Tallies};
use cl_profile::{Fingerprint, ProgramStats};
use clprobe_layer::protocol::Function;
use clprobe_layer::protocol::records::Build;
use rustc_hash::{FxHashMap, FxHashSet};

use super::reader::{Texts, text_of};
use super::sites::site_id;

/// Past this many different builds, further ones are not told apart.
const MAX_BUILDS: usize = 1 << 15;

/// The magic number of SPIR-V. The layer does not see specialization constants, so two builds of
/// the same SPIR-V may differ.
const SPIR_V: u32 = 0x0723_0203;

const LONGEST_OPTIONS: usize = 4096;
const MAX_KERNELS: usize = 1000;

/// The fingerprint of each build, by the layer's id. All processes share them, because a forked
/// child launches what its parent has built.
#[derive(Default)]
pub struct Fingerprints(FxHashMap<u64, Built>);

#[derive(Clone, Default)]
struct Built {
    fingerprint: Fingerprint,
    /// Whether the fingerprint covers everything that the program was made from. For a binary it
    /// does not.
    is_identified: bool,
}

impl Fingerprints {
    pub fn of(&self, id: u64) -> Fingerprint {
        self.0.get(&id).map(|built| built.fingerprint.clone()).unwrap_or_default()
    }

    fn add(&mut self, build: &Build, code: &[u8], options: &str) -> Built {
        if build.is_known != 0 {
            return self.0.get(&build.id).cloned().unwrap_or_default();
        }
        let built = if build.function == Function::clLinkProgram as u8 {
            let ids = code.as_chunks().0.iter().map(|id| u64::from_ne_bytes(*id));
            let parts = Vec::from_iter(ids.map(|id| self.0.get(&id).cloned().unwrap_or_default()));
            let hashes =
                Vec::from_iter(parts.iter().flat_map(|part| part.fingerprint.hash.to_le_bytes()));
            let is_identified = !parts.is_empty() && parts.iter().all(|part| part.is_identified);
            Built { fingerprint: Fingerprint::new(&hashes, options), is_identified }
        } else {
            let is_identified = !code.is_empty()
                && build.has_headers == 0
                && !code.starts_with(&SPIR_V.to_ne_bytes());
            Built { fingerprint: Fingerprint::new(code, options), is_identified }
        };
        if self.0.len() < MAX_BUILDS {
            self.0.insert(build.id, built.clone());
        }
        built
    }
}

/// The builds of one process.
#[derive(Default)]
pub struct Builds {
    /// The statistics and the first site of each program, by its hash and its kernels' names.
    pub programs: FxHashMap<(u64, Vec<u8>), (ProgramStats, Option<SiteId>)>,
    /// The hash, function, devices and kernels of each build so far. Different kernels reveal a
    /// header that has changed.
    seen: FxHashSet<(u64, u8, u64, Vec<u8>)>,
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
        let Built { fingerprint: Fingerprint { hash, .. }, is_identified } =
            known.add(&build, &code, &options);
        let has_room = self.programs.len() < MAX_BUILDS;
        let is_repeat = is_identified
            && has_room
            && !self.seen.insert((hash, build.function, build.devices, kernels.clone()));
        // A build outside `--since` and `--until` was not timed, and is not listed.
        if build.ns == 0 || !has_room {
            return;
        }
        if let Some(function) = Function::ALL.get(usize::from(build.function)).filter(|_| is_repeat)
        {
            tallies.count(Habit::RepeatedBuild(function.name()), site, 0, build.ns);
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
}
