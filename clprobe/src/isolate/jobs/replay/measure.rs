//! Tries one variant of a launch after another, step by step as the tool orders.

use std::cell::OnceCell;
use std::mem::ManuallyDrop;

use anyhow::{Context, Result, anyhow, ensure};
use cl_runtime::{Device, Kernel};

use super::bounds::Bounds;
use super::loaded::{Launch, Loaded, is_refusal, queue_on};
use super::program::first_error;
use super::trial::Trial;
use crate::isolate::Message;
use crate::isolate::channel::send;
use crate::isolate::job_data::{Order, Replay, Variant};
use crate::isolate::judge::Judge;
use crate::replay::{Outcome, Verdict};

struct Measurer<'a> {
    job: &'a Replay,
    loaded: &'a Loaded<'a>,
    trial: Option<Trial>,
    current: Option<(Variant, Kernel)>,
    bounds: OnceCell<Option<Bounds<'a>>>,
}

/// An error that may have spoilt the context ends the worker.
pub fn run(device: &Device, job: &Replay, lines: impl Iterator<Item = String>) -> Result<()> {
    let queue = queue_on(device)?;
    send(Message::Done);
    let loaded = &Loaded::on(queue, job)?.context("the captured code does not build")?;
    // Like the other objects, a kernel is not released after it has crashed.
    let mut measurer = ManuallyDrop::new(Measurer {
        job,
        loaded,
        trial: None,
        current: None,
        bounds: OnceCell::new(),
    });
    for line in lines {
        let outcome = measurer.obey(serde_json::from_str(&line)?).or_else(|error| {
            if is_refusal(&error) { Ok(Some(Outcome::failed(None, error))) } else { Err(error) }
        })?;
        outcome.into_iter().for_each(|it| send(Message::Tried(it)));
        send(Message::Done);
    }
    Ok(())
}

impl<'a> Measurer<'a> {
    fn obey(&mut self, order: Order) -> Result<Option<Outcome>> {
        let Self { job, loaded, .. } = *self;
        match order {
            Order::Build(variant) => match kernel_for(&variant, job, loaded) {
                Ok(kernel) => self.current = Some((variant, kernel)),
                Err(error) => return Ok(Some(Outcome::failed(None, error))),
            },
            Order::HoldTo(standard) => {
                let (arguments, parameters) =
                    (&loaded.manifest.arguments, loaded.parameters(&standard));
                let judge = Judge::new(&standard, arguments, &parameters)?;
                self.trial = Some(Trial::new(&standard, judge, job.runs)?);
            }
            Order::Run => {
                if let Some(access) = self.stray_access()? {
                    return Ok(Some(Outcome::failed(None, anyhow!(access))));
                }
                let (trial, launch) = self.current_trial()?;
                trial.launch(&launch, true)?;
            }
            Order::Check { was_right } => {
                let (trial, launch) = self.current_trial()?;
                return trial.judge(&launch, was_right).map(Some);
            }
            Order::Time { cutoff_ns } => {
                let (trial, launch) = self.current_trial()?;
                let (verdict, times) =
                    match cutoff_ns.map(|_| trial.time_once(&launch)).transpose()? {
                        Some(times) if times.median_ns > cutoff_ns => (Verdict::Slow, times),
                        _ => (Verdict::Unchecked, trial.time_runs(&launch, None)?.0),
                    };
                return Ok(Some(Outcome { verdict, times, ..Outcome::default() }));
            }
        }
        Ok(None)
    }

    /// One build with checks serves every local size. A variant of the code would need its own, which
    /// would halve the speed of a search.
    fn stray_access(&self) -> Result<Option<String>> {
        let (Some(trial), Some((Variant { recipe, global, local }, _))) =
            (&self.trial, &self.current)
        else {
            return Ok(None);
        };
        let captured = self.loaded.manifest;
        let is_captured_work = *recipe == self.job.recipe && *global == captured.global;
        if !is_captured_work || local.is_none() || *local == captured.local {
            return Ok(None);
        }
        let bounds = self.bounds.get_or_init(|| Bounds::new(self.loaded, trial));
        bounds.as_ref().map_or(Ok(None), |it| it.stray_access(trial, local))
    }

    fn current_trial(&self) -> Result<(&Trial, Launch<'a, '_>)> {
        let (trial, (variant, kernel)) =
            self.trial.as_ref().zip(self.current.as_ref()).context("no trial is ready")?;
        Ok((trial, self.loaded.launch_of(kernel, &variant.global, &variant.local)))
    }
}

/// Spends no build on sizes that the device is sure to refuse.
fn kernel_for(variant: &Variant, job: &Replay, loaded: &Loaded<'_>) -> Result<Kernel> {
    if variant.recipe == job.recipe {
        return Ok(Kernel::clone(&loaded.kernel));
    }
    if let Some(local) = &variant.local {
        let (items, most) = (
            local.iter().fold(1usize, |all, it| all.saturating_mul(*it)),
            loaded.queue.device().max_work_group_size()?,
        );
        ensure!(items <= most, "its groups have {items} work-items, and the device takes {most}");
    }
    loaded
        .build_another(&variant.recipe)
        .map_err(|error| anyhow!("it does not build: {}", first_error(&error)))
}
