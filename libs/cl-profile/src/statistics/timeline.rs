//! Each command and scope as a span of time on the host's clock.

use std::time::Duration;

use indexmap::IndexSet;

use super::variant::Variant;
use crate::CommandKind;

/// The commands and the host's scopes on one clock. Spans past the cap of
/// [`Settings::timeline`](field@crate::Settings::timeline) are only counted.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "saved::Unchecked"))]
pub struct Timeline {
    /// The time of day at which the entries' clock read zero.
    pub(crate) epoch_unix_ns: i64,
    pub(crate) left_out: u64,
    pub(crate) tracks: Vec<Track>,
    pub(crate) labels: Vec<Label>,
    #[cfg_attr(feature = "serde", serde(rename = "spans"))]
    pub(crate) entries: Vec<Entry>,
}

/// A queue of a device, or a thread of the host.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Track {
    pub process: String,
    pub device: Option<String>,
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Label {
    pub name: String,
    pub scope: String,
    pub kind: Option<CommandKind>,
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    pub variant: Option<Variant>,
    /// The error that a call returned.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    pub status: Option<String>,
}

impl Label {
    /// The label of a scope, or of a function's calls that succeeded.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            scope: String::new(),
            kind: None,
            variant: None,
            status: None,
        }
    }
}

/// A [`Span`] as it is stored. A file has it as an array of these numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(from = "Numbers", into = "Numbers"))]
pub(crate) struct Entry {
    pub track: u32,
    pub label: u32,
    pub start_ns: i64,
    pub duration_ns: u64,
    pub size: u64,
    pub thread: u32,
}

/// One command or one scope on a [`Timeline`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Span<'a> {
    /// The command's name, or the scope's path.
    pub name: &'a str,
    /// The command's scope.
    pub scope: &'a str,
    /// The command's kind. The host's spans have none.
    pub kind: Option<CommandKind>,
    /// The command's device. The host's spans have none.
    pub device: Option<&'a str>,
    /// The queue or the thread, such as `queue 1`.
    pub track: &'a str,
    /// When the span began, counted from the start of the earliest span.
    pub start: Duration,
    /// How long the command ran, or the thread was in the scope.
    pub duration: Duration,
    /// A kernel's work-items, or another command's bytes. It is 0 where that is not known.
    pub size: u64,
    /// The error's name, if the span is a call that failed.
    pub status: Option<&'a str>,
}

impl Timeline {
    /// The most spans on any timeline. A profile with more would be too large to open again.
    pub const MAX_SPANS: usize = 2_000_000;

    /// The spans, in the order in which they were collected.
    pub fn spans(&self) -> impl ExactSizeIterator<Item = Span<'_>> {
        let origin = self.origin_ns();
        self.entries.iter().map(move |entry| {
            let track = &self.tracks[entry.track as usize];
            let label = &self.labels[entry.label as usize];
            Span {
                name: &label.name,
                scope: &label.scope,
                kind: label.kind,
                device: track.device.as_deref(),
                track: &track.name,
                start: Duration::from_nanos(entry.start_ns.abs_diff(origin)),
                duration: Duration::from_nanos(entry.duration_ns),
                size: entry.size,
                status: label.status.as_deref(),
            }
        })
    }

    /// When the earliest span began, in nanoseconds on the host's clock. Each [`Span::start`] counts
    /// from this moment.
    pub fn origin_ns(&self) -> i64 {
        self.entries.iter().map(|entry| entry.start_ns).min().unwrap_or(0)
    }

    /// How many spans came after the cap was reached.
    pub fn left_out(&self) -> u64 {
        self.left_out
    }

    /// Keeps the first `most_spans` spans, and counts the rest as left out.
    pub fn truncate(&mut self, most_spans: usize) {
        let excess = self.entries.len().saturating_sub(most_spans);
        self.left_out = self.left_out.saturating_add(excess as u64);
        self.entries.truncate(most_spans);
    }

    /// Keeps the first half of each track's spans, and only the tracks and labels that those have.
    #[cfg(feature = "files")]
    pub(crate) fn halve(&mut self) {
        let mut room = vec![0u32; self.tracks.len()];
        self.entries.iter().for_each(|entry| room[entry.track as usize] += 1);
        let (before, mut tracks, mut labels) =
            (self.entries.len(), IndexSet::new(), IndexSet::new());
        self.entries.retain_mut(|entry| {
            let Some(left) = room[entry.track as usize].checked_sub(2) else { return false };
            room[entry.track as usize] = left;
            entry.track = tracks.insert_full(entry.track).0 as u32;
            entry.label = labels.insert_full(entry.label).0 as u32;
            true
        });
        self.left_out = self.left_out.saturating_add((before - self.entries.len()) as u64);
        self.tracks = tracks.iter().map(|old| self.tracks[*old as usize].clone()).collect();
        self.labels = labels.iter().map(|old| self.labels[*old as usize].clone()).collect();
    }

    pub(crate) fn remove_device(&mut self, name: &str) {
        let Self { entries, tracks, .. } = self;
        entries.retain(|entry| tracks[entry.track as usize].device.as_deref() != Some(name));
    }

    /// Joins two timelines by the time of day, so the result is as exact as the machines' clocks
    /// agree. `labels` collects the distinct labels, and the caller stores them after the last
    /// merge.
    pub(super) fn merge(&mut self, other: Self, labels: &mut IndexSet<Label>) {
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
        self.truncate(Self::MAX_SPANS);
    }
}

#[cfg(feature = "serde")]
type Numbers = (u32, u32, i64, u64, u64, u32);

#[cfg(feature = "serde")]
mod saved {
    use super::{Entry, Label, Numbers, Timeline, Track};

    impl From<Numbers> for Entry {
        fn from((track, label, start_ns, duration_ns, size, thread): Numbers) -> Self {
            Self { track, label, start_ns, duration_ns, size, thread }
        }
    }

    impl From<Entry> for Numbers {
        fn from(Entry { track, label, start_ns, duration_ns, size, thread }: Entry) -> Self {
            (track, label, start_ns, duration_ns, size, thread)
        }
    }

    #[derive(serde::Deserialize)]
    pub(super) struct Unchecked {
        epoch_unix_ns: i64,
        left_out: u64,
        tracks: Vec<Track>,
        labels: Vec<Label>,
        spans: Vec<Entry>,
    }

    impl TryFrom<Unchecked> for Timeline {
        type Error = String;

        fn try_from(saved: Unchecked) -> Result<Self, String> {
            let Unchecked { epoch_unix_ns, left_out, tracks, labels, spans } = saved;
            let dangles = |span: &Entry| {
                span.track as usize >= tracks.len() || span.label as usize >= labels.len()
            };
            match spans.iter().position(dangles) {
                None => Ok(Self { epoch_unix_ns, left_out, tracks, labels, entries: spans }),
                Some(index) => {
                    Err(format!("span {index} names a track or a label that does not exist"))
                }
            }
        }
    }
}
