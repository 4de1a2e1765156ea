//! Follows one program from its start to its end, reading the records of its processes as it runs.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use anyhow::{Result, anyhow};
use cl_profile::Settings;
use clprobe_layer::protocol::capture::Wanted;
use clprobe_layer::protocol::{DRIVERS_VARIABLE, HostNs, Plan, note};

use super::call_log::CallLog;
use super::descendants::Descendants;
use super::empty_trace::{self, Clues};
use super::layer_folder::LayerFolder;
use super::process::{Common, Gathered};
use super::processes::{Cap, Processes};
use super::program::{self, Program};
use super::sites::Symbols;
use super::summary::Traced;
use super::{clock, losses};
use crate::drivers::variable;

/// The time between two readings of the records. The layer's chunks hold several times what a
/// program can enqueue in this time.
const PAUSE: Duration = Duration::from_millis(4);

pub struct Request {
    pub settings: Settings,
    pub cap: Cap,
    /// The time to record, measured from the program's start.
    pub window: Range<Duration>,
    pub is_deep: bool,
    pub log: Option<PathBuf>,
    pub capture: Option<Wanted>,
}

pub struct Trace {
    /// The program's exit status, or 128 plus the signal that killed it.
    pub status: u8,
    /// The part of the program's life that is in the window.
    pub wall: Duration,
    /// The processes that were traced. There is at least one.
    pub processes: Vec<Traced>,
    /// Whether the program may have looked for a device in vain.
    pub may_lack_device: bool,
    /// An error if the log of calls could not be written whole.
    pub logged: Result<()>,
}

/// What following the program to its end has shown.
struct Run {
    pid: u32,
    status: u8,
    wall: Duration,
    clues: Clues,
    descendants: Descendants,
}

pub fn trace(command: &[OsString], request: &Request) -> Result<Trace> {
    program::survive_the_file_size_limit();
    trace_in(&LayerFolder::unpack()?, command, request, &mut || ())
}

/// Traces a program with the layer in `folder`. `attend` is called every few milliseconds while the
/// program runs.
pub fn trace_in(
    folder: &LayerFolder,
    command: &[OsString],
    request: &Request,
    attend: &mut dyn FnMut(),
) -> Result<Trace> {
    let log = request.log.as_deref().map(CallLog::create).transpose()?;
    let mut common = Common { fingerprints: Default::default(), log };
    let (ended, gathered) = mpsc::channel();
    let summaries = std::thread::spawn(|| {
        let mut symbols = Symbols::default();
        Vec::from_iter(gathered.into_iter().map(|it| Traced::new(it, &mut symbols)))
    });
    let run = follow(command, request, folder, &mut common, ended, attend)?;
    let mut processes = summaries.join().map_err(|_| anyhow!("cannot sum the trace up"))?;

    let is_loaded = folder.has_note(note::LOADED);
    let may_lack_device = !processes.iter().any(|it| it.has_worked)
        && (!is_loaded || processes.is_empty() || processes.iter().any(|it| it.has_found_nothing));
    let mut warnings = losses::warnings(folder);
    if warnings.is_empty() && processes.iter().all(|traced| traced.profile.commands.is_empty()) {
        warnings.push(match is_loaded {
            true if request.has_window() => empty_trace::NONE_IN_WINDOW.to_owned(),
            true => empty_trace::NO_COMMANDS.to_owned(),
            false => run.clues.why_the_layer_never_loaded(),
        });
    }
    let pids = BTreeSet::from_iter(processes.iter().map(|traced| traced.pid));
    warnings.extend(run.descendants.warnings(|pid| pids.contains(&pid)));
    if processes.is_empty() {
        processes.push(Traced::unseen(&command[0], run.pid));
    }
    for traced in &mut processes {
        traced.profile.warnings.extend(warnings.iter().cloned());
    }
    let logged = common.log.map_or(Ok(()), CallLog::finish);
    Ok(Trace { status: run.status, wall: run.wall, processes, may_lack_device, logged })
}

fn follow(
    command: &[OsString],
    request: &Request,
    folder: &LayerFolder,
    common: &mut Common,
    ended: Sender<Gathered>,
    attend: &mut dyn FnMut(),
) -> Result<Run> {
    let (mut descendants, mut clues) = (Descendants::new(folder.layer()), Clues::default());
    let start = clock::now();
    let after =
        |time: Duration| start.saturating_add(time.as_nanos().try_into().unwrap_or(HostNs::MAX));
    let window = after(request.window.start)..after(request.window.end);
    folder.write_plan(&request.plan(window.clone()))?;
    common.log.iter_mut().for_each(|log| log.start = start);
    let mut program = Program::start(command, folder, request.capture.is_some())?;
    let mut processes = Processes::new(
        folder,
        &request.settings,
        request.cap,
        window.clone(),
        program.pid(),
        ended,
    );
    let (status, now) = loop {
        // Asking for the status first makes sure that the last reading comes after the program's
        // end.
        let (status, now) = (program.status()?, clock::now());
        processes.read(status.is_some().then_some(now), common);
        common.log.iter_mut().for_each(CallLog::flush);
        match status {
            Some(status) => break (status, now),
            None if !folder.has_note(note::LOADED) => clues.gather(program.pid(), folder),
            None => {}
        }
        attend();
        descendants.look(program.pid());
        std::thread::sleep(PAUSE);
    };
    processes.close(now, common);
    let wall = Duration::from_nanos(now.clamp(window.start, window.end).abs_diff(window.start));
    Ok(Run { pid: program.pid(), status, wall, clues, descendants })
}

impl Request {
    fn has_window(&self) -> bool {
        self.window != (Duration::ZERO..Duration::MAX)
    }

    fn plan(&self, window: Range<HostNs>) -> Plan {
        Plan {
            one_launch_in: self.settings.sample,
            window: self.has_window().then_some(window),
            logs_calls: self.log.is_some(),
            compares_uploads: self.is_deep,
            capture: self.capture.clone(),
            kinds: self.settings.record.iter().map(|kind| kind.name().to_owned()).collect(),
            drivers: variable(DRIVERS_VARIABLE).unwrap_or_default().display().to_string(),
        }
    }
}
