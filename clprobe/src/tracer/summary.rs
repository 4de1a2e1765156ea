//! Names a process's sites, and makes its profile. Debug info is slow to read, so this runs on its
//! own thread while other processes are still traced.

use std::ffi::OsStr;
use std::path::Path;

use cl_profile::Settings;
use cl_profile::ledger::{Ledger, Process};
use cl_runtime::Profile;
use clprobe_layer::protocol::rank;

use super::process::Gathered;
use super::sites::Symbols;

pub struct Traced {
    pub pid: u32,
    pub rank: Option<u32>,
    pub profile: Profile,
    /// Whether the process created objects or enqueued commands. A launcher that inspects the
    /// machine only makes queries.
    pub has_worked: bool,
    /// Whether the process was told that there is no platform, or no such device.
    pub has_found_nothing: bool,
}

impl Traced {
    /// The empty result for a program that never loaded the layer.
    pub fn unseen(program: &OsStr, pid: u32) -> Self {
        let (program, rank) =
            (Path::new(program).file_name().unwrap_or_default().display().to_string(), rank());
        let process = Process { program, pid, rank, ..Process::default() };
        let profile = Ledger::new(Settings::default(), process).profile(0);
        Self { pid, rank, profile, has_worked: false, has_found_nothing: false }
    }

    pub fn new(gathered: Gathered, symbols: &mut Symbols) -> Self {
        let Gathered { pid, rank, stacks, objects, failures, .. } = gathered;
        let name = &mut |site| stacks.name(site, symbols);
        let mut profile = gathered.ledger.into_profile(gathered.span.end, name);
        if let Some(account) = profile.processes.first_mut().and_then(|it| it.account.as_mut()) {
            account.memory = objects.memory.series();
            account.peak_bytes = account.memory.iter().map(|(_, bytes)| *bytes).max().unwrap_or(0);
            for (mut call, site) in gathered.interrupted {
                call.site = site.and_then(&mut *name);
                account.interrupted.push(call);
            }
        }
        let has_found_nothing = failures.has_found_nothing();
        failures.list(&mut profile, name);
        profile.live_at_exit = objects.list(name);
        for (mut program, site) in gathered.builds.programs.into_values() {
            program.site = site.and_then(&mut *name);
            profile.programs.push(program);
        }
        profile.tidy_lists();
        profile.warnings.extend(gathered.warnings);
        let has_worked = gathered.has_made_objects || !profile.commands.is_empty();
        Self { pid, rank, profile, has_worked, has_found_nothing }
    }
}
