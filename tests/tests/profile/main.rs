//! The profiler's statistics and files, on commands whose timestamps the tests choose.

mod clocks;
mod compiling;
mod cuda;
mod exports;
mod files;
mod findings;
#[cfg(target_os = "linux")]
mod page;
mod settings;
mod sites;
mod statistics;
mod thresholds;
mod timeline;

use cl_profile::ledger::{
    Bracket, Chosen, Ledger, Outcome, Process, QueueId, Record, Stamps, Window,
};
use cl_runtime::Profile;
use cl_runtime::profile::{CommandKind, Settings};

/// Markup, a formula, a terminal escape and each format's own delimiters.
const HOSTILE: &str =
    "=1+1;@x,\"</script><img src=x onerror=document.title='ran'>\u{1b}[2J\u{9b}\n<!--";

/// A ledger with one queue on the device "Test GPU".
struct Run {
    ledger: Ledger,
    queue: QueueId,
    clock: u64,
}

impl Run {
    fn new() -> Self {
        Self::with(Settings::default(), Process::default())
    }

    fn with(settings: Settings, process: Process) -> Self {
        let mut ledger = Ledger::new(settings, process);
        let device = ledger.add_device("Test GPU");
        Self { queue: ledger.add_queue(device), ledger, clock: 1_000_000 }
    }

    fn batch(
        &mut self,
        kind: CommandKind,
        name: &str,
        size: u64,
        outcomes: &[Outcome],
    ) -> &mut Self {
        let row = self.ledger.row(self.queue, "", kind, name);
        let (chosen, bracket, window) = (Chosen::Always, Bracket::default(), Window::OPEN);
        let record = |outcome: &Outcome| Record {
            row,
            size,
            thread: 1,
            chosen,
            bracket,
            window,
            outcome: *outcome,
        };
        self.ledger.enqueued(row, outcomes.len() as u64, size * outcomes.len() as u64);
        self.ledger.ended(self.queue, &outcomes.iter().map(record).collect::<Vec<_>>());
        self
    }

    /// Commands one after the other, each of which waits 100 ns to start.
    fn commands(
        &mut self,
        kind: CommandKind,
        name: &str,
        size: u64,
        durations: &[u64],
    ) -> &mut Self {
        let next = |duration: &u64| {
            let queued = self.clock;
            self.clock += 100 + duration;
            complete(queued, queued + 100, self.clock)
        };
        let outcomes: Vec<_> = durations.iter().map(next).collect();
        self.batch(kind, name, size, &outcomes)
    }

    fn kernels(&mut self, name: &str, durations: &[u64]) -> &mut Self {
        self.commands(CommandKind::Kernel, name, 0, durations)
    }

    fn profile(&self) -> Profile {
        self.ledger.profile(0)
    }
}

fn complete(queued: u64, start: u64, end: u64) -> Outcome {
    Outcome::Complete(Stamps { queued, start, end })
}
