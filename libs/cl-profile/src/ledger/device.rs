//! What the ledger knows of one device.

use std::collections::{BTreeMap, VecDeque};

use super::busy::BusyTime;
use super::clock::DeviceClock;
use super::record::QueueId;
use crate::Untimed;

/// What findings need to know of a device.
#[derive(Clone, Copy, Debug, Default)]
pub struct DeviceFacts {
    /// `CL_DEVICE_MAX_COMPUTE_UNITS`, or 0 if that is not known.
    pub compute_units: u32,
    /// Whether `CL_DEVICE_TYPE` says that the device is a GPU.
    pub is_gpu: bool,
    /// Whether the device shares the host's memory, as a CPU or an integrated GPU does.
    pub shares_memory: bool,
    /// What [`compiles_at_launch`](crate::collect::compiles_at_launch) says of the device.
    pub compiles_at_launch: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Device {
    pub name: String,
    /// The name, with a number added if an earlier device has the same name.
    pub label: String,
    pub facts: DeviceFacts,
    pub clock: DeviceClock,
    pub busy: BusyTime,
    pub untimed: BTreeMap<Untimed, u64>,
    /// How many launches a compilation delayed, and how much of `busy` only those launches cover.
    pub delayed: u64,
    pub delay_ns: u64,
    pub queues: u32,
    pub removed_queues: VecDeque<QueueId>,
}

impl Device {
    pub fn clock_warnings(&self) -> Vec<String> {
        let name = &self.label;
        if let Some(rate) = self.clock.rate.wrong_rate() {
            let (times, way) = if rate > 1.0 { (rate, "fast") } else { (1.0 / rate, "slow") };
            let digits = 2usize.saturating_sub(times.log10() as usize);
            return vec![format!(
                "commands on {name} were not timed: its clock runs {times:.digits$} times too {way}"
            )];
        }
        let untimed = self.untimed.keys();
        let untimed = untimed.map(|cause| format!("commands on {name} were not timed: {cause}"));
        let jumped = self.clock.has_jumped.then(|| {
            format!("the clock of {name} jumped or wrapped: a command that ran just then may have a wrong time")
        });
        let delayed = (self.delayed > 0).then(|| {
            format!("launches on {name} had to wait for its compiler: that counts as building, and their own times are estimated from their variants' other launches")
        });
        untimed.chain(jumped).chain(delayed).collect()
    }
}
