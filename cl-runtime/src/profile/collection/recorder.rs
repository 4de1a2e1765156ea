use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};

use super::host;
use crate::profile::{CommandKind, Settings};
use crate::sync::{Mutex, Rank, RwLock};
use cl_profile::ledger::Ledger;

/// The recorders of all profilers. A scope belongs to no profiler, so it reports to all of these.
static RECORDERS: RwLock<Vec<Weak<Recorder>>> = RwLock::new(Rank::Recorders, Vec::new());

/// What a profiler shares with its queues.
pub(super) struct Recorder {
    pub settings: Settings,
    /// The ledger is locked once for each batch of commands, and not for each command.
    pub ledger: Mutex<Ledger>,
    /// A bit for each kind of command that is recorded.
    kinds: u32,
    /// `STARTED` after `start`, plus `GUARD` for each live guard. Commands are recorded unless this
    /// is zero.
    switch: AtomicUsize,
}

const STARTED: usize = 1;
const GUARD: usize = 2;

impl Recorder {
    pub fn new(settings: Settings) -> Arc<Self> {
        let recorder = Arc::new(Self {
            ledger: Mutex::new(Rank::Ledger, Ledger::new(settings.clone(), host::process())),
            kinds: settings.record.iter().fold(0, |bits, kind| bits | 1 << *kind as u32),
            switch: AtomicUsize::new(if settings.paused { 0 } else { STARTED }),
            settings,
        });
        let mut recorders = RECORDERS.write();
        recorders.retain(|recorder| recorder.strong_count() > 0);
        recorders.push(Arc::downgrade(&recorder));
        recorder
    }

    pub fn each(visit: impl FnMut(Arc<Self>)) {
        RECORDERS.read().iter().filter_map(Weak::upgrade).for_each(visit);
    }

    pub fn is_recording(&self) -> bool {
        self.switch.load(Ordering::Relaxed) != 0
    }

    pub fn wants(&self, kind: CommandKind) -> bool {
        self.kinds & 1 << kind as u32 != 0 && self.is_recording()
    }

    pub fn start(&self) {
        self.switch.fetch_or(STARTED, Ordering::Relaxed);
    }

    pub fn stop(&self) {
        self.switch.fetch_and(!STARTED, Ordering::Relaxed);
    }

    pub fn add_guard(&self) {
        self.switch.fetch_add(GUARD, Ordering::Relaxed);
    }

    pub fn remove_guard(&self) {
        self.switch.fetch_sub(GUARD, Ordering::Relaxed);
    }
}
