//! Estimates the time that fixing each habit would save. `docs/findings.md` lists the rules.

use std::time::Duration;

use super::device::{Device, DeviceFacts};
use super::habits::{Churned, Habit, Tally, Upload};
use super::record::{RowId, SiteId};
use super::row::RowKey;
use super::state::Ledger;
use super::totals::Totals;
use crate::{Evidence, FindingCode, Occupancy, Variant};

/// The speed, in GB/s or bytes per nanosecond, at which one large transfer would move the same
/// data.
const BULK_SPEED: f64 = 5.0;

/// The share of small transfers' overhead that remains without the events that time them. Those
/// events are half of the overhead on NVIDIA, and little on PoCL.
const SHARE_WITHOUT_EVENTS: f64 = 0.75;

/// A transfer faster than this, in GB/s, has memory that was pinned in a way that we cannot see.
const FASTEST_PAGEABLE_SPEED: f64 = 20.0;
const PINNING_SPEED: f64 = 2.0;
const SHARE_WON_BY_PINNING: f64 = 0.6;

/// On a CPU, the first use of a block this large faults in its pages, and the release unmaps them.
const LEAST_PAGED_BYTES: u64 = 1 << 20;
const FAULTING_OVER_UNMAPPING: u32 = 3;

const LONGEST_SHORT_LAUNCH_NS: f64 = 1e6;

/// No launch gets shorter than this, however well it fills the device.
const SHORTEST_LAUNCH_NS: f64 = 1e4;

/// Launches that fill less than this part of the compute units are underfilled.
const MOST_UNDERFILLED: f64 = 0.55;

/// The fewest work-items that keep a GPU's compute unit busy.
const LANES_OF_GPU: u64 = 64;

/// A library may specialise a kernel for a few sizes on purpose, so one source must be built again
/// this often.
const LEAST_REBUILDS: u64 = 4;

/// What one habit costs at one site.
#[derive(Clone, Debug)]
pub(super) struct Cost {
    pub code: FindingCode,
    pub site: Option<SiteId>,
    /// For a round trip, the site of the download.
    pub download_site: Option<SiteId>,
    /// The name of the row that shows the habit.
    pub row: String,
    pub evidence: Evidence,
    /// The nanoseconds that a fix would save.
    pub won: f64,
}

/// What the estimates need to know of a row or variant.
struct Commands<'a> {
    key: &'a RowKey,
    variant: Option<&'a Variant>,
    device: &'a Device,
    count: u64,
    /// The mean running time in nanoseconds, or 0 without trustworthy timestamps.
    mean: f64,
}

impl Ledger {
    /// Counts an object that could have been reused. The function `release` has just released it,
    /// which took `release_ns`.
    pub fn count_churn(&mut self, object: Churned, release: &'static str, release_ns: u64) {
        let Churned { kind, site, bytes, making_ns, is_lazy } = object;
        let first_use = if is_lazy { self.first_use_in_releases(bytes) } else { 0 };
        let mut tally = Tally::of_call(bytes, Some(making_ns.saturating_add(release_ns)));
        tally.waits_ns = release_ns.saturating_mul(first_use.into());
        tally.longest_call_ns = release_ns;
        self.tallies.add((Habit::Churn { kind, release }, site), tally);
    }

    /// What the first use of new memory costs, as a multiple of its release. Drivers allocate
    /// inside the first command, where the time cannot be measured.
    pub(super) fn first_use_in_releases(&self, bytes: u64) -> u32 {
        let is_cpu = |it: &Device| !it.facts.is_gpu && it.facts.shares_memory;
        let has_only_cpus = !self.devices.is_empty() && self.devices.iter().all(is_cpu);
        if has_only_cpus && bytes >= LEAST_PAGED_BYTES { FAULTING_OVER_UNMAPPING } else { 1 }
    }

    pub(super) fn costs(&self) -> Vec<Cost> {
        let (totals, launch_sites) = (Totals::of(self), self.tallies.sites_by_row());
        let of_tally = |(&(habit, site), tally)| self.cost(habit, site, tally, &totals);
        let mut costs = Vec::from_iter(self.tallies.all.iter().filter_map(of_tally));
        let overlaps = Vec::from_iter((0..self.devices.len()).map(|device| self.overlap(device)));
        for (key, parts) in &self.rows {
            for (variant, row) in &parts.variants {
                let (launches, overlap) = (self.commands(*row), overlaps[key.device.0 as usize]);
                let unknown = [(None, launches.count)];
                let sites = launch_sites.get(row).map_or(&unknown[..], Vec::as_slice);
                let cost = |at_site: &_| underfilled(variant, &launches, overlap, *at_site);
                costs.extend(sites.iter().filter_map(cost));
            }
        }
        costs.retain(|cost| cost.won > 0.0);
        costs
    }

    fn cost(
        &self,
        habit: Habit,
        site: Option<SiteId>,
        tally: &Tally,
        totals: &Totals,
    ) -> Option<Cost> {
        let cost = |code, row: &str, evidence, (spent, won)| {
            let Tally { count, bytes, .. } = *tally;
            let evidence = Evidence { count, bytes, time: duration(spent), ..evidence };
            Cost { code, site, download_site: None, row: row.to_owned(), evidence, won }
        };
        let of_commands = |code, row, estimate: fn(&Commands<'_>, &Tally) -> Option<_>| {
            let commands = self.commands(row);
            Some(cost(code, &commands.key.name, commands.evidence(), estimate(&commands, tally)?))
        };
        let longest_call = Duration::from_nanos(tally.longest_call_ns);
        let of_calls = Evidence { longest_call, ..Evidence::default() };
        let in_calls = tally.calls_ns();
        let count_of = |habit| self.tallies.all.get(&(habit, site)).map_or(0, |it| it.count);
        match habit {
            Habit::SmallTransfer(row) => of_commands(FindingCode::SmallTransfers, row, small),
            Habit::PageableTransfer(row) => {
                of_commands(FindingCode::PageableTransfer, row, pageable)
            }
            Habit::RepeatedUpload(row) => {
                // A write that is needed now and then cannot be taken out.
                (count_of(Habit::NeededUpload(row)) <= tally.count / 10).then_some(())?;
                of_commands(FindingCode::RepeatedUpload, row, repeated)
            }
            Habit::Reupload { upload, download, download_site } => {
                let (row, evidence, upload_ns) = match upload {
                    Upload::Creation(function) => (function, of_calls, in_calls),
                    Upload::Write(row) => {
                        // A write whose bytes the host often changes cannot be taken out. The first
                        // write may bring the input.
                        let later = count_of(Habit::Enqueued(row)).saturating_sub(1);
                        is_nearly_all(totals.reuploads[&(row, site)], later).then_some(())?;
                        let writes = self.commands(row);
                        (&*writes.key.name, writes.evidence(), writes.running(tally).max(in_calls))
                    }
                };
                // A read's call may also wait for kernels, so it is blamed for no more than the upload took.
                let in_reads = upload_ns.min(tally.waits_ns as f64);
                let spent = upload_ns + self.commands(download).running(tally).max(in_reads);
                Some(Cost {
                    download_site,
                    ..cost(FindingCode::RoundTrip, row, evidence, (spent, spent))
                })
            }
            Habit::AwaitedLaunch(row) => {
                is_nearly_all(totals.awaited[&row], self.commands(row).count).then_some(())?;
                of_commands(FindingCode::SyncAfterEachLaunch, row, |it, tally| {
                    without_waits(it.mean, tally)
                })
            }
            Habit::Readback(launches) => {
                let of_row = |row| {
                    let it = self.commands(row);
                    (it.mean > 0.0 && is_nearly_all(totals.read_back[&row], it.count)).then_some(it)
                };
                let step = launches.rows().map(of_row).collect::<Option<Vec<_>>>()?;
                let estimate = without_waits(step.iter().map(|it| it.mean).sum(), tally)?;
                let longest = step.iter().max_by(|one, other| one.mean.total_cmp(&other.mean))?;
                Some(cost(
                    FindingCode::ReadbackAfterEachLaunch,
                    &longest.key.name,
                    longest.evidence(),
                    estimate,
                ))
            }
            Habit::RepeatedBuild(function) => {
                Some(cost(FindingCode::RepeatedBuild, function, of_calls, (in_calls, in_calls)))
            }
            Habit::Rebuild { function, family } => {
                (totals.rebuilds[&family] >= LEAST_REBUILDS).then_some(())?;
                let at_launches = totals.compiling_ns.get(&(habit, site)).copied().unwrap_or(0);
                let spent = in_calls + tally.waits_ns as f64 + at_launches as f64;
                Some(cost(FindingCode::RebuildForAConstant, function, of_calls, (spent, spent)))
            }
            Habit::Churn { kind, release } => {
                let won = in_calls + tally.waits_ns as f64;
                let evidence = Evidence { object_kind: Some(kind.to_owned()), ..of_calls };
                Some(cost(FindingCode::AllocationChurn, release, evidence, (in_calls, won)))
            }
            Habit::NeededUpload(_) | Habit::Enqueued(_) => None,
        }
    }

    fn commands(&self, row: RowId) -> Commands<'_> {
        let part = &self.parts[row.0 as usize];
        let (key, parts) = self.rows.get_index(part.index).expect("a part has its row");
        let device = &self.devices[key.device.0 as usize];
        let mean = if device.clock.rate.wrong_rate().is_some() { 0.0 } else { part.mean_ns() };
        let variant = parts.variants.iter().find(|(_, id)| **id == row).map(|(variant, _)| variant);
        Commands { key, variant, device, count: part.count, mean }
    }

    /// How many of a device's commands ran at a time, on average.
    fn overlap(&self, device: usize) -> f64 {
        let rows = self.rows.iter().filter(|(key, _)| key.device.0 as usize == device);
        let parts = rows.flat_map(|(_, parts)| parts.variants.values().chain([&parts.plain]));
        let running: f64 = parts.map(|row| self.parts[row.0 as usize].timed_ns() as f64).sum();
        let busy = self.devices[device].busy.usage().map_or(0, |usage| usage.busy);
        (running / busy.max(1) as f64).max(1.0)
    }
}

impl Commands<'_> {
    /// The evidence that names these commands, without any figures.
    fn evidence(&self) -> Evidence {
        Evidence {
            command_kind: Some(self.key.kind),
            scope: Some(self.key.scope.clone()),
            device: Some(self.device.label.clone()),
            variant: self.variant.cloned(),
            ..Evidence::default()
        }
    }

    fn running(&self, tally: &Tally) -> f64 {
        self.mean * tally.count as f64
    }
}

fn small(commands: &Commands<'_>, tally: &Tally) -> Option<(f64, f64)> {
    let spent = commands.running(tally).max(tally.calls_ns() + tally.waits_ns as f64);
    let overhead = spent - tally.bytes as f64 / BULK_SPEED;
    (overhead > spent / 2.0).then_some((spent, overhead * SHARE_WITHOUT_EVENTS))
}

fn pageable(commands: &Commands<'_>, tally: &Tally) -> Option<(f64, f64)> {
    let (facts, spent, bytes) =
        (commands.device.facts, commands.running(tally), tally.bytes as f64);
    let pinning = bytes / tally.count as f64 / PINNING_SPEED;
    (facts.is_gpu && !facts.shares_memory && bytes / spent < FASTEST_PAGEABLE_SPEED)
        .then_some((spent, spent * SHARE_WON_BY_PINNING - pinning))
}

fn repeated(commands: &Commands<'_>, tally: &Tally) -> Option<(f64, f64)> {
    let spent = commands.running(tally).max(tally.calls_ns());
    Some((spent, spent))
}

fn is_nearly_all(part: u64, whole: u64) -> bool {
    part >= whole / 5 * 4
}

/// Without the waits, the slower of the host and the device sets the pace. The device needs `step_ns`
/// for the launches between two waits.
fn without_waits(step_ns: f64, tally: &Tally) -> Option<(f64, f64)> {
    let spent = tally.calls_ns() + tally.waits_ns as f64;
    (step_ns > 0.0 && step_ns < LONGEST_SHORT_LAUNCH_NS)
        .then(|| (spent, spent - tally.calls_ns().max(step_ns * tally.count as f64)))
}

/// The cost of the `count` launches of a variant that came from `site`.
fn underfilled(
    variant: &Variant,
    launches: &Commands<'_>,
    overlap: f64,
    (site, count): (Option<SiteId>, u64),
) -> Option<Cost> {
    let DeviceFacts { compute_units, is_gpu, .. } = launches.device.facts;
    let items = variant.items()?;
    let lanes = if is_gpu { LANES_OF_GPU } else { 1 };
    let groups = items.div_ceil(variant.items_per_group().unwrap_or(1).max(1));
    let used_units = groups.min(items.div_ceil(lanes));
    // Launches of other queues may fill the rest.
    let fill = used_units as f64 * overlap / f64::from(compute_units);
    let mean = launches.mean;
    (fill < MOST_UNDERFILLED && items > 0).then(|| Cost {
        code: FindingCode::UnderfilledLaunch,
        site,
        download_site: None,
        row: launches.key.name.clone(),
        evidence: Evidence {
            count,
            time: duration(mean * count as f64),
            occupancy: Some(Occupancy { variant: variant.clone(), used_units, compute_units }),
            ..launches.evidence()
        },
        won: (mean - SHORTEST_LAUNCH_NS.max(mean * fill)) * count as f64 / overlap,
    })
}

pub(super) fn duration(ns: f64) -> Duration {
    Duration::from_nanos(ns as u64)
}
