//! Tries one variant of a launch after another, step by step as the tool orders.

use std::cell::OnceCell;
use std::mem::ManuallyDrop;

use anyhow::{Context, Result, anyhow, ensure};
use cl_runtime::{Device, Kernel, Queue};

use super::bounds::{self, Bounds};
use super::loaded::{Loaded, is_refusal, queue_on};
use super::program::{self, first_error};
use super::races;
use super::trial::Trial;
use crate::isolate::Message;
use crate::isolate::channel::send;
use crate::isolate::job_data::{Order, Replay, Standard, TrialStep, Variant};
use crate::isolate::judge::Judge;
use crate::replay::{Outcome, Verdict};

/// A variant, with its kernel unless that is the captured code's.
type Built = (Variant, Option<Kernel>);

/// All that a run needs beside its variant.
struct Stage<'a> {
    job: &'a Replay,
    loaded: Loaded<'a>,
    trial: Trial,
    bounds: OnceCell<Option<Bounds>>,
}

/// An error that may have spoilt the context ends the worker.
pub fn run(device: &Device, job: &Replay, lines: impl Iterator<Item = String>) -> Result<()> {
    let queue = queue_on(device)?;
    send(Message::Done);
    // Like the other objects, a kernel is not released after it has crashed.
    let (mut built, mut stage) = (ManuallyDrop::new(None), ManuallyDrop::new(None));
    for line in lines {
        let outcome = match serde_json::from_str(&line)? {
            Order::Build(variant) => {
                let kernel =
                    kernel_for(&variant, job, &queue).map(|it| *built = Some((variant, it)));
                kernel.err().map(|error| Outcome::failed(None, error))
            }
            // The captured code is built only now, when the study has put it into the driver's cache.
            Order::HoldTo(standard) => {
                *stage = Some(Stage::new(&queue, job, &standard)?);
                None
            }
            Order::Take(step) => {
                let (stage, built) =
                    stage.as_ref().zip(built.as_ref()).context("no trial is ready")?;
                match stage.take(step, built) {
                    Err(error) if is_refusal(&error) => Some(Outcome::failed(None, error)),
                    outcome => outcome?,
                }
            }
        };
        outcome.into_iter().for_each(|it| send(Message::Tried(it)));
        send(Message::Done);
    }
    Ok(())
}

impl<'a> Stage<'a> {
    fn new(queue: &ManuallyDrop<Queue>, job: &'a Replay, standard: &Standard) -> Result<Self> {
        let loaded = Loaded::on(queue.clone(), job)?.context("the captured code does not build")?;
        let judge = Judge::new(standard, &loaded.manifest.arguments, &loaded.parameters(standard))?;
        Ok(Self {
            job,
            loaded,
            trial: Trial::new(standard, judge, job.runs)?,
            bounds: OnceCell::new(),
        })
    }

    fn take(&self, step: TrialStep, (variant, kernel): &Built) -> Result<Option<Outcome>> {
        let Self { loaded, trial, .. } = self;
        let launch = loaded.launch_of(
            kernel.as_ref().unwrap_or(&loaded.kernel),
            &variant.global,
            &variant.local,
        );
        match step {
            TrialStep::CheckLocalSize => {
                Ok(self.stray_at_local_size(variant)?.map(has_failed_check))
            }
            TrialStep::CheckWinner => Ok(self.stray_or_race(variant).map(has_failed_check)),
            TrialStep::Run => trial.launch(&launch, true).map(|()| None),
            TrialStep::Check { was_right } => trial.judge(&launch, was_right).map(Some),
            TrialStep::Time { cutoff_ns } => {
                let (verdict, times) =
                    match cutoff_ns.map(|_| trial.time_once(&launch)).transpose()? {
                        Some(times) if times.median_ns > cutoff_ns => (Verdict::Slow, times),
                        _ => (Verdict::Unchecked, trial.time_runs(&launch, None)?.0),
                    };
                Ok(Some(Outcome { verdict, times, ..Outcome::default() }))
            }
        }
    }

    /// A check that cannot be made is told of, and does not keep the other from being made.
    fn stray_or_race(&self, Variant { recipe, global, local }: &Variant) -> Option<String> {
        [bounds::stray_access, races::new_race].into_iter().find_map(|check| {
            let finding = check(&self.loaded, &self.trial, recipe, (global, local));
            finding.inspect_err(tell_of_no_check).ok()?
        })
    }

    /// One build with checks serves every local size. A variant of the code would need its own, which
    /// would halve the speed of a search.
    fn stray_at_local_size(
        &self,
        Variant { recipe, global, local }: &Variant,
    ) -> Result<Option<String>> {
        let Self { job, loaded, trial, bounds } = self;
        let is_captured_work = *recipe == job.recipe && *global == loaded.manifest.global;
        if !is_captured_work || *local == loaded.manifest.local {
            return Ok(None);
        }
        let bounds = bounds.get_or_init(|| {
            Bounds::for_local_sizes(loaded, trial).inspect_err(tell_of_no_check).ok().flatten()
        });
        bounds.as_ref().map_or(Ok(None), |it| it.first_stray(loaded, trial, (global, local)))
    }
}

fn has_failed_check(finding: String) -> Outcome {
    Outcome::failed(None, anyhow!(finding))
}

fn tell_of_no_check(cause: &anyhow::Error) {
    send(Message::NoCheck(format!("{cause:#}")));
}

/// Spends no build on sizes that the device is sure to refuse.
fn kernel_for(variant: &Variant, job: &Replay, queue: &Queue) -> Result<Option<Kernel>> {
    if variant.recipe == job.recipe {
        return Ok(None);
    }
    if let Some(local) = &variant.local {
        let items = local.iter().fold(1usize, |all, it| all.saturating_mul(*it));
        let most = queue.device().max_work_group_size()?;
        ensure!(items <= most, "its groups have {items} work-items, and the device takes {most}");
    }
    let built =
        program::build_kernel(queue.context(), &variant.recipe, &job.capture.manifest.kernel);
    built.map(Some).map_err(|error| anyhow!("it does not build: {}", first_error(&error)))
}
