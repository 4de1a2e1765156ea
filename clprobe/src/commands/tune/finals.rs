//! Times the fastest variants again, each in a fresh worker and in turns with the captured launch.
//!
//! The fastest of many trials has had luck, and a worker may have been spoilt by the variants before it.
//! A winner also runs with checks of bounds, which would cost every other variant a second build.

use anyhow::Result;

use super::journal::Journal;
use super::searching::{trial_of, variant_of};
use crate::commands::replay::seat::{Seat, Stop, tell_of_no_bounds};
use crate::commands::replay::workers::Workers;
use crate::isolate::{Locals, Order, Replay, Runs, Supervisor, TrialStep, Variant};
use crate::replay::{Duel, Outcome, Verdict};
use crate::tuning::{Best, Setting, Space};

/// This many right variants are timed again, if they are within `NEAR` of the fastest.
const MOST_FINALISTS: usize = 3;
const NEAR: f64 = 1.05;

/// A final has as many turns as fit in this time, within `TURNS`.
const FINAL_NS: u64 = 300_000_000;
const TURNS: [u64; 2] = [11, 51];

/// `None` if no variant is right. If none is surely faster, the `captured` setting is the best.
pub fn best(
    job: &Replay,
    supervisor: Supervisor<'_>,
    space: &Space,
    journal: &mut Journal,
    (captured, baseline_ns): (&Setting, u64),
) -> Result<Option<Best>> {
    let in_space = journal
        .saved
        .trials
        .iter()
        .filter(|it| it.verdict <= Verdict::Slow && space.point_of(&it.setting).is_some());
    let mut fastest =
        Vec::from_iter(in_space.filter_map(|it| Some((it.median_ns?, it.setting.clone()))));
    fastest.sort_by_key(|(ns, _)| *ns);
    let (mut right_ones, mut best) = (Vec::new(), None::<(Duel, Best)>);
    for (ns, setting) in fastest {
        if right_ones.len() == MOST_FINALISTS
            || right_ones.first().is_some_and(|first| ns as f64 > NEAR * *first as f64)
        {
            break;
        } else if setting == *captured {
            right_ones.push(ns);
            continue;
        }
        let outcome = duel(
            job,
            supervisor,
            &setting,
            (FINAL_NS / (ns + baseline_ns).max(1)).clamp(TURNS[0], TURNS[1]),
        )?;
        let leads = |duel: &Duel| {
            duel.high < 1.0 && best.as_ref().is_none_or(|(other, _)| duel.ratio < other.ratio)
        };
        let win = outcome.against_original.filter(|duel| outcome.matches && leads(duel));
        if win.is_some()
            && let Some(strayed) = stray_access(job, supervisor, &setting)?
        {
            journal.add(trial_of(setting, &strayed));
            continue;
        }
        journal.add(trial_of(setting.clone(), &outcome));
        right_ones.extend(outcome.matches.then_some(ns));
        if let (Some(duel), Some(median_ns)) = (win, outcome.times.median_ns) {
            best = Some((
                duel,
                Best { setting, median_ns, ratio: Some([duel.low, duel.ratio, duel.high]) },
            ));
        }
    }
    journal.saved.baseline_ns =
        Some(best.as_ref().map_or(baseline_ns, |(duel, _)| duel.original_ns));
    let unbeaten = || Best { setting: captured.clone(), median_ns: baseline_ns, ratio: None };
    Ok(best.map(|(_, best)| best).or_else(|| (!right_ones.is_empty()).then(unbeaten)))
}

/// The outcome of a variant that is right only by luck, because it strays out of its memory.
fn stray_access(
    job: &Replay,
    supervisor: Supervisor<'_>,
    setting: &Setting,
) -> Result<Option<Outcome>> {
    let mut seat = Seat::new(supervisor, &|| false);
    let orders = [
        Order::Build(variant_of(job, setting)?),
        Order::HoldTo(job.standard.clone()),
        Order::Take(TrialStep::CheckBounds),
    ];
    let checked = seat
        .fill(job)
        .and_then(|()| orders.into_iter().try_for_each(|it| seat.order(it, None).map(drop)));
    match checked {
        Ok(()) | Err(Stop::CalledOff) => Ok(None),
        Err(Stop::Failed(outcome)) => Ok(Some(*outcome)),
        Err(Stop::Lost(error) | Stop::TimedOut(error) | Stop::LostWithChecks(error)) => {
            tell_of_no_bounds(&format!("with the checks, {error:#}"));
            Ok(None)
        }
        Err(Stop::Error(error)) => Err(error),
    }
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
