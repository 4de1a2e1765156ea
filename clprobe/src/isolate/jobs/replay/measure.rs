//! Tries one variant of a launch after another, step by step as the tool orders.

use std::mem::ManuallyDrop;

use anyhow::{Context, Result, anyhow, ensure};
use cl_runtime::{Device, Kernel};

use super::loaded::{Launch, Loaded, is_refusal};
use super::program::first_error;
use super::trial::Trial;
use crate::isolate::Message;
use crate::isolate::channel::send;
use crate::isolate::job_data::{Order, Replay, Variant};
use crate::isolate::judge::Judge;
use crate::replay::{Outcome, Verdict};

/// An error that may have spoilt the context ends the worker.
pub fn run(device: &Device, job: &Replay, lines: impl Iterator<Item = String>) -> Result<()> {
    let loaded = Loaded::new(device, job)?.context("the captured code does not build")?;
    let judge = Judge::new(&job.standard, &job.capture.manifest.arguments, &loaded.parameters)?;
    let trial = Trial::new(&job.standard, judge, job.runs)?;
    // Like the other objects, a kernel is not released after it has crashed.
    let (mut current, mut first) =
        (ManuallyDrop::new(None::<(Variant, Kernel)>), Outcome::default());
    for line in lines {
        let outcome = match serde_json::from_str(&line)? {
            Order::Build(variant) => match kernel_for(&variant, device, job, &loaded) {
                Ok(kernel) => {
                    *current = Some((variant, kernel));
                    Ok(None)
                }
                Err(error) => Ok(Some(Outcome::failed(None, error))),
            },
            Order::Check => trial
                .first_run(&launch_of(&current, &loaded)?)
                .inspect(|it| first = it.clone())
                .map(Some),
            Order::Time { cutoff_ns } => {
                let launch = launch_of(&current, &loaded)?;
                match cutoff_ns.map(|_| trial.time_once(&launch)).transpose()? {
                    Some(times) if times.median_ns > cutoff_ns => {
                        Ok(Outcome { verdict: Verdict::Slow, times, ..Outcome::default() })
                    }
                    _ => trial.further_runs(&launch, first.clone(), None),
                }
                .map(Some)
            }
        };
        let outcome = outcome.or_else(|error| {
            if is_refusal(&error) { Ok(Some(Outcome::failed(None, error))) } else { Err(error) }
        })?;
        outcome.into_iter().for_each(|it| send(Message::Tried(it)));
        send(Message::Done);
    }
    Ok(())
}

fn launch_of<'a, 'k>(
    current: &'k Option<(Variant, Kernel)>,
    loaded: &'a Loaded<'a>,
) -> Result<Launch<'a, 'k>> {
    let (variant, kernel) = current.as_ref().context("nothing is built")?;
    Ok(loaded.launch_of(kernel, &variant.global, &variant.local))
}

/// Spends no build on sizes that the device is sure to refuse.
fn kernel_for(
    variant: &Variant,
    device: &Device,
    job: &Replay,
    loaded: &Loaded<'_>,
) -> Result<Kernel> {
    if variant.recipe == job.recipe {
        return Ok(Kernel::clone(&loaded.kernel));
    }
    if let Some(local) = &variant.local {
        let (items, most) = (
            local.iter().fold(1usize, |all, it| all.saturating_mul(*it)),
            device.max_work_group_size()?,
        );
        ensure!(items <= most, "its groups have {items} work-items, and the device takes {most}");
    }
    loaded
        .build_another(&variant.recipe)
        .map_err(|error| anyhow!("it does not build: {}", first_error(&error)))
}
