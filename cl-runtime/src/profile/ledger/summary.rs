//! Reading a [`Profile`] out of a ledger.

use std::mem;
use std::time::Duration;

use super::busy::Usage;
use super::{Device, Ledger, MAX_ROWS, OTHER};
use crate::profile::{CommandStats, DeviceStats, HostStats, ProcessStats, Profile, Timeline};

impl Ledger {
    /// The profile so far.
    pub fn profile(&self) -> Profile {
        self.profile_with(self.timeline.clone())
    }

    /// The final profile, without a second copy of the timeline.
    pub fn into_profile(mut self) -> Profile {
        let timeline = mem::take(&mut self.timeline);
        self.profile_with(timeline)
    }

    fn profile_with(&self, timeline: Timeline) -> Profile {
        let mut profile = Profile::default();
        profile.timeline = timeline;
        // Only now is it known whether a device's times mean anything.
        let wrong_rates = Vec::from_iter(self.devices.iter().map(|it| it.clock.rate.wrong_rate()));
        for (key, row) in &self.rows {
            let index = key.device.0 as usize;
            let untimed = wrong_rates[index].map(|_| row.without_times());
            profile
                .commands
                .push(untimed.as_ref().unwrap_or(row).stats(key, &self.devices[index].label));
        }
        for (index, device) in self.devices.iter().enumerate() {
            match wrong_rates[index] {
                None => profile.devices.extend(self.device_stats(index)),
                Some(_) => profile.timeline.remove_device(&device.label),
            }
        }
        for (name, (_, distribution)) in &self.host_rows {
            profile.host.push(HostStats { name: name.clone(), times: distribution.times() });
        }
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
            warnings.extend(device.clock_warnings());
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

impl Device {
    fn clock_warnings(&self) -> Vec<String> {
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
        untimed.chain(jumped).collect()
    }
}
