//! Each command and scope as a span of time on the host's clock.

use std::time::Duration;

use super::variant::Variant;
use crate::CommandKind;

/// The commands and the host's scopes on one clock. Past the cap of
/// [`Settings::timeline`](field@crate::Settings::timeline), it keeps the first spans and the latest,
/// and only counts those in between.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "saved::Unchecked"))]
pub struct Timeline {
    /// The time of day at which the entries' clock read zero.
    pub(crate) epoch_unix_ns: i64,
    pub(crate) left_out: u64,
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Vec::is_empty"))]
    pub(crate) gaps: Vec<Gap>,
    pub(crate) tracks: Vec<Track>,
    pub(crate) labels: Vec<Label>,
    #[cfg_attr(feature = "serde", serde(rename = "spans"))]
    pub(crate) entries: Vec<Entry>,
}

/// The time that encloses all the spans of a process that were left out.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Gap {
    pub process: String,
    pub from_unix_ns: i64,
    /// `None` if the timeline holds only the first spans, as those of earlier releases do.
    pub until_unix_ns: Option<i64>,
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

impl Entry {
    pub fn end_ns(&self) -> i64 {
        self.start_ns.saturating_add_unsigned(self.duration_ns)
    }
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

    /// How many spans were left out between the first and the latest, because of the cap.
    pub fn left_out(&self) -> u64 {
        self.left_out
    }

    pub(crate) fn remove_device(&mut self, name: &str) {
        let Self { entries, tracks, .. } = self;
        entries.retain(|entry| tracks[entry.track as usize].device.as_deref() != Some(name));
    }
}

#[cfg(feature = "serde")]
type Numbers = (u32, u32, i64, u64, u64, u32);

#[cfg(feature = "serde")]
mod saved {
    use super::{Entry, Gap, Label, Numbers, Timeline, Track};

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
        #[serde(default)]
        gaps: Vec<Gap>,
        tracks: Vec<Track>,
        labels: Vec<Label>,
        spans: Vec<Entry>,
    }

    impl TryFrom<Unchecked> for Timeline {
        type Error = String;

        fn try_from(saved: Unchecked) -> Result<Self, String> {
            let Unchecked { epoch_unix_ns, left_out, gaps, tracks, labels, spans } = saved;
            let dangles = |span: &Entry| {
                span.track as usize >= tracks.len() || span.label as usize >= labels.len()
            };
            match spans.iter().position(dangles) {
                None => Ok(Self { epoch_unix_ns, left_out, gaps, tracks, labels, entries: spans }),
                Some(index) => {
                    Err(format!("span {index} names a track or a label that does not exist"))
                }
            }
        }
    }
}
