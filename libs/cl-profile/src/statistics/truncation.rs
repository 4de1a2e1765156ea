//! Leaves spans out of the middle of a timeline, and remembers the time in which they lay.

use std::cmp::Reverse;

use indexmap::IndexMap;

use super::timeline::{Entry, Gap, Timeline};

impl Timeline {
    /// Keeps at most `most_spans` spans: half of them those that start first, and half those that end
    /// last. The rest count as left out.
    pub fn truncate(&mut self, most_spans: usize) {
        let entries = &self.entries;
        if entries.len() <= most_spans {
            return;
        }
        let mut indices = Vec::from_iter(0..entries.len());
        let (first, latest) = (most_spans.div_ceil(2), most_spans / 2);
        indices.select_nth_unstable_by_key(first, |&index| (entries[index].start_ns, index));
        let later = &mut indices[first..];
        later
            .select_nth_unstable_by_key(latest, |&index| Reverse((entries[index].end_ns(), index)));
        let mut is_kept = vec![false; entries.len()];
        indices[..most_spans].iter().for_each(|&index| is_kept[index] = true);
        let mut is_kept = is_kept.into_iter();
        self.keep(|_| is_kept.next() == Some(true));
    }

    /// Keeps the first and the last quarter of each track's spans, and only the tracks and labels that
    /// those have.
    #[cfg(feature = "files")]
    pub(crate) fn halve(&mut self) {
        let mut counts = vec![0usize; self.tracks.len()];
        self.entries.iter().for_each(|entry| counts[entry.track as usize] += 1);
        let mut positions = vec![0; counts.len()];
        self.keep(|entry| {
            let (count, position) =
                (counts[entry.track as usize], &mut positions[entry.track as usize]);
            *position += 1;
            *position <= (count / 2).div_ceil(2) || *position > count - count / 4
        });
        let (mut tracks, mut labels) = (indexmap::IndexSet::new(), indexmap::IndexSet::new());
        for entry in &mut self.entries {
            entry.track = tracks.insert_full(entry.track).0 as u32;
            entry.label = labels.insert_full(entry.label).0 as u32;
        }
        self.tracks = tracks.iter().map(|old| self.tracks[*old as usize].clone()).collect();
        self.labels = labels.iter().map(|old| self.labels[*old as usize].clone()).collect();
    }

    /// A gap for each process that has spans left out. A file from an earlier release names no gaps,
    /// and lacks everything after the end of a track.
    pub(crate) fn all_gaps(&self) -> Vec<Gap> {
        if self.left_out == 0 || !self.gaps.is_empty() {
            return joined(self.gaps.iter().cloned());
        }
        let mut ends = vec![None; self.tracks.len()];
        for entry in &self.entries {
            let end = &mut ends[entry.track as usize];
            *end = Some(entry.end_ns()).max(*end);
        }
        joined((0..).zip(ends).filter_map(|(track, end)| Some(self.gap(track, end?, None))))
    }

    /// Leaves out each span that fails the test, which sees the spans in their order.
    fn keep(&mut self, mut is_kept: impl FnMut(&Entry) -> bool) {
        let (earlier, before) = (self.all_gaps(), self.entries.len());
        let mut lost = vec![None; self.tracks.len()];
        for entry in self.entries.extract_if(.., |entry| !is_kept(entry)) {
            let (from, until) = lost[entry.track as usize].get_or_insert((i64::MAX, i64::MIN));
            (*from, *until) = (entry.start_ns.min(*from), entry.end_ns().max(*until));
        }
        let added = (0..).zip(lost).filter_map(|(track, time)| {
            time.map(|(from, until)| self.gap(track, from, Some(until)))
        });
        self.gaps = joined(earlier.into_iter().chain(added));
        self.left_out = self.left_out.saturating_add((before - self.entries.len()) as u64);
    }

    fn gap(&self, track: usize, from_ns: i64, until_ns: Option<i64>) -> Gap {
        Gap {
            process: self.tracks[track].process.clone(),
            from_unix_ns: self.epoch_unix_ns.saturating_add(from_ns),
            until_unix_ns: until_ns.map(|ns| self.epoch_unix_ns.saturating_add(ns)),
        }
    }
}

/// One gap for each process, which encloses all of that process's gaps.
fn joined(gaps: impl Iterator<Item = Gap>) -> Vec<Gap> {
    let mut by_process = IndexMap::new();
    for gap in gaps {
        let whole = by_process.entry(gap.process.clone()).or_insert_with(|| gap.clone());
        whole.from_unix_ns = whole.from_unix_ns.min(gap.from_unix_ns);
        whole.until_unix_ns =
            whole.until_unix_ns.zip(gap.until_unix_ns).map(|(one, other)| one.max(other));
    }
    by_process.into_values().collect()
}
