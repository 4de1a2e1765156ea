//! Chooses the costs that are large enough to report, and makes findings of them.

use std::collections::BTreeMap;
use std::time::Duration;

use super::costs::{Cost, duration};
use super::record::SiteId;
use super::state::Ledger;
use crate::{Account, Activity, Evidence, Finding, FindingCode, Site};

/// The parts of the wall time that fewer or faster commands can shorten.
const IN_COMMANDS: [Activity; 4] =
    [Activity::DeviceBusy, Activity::TransferWait, Activity::LaunchWait, Activity::OtherCalls];

/// Finds a site's function, file and line. Reading debug info is slow, so the ledger asks once for each site
/// that enqueued a command or has a habit that matters.
pub type NameSite<'a> = &'a mut dyn FnMut(SiteId) -> Option<Site>;

/// The findings of a run that took `wall`, in no particular order.
pub(super) fn findings(
    ledger: &Ledger,
    wall: Duration,
    account: Option<&Account>,
    name: NameSite<'_>,
) -> Vec<Finding> {
    let (mut costs, mut findings) = (ledger.costs(), Vec::new());
    costs.sort_by(|one, other| one.code.cmp(&other.code).then(other.won.total_cmp(&one.won)));
    for costs in costs.chunk_by_mut(|one, next| one.code == next.code) {
        // Threads lose time side by side, and partly while the device is busy anyway. So the sum of
        // their costs is scaled down to what the run can get shorter by.
        let limit = account.and_then(|account| most_to_win(&costs[0].code, account, ledger));
        let limit = limit.unwrap_or(wall).min(wall).as_nanos() as f64;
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
        findings.extend(large.into_iter().map(|(site, cost)| cost.finding(site, 1, name)));
        small.sort_by(|(_, one), (_, other)| other.won.total_cmp(&one.won));
        let rest = sum(small.iter().map(|(_, cost)| cost)).filter(|rest| rest.matters_in(wall));
        findings.extend(rest.map(|rest| rest.finding(small[0].0.clone(), small.len(), name)));
    }
    findings
}

/// Adds up costs of one code. The sum has the row, the occupancy and the download of the first, which is the largest.
fn sum<'a>(costs: impl IntoIterator<Item = &'a Cost>) -> Option<Cost> {
    costs.into_iter().cloned().reduce(|mut sum, Cost { evidence: added, won, .. }| {
        let all = &mut sum.evidence;
        all.count = all.count.saturating_add(added.count);
        all.bytes = all.bytes.saturating_add(added.bytes);
        all.time = all.time.saturating_add(added.time);
        all.command_kind.take_if(|kind| added.command_kind != Some(*kind));
        all.object_kind.take_if(|kind| added.object_kind.as_ref() != Some(kind));
        Cost { won: sum.won + won, ..sum }
    })
}

/// The part of the wall time that fixing this habit can shorten.
fn most_to_win(code: &FindingCode, account: &Account, ledger: &Ledger) -> Option<Duration> {
    let in_commands =
        IN_COMMANDS.into_iter().map(|it| account.time_on(it)).sum::<Option<Duration>>();
    match code {
        FindingCode::SyncAfterEachLaunch => account.time_on(Activity::LaunchWait),
        FindingCode::RepeatedBuild | FindingCode::RebuildForAConstant => {
            account.time_on(Activity::Building)
        }
        FindingCode::RoundTrip => Some(in_commands? + account.time_on(Activity::Allocating)?),
        FindingCode::AllocationChurn => {
            let in_calls = account.time_on(Activity::Allocating)?;
            let in_first_uses = in_calls * ledger.first_use_in_releases(u64::MAX);
            Some(in_calls + in_first_uses.min(in_commands?))
        }
        _ => in_commands,
    }
}

/// How often something must happen to count as a habit.
fn least_count(code: &FindingCode) -> u64 {
    match code {
        FindingCode::SmallTransfers
        | FindingCode::SyncAfterEachLaunch
        | FindingCode::ReadbackAfterEachLaunch => 100,
        FindingCode::AllocationChurn => 20,
        FindingCode::RepeatedUpload => 2,
        _ => 1,
    }
}

impl Cost {
    fn matters_in(&self, wall: Duration) -> bool {
        self.evidence.count >= least_count(&self.code)
            && Finding::is_worthwhile(duration(self.won), wall)
    }

    fn finding(self, site: Option<Site>, sites: usize, name: NameSite<'_>) -> Finding {
        let Self { code, row, evidence, won, download_site, .. } = self;
        let (sites, download_site) = (sites as u64, download_site.and_then(name));
        let (cost, evidence) = (duration(won), Some(Evidence { sites, download_site, ..evidence }));
        Finding { code, cost, site, row, evidence, summed_cost: cost, saved_words: None }
    }
}
