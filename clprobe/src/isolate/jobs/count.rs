use anyhow::Result;

use super::devices::platforms;
use crate::isolate::channel::send;
use crate::isolate::job_data::{PlatformCount, PlatformIdentity};
use crate::isolate::protocol::{Message, Step};

/// Counts each platform's devices. Finding a platform's driver library needs an ICD loader.
pub fn count() -> Result<Vec<PlatformCount>> {
    let counts = platforms()?.into_iter().enumerate().map(|(index, platform)| {
        send(Message::Step(Step::Devices { platform: index }));
        let (name, library) = (platform.name().unwrap_or_default(), platform.driver_file());
        let devices = platform.devices().map_or(0, |devices| devices.len());
        PlatformCount { identity: PlatformIdentity { name, library }, devices }
    });
    Ok(counts.collect())
}
