use std::time::Duration;

use indexmap::IndexMap;

use super::instrument::Measurement;
use crate::profile::TimeUnit;
use cl_profile::ledger::HostNs;

/// Whether a timer gives durations or timestamps, and in which unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reading {
    /// For each name, the sum of its durations in the iteration.
    Durations(TimeUnit),
    /// For each name, the times `name start` and `name end`, then `name #2 start` and so on. All
    /// timers of a process count from one moment on the host's clock.
    Timestamps(TimeUnit),
}

/// A command, an enqueue or an iteration that a timer saw.
#[derive(Clone, Debug)]
pub(super) struct Interval {
    pub name: String,
    pub start: HostNs,
    pub end: HostNs,
}

/// Joins a scope's path and a name, as in `solve/step/saxpy`.
pub(super) fn scoped(scope: &str, name: &str) -> String {
    if scope.is_empty() { name.to_owned() } else { format!("{scope}/{name}") }
}

impl Reading {
    pub(super) fn of(self, intervals: &[Interval]) -> Vec<Measurement> {
        let (Self::Durations(unit) | Self::Timestamps(unit)) = self;
        let measured = |name: String, ns: HostNs| {
            let time = Duration::from_nanos(ns.try_into().unwrap_or(0));
            Measurement::new(name, unit.count(time), unit.symbol())
        };
        let mut by_name: IndexMap<&str, Vec<&Interval>> = IndexMap::new();
        for interval in intervals {
            by_name.entry(&interval.name).or_default().push(interval);
        }

        let mut measurements = Vec::new();
        for (name, intervals) in by_name {
            if let Self::Durations(_) = self {
                let durations = intervals.iter().map(|interval| interval.end - interval.start);
                measurements
                    .push(measured(name.to_owned(), durations.fold(0, i64::saturating_add)));
                continue;
            }
            for (interval, number) in intervals.into_iter().zip(1..) {
                let name = if number == 1 { name.to_owned() } else { format!("{name} #{number}") };
                measurements.push(measured(format!("{name} start"), interval.start));
                measurements.push(measured(format!("{name} end"), interval.end));
            }
        }
        measurements
    }
}
