//! Divides the wall time among activities, whose stretches overlap and arrive out of order.
//!
//! Recent stretches are kept. Whenever there are too many, the older half is settled: added to the
//! totals and dropped. The totals are exact unless a later stretch reaches back into settled time.

use std::time::Duration;

use super::record::HostNs;
use crate::statistics::{Activity, Spent};

const MAX_STRETCHES: usize = 1 << 16;

/// Time whose length is known, but not its moment, is taken from these activities.
const GIVERS: [Activity; 5] = [
    Activity::TransferWait,
    Activity::LaunchWait,
    Activity::OtherCalls,
    Activity::Tracing,
    Activity::OwnCode,
];

type ByActivity<T> = [T; Activity::ALL.len()];

#[derive(Clone, Debug)]
pub(super) struct Activities {
    from: HostNs,
    stretches: Vec<(HostNs, HostNs, Activity)>,
    settled_until: HostNs,
    /// The latest end among the stretches that have been settled.
    ends: ByActivity<HostNs>,
    totals: ByActivity<u64>,
    /// The time of which only the length is known.
    unplaced: ByActivity<u64>,
    /// The time that was added as `DeviceBusy`, and has turned out to be `Building`.
    misjudged: u64,
}

impl Activities {
    pub fn new(from: HostNs) -> Self {
        let (ends, totals) = ([from; _], [0; _]);
        let (stretches, unplaced) = (Vec::new(), totals);
        Self { from, stretches, settled_until: from, ends, totals, unplaced, misjudged: 0 }
    }

    pub fn add(&mut self, activity: Activity, start: HostNs, end: HostNs) {
        let start = start.max(self.from);
        let late = end.min(self.settled_until).saturating_sub(start);
        self.add_unplaced(activity, late.try_into().unwrap_or(0));
        self.stretches.push((start, end, activity));
        if self.stretches.len() >= MAX_STRETCHES {
            self.settle(MAX_STRETCHES / 2, HostNs::MAX);
        }
    }

    pub fn add_unplaced(&mut self, activity: Activity, ns: u64) {
        let sum = &mut self.unplaced[activity as usize];
        *sum = sum.saturating_add(ns);
    }

    pub fn busy_was_building(&mut self, ns: u64) {
        self.misjudged = self.misjudged.saturating_add(ns);
    }

    /// The parts of the time up to `until`, and whether a hundredth of it or more is estimated.
    pub fn spent(mut self, until: HostNs) -> (Vec<Spent>, bool) {
        self.settle(self.stretches.len(), until);
        self.advance_to(until);
        let misjudged = self.misjudged.min(self.totals[Activity::DeviceBusy as usize]);
        self.totals[Activity::DeviceBusy as usize] -= misjudged;
        self.totals[Activity::Building as usize] += misjudged;
        let moved: u64 = Activity::ALL.into_iter().rev().map(|it| self.place(it)).sum();
        let spent = |on| Spent { on, total: Duration::from_nanos(self.totals[on as usize]) };
        (Activity::ALL.map(spent).into(), moved > until.abs_diff(self.from) / 100)
    }

    fn settle(&mut self, count: usize, until: HostNs) {
        self.stretches.sort_by_key(|(start, ..)| *start);
        for index in 0..count {
            let (start, end, activity) = self.stretches[index];
            self.advance_to(start.min(until));
            self.ends[activity as usize] = end.max(self.ends[activity as usize]);
        }
        self.stretches.drain(..count);
    }

    fn advance_to(&mut self, moment: HostNs) {
        self.ends[Activity::OwnCode as usize] = moment;
        for (end, total) in self.ends.iter().zip(&mut self.totals) {
            let reach = moment.min(*end).max(self.settled_until);
            *total += reach.abs_diff(std::mem::replace(&mut self.settled_until, reach));
        }
    }

    /// Takes an activity's unplaced time from the activities after it, in proportion to their
    /// totals. Returns how much time was moved.
    fn place(&mut self, activity: Activity) -> u64 {
        let givers = GIVERS.into_iter().filter(|it| *it > activity).map(|it| it as usize);
        let available: u64 = givers.clone().map(|giver| self.totals[giver]).sum();
        let wanted = u128::from(self.unplaced[activity as usize].min(available));
        let take = |giver: usize| {
            let part =
                (wanted * u128::from(self.totals[giver]) / u128::from(available.max(1))) as u64;
            self.totals[giver] -= part;
            part
        };
        let moved = givers.map(take).sum();
        self.totals[activity as usize] += moved;
        moved
    }
}

#[cfg(test)]
mod tests {
    use super::Activity::*;
    use super::*;

    fn totals(activities: Activities, until: HostNs) -> (Vec<(Activity, u128)>, bool) {
        let (spent, is_estimate) = activities.spent(until);
        let parts = spent.iter().map(|it| (it.on, it.total.as_nanos()));
        (parts.filter(|(_, ns)| *ns > 0).collect(), is_estimate)
    }

    #[test]
    fn each_moment_counts_once_as_the_first_activity_that_holds() {
        let mut activities = Activities::new(100);
        activities.add(LaunchWait, 300, 600);
        activities.add(Building, 50, 200);
        activities.add(Building, 150, 350);
        activities.add(DeviceBusy, 400, 500);
        activities.add(OtherCalls, 900, 5000);
        let expected = [
            (DeviceBusy, 100),
            (Building, 250),
            (LaunchWait, 150),
            (OtherCalls, 100),
            (OwnCode, 300),
        ];
        assert_eq!(totals(activities, 1000), (expected.into(), false));
    }

    #[test]
    fn a_long_run_stays_exact_until_something_comes_very_late() {
        let mut activities = Activities::new(0);
        for start in (0..5_000_000).step_by(10) {
            activities.add(DeviceBusy, start + 2, start + 4);
            activities.add(LaunchWait, start, start + 5);
        }
        assert!(activities.stretches.len() < MAX_STRETCHES);
        let exact = [(DeviceBusy, 1_000_000), (LaunchWait, 1_500_000), (OwnCode, 2_500_000)];
        assert_eq!(totals(activities.clone(), 5_000_000), (exact.into(), false));

        activities.add(Building, 0, 400_000);
        let moved = [
            (DeviceBusy, 1_000_000),
            (Building, 400_000),
            (LaunchWait, 1_350_000),
            (OwnCode, 2_250_000),
        ];
        assert_eq!(totals(activities, 5_000_000), (moved.into(), true));
    }
}
