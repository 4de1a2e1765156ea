//! Times the fastest variants again, each in a fresh worker and in turns with the captured launch.
//!
//! The fastest of many trials has had luck, and a worker may have been spoilt by the variants before it.
//! The winner also runs with checks of bounds and for races, which would cost every other variant more builds.

use std::time::Duration;

use anyhow::{Result, anyhow};

use super::journal::Journal;
use super::searching::{trial_of, variant_of};
use crate::commands::replay::seat::{Seat, Stop};
use crate::commands::replay::workers::Workers;
use crate::isolate::{Locals, Order, Replay, Runs, Supervisor, TrialStep, Variant};
use crate::output;
use crate::replay::{Duel, Outcome, Verdict};
use crate::tuning::{Best, Defines, Saved, Setting, Space, Trial, Unchecked};

/// This many right variants are timed again, if they are within `NEAR` of the fastest.
const MOST_FINALISTS: usize = 3;
const NEAR: f64 = 1.05;

/// A final has as many turns as fit in this time, within `TURNS`.
const FINAL_NS: u64 = 300_000_000;
const TURNS: [u64; 2] = [11, 51];

/// Two builds of the same code can differ steadily by a little, so a win must be by more.
const WINNING_RATIO: f64 = 0.98;

/// When this many winners have not passed the checks, the cause is likely to be in every variant.
const MOST_REJECTIONS: usize = 5;

/// With the checks, a run may take this many times as long, beside the usual timeout.
const CHECKED_PATIENCE: u32 = 100;

/// A variant that has been right again.
struct Finalist {
    trial_ns: u64,
    /// `None` unless it is surely faster than the captured launch.
    win: Option<(Duel, Best)>,
}

/// What a winner's checks have shown.
enum Checked {
    Passed,
    Failed(Box<Outcome>),
    Unknown(String),
}

pub struct Finals<'a> {
    pub job: &'a Replay,
    pub supervisor: Supervisor<'a>,
    pub space: &'a Space,
    /// The setting which the captured launch seems to have.
    pub captured: &'a Setting,
    pub baseline_ns: u64,
    pub allows_unchecked: bool,
}

impl Finals<'_> {
    /// Finds the best variant, and saves it.
    pub fn conclude(&self, journal: &mut Journal) -> Result<()> {
        journal.save()?;
        loop {
            let best = self.best(journal)?;
            let known = standing(&journal.saved.trials, self.space, best.as_ref());
            // Meanwhile another rank may have found a faster variant, or have found this one wrong.
            let save_if_current = |saved: &mut Saved| {
                let is_current = standing(&saved.trials, self.space, best.as_ref()) == known;
                is_current.then(|| saved.best = best)
            };
            if journal.save_after(save_if_current)?.is_some() {
                return Ok(());
            }
        }
    }

    /// `None` if no variant is right. If none is surely faster, the captured launch is the best.
    fn best(&self, journal: &mut Journal) -> Result<Option<Best>> {
        let mut fastest = fastest_first(&journal.saved.trials, self.space).into_iter().peekable();
        let (mut finalists, mut unchecked) = (Vec::new(), None);
        for rejections in 1.. {
            while let Some((ns, setting)) = fastest.next_if(|(ns, _)| has_room(&finalists, *ns)) {
                finalists.extend(self.finalist(setting, ns, journal)?);
            }
            let Some((duel, best)) = take_winner(&mut finalists) else { break };
            let wins = match check_winner(self.job, self.supervisor, &best)? {
                Checked::Passed => true,
                Checked::Unknown(cause) => {
                    unchecked.get_or_insert(Unchecked { setting: best.setting.clone(), cause });
                    self.allows_unchecked
                }
                Checked::Failed(outcome) => {
                    journal.add(trial_of(best.setting.clone(), &outcome));
                    false
                }
            };
            if wins {
                journal.saved.baseline_ns = Some(duel.original_ns);
                return Ok(Some(Best { unchecked, ..best }));
            } else if rejections == MOST_REJECTIONS {
                output::note(format_args!(
                    "the {MOST_REJECTIONS} fastest variants have not passed the checks for stray accesses and races, so no slower one is checked: leave them out with --where"
                ));
                finalists.clear();
                break;
            }
        }
        journal.saved.baseline_ns = Some(self.baseline_ns);
        let is_any_right = !finalists.is_empty() || unchecked.is_some();
        // Without defines, the setting is the captured code whether or not the guess was right.
        let setting = Setting { defines: Defines::default(), ..self.captured.clone() };
        Ok(is_any_right.then_some(Best {
            setting,
            median_ns: self.baseline_ns,
            ratio: None,
            unchecked,
        }))
    }

    /// Runs a variant in turns with the captured launch. `None` if it is not right again.
    fn finalist(
        &self,
        setting: Setting,
        trial_ns: u64,
        journal: &mut Journal,
    ) -> Result<Option<Finalist>> {
        // The captured values of the defines are a guess, which a much faster trial disproves.
        let is_guess_wrong =
            !setting.defines.0.is_empty() && NEAR * (trial_ns as f64) < self.baseline_ns as f64;
        if setting == *self.captured && !is_guess_wrong {
            return Ok(Some(Finalist { trial_ns, win: None }));
        }
        let turns = (FINAL_NS / (trial_ns + self.baseline_ns).max(1)).clamp(TURNS[0], TURNS[1]);
        let outcome = duel(self.job, self.supervisor, &setting, turns)?;
        journal.add(trial_of(setting.clone(), &outcome));
        Ok(outcome.matches.then(|| Finalist { trial_ns, win: win_of(setting, &outcome) }))
    }
}

/// The fastest right variant, and whether `best` is among the right ones.
fn standing(trials: &[Trial], space: &Space, best: Option<&Best>) -> (Option<Setting>, bool) {
    let right = fastest_first(trials, space);
    let has_best = best.is_some_and(|best| right.iter().any(|(_, it)| *it == best.setting));
    (right.into_iter().next().map(|(_, setting)| setting), has_best)
}

/// The variants of this space that have been right, each behind its time.
fn fastest_first(trials: &[Trial], space: &Space) -> Vec<(u64, Setting)> {
    let right = trials
        .iter()
        .filter(|it| it.verdict <= Verdict::Slow && space.point_of(&it.setting).is_some());
    let mut timed =
        Vec::from_iter(right.filter_map(|it| Some((it.median_ns?, it.setting.clone()))));
    timed.sort_by_key(|(ns, _)| *ns);
    timed
}

fn has_room(finalists: &[Finalist], trial_ns: u64) -> bool {
    finalists.len() < MOST_FINALISTS
        && finalists.first().is_none_or(|first| trial_ns as f64 <= NEAR * first.trial_ns as f64)
}

fn win_of(setting: Setting, outcome: &Outcome) -> Option<(Duel, Best)> {
    let duel = outcome.against_original.filter(|it| it.high < WINNING_RATIO)?;
    let (median_ns, ratio) = (outcome.times.median_ns?, Some([duel.low, duel.ratio, duel.high]));
    Some((duel, Best { setting, median_ns, ratio, unchecked: None }))
}

fn take_winner(finalists: &mut Vec<Finalist>) -> Option<(Duel, Best)> {
    let ratios = finalists
        .iter()
        .enumerate()
        .filter_map(|(index, it)| Some((index, it.win.as_ref()?.0.ratio)));
    let (index, _) = ratios.min_by(|one, other| one.1.total_cmp(&other.1))?;
    finalists.remove(index).win
}

fn check_winner(job: &Replay, supervisor: Supervisor<'_>, best: &Best) -> Result<Checked> {
    let (mut seat, variant) = (Seat::new(supervisor, &|| false), variant_of(job, &best.setting)?);
    let slowest_run = Duration::from_nanos(best.median_ns).saturating_mul(CHECKED_PATIENCE);
    let mut check = || {
        seat.fill(job)?;
        seat.order(Order::Build(variant.clone()), None)?;
        seat.order(Order::HoldTo(job.standard.clone()), None)?;
        seat.order(
            Order::Take(TrialStep::CheckWinner),
            Some(supervisor.timeout.saturating_add(slowest_run)),
        )
    };
    Ok(match check() {
        Ok(_) | Err(Stop::CalledOff) => seat.unchecked.map_or(Checked::Passed, Checked::Unknown),
        Err(Stop::Failed(outcome)) => Checked::Failed(outcome),
        // The checks keep a stray write from its target, which a loop may then wait for in vain.
        Err(Stop::TimedOut(_)) => Checked::Failed(
            Outcome::failed(
                None,
                anyhow!("it does not end once its accesses are kept inside their memory"),
            )
            .into(),
        ),
        Err(Stop::Lost(error) | Stop::LostWithChecks(error)) => {
            Checked::Unknown(format!("with the checks, {error:#}"))
        }
        Err(Stop::Error(error)) => return Err(error),
    })
}

fn duel(
    job: &Replay,
    supervisor: Supervisor<'_>,
    setting: &Setting,
    turns: u64,
) -> Result<Outcome> {
    let (Variant { recipe, global, local }, mut job) = (variant_of(job, setting)?, job.clone());
    let manifest = &mut job.capture.manifest;
    let (global, recipe) = (
        std::mem::replace(&mut manifest.global, global),
        std::mem::replace(&mut job.recipe, recipe),
    );
    job.original = Some(Variant { recipe, global, local: manifest.local.clone() });
    (job.locals, job.runs) = (Locals::One(local.clone()), Runs::Exactly(turns as usize));
    let tried = Workers { supervisor, tool: None, status: None }.try_all(&job);
    Ok(tried.map_or_else(|error| Outcome::failed(local, error), |mut it| it.opencl.remove(0)))
}
