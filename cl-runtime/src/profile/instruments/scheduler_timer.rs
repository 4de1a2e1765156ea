use std::sync::Arc;
use std::time::Instant;

use super::instrument::{Instrument, Measurement};
use super::reading::{Interval, Reading, scoped};
use crate::error::Result;
use crate::object::{CommandInfo, Observer, Queue, TrackedEvent, Watch};
use crate::profile::collection::{host, with_current_scope};
use crate::sync::{Mutex, Rank};

/// Times the host while it enqueues each command, under names such as `solve/step/saxpy`.
#[derive(Debug)]
pub struct SchedulerTimer {
    queues: Vec<Queue>,
    reading: Reading,
    log: Arc<Log>,
}

#[derive(Debug)]
struct Log(Mutex<Vec<Interval>>);

impl SchedulerTimer {
    /// A timer for these queues, which need not record timestamps.
    pub fn new<'a>(queues: impl IntoIterator<Item = &'a Queue>, reading: Reading) -> Self {
        let log = Arc::new(Log(Mutex::new(Rank::Leaf, Vec::new())));
        Self { queues: queues.into_iter().cloned().collect(), reading, log }
    }

    fn detach(&self) {
        self.queues.iter().for_each(|queue| queue.remove_observer(&*self.log));
    }
}

impl Observer for Log {
    fn before(&self, _: &CommandInfo<'_>) -> Option<Watch> {
        Some(Watch { wants_event: false, began: Some(Instant::now()) })
    }

    fn after(&self, command: &CommandInfo<'_>, watch: Watch, _: Option<TrackedEvent>) {
        let end = host::now();
        let name = with_current_scope(|scope| scoped(scope, command.name));
        self.0.lock().push(Interval { name, start: watch.began.map_or(end, host::at), end });
    }
}

impl Instrument for SchedulerTimer {
    fn id(&self) -> &str {
        "scheduler timer"
    }

    fn start(&mut self) -> Result<()> {
        // The clock's epoch must come before the first reading.
        host::now();
        self.log.0.lock().clear();
        self.queues.iter().for_each(|queue| queue.add_observer(self.log.clone()));
        Ok(())
    }

    fn stop(&mut self) -> Result<()> {
        self.detach();
        Ok(())
    }

    fn measurements(&self) -> Vec<Measurement> {
        self.reading.of(&self.log.0.lock())
    }
}

impl Drop for SchedulerTimer {
    fn drop(&mut self) {
        self.detach();
    }
}
