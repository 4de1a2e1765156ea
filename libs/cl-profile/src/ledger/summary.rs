//! Makes a [`Profile`] from a ledger.

use std::collections::HashMap;
use std::mem;
use std::time::Duration;

use super::activities::Activities;
use super::busy::Usage;
use super::device::Device;
use super::findings::{NameSite, findings};
use super::habits::SitesByRow;
use super::record::{HostNs, RowId};
use super::row::{Row, RowKey, RowParts};
use super::state::{Ledger, MAX_ROWS};
use crate::statistics::{Account, Activity, OTHER, Variant, VariantStats};
use crate::{CommandStats, DeviceStats, HostStats, ProcessStats, Profile, SiteCount};

impl Ledger {
    /// The profile so far, with a wall time that ends at `until`. Its rows and findings have no sites.
    pub fn profile(&self, until: HostNs) -> Profile {
        self.clone().into_profile(until, &mut |_| None)
    }

    /// The profile of the period that ends at `until`, when a new period begins. It has the commands that have
    /// ended, and the others count in the period in which they do. All ids stay valid.
    pub fn hand_over(&mut self, until: HostNs) -> Profile {
        self.settle_held_launches();
        self.has_handed_over = true;
        let parts = Vec::from_iter(self.parts.iter_mut().map(Row::hand_over));
        let (spans, tallies) = (mem::take(&mut self.spans), mem::take(&mut self.tallies));
        let mut period = self.clone();
        (period.parts, period.tallies, period.spans) = (parts, tallies, spans);
        self.began = until;
        self.activities = self.activities.take().map(|_| Activities::new(until));
        self.host_rows.values_mut().for_each(|row| (row.times, row.skipped) = Default::default());
        for device in &mut self.devices {
            (device.busy, device.untimed, device.delayed, device.delay_ns) = Default::default();
        }
        period.into_profile(until, &mut |_| None)
    }

    /// The final profile, whose rows and findings have the sites that `name_site` gives. Unlike
    /// [`profile`](Self::profile), this does not copy the ledger.
    pub fn into_profile(mut self, until: HostNs, name_site: NameSite<'_>) -> Profile {
        self.settle_held_launches();
        let timeline = self.take_timeline();
        let wall = Duration::from_nanos(until.max(self.began).abs_diff(self.began));
        let mut profile = Profile { wall, timeline, ..Profile::default() };
        // Only now is it known whether a device's times mean anything.
        let wrong_rates = Vec::from_iter(self.devices.iter().map(|it| it.clock.rate.wrong_rate()));
        let mut skipped = vec![Duration::ZERO; self.devices.len()];
        let (sites, mut names) = (self.tallies.sites_by_row(), HashMap::new());
        let name_site = &mut |id| names.entry(id).or_insert_with(|| name_site(id)).clone();
        for (key, parts) in &self.rows {
            let index = key.device.0 as usize;
            let row = self.row_stats(key, parts, wrong_rates[index].is_none(), &sites, name_site);
            skipped[index] = skipped[index].saturating_add(row.skipped_time);
            profile.commands.push(row);
        }
        for (index, device) in self.devices.iter().enumerate() {
            match wrong_rates[index] {
                None => profile.devices.extend(self.device_stats(device, skipped[index])),
                Some(_) => profile.timeline.remove_device(&device.label),
            }
        }
        profile.host.extend(self.host_rows.iter().map(|(name, row)| HostStats {
            name: name.clone(),
            count: row.times.count.saturating_add(row.skipped),
            times: row.times.times(),
            skipped_time: Duration::from_nanos(row.skipped_ns()),
        }));
        if self.has_handed_over {
            profile.commands.retain(|row| row.count > 0);
            profile.host.retain(|row| row.count > 0);
        }
        let account = self.activities.take().map(|mut activities| {
            for time in skipped {
                activities.add_unplaced(Activity::DeviceBusy, time.as_nanos() as u64);
            }
            // Without a device's times, its work would count as idle time.
            let is_sound = wrong_rates.iter().all(Option::is_none)
                && self.devices.iter().all(|it| it.untimed.is_empty() || !it.busy.is_empty());
            let (time, is_estimate) =
                if is_sound { activities.spent(until) } else { Default::default() };
            let start_unix_ns = profile.timeline.epoch_unix_ns.saturating_add(self.began);
            Account { wall, time, is_estimate, start_unix_ns, ..Account::default() }
        });
        profile.findings = findings(&self, wall, account.as_ref(), name_site);
        profile.processes.push(ProcessStats {
            name: self.process_name.clone(),
            rank: self.rank,
            count: profile.commands.iter().map(|row| row.count).fold(0, u64::saturating_add),
            device_time: profile.device_time(),
            is_estimate: profile.commands.iter().any(|row| row.skipped > 0),
            account,
        });
        profile.warnings = self.warnings(&profile.commands);
        profile.unit = self.settings.unit;
        profile.sort();
        profile
    }

    fn row_stats(
        &self,
        key: &RowKey,
        parts: &RowParts,
        is_timed: bool,
        sites: &SitesByRow,
        name_site: NameSite<'_>,
    ) -> CommandStats {
        let mut stats = |id: &RowId| {
            let (part, device) =
                (&self.parts[id.0 as usize], &self.devices[key.device.0 as usize].label);
            let stats = if is_timed {
                part.stats(key, device)
            } else {
                part.without_times().stats(key, device)
            };
            let named = |&(site, count): &(Option<_>, _)| {
                Some(SiteCount { site: name_site(site?)?, count })
            };
            CommandStats {
                sites: sites.get(id).into_iter().flatten().filter_map(named).collect(),
                ..stats
            }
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
        row.tidy_sites();
        row
    }

    fn device_stats(&self, device: &Device, skipped: Duration) -> Option<DeviceStats> {
        let Usage { busy, idle, is_estimate } = device.busy.usage()?;
        let (busy, idle) =
            (busy.saturating_sub(device.delay_ns), idle.saturating_add(device.delay_ns));
        Some(DeviceStats {
            name: device.label.clone(),
            process: self.process_name.clone(),
            busy: Duration::from_nanos(busy).saturating_add(skipped),
            idle: Duration::from_nanos(idle).saturating_sub(skipped),
            is_estimate: is_estimate || !skipped.is_zero(),
        })
    }

    /// The warnings hold no counts, so that equal warnings of merged profiles become one.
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
        let skipped = rows.iter().map(|row| row.skipped).fold(0, u64::saturating_add);
        if skipped > self.devices.iter().map(|device| device.delayed).sum() {
            let one_in = self.settings.sample;
            warnings.push(format!(
                "about one launch in {one_in} was timed: counts are exact, and the times of sampled rows are estimates"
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
