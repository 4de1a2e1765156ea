//! Compares what went wrong in the runs of two sides, apart from their times.

use std::collections::{BTreeMap, BTreeSet};

use cl_runtime::Profile;

#[derive(Default)]
pub struct Faults {
    /// How often each failure occurred in each run. A failure is known by its call and status, and
    /// not by its site, because an edit moves the lines.
    runs: Vec<BTreeMap<String, u64>>,
    /// An OpenCL call in which a process died.
    interrupted: Option<String>,
    /// The exit statuses of the runs that failed.
    statuses: BTreeSet<u8>,
}

impl Faults {
    pub fn add(&mut self, run: &Profile) {
        let calls =
            run.failures.iter().map(|it| (format!("{} with {}", it.call, it.status), it.count));
        let commands =
            run.commands.iter().map(|row| (format!("{} on the device", row.name), row.failed));
        let mut counts = BTreeMap::<_, u64>::new();
        for (failure, count) in calls.chain(commands).filter(|(_, count)| *count > 0) {
            let sum = counts.entry(failure).or_default();
            *sum = sum.saturating_add(count);
        }
        self.runs.push(counts);
        self.statuses.extend(run.exit_status);
        let mut interrupted = run.accounts().flat_map(|(_, account)| &account.interrupted);
        self.interrupted = self.interrupted.take().or(interrupted.next().map(|it| it.call.clone()));
    }

    fn counts(&self, failure: &str) -> impl Iterator<Item = u64> {
        self.runs.iter().map(move |run| run.get(failure).copied().unwrap_or(0))
    }

    /// A sentence for each failure that no earlier run has, or that every later run has more often
    /// than any earlier one.
    pub fn new_since(&self, earlier: &Self) -> Vec<String> {
        let sentence = |failure: &String| match earlier.counts(failure).max()? {
            0 => Some(format!("a new failure: {failure}")),
            before => {
                let after = self.counts(failure).min().filter(|after| *after > before)?;
                Some(format!("more failures, {before} -> {after}: {failure}"))
            }
        };
        let failures = BTreeSet::from_iter(self.runs.iter().flat_map(BTreeMap::keys));
        failures.into_iter().filter_map(sentence).collect()
    }

    /// How a later run ended, if no earlier run ended so. It may have left out part of its work.
    pub fn new_death(&self, earlier: &Self) -> Option<String> {
        let call = self.interrupted.as_ref().filter(|_| earlier.interrupted.is_none());
        let status = self.statuses.difference(&earlier.statuses).next();
        (call.map(|call| format!("died in {call}")))
            .or(status.map(|it| format!("ended with status {it}")))
    }
}
