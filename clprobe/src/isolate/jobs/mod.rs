//! What a worker does. Only this module calls drivers.

mod build;
mod count;
mod exercise;
mod inspect;
mod registers;
mod replay;
mod report;

use anyhow::{Context, Result};
use cl_runtime::{Device, Platform};

pub use self::build::{Build, KernelFacts};
pub use self::count::{PlatformCount, PlatformIdentity};
pub use self::exercise::Trial;
pub use self::inspect::Inspection;
pub use self::replay::{Criteria, CudaReplay, Locals, Prepared, Replay, Runs};
use super::protocol::{Job, Message, Position, Step};
use super::worker::send;

pub fn run(job: Job) -> Result<()> {
    match job {
        Job::Report { skips } => report::read(skips)?,
        // ocl-icd lists devices while it loads, but only if it has several platforms to sort.
        // Listing them here too makes a driver fail the same way when it is alone.
        Job::Load => platforms()?.iter().for_each(|platform| drop(platform.devices())),
        Job::Count => send(Message::Counted(count::count()?)),
        Job::Inspect { library, loader } => {
            send(Message::Inspected(inspect::inspect(&library, &loader)))
        }
        Job::Exercise { device } => {
            send(Message::Exercised(exercise::exercise(&device_at(device)?)?))
        }
        Job::Build { device, source, options, folder } => {
            send(Message::Built(build::build(&device_at(device)?, &source, &options, &folder)?));
        }
        Job::Replay(job) => replay::through_opencl(&device_at(job.device)?, &job)?,
        Job::CudaReplay(job) => replay::through_cuda(&job)?,
    }
    Ok(())
}

fn platforms() -> Result<Vec<Platform>> {
    send(Message::Step(Step::Drivers));
    Ok(Platform::all()?)
}

fn device_at(position: Position) -> Result<Device> {
    let platform = platforms()?.get(position.platform).copied();
    send(Message::Step(Step::Devices { platform: position.platform }));
    let devices = platform.map(|platform| platform.devices()).transpose()?.unwrap_or_default();
    devices.into_iter().nth(position.device).with_context(|| format!("device {position} is gone"))
}
