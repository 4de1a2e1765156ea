//! What a worker does. Only this module calls drivers.

mod build;
mod exercise;
mod inspect;
mod report;

use anyhow::{Context, Result};
use cl_runtime::{Device, Platform};

pub use self::build::{Build, KernelFacts};
pub use self::exercise::Trial;
pub use self::inspect::Inspection;
use super::protocol::{Job, Message, Position, Step};
use super::worker::send;

pub fn run(job: Job) -> Result<()> {
    match job {
        Job::Report { skips, libraries } => report::read(skips, &libraries)?,
        Job::Load => drop(platforms()?),
        Job::Inspect { library } => send(Message::Inspected(inspect::inspect(&library))),
        Job::Exercise { device } => {
            send(Message::Exercised(exercise::exercise(&device_at(device)?)?))
        }
        Job::Build { device, source, options } => {
            send(Message::Built(build::build(&device_at(device)?, &source, &options)?));
        }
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
