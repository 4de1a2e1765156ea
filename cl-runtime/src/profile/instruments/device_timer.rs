use std::time::Duration;

use super::instrument::{Instrument, Measurement};
use super::reading::{Interval, Reading, scoped};
use crate::error::Result;
use crate::object::Queue;
use crate::profile::{Profile, Profiler, Settings, Timeline};

/// Times each command on its device, under names such as `solve/step/saxpy`.
///
/// Stopping the timer waits for the iteration's commands. Commands without a usable time are
/// counted under `name not timed`.
#[derive(Debug)]
pub struct DeviceTimer {
    queues: Vec<Queue>,
    reading: Reading,
    running: Option<Profiler>,
    last: Profile,
}

impl DeviceTimer {
    /// A timer for these queues, which must come from [`Queue::with_profiling`].
    pub fn new<'a>(queues: impl IntoIterator<Item = &'a Queue>, reading: Reading) -> Self {
        let queues = queues.into_iter().cloned().collect();
        Self { queues, reading, running: None, last: Profile::default() }
    }
}

impl Instrument for DeviceTimer {
    fn id(&self) -> &str {
        "device timer"
    }

    fn start(&mut self) -> Result<()> {
        let profiler = Profiler::with_settings(Settings::default().timeline(usize::MAX));
        self.queues.iter().try_for_each(|queue| profiler.attach(queue))?;
        self.running = Some(profiler);
        Ok(())
    }

    fn stop(&mut self) -> Result<()> {
        self.last = self.running.take().map(Profiler::finish).transpose()?.unwrap_or_default();
        Ok(())
    }

    fn measurements(&self) -> Vec<Measurement> {
        let mut measurements = self.reading.of(&commands(&self.last.timeline));
        for row in self.last.commands.iter().filter(|row| row.times.timed < row.count) {
            let name = format!("{} not timed", scoped(&row.scope, &row.name));
            let untimed = row.count - row.times.timed;
            measurements.push(Measurement::new(name, untimed as f64, "commands"));
        }
        measurements
    }
}

fn commands(timeline: &Timeline) -> Vec<Interval> {
    let origin_ns = timeline.origin_ns();
    let on_host_clock = |time: Duration| origin_ns.saturating_add(time.as_nanos() as i64);
    let commands = timeline.spans().filter(|span| span.kind.is_some());
    let mut intervals = Vec::from_iter(commands.map(|span| Interval {
        name: scoped(span.scope, span.name),
        start: on_host_clock(span.start),
        end: on_host_clock(span.start + span.duration),
    }));
    intervals.sort_by_key(|interval| interval.start);
    intervals
}
