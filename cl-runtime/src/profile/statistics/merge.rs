use indexmap::IndexMap;
use indexmap::map::Entry;

use super::{CommandStats, Profile};

impl Profile {
    /// Adds another profile, such as another process's. Rows of one name, kind, scope and device
    /// become one, with the percentiles of all their commands. The timelines are joined.
    pub fn merge(&mut self, other: Self) {
        let key = |row: &CommandStats| {
            (row.name.clone(), row.kind, row.scope.clone(), row.device.clone())
        };
        join(&mut self.commands, other.commands, key, CommandStats::merge);
        join(
            &mut self.host,
            other.host,
            |row| row.name.clone(),
            |row, other| row.times.merge(&other.times),
        );
        join(&mut self.warnings, other.warnings, String::clone, |_, _| {});
        self.devices.extend(other.devices);
        self.processes.extend(other.processes);
        self.timeline.merge(other.timeline);
        self.unit = self.unit.or(other.unit);
        self.sort();
    }
}

fn join<T, K: Eq + std::hash::Hash>(
    rows: &mut Vec<T>,
    others: Vec<T>,
    key: impl Fn(&T) -> K,
    merge: impl Fn(&mut T, &T),
) {
    let mut joined = IndexMap::new();
    for row in rows.drain(..).chain(others) {
        match joined.entry(key(&row)) {
            Entry::Occupied(mut earlier) => merge(earlier.get_mut(), &row),
            Entry::Vacant(place) => drop(place.insert(row)),
        }
    }
    rows.extend(joined.into_values());
}

impl CommandStats {
    fn merge(&mut self, other: &Self) {
        self.times.merge(&other.times);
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
