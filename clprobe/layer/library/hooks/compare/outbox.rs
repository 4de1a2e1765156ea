//! The launches that the tool has yet to compare. The program waits here while they are too many.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::{fs, io, process};

use clprobe_layer::protocol::HostNs;

use super::snapshots::{Snapshot, Snapshots};
use crate::driver::COMPLETE;
use crate::hooks::capture::{Copier, PATIENCE_NS, Refusal};
use crate::hooks::gates::UNSET_GATES;
use crate::session::Session;
use crate::{folder, system};

/// The program may be this far ahead of the reference, and by two launches of any size.
const BACKLOG: Backlog = Backlog { bytes: 256 << 20, launches: 256 };

/// The reference cannot take a launch that a gate holds, so those may be more.
const HELD: Backlog = Backlog { bytes: 2 << 30, launches: 4096 };

struct Backlog {
    bytes: usize,
    launches: usize,
}

/// The files of one launch, and the commands that fill them.
pub struct Sent {
    pub copier: Copier,
    pub snapshots: Vec<Arc<Snapshot>>,
    /// A byte that the device sets behind the second copy.
    pub done: Arc<Snapshot>,
    /// The size of the snapshots that no earlier launch has too.
    pub new_bytes: usize,
    /// A launch that the driver has refused has no ticket.
    pub ticket: Option<PathBuf>,
}

impl Sent {
    fn has_ticket(&self) -> bool {
        self.ticket.as_ref().is_some_and(|ticket| ticket.exists())
    }

    /// Whether the tool can take the launch. After a kernel's crash it never can.
    fn is_done(&self) -> bool {
        // SAFETY: the snapshot has a byte.
        unsafe { self.done.start().read_volatile() != 0 }
    }
}

pub struct Outbox {
    pub pid: u32,
    pub folder: PathBuf,
    pub snapshots: Snapshots,
    /// How often each kernel has been launched.
    pub counts: BTreeMap<String, u64>,
    /// The state of memory after the latest launch, and that launch's second copy of each block.
    pub current: (Option<u64>, Vec<(u64, Arc<Snapshot>)>),
    tickets: u64,
    sent: VecDeque<Sent>,
}

// SAFETY: OpenCL's objects may be used from any thread.
unsafe impl Send for Outbox {}

impl Outbox {
    pub fn new() -> Self {
        let (pid, (snapshots, counts, current, tickets, sent)) =
            (process::id(), Default::default());
        let folder = folder::memory_file(&format!("{pid}-{}", system::unique_id()));
        // Without the folder no ticket is left, and the tool misses the launches.
        let _ = fs::create_dir(&folder);
        Self { pid, folder, snapshots, counts, current, tickets, sent }
    }

    /// Leaves the next ticket, and gives its path.
    pub fn leave_ticket(&mut self, json: &str) -> io::Result<PathBuf> {
        let (unfinished, path) =
            (self.folder.join("ticket"), self.folder.join(self.tickets.to_string()));
        system::write_file(&unfinished, json.as_bytes())?;
        fs::rename(unfinished, &path)?;
        self.tickets += 1;
        Ok(path)
    }

    pub fn keep(&mut self, mut sent: Sent) {
        sent.copier.let_others_in();
        self.sent.push_back(sent);
    }

    /// Returns once there is room for another launch.
    pub fn make_room(&mut self, session: &Session) -> Result<(), Refusal> {
        let (began, is_closed) = (system::now(), || session.segment.is_closed.load(Relaxed) != 0);
        let mut is_too_full = false;
        system::poll(HostNs::MAX, || {
            self.take_back();
            if !self.is_over(BACKLOG) {
                return true;
            }
            // Waiting helps only while the tool has a launch that has ended.
            let is_ready = |it: &Sent| it.is_done() && it.has_ticket();
            let is_held = UNSET_GATES.load(SeqCst) != 0 || system::now() - began > PATIENCE_NS;
            let is_stuck = is_held && !self.sent.iter().any(is_ready);
            is_too_full = is_stuck && self.is_over(HELD);
            is_stuck || is_closed() || !folder::LAYER.exists()
        });
        match is_too_full {
            _ if is_closed() || !folder::LAYER.exists() => Err("the tool has ended".into()),
            true => Err("too many launches before it were waiting for a user event".into()),
            false => Ok(()),
        }
    }

    fn is_over(&self, limit: Backlog) -> bool {
        let bytes: usize = self.sent.iter().map(|it| it.new_bytes).sum();
        self.sent.len() > 2 && (bytes > limit.bytes || self.sent.len() >= limit.launches)
    }

    /// Takes back the files of the launches that the tool is done with.
    fn take_back(&mut self) {
        let mut index = 0;
        while let Some(sent) = self.sent.get(index) {
            let status = sent.copier.status();
            let is_in_use = status > COMPLETE || sent.has_ticket();
            if is_in_use && sent.is_done() {
                // The tool takes the launches that have ended in their order.
                return;
            } else if is_in_use {
                index += 1;
            } else if let Some(mut sent) = self.sent.remove(index) {
                if status < COMPLETE {
                    // Drivers use a failed command's objects later.
                    std::mem::forget(sent);
                    continue;
                }
                sent.copier.is_deferred = false;
                sent.snapshots
                    .into_iter()
                    .chain([sent.done])
                    .for_each(|it| self.snapshots.give_back(it));
            }
        }
    }
}
