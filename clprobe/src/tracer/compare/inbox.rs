//! The launches that the program's processes have handed over, in the order in which they end.

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::Result;
use clprobe_layer::protocol::HostNs;
use clprobe_layer::protocol::capture::GATE_FAILED;

use super::ticket::Launch;
use crate::tracer::layer_folder::LayerFolder;

/// A pause grows with the time without a launch, up to this.
const LONGEST_PAUSE: Duration = Duration::from_millis(4);
const SHORTEST_PAUSE: Duration = Duration::from_micros(50);

pub struct Inbox<'a> {
    layer: &'a LayerFolder,
    folder: PathBuf,
    has_program_ended: &'a AtomicBool,
    /// The number of the next ticket in each process's folder.
    next_tickets: BTreeMap<PathBuf, u64>,
    waiting: VecDeque<Launch>,
}

impl<'a> Inbox<'a> {
    pub(super) fn new(
        layer: &'a LayerFolder,
        folder: PathBuf,
        has_program_ended: &'a AtomicBool,
    ) -> Self {
        Self {
            layer,
            folder,
            has_program_ended,
            next_tickets: BTreeMap::new(),
            waiting: VecDeque::new(),
        }
    }

    /// How many launches have been handed over, and not taken yet.
    pub fn backlog(&self) -> usize {
        self.waiting.len()
    }

    /// Waits for a launch that has ended. Gives `None` once the program has ended, and none is left. The
    /// launch before must have been dropped.
    pub fn take(&mut self) -> Result<Option<Launch>> {
        let began = Instant::now();
        loop {
            // Asking first makes sure that the last look comes after the program's end.
            let is_last_look = self.has_program_ended.load(SeqCst);
            self.read_tickets()?;
            if let Some(launch) = self.first_ended(is_last_look) {
                return Ok(Some(launch));
            } else if is_last_look {
                return Ok(None);
            }
            thread::sleep((began.elapsed() / 16).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
        }
    }

    fn read_tickets(&mut self) -> Result<()> {
        for folder in fs::read_dir(&self.folder)?.flatten().map(|entry| entry.path()) {
            let Some(pid) = pid_of(&folder) else { continue };
            let is_gone = !Path::new(&format!("/proc/{pid}")).exists();
            let next = self.next_tickets.entry(folder.clone()).or_default();
            while let Some(launch) = Launch::read(&folder, pid, *next)? {
                self.waiting.push_back(launch);
                *next += 1;
            }
            // A script may run a thousand programs, each of which leaves its files behind.
            if is_gone && self.waiting.iter().all(|it| it.origin.pid != pid) {
                self.next_tickets.remove(&folder);
                fs::remove_dir_all(folder)?;
            }
        }
        Ok(())
    }

    fn first_ended(&mut self, is_last_look: bool) -> Option<Launch> {
        let ended = self.waiting.iter().position(Launch::has_ended);
        // When a gate fails, some drivers go on with the copies though the kernel has not run. The note of
        // the failure is left before that, so it is read after the launch's end.
        let failed_at =
            self.waiting.iter().any(Launch::was_held).then(|| self.latest_failure()).flatten();
        let is_spoilt =
            |it: &Launch| it.was_held() && failed_at.is_some_and(|at| at > it.origin.at);
        let index = ended
            .or_else(|| self.waiting.iter().position(is_spoilt))
            .or(is_last_look.then_some(0))?;
        let mut launch = self.waiting.remove(index)?;
        if is_spoilt(&launch) {
            launch.copy = Err("a user event failed while it waited".into());
        } else if ended.is_none() {
            launch.copy = Err("the program ended before its results were copied".into());
        }
        Some(launch)
    }

    fn latest_failure(&self) -> Option<HostNs> {
        self.layer.notes(GATE_FAILED).iter().filter_map(|time| time.parse().ok()).max()
    }
}

/// The program waits for its tickets to be taken, also after the comparison has failed.
impl Drop for Inbox<'_> {
    fn drop(&mut self) {
        self.waiting.clear();
        while !self.has_program_ended.load(SeqCst) {
            for folder in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
                let _ = fs::remove_dir_all(folder.path());
            }
            thread::sleep(LONGEST_PAUSE);
        }
    }
}

fn pid_of(folder: &Path) -> Option<u32> {
    folder.file_name()?.to_str()?.split_once('-')?.0.parse().ok()
}
