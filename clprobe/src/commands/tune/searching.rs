//! Hands the pool one variant after another, until the space or the budget is used up.

use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

use super::journal::Journal;
use super::ranks::Ranks;
use crate::commands::replay::comparison_text::line_of;
use crate::commands::replay::pool::{Plan, Pool};
use crate::commands::words::time;
use crate::isolate::{Replay, Variant};
use crate::replay::{Outcome, Verdict};
use crate::tuning::{Search, Setting, Space, Trial};

/// A run that takes this many times as long as the best so far is not repeated.
const HOPELESS: u32 = 3;

/// A shorter run is cheap to repeat, and may have been slow only because a thread had to wake.
const LEAST_CUTOFF: Duration = Duration::from_millis(1);

/// A search that has no trial at the end of its budget goes on this long, to get one.
const GRACE: Duration = Duration::from_secs(10);

struct Searching<'a> {
    pool: &'a Pool<'a>,
    space: &'a Space,
    journal: &'a mut Journal,
    search: Search<'a>,
    /// The captured launch's own point, which is a good place to start from.
    first: Option<usize>,
    /// How many of the journal's trials the search knows.
    learned: usize,
    best_ns: Option<u64>,
    deadline: Option<Instant>,
    bar: ProgressBar,
}

/// `captured` is the setting of the captured launch.
pub fn run(
    pool: &Pool<'_>,
    space: &Space,
    journal: &mut Journal,
    captured: &Setting,
    ranks: Ranks,
    deadline: Option<Instant>,
) -> Result<()> {
    let mut search = Search::new(&space.points, fastrand::u64(..));
    (0..space.points.count).filter(|it| !ranks.owns(*it)).for_each(|it| search.exclude(it));
    let is_new = journal.saved.trials.iter().all(|it| it.setting != *captured);
    let first = space.point_of(captured).filter(|it| is_new && ranks.owns(*it));
    let style = ProgressStyle::with_template("{bar:30} {pos} of {len} variants in {elapsed}{msg}")?;
    // The bar clears its line when it is dropped.
    let bar = if ranks.count == 1 {
        ProgressBar::new(space.points.count as u64)
    } else {
        ProgressBar::hidden()
    };
    let bar = bar.with_style(style);
    let mut searching =
        Searching { pool, space, journal, search, first, learned: 0, best_ns: None, deadline, bar };
    searching.learn();
    pool.run(&mut searching, space.points.count.div_ceil(2 * ranks.count))
}

pub fn variant_of(job: &Replay, setting: &Setting) -> Result<Variant> {
    let Setting { defines, global, local } = setting.clone();
    Ok(Variant { recipe: defines.applied_to(&job.recipe)?, global, local })
}

pub fn trial_of(setting: Setting, outcome: &Outcome) -> Trial {
    let cause = outcome.error.clone().or_else(|| outcome.wrong().next().map(line_of));
    // Results that vary are not always right.
    let verdict =
        if outcome.verdict == Verdict::Unsteady { Verdict::Wrong } else { outcome.verdict };
    Trial {
        setting,
        verdict,
        median_ns: outcome.times.median_ns.filter(|_| verdict <= Verdict::Slow),
        cause,
    }
}

impl Searching<'_> {
    fn learn(&mut self) {
        for trial in &self.journal.saved.trials[self.learned..] {
            let Some(point) = self.space.point_of(&trial.setting) else { continue };
            self.search.record(point, trial.median_ns.map(|it| it as f64));
            self.best_ns = self.best_ns.into_iter().chain(trial.median_ns).min();
            self.bar.inc(1);
        }
        self.learned = self.journal.saved.trials.len();
        let left = self.deadline.map(|it| {
            format!(", {} s left", it.saturating_duration_since(Instant::now()).as_secs())
        });
        let best = self.best_ns.map(|it| format!(", the best takes {}", time(it)));
        self.bar.set_message(String::from_iter(best.into_iter().chain(left)));
    }
}

impl Plan for Searching<'_> {
    type Key = Setting;

    fn next(&mut self) -> Result<Option<(Setting, Variant)>> {
        let first = self.first.take().inspect(|it| self.search.exclude(*it));
        let Some(point) = first.or_else(|| self.search.propose()).filter(|_| !self.is_over())
        else {
            return Ok(None);
        };
        let setting = self.space.setting(point);
        Ok(Some((setting.clone(), variant_of(self.pool.job, &setting)?)))
    }

    fn is_over(&self) -> bool {
        let grace = if self.learned == 0 { GRACE } else { Duration::ZERO };
        self.deadline.is_some_and(|it| Instant::now().checked_duration_since(it) >= Some(grace))
    }

    fn cutoff(&self) -> Option<Duration> {
        let times = self.best_ns.map(Duration::from_nanos).into_iter().chain(self.pool.baseline());
        Some(times.min()?.saturating_mul(HOPELESS).max(LEAST_CUTOFF))
    }

    fn take(&mut self, setting: Setting, outcome: Outcome) -> Result<()> {
        self.journal.saved.baseline_ns =
            self.pool.baseline().and_then(|it| it.as_nanos().try_into().ok());
        self.journal.add(trial_of(setting, &outcome));
        self.journal.save_if_due()?;
        self.learn();
        Ok(())
    }
}
