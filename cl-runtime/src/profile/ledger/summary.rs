//! Reading a [`Profile`] out of a ledger.

use std::time::Duration;

use super::busy::Usage;
use super::{Ledger, MAX_ROWS, OTHER};
use crate::profile::{CommandStats, DeviceStats, HostStats, ProcessStats, Profile};

impl Ledger {
    /// The profile so far.
    pub fn profile(&self) -> Profile {
        let mut profile = self.statistics();
        profile.timeline = self.timeline.clone();
        profile
    }

    /// The final profile, without a second copy of the timeline.
    pub fn into_profile(self) -> Profile {
        let mut profile = self.statistics();
        profile.timeline = self.timeline;
        profile
    }

    fn statistics(&self) -> Profile {
        let mut profile = Profile::default();
        for (key, row) in &self.rows {
            profile.commands.push(row.stats(key, &self.devices[key.device.0 as usize].label));
        }
        for (name, (_, distribution)) in &self.host_rows {
            profile.host.push(HostStats { name: name.clone(), times: distribution.times() });
        }
        profile.devices =
            (0..self.devices.len()).filter_map(|index| self.device_stats(index)).collect();
        profile.processes.push(ProcessStats {
            name: self.process_name.clone(),
            rank: self.rank,
            count: profile.commands.iter().map(|row| row.count).fold(0, u64::saturating_add),
            device_time: profile.device_time(),
            is_estimate: profile.commands.iter().any(|row| row.skipped > 0),
        });
        profile.warnings = self.warnings(&profile.commands);
        profile.unit = self.settings.unit;
        profile.sort();
        profile
    }

    fn device_stats(&self, index: usize) -> Option<DeviceStats> {
        let device = &self.devices[index];
        let Usage { busy, idle, is_estimate } = device.busy.usage()?;
        let rows = self.rows.iter().filter(|(key, _)| key.device.0 as usize == index);
        let skipped = rows.map(|(_, row)| row.skipped_ns()).fold(0, u64::saturating_add);
        Some(DeviceStats {
            name: device.label.clone(),
            process: self.process_name.clone(),
            busy: Duration::from_nanos(busy.saturating_add(skipped)),
            idle: Duration::from_nanos(idle.saturating_sub(skipped)),
            is_estimate: is_estimate || skipped > 0,
        })
    }

    /// They hold no counts, which the rows have, so that merged profiles say each thing once.
    fn warnings(&self, rows: &[CommandStats]) -> Vec<String> {
        let mut warnings = Vec::new();
        for device in &self.devices {
            let name = &device.label;
            let untimed = device.untimed.keys();
            warnings
                .extend(untimed.map(|cause| format!("commands on {name} were not timed: {cause}")));
            let rows = || rows.iter().filter(|row| row.device == *name);
            if rows().any(|row| row.failed > 0) {
                warnings.push(format!("commands on {name} failed, and are not timed"));
            }
            if rows().any(|row| row.unfinished > 0) {
                warnings.push(format!("commands on {name} had not ended, and are not timed"));
            }
        }
        if rows.iter().any(|row| row.skipped > 0) {
            let one_in = self.settings.sample;
            warnings.push(format!(
                "about one launch in {one_in} was timed: counts are exact, and those rows' times are estimates"
            ));
        }
        if self.has_overflowed {
            warnings.push(format!(
                "names and scopes after the first {MAX_ROWS} are counted as {OTHER}"
            ));
        }
        warnings
    }
}
