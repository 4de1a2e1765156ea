//! What a worker does. Only this module calls drivers.

// Each module imports only from those above it.
mod devices;
mod exercise;
mod inspect;
mod registers;
mod replay;

mod build;
mod count;
mod report;
mod rerun;

use anyhow::Result;

use self::devices::{device_at, platforms};
use super::channel::send;
use super::protocol::{Job, Message};

pub fn run(job: Job, further_lines: impl Iterator<Item = String>) -> Result<()> {
    match job {
        Job::Report { skips } => report::read(skips)?,
        // ocl-icd lists devices while it loads, but only if it has several platforms to sort.
        // Listing them here too makes a driver fail the same way when it is alone.
        Job::Load => platforms()?.iter().for_each(|platform| drop(platform.devices())),
        Job::Count => answer(count::count()?)?,
        Job::Inspect { library, loader } => answer(inspect::inspect(&library, &loader))?,
        Job::Exercise { device } => answer(exercise::exercise(&device_at(device)?)?)?,
        Job::Build { device, source, options, folder } => {
            answer(build::build(&device_at(device)?, &source, &options, &folder)?)?
        }
        Job::Study(job) => replay::study(&device_at(job.replay.device)?, &job)?,
        Job::Replay(job) => replay::through_opencl(&device_at(job.device)?, &job)?,
        Job::Measure(job) => replay::measure(&device_at(job.device)?, &job, further_lines)?,
        Job::Lines { job, is_long } => {
            answer(replay::count_lines(&device_at(job.device)?, &job, is_long)?)?
        }
        Job::Rerun { device } => rerun::serve(&device_at(device)?, further_lines)?,
        Job::CudaReplay { job, prepared, has_opencl_results } => {
            replay::through_cuda(&job, &prepared, has_opencl_results)?
        }
    }
    Ok(())
}

fn answer(result: impl serde::Serialize) -> serde_json::Result<()> {
    serde_json::to_string(&result).map(Message::Answer).map(send)
}
