//! Runs a program with the layer in it, and turns the layer's records into profiles.

// Each module imports only from those above it.
#[path = "../../layer/shared.rs"]
mod shared;

mod clock;
mod inspect;
mod layer_folder;
mod program;
mod segment;

mod descendants;
mod empty_trace;
mod losses;
mod process;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::time::Duration;

use anyhow::Result;
use cl_runtime::Profile;
use cl_runtime::profile::{Settings, Timeline};

use self::descendants::Descendants;
use self::empty_trace::Clues;
use self::layer_folder::LayerFolder;
use self::process::Process;
use self::program::Program;
use self::segment::Segment;
use self::shared::note;
pub use self::shared::rank;

/// The layer's ring holds several times what a program can enqueue in this time.
const PAUSE: Duration = Duration::from_millis(4);

pub struct Trace {
    /// The program's exit status, or 128 plus the signal that killed it.
    pub status: u8,
    /// There is at least one.
    pub processes: Vec<Traced>,
}

pub struct Traced {
    pub pid: u32,
    pub rank: Option<u32>,
    pub profile: Profile,
}

/// Whose timeline the cap in the settings is for.
#[derive(Clone, Copy)]
pub enum Cap {
    AllProcesses,
    EachProcess,
}

pub fn trace(command: &[OsString], settings: &Settings, cap: Cap) -> Result<Trace> {
    program::survive_the_file_size_limit();
    let folder = LayerFolder::unpack(settings)?;
    let mut descendants = Descendants::new(folder.layer());
    let mut program = Program::start(command, &folder)?;
    let mut processes = Processes::new(settings, cap);
    let mut clues = Clues::default();
    let status = loop {
        // Asking first makes the last reading one after the program's end.
        let status = program.status()?;
        processes.read(&folder);
        match status {
            Some(status) => break status,
            None if !folder.has_note(note::LOADED) => clues.gather(program.pid(), &folder),
            None => {}
        }
        descendants.look(program.pid());
        std::thread::sleep(PAUSE);
    };

    let mut processes = processes.finish();
    let has_commands = processes.iter().any(|traced| !traced.profile.commands.is_empty());
    let pids = BTreeSet::from_iter(processes.iter().map(|traced| traced.pid));
    let mut warnings = losses::warnings(&folder);
    if !has_commands && warnings.is_empty() {
        warnings.push(match folder.has_note(note::LOADED) {
            true => empty_trace::NO_COMMANDS.to_owned(),
            false => clues.why_the_layer_never_loaded(),
        });
    }
    warnings.extend(descendants.warnings(|pid| pids.contains(&pid)));
    if processes.is_empty() {
        processes.push(Traced { pid: program.pid(), rank: rank(), profile: Profile::default() });
    }
    for traced in &mut processes {
        traced.profile.warnings.extend(warnings.iter().cloned());
    }
    Ok(Trace { status, processes })
}

/// The processes that the layer has been in.
struct Processes<'a> {
    settings: &'a Settings,
    epoch_unix_ns: i64,
    cap: Cap,
    spans: usize,
    running: Vec<Process>,
    ended: Vec<Traced>,
}

impl<'a> Processes<'a> {
    fn new(settings: &'a Settings, cap: Cap) -> Self {
        let epoch_unix_ns = clock::monotonic_epoch_unix_ns();
        Self { settings, epoch_unix_ns, cap, spans: 0, running: Vec::new(), ended: Vec::new() }
    }

    fn read(&mut self, folder: &LayerFolder) {
        let segments = folder.segment_files().filter_map(|file| Segment::take(&file));
        self.running.extend(segments.map(|it| Process::new(it, self.settings, self.epoch_unix_ns)));
        // Many processes share what one merged file could hold, so that our memory stays small.
        let share = Timeline::MAX_SPANS / (self.running.len() + self.ended.len()).max(1);
        let ended = self.running.extract_if(.., |process| {
            let (has_ended, before) = (process.has_ended(), process.spans());
            process.read(match self.cap {
                Cap::AllProcesses => self.settings.timeline - (self.spans - before),
                Cap::EachProcess => self.settings.timeline.min(share),
            });
            self.spans += process.spans() - before;
            has_ended
        });
        self.ended.extend(ended.map(Process::finish));
    }

    fn finish(mut self) -> Vec<Traced> {
        self.ended.extend(self.running.into_iter().map(Process::finish));
        self.ended
    }
}
