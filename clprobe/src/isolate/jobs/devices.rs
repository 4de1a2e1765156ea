//! Finding platforms and devices, with a message before each step that may crash.

use anyhow::{Context, Result};
use cl_runtime::{Device, Platform};

use crate::isolate::channel::send;
use crate::isolate::job_data::Position;
use crate::isolate::protocol::{Message, Step};

pub fn platforms() -> Result<Vec<Platform>> {
    send(Message::Step(Step::Drivers));
    Ok(Platform::all()?)
}

pub fn device_at(position: Position) -> Result<Device> {
    let platform = platforms()?.get(position.platform).copied();
    send(Message::Step(Step::Devices { platform: position.platform }));
    let devices = platform.map(|platform| platform.devices()).transpose()?.unwrap_or_default();
    devices.into_iter().nth(position.device).with_context(|| format!("device {position} is gone"))
}
