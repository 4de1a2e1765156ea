//! Decides whether a row or variant has become slower.

use std::time::Duration;

use cl_profile::CommandStats;
use serde::Serialize;

use super::runs::{Series, Total};

/// Runs that are not a whole threshold apart show a change only if it is this many times their
/// spread. Among many rows, some exceed a single spread by chance.
const SPREADS: f64 = 2.0;

/// Without `--min-share`, a row with this share of the device time must be judged for a yes.
pub const REAL_SHARE: f64 = 0.01;

/// A short command's time drifts by up to this much for seconds on end, which can set all runs of
/// one side apart. In a row below [`REAL_SHARE`], such a change is taken for noise.
const DRIFT_NS: u64 = 1000;

/// Among this many runs, a single slow one is taken for a disturbance.
const RUNS_FOR_AN_OUTLIER: usize = 5;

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
    /// A row with a smaller share of the later device time cannot fail the threshold.
    pub least_share: Option<f64>,
    pub totals: [Total; 2],
}

/// One side's figures, each the median over its runs.
#[derive(Clone, Copy, Serialize)]
pub struct Side {
    pub count: u64,
    /// The compared time. `None` if no command was timed.
    pub time_ns: Option<u64>,
    /// From the fastest run's time to the slowest one's. `None` with one run.
    #[serde(skip)]
    spread_ns: Option<u64>,
    #[serde(skip)]
    fastest_ns: Option<u64>,
    #[serde(skip)]
    slowest_ns: Option<u64>,
    /// The slowest run's time, or with enough runs the second slowest one's.
    #[serde(skip)]
    slowest_but_outlier_ns: Option<u64>,
    /// The part of the side's device time, from 0 to 1.
    #[serde(skip)]
    pub share: f64,
    #[serde(skip)]
    pub is_in_every_run: bool,
}

#[derive(Clone, Copy, Serialize)]
pub struct Verdict {
    pub before: Option<Side>,
    pub after: Option<Side>,
    pub change_percent: Option<f64>,
    pub over_threshold: bool,
    /// The larger of the sides' spreads, over the earlier time.
    pub spread_percent: Option<f64>,
    /// Whether the runs differ too much to say if the change is over the threshold.
    pub too_noisy: bool,
}

impl Rule {
    pub fn judge(&self, series: [&Series; 2]) -> Verdict {
        let sides = self.sides(series);
        let verdict = self.compare(sides);
        if verdict.over_threshold || verdict.spread_percent.is_none() {
            return verdict;
        }
        // A run on a busy machine is slow on the whole, but its shortest command is as fast as
        // ever. So if the shortest commands are clearly slower too, use their spread, and take the
        // size of the change from the fastest runs.
        let shortest = Self { by: Measure::Min, ..*self }.sides(series);
        let undisturbed = self.compare([0, 1].map(|index| {
            let side = sides[index]?;
            Some(Side { time_ns: side.fastest_ns, spread_ns: shortest[index]?.spread_ns, ..side })
        }));
        let is_clear = self.compare(shortest).over_threshold && undisturbed.over_threshold;
        if is_clear { undisturbed } else { verdict }
    }

    fn compare(&self, [before, after]: [Option<Side>; 2]) -> Verdict {
        let times = before.and_then(|side| side.time_ns).zip(after.and_then(|side| side.time_ns));
        let percent = |ns: f64| times.map(|(before, _)| 100.0 * ns / before.max(1) as f64);
        let change_percent =
            times.and_then(|(before, after)| percent(after as f64 - before as f64));
        let spread_ns = [before, after].iter().filter_map(|side| side.as_ref()?.spread_ns).max();
        let spread_percent = spread_ns.and_then(|ns| percent(ns as f64));

        let matters = after.is_some_and(|side| side.share >= self.least_share.unwrap_or(0.0));
        let (over_threshold, too_noisy) =
            match (before.zip(after), change_percent, self.threshold_percent) {
                (Some((before, after)), Some(change), Some(most)) if matters => {
                    let is_beyond = |later: Option<u64>, earlier: Option<u64>| {
                        later.zip(earlier).is_some_and(|(later, earlier)| {
                            100.0 * (later as f64 - earlier as f64) / earlier.max(1) as f64 > most
                        })
                    };
                    let spread = spread_percent.unwrap_or(0.0);
                    let is_over = is_beyond(after.fastest_ns, before.slowest_ns)
                        || change > most && change > SPREADS * spread;
                    let may_hide_it = (change > most || spread > most && change + spread > most)
                        && is_beyond(after.slowest_but_outlier_ns, before.fastest_ns);
                    let is_drift = self.least_share.is_none()
                        && after.share < REAL_SHARE
                        && times.is_some_and(|(before, after)| after.abs_diff(before) < DRIFT_NS);
                    if is_over { (!is_drift, is_drift) } else { (false, may_hide_it) }
                }
                _ => (false, false),
            };
        Verdict { before, after, change_percent, over_threshold, spread_percent, too_noisy }
    }

    fn sides(&self, series: [&Series; 2]) -> [Option<Side>; 2] {
        [0, 1].map(|side| self.side(series[side], self.totals[side]))
    }

    fn side(&self, series: &Series, total: Total) -> Option<Side> {
        let rows = || series.0.values();
        let times =
            sorted(rows().filter_map(|row| self.by.of(row)).map(|time| time.as_nanos() as u64));
        let seconds: f64 = rows().map(|row| row.device_time().as_secs_f64()).sum();
        let outliers = usize::from(times.len() >= RUNS_FOR_AN_OUTLIER);
        Some(Side {
            count: median(&sorted(rows().map(|row| row.count)))?,
            time_ns: median(&times),
            fastest_ns: times.first().copied(),
            spread_ns: if let [fastest, .., slowest] = times[..] {
                Some(slowest - fastest)
            } else {
                None
            },
            slowest_ns: times.last().copied(),
            slowest_but_outlier_ns: times.iter().nth_back(outliers).copied(),
            share: if total.seconds > 0.0 { seconds / total.seconds } else { 0.0 },
            is_in_every_run: rows().len() == total.runs,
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
    /// A key to sort by: rows over the threshold are the worst, and then the largest change.
    pub fn badness(&self) -> (bool, f64) {
        (self.over_threshold, self.change_percent.unwrap_or(f64::NEG_INFINITY))
    }

    pub fn has_lost_its_times(&self) -> bool {
        self.before.is_some_and(|side| side.time_ns.is_some())
            && self.after.is_some_and(|side| side.time_ns.is_none())
    }
}
