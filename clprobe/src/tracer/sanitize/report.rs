//! What a checked run has found, over all of its processes.

use cl_profile::{CommandKind, InFlight, Profile};
use serde::Serialize;

use super::kernel_faults;
use super::rewrites::Rewrites;
use crate::tracer::faults::{Error, Faults, Unchecked};
use crate::tracer::run::{OPAQUE_ROWS, Trace};

const FORMAT: u32 = 1;

#[derive(Serialize)]
pub struct Report {
    format: u32,
    pub launches: u64,
    pub errors: Vec<Error>,
    pub unchecked: Vec<Unchecked>,
    /// What the checks could not see, in words.
    pub gaps: Vec<String>,
    pub crashes: Vec<Crash>,
    /// The program's exit status, or 128 plus the signal that killed it.
    pub exit_status: u8,
    #[serde(skip)]
    pub has_used_opencl: bool,
}

/// A process that a signal has ended.
#[derive(Serialize)]
pub struct Crash {
    pub program: String,
    pub signal: String,
    /// Whether the signal is only the last sign of life of a process whose status is not known.
    pub is_signal_inferred: bool,
    /// The commands that were running.
    pub running: Vec<InFlight>,
}

impl Report {
    pub fn new(
        Trace { status, processes, mut gaps, is_loaded, .. }: Trace,
        rewrites: &Rewrites,
    ) -> Self {
        let (mut faults, mut launches, mut crashes) = (Faults::default(), 0, Vec::new());
        for traced in processes {
            faults.merge(traced.faults);
            gaps.extend(traced.gaps);
            crashes.extend(crash_of(&traced.profile));
            for row in traced.profile.commands.iter().filter(|row| row.kind == CommandKind::Kernel)
            {
                launches += row.count;
                if let Some((kernel, cause)) = OPAQUE_ROWS.iter().find(|it| it.0 == row.name) {
                    let (kernel, cause) = (kernel.to_string(), cause.to_string());
                    let site = row.sites.first().map(|it| it.site.clone());
                    faults.add_unchecked(Unchecked { kernel, cause, count: row.count, site });
                }
            }
        }
        if let count @ 1.. = faults.unlisted {
            gaps.push(format!("{count} further errors or unchecked launches are not listed"));
        }
        if let count @ 1.. = faults.awaited {
            gaps.push(format!(
                "the program ended before the results of {count} of its launches could be read"
            ));
        }
        let (errors, unchecked) = kernel_faults::explain(faults, rewrites).into_lists();
        Self {
            format: FORMAT,
            launches,
            errors,
            unchecked,
            has_used_opencl: is_loaded || !gaps.is_empty(),
            gaps,
            crashes,
            exit_status: status,
        }
    }
}

fn crash_of(profile: &Profile) -> Option<Crash> {
    let (process, account) = profile.accounts().next()?;
    Some(Crash {
        program: process.name.clone(),
        signal: account.signal.clone()?,
        is_signal_inferred: account.is_signal_inferred,
        running: account.in_flight.iter().filter(|it| it.is_running).cloned().collect(),
    })
}
