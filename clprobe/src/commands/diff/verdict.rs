//! Whether some commands have become slower.

use std::time::Duration;

use cl_runtime::profile::CommandStats;
use serde::Serialize;

use super::runs::Series;

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Measure {
    #[default]
    Median,
    Mean,
    P99,
    Total,
    Min,
}

impl Measure {
    fn of(self, row: &CommandStats) -> Option<Duration> {
        (row.times.timed > 0).then(|| match self {
            Self::Median => row.times.median,
            Self::Mean => row.mean().unwrap_or_default(),
            Self::P99 => row.times.p99,
            Self::Total => row.device_time(),
            Self::Min => row.times.min,
        })
    }
}

#[derive(Clone, Copy)]
pub struct Rule {
    pub by: Measure,
    pub threshold_percent: Option<f64>,
    /// Commands with less device time in a later run fail nothing.
    pub least_seconds: f64,
}

/// The median over the runs.
#[derive(Clone, Copy, Serialize)]
pub struct Side {
    pub count: u64,
    /// `None` if none was timed.
    pub time_ns: Option<u64>,
    /// From the fastest run's time to the slowest one's. `None` with one run.
    #[serde(skip)]
    spread_ns: Option<u64>,
    #[serde(skip)]
    device_seconds: f64,
}

#[derive(Clone, Copy, Serialize)]
pub struct Verdict {
    pub before: Option<Side>,
    pub after: Option<Side>,
    pub change_percent: Option<f64>,
    pub over_threshold: bool,
    /// The larger of the sides' spreads, over the earlier time.
    pub spread_percent: Option<f64>,
    /// The runs differ too much to say whether it is over the threshold.
    pub too_noisy: bool,
}

impl Rule {
    pub fn judge(&self, [before, after]: [&Series; 2]) -> Verdict {
        let (before, after) = (self.side(before), self.side(after));
        let times = before.and_then(|side| side.time_ns).zip(after.and_then(|side| side.time_ns));
        let percent = |ns: f64| times.map(|(before, _)| 100.0 * ns / before.max(1) as f64);
        let change_percent =
            times.and_then(|(before, after)| percent(after as f64 - before as f64));
        let spread_ns = [before, after].iter().filter_map(|side| side.as_ref()?.spread_ns).max();
        let spread_percent = spread_ns.and_then(|ns| percent(ns as f64));

        let matters = after.is_some_and(|side| side.device_seconds >= self.least_seconds);
        let (over_threshold, too_noisy) = match (change_percent, self.threshold_percent) {
            (Some(change), Some(most)) if matters => {
                let spread = spread_percent.unwrap_or(0.0);
                let is_over = change > most && change > spread;
                (is_over, !is_over && spread > most && change + spread > most)
            }
            _ => (false, false),
        };
        Verdict { before, after, change_percent, over_threshold, spread_percent, too_noisy }
    }

    fn side(&self, series: &Series) -> Option<Side> {
        let rows = || series.0.values();
        let times =
            sorted(rows().filter_map(|row| self.by.of(row)).map(|time| time.as_nanos() as u64));
        Some(Side {
            count: median(&sorted(rows().map(|row| row.count)))?,
            time_ns: median(&times),
            spread_ns: if let [fastest, .., slowest] = times[..] {
                Some(slowest - fastest)
            } else {
                None
            },
            device_seconds: rows().map(|row| row.device_time().as_secs_f64()).sum::<f64>()
                / rows().len() as f64,
        })
    }
}

fn sorted(numbers: impl Iterator<Item = u64>) -> Vec<u64> {
    let mut numbers = Vec::from_iter(numbers);
    numbers.sort_unstable();
    numbers
}

fn median(sorted: &[u64]) -> Option<u64> {
    Some(sorted.get(sorted.len() / 2)?.midpoint(sorted[(sorted.len() - 1) / 2]))
}

impl Verdict {
    /// Those that fail are the worst, and then the largest change.
    pub fn badness(&self) -> (bool, f64) {
        (self.over_threshold, self.change_percent.unwrap_or(f64::NEG_INFINITY))
    }

    pub fn has_lost_its_times(&self) -> bool {
        self.before.is_some_and(|side| side.time_ns.is_some())
            && self.after.is_some_and(|side| side.time_ns.is_none())
    }
}
