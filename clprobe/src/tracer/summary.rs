//! Names a process's sites, and makes its profile.

use std::ffi::OsStr;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;

use cl_profile::ledger::{Ledger, NameSite, Process};
use cl_profile::{CommandStats, InFlight, Settings};
use cl_runtime::Profile;
use clprobe_layer::protocol::rank;
use indexmap::IndexMap;

use super::causes::RunningCommand;
use super::faults::Faults;
use super::process::{Gathered, Replacements};
use super::sites::{Stacks, Symbols};

#[derive(Clone)]
pub struct Traced {
    pub pid: u32,
    pub rank: Option<u32>,
    pub profile: Profile,
    pub faults: Faults,
    pub stacks: Stacks,
    pub replacements: Replacements,
    /// The warnings of the profile that say that some of the process's calls are missing.
    pub gaps: Vec<String>,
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
        let (faults, stacks, replacements, gaps) = Default::default();
        Self {
            pid,
            rank,
            profile,
            faults,
            stacks,
            replacements,
            gaps,
            has_worked: false,
            has_found_nothing: false,
        }
    }

    pub fn new(gathered: Gathered, symbols: &mut Symbols) -> Self {
        let Gathered { pid, rank, stacks, objects, failures, replacements, .. } = gathered;
        let name = &mut |site| stacks.name(site, symbols);
        let mut profile = gathered.ledger.into_profile(gathered.span.end, name);
        if let Some(account) = profile.processes.first_mut().and_then(|it| it.account.as_mut()) {
            account.memory = objects.memory.series();
            account.peak_bytes = account.memory.iter().map(|(_, bytes)| *bytes).max().unwrap_or(0);
            account.peak_objects = objects.peaks();
            account.signal = gathered.signal.map(signal_name);
            account.is_signal_inferred = gathered.is_signal_inferred;
            account.in_flight = in_flight(&profile.commands, &gathered.running, name);
            for (mut call, site, cause) in gathered.interrupted {
                (call.site, call.cause) =
                    (site.and_then(&mut *name), cause.map(|it| it.to_text(name)));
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
        let (faults, gaps) = (gathered.faults.named(name), gathered.gaps);
        profile.warnings.extend(gaps.iter().cloned().chain(gathered.warnings));
        let has_worked = gathered.has_made_objects || !profile.commands.is_empty();
        Self {
            pid,
            rank,
            profile,
            faults,
            stacks,
            replacements,
            gaps,
            has_worked,
            has_found_nothing,
        }
    }
}

/// Divides the commands that had not ended into those that were seen running, and the others.
fn in_flight(
    rows: &[CommandStats],
    running: &[RunningCommand],
    name: NameSite<'_>,
) -> Vec<InFlight> {
    let mut unfinished = IndexMap::<&str, u64>::new();
    rows.iter().for_each(|row| *unfinished.entry(&row.name).or_default() += row.unfinished);
    let mut counts = IndexMap::<_, u64>::new();
    for command in running {
        if let Some(left @ 1..) = unfinished.get_mut(&*command.name) {
            *left -= 1;
            *counts
                .entry((&*command.name, true, command.site.and_then(&mut *name)))
                .or_default() += 1;
        }
    }
    counts.extend(
        unfinished
            .into_iter()
            .filter(|(_, count)| *count > 0)
            .map(|(it, count)| ((it, false, None), count)),
    );
    let entry = |((name, is_running, site), count): ((&str, _, _), _)| {
        let mut it = InFlight::default();
        (it.name, it.count, it.is_running, it.site) = (name.to_owned(), count, is_running, site);
        it
    };
    counts.into_iter().map(entry).collect()
}

/// Takes the name out of std's words for a signal, which are like `signal: 11 (SIGSEGV)`.
fn signal_name(signal: i32) -> String {
    let words = ExitStatus::from_raw(signal).to_string();
    words.split(['(', ')']).nth(1).map_or(format!("signal {signal}"), String::from)
}
