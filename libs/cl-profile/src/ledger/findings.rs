//! From the costs of habits to the findings that are worth reading.

use std::collections::BTreeMap;
use std::time::Duration;

use super::costs::{Code, Cost};
use super::record::SiteId;
use super::state::Ledger;
use crate::statistics::{Activity, Spent};
use crate::unit::{shown_bytes, shown_time};
use crate::{Finding, Site};

/// The parts of the wall time that fewer or faster commands can shorten.
const IN_COMMANDS: [Activity; 4] =
    [Activity::DeviceBusy, Activity::TransferWait, Activity::LaunchWait, Activity::OtherCalls];

/// Gives a site its name. That may be slow, so it is asked only for a habit that matters.
pub type NameSite<'a> = &'a mut dyn FnMut(SiteId) -> Option<Site>;

/// `time` is the account of `wall`, if there is one.
pub(super) fn findings(
    ledger: &Ledger,
    wall: Duration,
    time: &[Spent],
    name: NameSite<'_>,
) -> Vec<Finding> {
    let (mut costs, mut findings) = (ledger.costs(), Vec::new());
    costs.sort_by(|one, other| one.code.cmp(&other.code).then(other.won.total_cmp(&one.won)));
    for costs in costs.chunk_by_mut(|one, next| one.code == next.code) {
        // Threads lose time side by side, and some of it while the device is busy anyway.
        let limit =
            costs[0].code.most_to_win(time, ledger).unwrap_or(wall).min(wall).as_nanos() as f64;
        let scale = (limit / costs.iter().map(|cost| cost.won).sum::<f64>()).min(1.0);
        costs.iter_mut().for_each(|cost| cost.won *= scale);
        if !sum(&*costs).is_some_and(|all| all.matters_in(wall)) {
            continue;
        }
        let mut by_site = BTreeMap::<_, Vec<_>>::new();
        for cost in &*costs {
            by_site.entry(cost.site.and_then(&mut *name)).or_default().push(cost);
        }
        let by_site = by_site.into_iter().filter_map(|(site, costs)| Some((site, sum(costs)?)));
        let (large, mut small): (Vec<_>, Vec<_>) =
            by_site.partition(|(_, cost)| cost.matters_in(wall));
        findings.extend(large.into_iter().map(|(site, cost)| cost.finding(site, 1)));
        small.sort_by(|(_, one), (_, other)| other.won.total_cmp(&one.won));
        let rest = sum(small.iter().map(|(_, cost)| cost)).filter(|rest| rest.matters_in(wall));
        findings.extend(rest.map(|rest| rest.finding(small[0].0.clone(), small.len())));
    }
    findings
}

/// It has the subject of the first.
fn sum<'a>(costs: impl IntoIterator<Item = &'a Cost>) -> Option<Cost> {
    costs.into_iter().cloned().reduce(|sum, cost| Cost {
        count: sum.count.saturating_add(cost.count),
        bytes: sum.bytes.saturating_add(cost.bytes),
        spent: sum.spent + cost.spent,
        won: sum.won + cost.won,
        subject: if sum.subject == cost.subject {
            sum.subject
        } else {
            sum.code.mixed(sum.subject)
        },
        ..sum
    })
}

impl Code {
    fn most_to_win(self, time: &[Spent], ledger: &Ledger) -> Option<Duration> {
        let total = |cause| Some(time.iter().find(|spent| spent.on == cause)?.total);
        let in_commands = || IN_COMMANDS.into_iter().map(total).sum::<Option<Duration>>();
        match self {
            Self::SyncAfterEachLaunch => total(Activity::LaunchWait),
            Self::RepeatedBuild => total(Activity::Building),
            Self::AllocationChurn => {
                let in_calls = total(Activity::Allocating)?;
                let in_first_uses = in_calls * ledger.first_use_in_releases(u64::MAX);
                Some(in_calls + in_first_uses.min(in_commands()?))
            }
            Self::SmallTransfers
            | Self::PageableTransfer
            | Self::RepeatedUpload
            | Self::UnderfilledLaunch => in_commands(),
        }
    }

    /// Anything rarer is no habit.
    fn least_count(self) -> u64 {
        match self {
            Self::SmallTransfers | Self::SyncAfterEachLaunch => 100,
            Self::AllocationChurn => 20,
            Self::RepeatedUpload => 2,
            Self::PageableTransfer | Self::RepeatedBuild | Self::UnderfilledLaunch => 1,
        }
    }

    /// The subject of several costs, of which the largest has this one.
    fn mixed(self, subject: String) -> String {
        match self {
            Self::SmallTransfers | Self::PageableTransfer => "transfer".to_owned(),
            Self::AllocationChurn => "object".to_owned(),
            _ => subject,
        }
    }
}

impl Cost {
    fn matters_in(&self, wall: Duration) -> bool {
        self.count >= self.code.least_count() && Finding::is_worthwhile(duration(self.won), wall)
    }

    fn finding(&self, site: Option<Site>, sites: usize) -> Finding {
        let Self { subject, count, .. } = self;
        let (spent, bytes) = (shown_time(duration(self.spent), None), shown_bytes(self.bytes));
        let (code, mut cause, cure) = match self.code {
            Code::SmallTransfers => (
                "small-transfers",
                format!(
                    "{count} {subject}s of about {} each came right after another, and took {spent}",
                    shown_bytes(self.bytes / count)
                ),
                "keep the data together in one buffer, and move it in one transfer",
            ),
            Code::PageableTransfer => (
                "pageable-transfer",
                format!(
                    "{count} {subject}s moved {bytes} of unpinned memory in {spent}, at {:.1} GB/s",
                    self.bytes as f64 / self.spent
                ),
                "keep the host's data in a mapped buffer that was made with CL_MEM_ALLOC_HOST_PTR, and transfer from there",
            ),
            Code::RepeatedUpload => (
                "repeated-upload",
                format!(
                    "{count} writes sent {bytes} that the device had already, and took {spent}"
                ),
                "write the data once, and again only when it has changed",
            ),
            Code::SyncAfterEachLaunch => (
                "sync-after-each-launch",
                format!(
                    "{count} short launches, such as of {subject}, were each waited for with nothing read before the next, and took {spent}"
                ),
                "enqueue them all, and wait once: an in-order queue keeps their order",
            ),
            Code::RepeatedBuild => (
                "repeated-build",
                format!(
                    "{count} of the builds had the source, options and devices of an earlier one, and took {spent}"
                ),
                "keep the program and its context, or keep its binary",
            ),
            Code::AllocationChurn => (
                "allocation-churn",
                format!(
                    "{count} {subject}s were made and released where an earlier one could have served, and those calls took {spent}"
                ),
                "make them once, outside the loop, and use them again",
            ),
            Code::UnderfilledLaunch => (
                "underfilled-launch",
                format!("{count} of the launches were too small, and took {spent}: {subject}"),
                "split the work among more work-groups, or do several such jobs in one launch",
            ),
        };
        if sites > 1 {
            cause += &format!("; this is the largest of {sites} sites");
        }
        let (code, cure, cost) = (code.to_owned(), cure.to_owned(), duration(self.won));
        Finding { code, cause, cure, cost, site, row: self.row.clone(), summed_cost: cost }
    }
}

fn duration(ns: f64) -> Duration {
    Duration::from_nanos(ns as u64)
}
