//! Follows one program from its start to its end, reading the records of its processes as it runs.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use anyhow::{Result, anyhow};
use clprobe_layer::protocol::{HostNs, note};

use super::call_log::CallLog;
use super::descendants::Descendants;
use super::empty_trace::{self, Clues};
use super::layer_folder::LayerFolder;
use super::process::Common;
use super::processes::Processes;
use super::program::{self, Program};
use super::request::Request;
use super::summaries::{self, Interim, News};
use super::summary::Traced;
use super::{clock, losses, unloaded_drivers};

/// The time between two readings of the records. The layer's chunks hold several times what a
/// program can enqueue in this time.
const PAUSE: Duration = Duration::from_millis(4);

/// The files are written this long after `--until`, when the window's last commands have been collected.
const AFTER_WINDOW_NS: HostNs = 200_000_000;

/// Asking why a driver has not loaded takes some milliseconds for each set of libraries.
const MOST_PROGRAMS_ASKED: usize = 8;

/// The rows that the tracer counts as kernels though they are none, and why they cannot be checked.
pub const OPAQUE_ROWS: [(&str, &str); 2] = [
    ("command buffer", "the commands in a command buffer cannot be seen"),
    ("native kernel", "a native kernel is machine code of the host"),
];

pub struct Trace {
    /// The program's exit status, or 128 plus the signal that killed it.
    pub status: u8,
    /// The part of the program's life that is in the window.
    pub wall: Duration,
    /// The processes that were traced. There is at least one.
    pub processes: Vec<Traced>,
    /// Whether a loader has taken the layer in.
    pub is_loaded: bool,
    /// The warnings that say that the layer has missed a process or some commands.
    pub gaps: Vec<String>,
    /// Whether the program may have looked for a device in vain.
    pub may_lack_device: bool,
    /// An error if the log of calls could not be written whole.
    pub logged: Result<()>,
}

/// What to do with the trace so far, at `--until` and whenever the user asks for it.
pub type TakeInterim<'a> = &'a mut (dyn FnMut(Interim) + Send);

pub fn trace(command: &[OsString], request: &Request, interim: TakeInterim<'_>) -> Result<Trace> {
    program::survive_the_file_size_limit();
    trace_in(&LayerFolder::unpack()?, command, request, interim, &mut || ())
}

/// Traces a program with the layer in `folder`. `attend` is called every few milliseconds while the
/// program runs.
pub fn trace_in(
    folder: &LayerFolder,
    command: &[OsString],
    request: &Request,
    interim: TakeInterim<'_>,
    attend: &mut dyn FnMut(),
) -> Result<Trace> {
    let (news, received) = mpsc::channel();
    std::thread::scope(|threads| {
        let summaries = threads.spawn(|| summaries::make(received, interim));
        let run = follow(folder, command, request, news, attend)?;
        let processes = summaries.join().map_err(|_| anyhow!("cannot sum the trace up"))?;
        Ok(conclude(run, processes, folder, command, request))
    })
}

/// What is known of a program that has ended, beside the records of its processes.
struct Run {
    pid: u32,
    status: u8,
    wall: Duration,
    clues: Clues,
    descendants: Descendants,
    logged: Result<()>,
}

fn follow(
    folder: &LayerFolder,
    command: &[OsString],
    request: &Request,
    news: Sender<News>,
    attend: &mut dyn FnMut(),
) -> Result<Run> {
    let (mut descendants, mut clues) = (Descendants::new(folder.layer()), Clues::default());
    let start = clock::now();
    let window = request.window_from(start);
    let wall_at = |now: HostNs| {
        Duration::from_nanos(now.clamp(window.start, window.end).abs_diff(window.start))
    };
    folder.write_plan(&request.plan(window.clone()))?;
    let mut program = Program::start(command, folder, request)?;
    // An earlier log is replaced only once the program has started.
    let log = request.log.as_deref().map(|path| CallLog::create(path, start));
    let mut common = Common { fingerprints: Default::default(), sources: Default::default(), log };
    let mut running = Processes::new(folder, request, window.clone(), program.pid(), news);
    let mut window_closes = Some(window.end.saturating_add(AFTER_WINDOW_NS));
    let (status, now) = loop {
        // Asking first makes sure that the reading comes after the program's end, or after the signal.
        let (ending, now) = (program.ending()?, clock::now());
        let is_interim_wanted = program::is_interim_wanted();
        running.read(ending.map(|ending| (ending, now)), &mut common);
        common.log.iter_mut().for_each(CallLog::flush);
        match ending {
            Some(ending) => break (ending.status, now),
            None if !folder.has_note(note::LOADED) => {
                clues.gather(program.pid(), descendants.pids(), folder)
            }
            None => {}
        }
        if is_interim_wanted | window_closes.take_if(|at| *at < now).is_some() {
            running.send_interim(clock::now(), wall_at(now), &common);
        }
        attend();
        descendants.look(program.pid());
        std::thread::sleep(PAUSE);
    };
    running.close(now, &mut common);
    let logged = common.log.map_or(Ok(()), CallLog::finish);
    Ok(Run { pid: program.pid(), status, wall: wall_at(now), clues, descendants, logged })
}

/// Adds the warnings about what the trace lacks.
fn conclude(
    Run { pid, status, wall, clues, descendants, logged }: Run,
    mut processes: Vec<Traced>,
    folder: &LayerFolder,
    command: &[OsString],
    request: &Request,
) -> Trace {
    let is_loaded = folder.has_note(note::LOADED);
    let may_lack_device = !processes.iter().any(|it| it.has_worked)
        && (!is_loaded || processes.is_empty() || processes.iter().any(|it| it.has_found_nothing));
    let mut warnings = losses::warnings(folder);
    let mut gaps = warnings.clone();
    gaps.extend(
        (!is_loaded && clues.has_used_opencl()).then(|| clues.why_the_layer_never_loaded()),
    );
    if warnings.is_empty() && processes.iter().all(|traced| traced.profile.commands.is_empty()) {
        warnings.push(match is_loaded {
            true if request.window.is_some() => empty_trace::NONE_IN_WINDOW.to_owned(),
            true => empty_trace::NO_COMMANDS.to_owned(),
            false => clues.why_the_layer_never_loaded(),
        });
    }
    let of_loaded = folder.libraries().take(MOST_PROGRAMS_ASKED);
    let libraries = of_loaded.chain(clues.libraries.filter(|_| !is_loaded));
    warnings.extend(BTreeSet::from_iter(libraries.flat_map(|it| unloaded_drivers::warnings(&it))));
    let pids = BTreeSet::from_iter(processes.iter().map(|traced| traced.pid));
    let of_descendants = Vec::from_iter(descendants.warnings(|pid| pids.contains(&pid)));
    gaps.extend(of_descendants.iter().cloned());
    warnings.extend(of_descendants);
    if processes.is_empty() {
        processes.push(Traced::unseen(&command[0], pid));
    }
    for traced in &mut processes {
        traced.profile.warnings.extend(warnings.iter().cloned());
    }
    Trace { status, wall, processes, is_loaded, gaps, may_lack_device, logged }
}
