//! Lays a timeline out in lanes, so that no span hides another.

use std::collections::HashMap;

use crate::Profile;
use crate::statistics::{Entry, Track};

/// Spans that overlap more deeply share the last lane.
const MAX_DEPTH: usize = 64;

/// Spans of one track that do not overlap, in the order of their starts.
pub(super) struct Lane<'a> {
    pub track: &'a Track,
    /// The lane's index within its track. For scopes, that is how deeply they nest.
    pub depth: usize,
    pub entries: Vec<&'a Entry>,
}

/// Processes are in the order of their ranks, and each one's host comes before its devices.
pub(super) fn lanes(Profile { timeline, processes, .. }: &Profile) -> Vec<Lane<'_>> {
    let mut entries: Vec<&Entry> = timeline.entries.iter().collect();
    entries
        .sort_by_key(|entry| (entry.track, entry.start_ns, std::cmp::Reverse(entry.duration_ns)));

    let mut lanes = Vec::new();
    for entries in entries.chunk_by(|one, next| one.track == next.track) {
        let (track, first) = (&timeline.tracks[entries[0].track as usize], lanes.len());
        for entry in entries {
            let is_free = |lane: &Lane<'_>| {
                let last = lane.entries[lane.entries.len() - 1];
                last.end_ns() <= entry.start_ns
            };
            let depth = lanes[first..].iter().position(is_free).unwrap_or(lanes.len() - first);
            match lanes.get_mut(first + depth.min(MAX_DEPTH - 1)) {
                Some(lane) => lane.entries.push(entry),
                None => lanes.push(Lane { track, depth, entries: vec![entry] }),
            }
        }
    }
    let places = HashMap::<_, _>::from_iter(processes.iter().map(|it| &it.name).zip(0..));
    // Sorting by the name's length puts `queue 2` before `queue 10`.
    lanes.sort_by_key(|Lane { track, .. }| {
        (places.get(&track.process), &track.process, &track.device, track.name.len(), &track.name)
    });
    lanes
}

impl Track {
    /// The title of the track's group: its device or "host", after the process if there are
    /// several.
    pub(super) fn group(&self, has_several_processes: bool) -> String {
        let owner = self.device.as_deref().unwrap_or("host");
        if has_several_processes { format!("{}: {owner}", self.process) } else { owner.to_owned() }
    }
}
