//! Reading a [`Profile`] out of a ledger.

use std::mem;
use std::time::Duration;

use super::busy::Usage;
use super::{Device, Ledger, MAX_ROWS, OTHER, RowId, RowKey, RowParts, Variant};
use crate::profile::statistics::VariantStats;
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
        let mut profile = Profile { timeline, ..Profile::default() };
        // Only now is it known whether a device's times mean anything.
        let wrong_rates = Vec::from_iter(self.devices.iter().map(|it| it.clock.rate.wrong_rate()));
        let mut skipped = vec![Duration::ZERO; self.devices.len()];
        for (key, parts) in &self.rows {
            let index = key.device.0 as usize;
            let row = self.row_stats(key, parts, wrong_rates[index].is_none());
            skipped[index] = skipped[index].saturating_add(row.skipped_time);
            profile.commands.push(row);
        }
        for (index, device) in self.devices.iter().enumerate() {
            match wrong_rates[index] {
                None => profile.devices.extend(self.device_stats(device, skipped[index])),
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

    fn row_stats(&self, key: &RowKey, parts: &RowParts, is_timed: bool) -> CommandStats {
        let stats = |id: &RowId| {
            let (part, device) =
                (&self.parts[id.0 as usize], &self.devices[key.device.0 as usize].label);
            if is_timed { part.stats(key, device) } else { part.without_times().stats(key, device) }
        };
        let mut row = stats(&parts.plain);
        let others = (row.count > 0).then(|| VariantStats::new(Variant::default(), &row));
        // The driver may have refused every command of a variant.
        for (variant, part) in
            parts.variants.iter().map(|(it, id)| (it, stats(id))).filter(|it| it.1.count > 0)
        {
            row.add_figures(&part);
            row.variants.push(VariantStats::new(variant.clone(), &part));
        }
        if !row.variants.is_empty() {
            row.variants.extend(others);
        }
        row
    }

    fn device_stats(&self, device: &Device, skipped: Duration) -> Option<DeviceStats> {
        let Usage { busy, idle, is_estimate } = device.busy.usage()?;
        Some(DeviceStats {
            name: device.label.clone(),
            process: self.process_name.clone(),
            busy: Duration::from_nanos(busy).saturating_add(skipped),
            idle: Duration::from_nanos(idle).saturating_sub(skipped),
            is_estimate: is_estimate || !skipped.is_zero(),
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
