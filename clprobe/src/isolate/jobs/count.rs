use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::platforms;
use crate::isolate::protocol::{Message, Step};
use crate::isolate::worker::send;

/// Identifies a platform across workers, where its position depends on which other drivers are
/// loaded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlatformIdentity {
    pub name: String,
    pub library: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlatformCount {
    pub identity: PlatformIdentity,
    pub devices: usize,
}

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
