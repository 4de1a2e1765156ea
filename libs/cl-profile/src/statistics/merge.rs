//! Joins the profiles of several processes or runs.

use std::mem;
use std::time::Duration;

use indexmap::{IndexMap, IndexSet};

use super::account::Account;
use super::finding::Finding;
use super::lists::join;
use super::profile::Profile;
use super::rows::{CommandStats, HostStats, VariantStats};
use super::timeline::{Entry, Label, Timeline};
use super::variant::{MAX_VARIANTS, Variant};

impl Profile {
    /// Adds another profile, such as another process's. Rows of one name, kind, scope and device
    /// become one row, with the percentiles of all their commands, and the timelines are joined.
    /// The wall time becomes the longer of the two, or for traces the time in which either was
    /// running.
    ///
    /// To merge many profiles, use `extend`, which sorts and tidies only once.
    pub fn merge(&mut self, other: Self) {
        self.extend([other]);
    }
}

impl Extend<Profile> for Profile {
    fn extend<I: IntoIterator<Item = Profile>>(&mut self, others: I) {
        let (mut commands, mut host) = (IndexMap::new(), IndexMap::new());
        let (mut warnings, mut labels) = (IndexSet::new(), IndexSet::new());
        let mut findings = IndexMap::new();
        for other in [mem::take(self)].into_iter().chain(others) {
            for row in other.commands {
                let key = (row.name.clone(), row.kind, row.scope.clone(), row.device.clone());
                join(commands.entry(key), row, CommandStats::merge);
            }
            for row in other.host {
                join(host.entry(row.name.clone()), row, HostStats::merge);
            }
            for finding in other.findings {
                let key = (finding.code.clone(), finding.site.clone());
                join(findings.entry(key), finding, Finding::merge);
            }
            self.wall = self.wall.max(other.wall);
            self.exit_status = self.exit_status.or(other.exit_status);
            self.failures.extend(other.failures);
            self.probes.extend(other.probes);
            self.live_at_exit.extend(other.live_at_exit);
            self.programs.extend(other.programs);
            warnings.extend(other.warnings);
            self.devices.extend(other.devices);
            self.processes.extend(other.processes);
            self.timeline.merge(other.timeline, &mut labels);
            self.unit = self.unit.or(other.unit);
        }
        (self.commands, self.host) =
            (commands.into_values().collect(), host.into_values().collect());
        (self.warnings, self.timeline.labels) = (Vec::from_iter(warnings), Vec::from_iter(labels));
        self.timeline.truncate(Timeline::MAX_SPANS);
        self.wall = self.wall.max(self.time_alive());
        self.take_findings(findings.into_values());
        self.tidy_lists();
        self.sort();
    }
}

impl Profile {
    /// The time in which any traced process ran.
    fn time_alive(&self) -> Duration {
        let life =
            |(_, it): (_, &Account)| (i128::from(it.start_unix_ns), it.wall.as_nanos() as i128);
        let mut lives = Vec::from_iter(self.accounts().map(life));
        lives.sort_unstable();
        let (_, ns) = lives.into_iter().fold((i128::MIN, 0), |(reached, sum), (start, length)| {
            let end = reached.max(start + length);
            (end, sum + end - reached.max(start))
        });
        Duration::from_nanos(ns.try_into().unwrap_or(u64::MAX))
    }

    fn take_findings(&mut self, findings: impl Iterator<Item = Finding>) {
        let walls =
            self.processes.iter().map(|it| it.account.as_ref().map_or(self.wall, |it| it.wall));
        let at_once =
            walls.fold(Duration::ZERO, Duration::saturating_add).div_duration_f64(self.wall);
        self.findings = findings.collect();
        self.findings.iter_mut().for_each(|finding| finding.spread_over(at_once));
        self.findings.retain(|finding| Finding::is_worthwhile(finding.cost, self.wall));
    }
}

impl Timeline {
    /// Joins two timelines by the time of day, so the result is as exact as the machines' clocks
    /// agree. `labels` collects the distinct labels, and the caller stores them after the last
    /// merge, when it also applies the cap exactly.
    fn merge(&mut self, other: Self, labels: &mut IndexSet<Label>) {
        self.gaps.extend(other.all_gaps());
        if self.entries.is_empty() {
            self.epoch_unix_ns = other.epoch_unix_ns;
        }
        let shift = other.epoch_unix_ns.saturating_sub(self.epoch_unix_ns);
        let tracks = self.tracks.len() as u32;
        let places =
            Vec::from_iter(other.labels.into_iter().map(|it| labels.insert_full(it).0 as u32));
        self.entries.extend(other.entries.into_iter().map(|entry| Entry {
            track: entry.track + tracks,
            label: places[entry.label as usize],
            start_ns: entry.start_ns.saturating_add(shift),
            ..entry
        }));
        self.tracks.extend(other.tracks);
        self.left_out = self.left_out.saturating_add(other.left_out);
        // Truncating visits every span, so it waits until there is much to leave out.
        if self.entries.len() > Self::MAX_SPANS / 2 * 3 {
            self.truncate(Self::MAX_SPANS);
        }
    }
}

impl HostStats {
    fn merge(&mut self, other: Self) {
        self.count = self.count.saturating_add(other.count);
        self.skipped_time = self.skipped_time.saturating_add(other.skipped_time);
        self.times.merge(&other.times);
    }
}

impl CommandStats {
    /// Adds the commands of another row to this one, variant by variant. The row keeps its own
    /// name, kind, scope and device.
    pub fn merge(&mut self, mut other: Self) {
        if !(self.variants.is_empty() && other.variants.is_empty()) {
            for row in [&mut *self, &mut other].into_iter().filter(|row| row.variants.is_empty()) {
                row.variants = vec![VariantStats::new(Variant::default(), row)];
            }
            mem::take(&mut other.variants).into_iter().for_each(|it| self.add_variant(it));
        }
        self.add_figures(&other);
        self.tidy_sites();
        self.variant_label = None;
    }

    fn add_variant(&mut self, mut added: VariantStats) {
        let position =
            |variant: &Variant| self.variants.iter().position(|it| it.variant == *variant);
        let named = self.variants.len() - usize::from(position(&Variant::default()).is_some());
        if position(&added.variant).is_none() && named >= MAX_VARIANTS {
            added.variant = Variant::default();
        }
        let Some(index) = position(&added.variant) else { return self.variants.push(added) };
        let mut joined = self.variants[index].as_row(self);
        joined.add_figures(&added.as_row(self));
        self.variants[index] = VariantStats::new(added.variant, &joined);
    }

    pub(crate) fn add_figures(&mut self, other: &Self) {
        self.times.merge(&other.times);
        self.sites.extend_from_slice(&other.sites);
        self.skipped_time = self.skipped_time.saturating_add(other.skipped_time);
        self.wait_time = self.wait_time.saturating_add(other.wait_time);
        for (ours, theirs) in [
            (&mut self.count, other.count),
            (&mut self.skipped, other.skipped),
            (&mut self.failed, other.failed),
            (&mut self.unfinished, other.unfinished),
            (&mut self.bytes, other.bytes),
            (&mut self.timed_bytes, other.timed_bytes),
            (&mut self.waited, other.waited),
        ] {
            *ours = ours.saturating_add(theirs);
        }
    }
}
