//! The habits, and how often each occurred. `watch.rs` notices those that are patterns of calls, and
//! `costs.rs` estimates at the end what they cost.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::record::{HostCall, RowId, SiteId};
use crate::CommandKind;

/// A wait for a short launch that takes longer is waiting for something else too, such as a driver
/// that compiles the kernel at its first launch.
pub(super) const LONGEST_WAIT_NS: u64 = 2_000_000;

const MAX_TALLIES: usize = 1 << 15;

/// A command that the driver has accepted.
#[derive(Clone, Copy, Debug)]
pub struct Enqueue {
    /// The row or variant that counted the command.
    pub row: RowId,
    /// What the command does.
    pub kind: CommandKind,
    /// The bytes that a transfer moves.
    pub bytes: u64,
    /// Where the program enqueued the command.
    pub site: Option<SiteId>,
    /// When the enqueue began and returned, if it was timed.
    pub call: Option<HostCall>,
    /// A number that tells this in-order queue from others. It is `None` for an out-of-order queue,
    /// where a wait may be what orders the commands.
    pub in_order_queue: Option<u32>,
    /// Whether the enqueue waited for the command to end.
    pub is_blocking: bool,
    /// Whether this is a large transfer whose host memory is not pinned.
    pub is_pageable: bool,
    /// For a write that was compared with the buffer, whether the buffer already held those bytes.
    pub is_repeat: Option<bool>,
}

/// A way in which the host's bytes get to a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Upload {
    /// A write, of this row or variant.
    Write(RowId),
    /// The named function created a buffer with `CL_MEM_COPY_HOST_PTR`.
    Creation(&'static str),
}

/// The launches of one step of a loop, such as an update and the two stages of a reduction. No two are
/// of the same row and variant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Launches([Option<RowId>; 4]);

impl Launches {
    /// Gives `None` if the step has this launch already, or too many launches.
    #[inline]
    pub(super) fn with(mut self, row: RowId) -> Option<Self> {
        let place = self.0.iter_mut().find(|it| it.is_none_or(|earlier| earlier == row))?;
        place.replace(row).is_none().then_some(self)
    }

    pub(super) fn rows(self) -> impl Iterator<Item = RowId> {
        self.0.into_iter().flatten()
    }
}

/// One occurrence of something that may be worth a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Habit {
    /// A small transfer that follows another in the same direction, with no other command between
    /// them.
    SmallTransfer(RowId),
    /// A large transfer whose host memory is not pinned.
    PageableTransfer(RowId),
    /// A write of bytes that the buffer already held.
    RepeatedUpload(RowId),
    /// A write that was compared with the buffer, and changed it.
    NeededUpload(RowId),
    /// Bytes that the program had downloaded were uploaded again, unchanged.
    Reupload {
        /// How the bytes went back.
        upload: Upload,
        /// The row or variant of the read.
        download: RowId,
        /// Where the program enqueued the read.
        download_site: Option<SiteId>,
    },
    /// A single launch and a wait, followed by the next launch on the same in-order queue.
    AwaitedLaunch(RowId),
    /// The host blocked on a small read after these launches, and then enqueued the next launch.
    Readback(Launches),
    /// A command was enqueued. Records the line that enqueued it.
    Enqueued(RowId),
    /// The named function built the same source again, with the same options for the same devices.
    RepeatedBuild(&'static str),
    /// A build differed from an earlier one only in numbers that could be a kernel's arguments.
    Rebuild {
        /// The function that built the program.
        function: &'static str,
        /// A number that all builds share that differ from each other in this way.
        family: u64,
    },
    /// An object was created and released, where an earlier one could have been reused.
    Churn {
        /// The kind of object, such as `buffer`.
        kind: &'static str,
        /// The function that released the object.
        release: &'static str,
    },
}

/// An object that was created where a released one could have been reused.
#[derive(Clone, Copy, Debug)]
pub struct Churned {
    /// The object's kind, such as `buffer`.
    pub kind: &'static str,
    /// Where the program created the object.
    pub site: Option<SiteId>,
    /// The object's size, if it is memory.
    pub bytes: u64,
    /// The nanoseconds that were lost in creating the object.
    pub making_ns: u64,
    /// Whether the object is memory that the driver allocates only at its first use.
    pub is_lazy: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub count: u64,
    pub bytes: u64,
    /// The time that the habit costs outside its own calls, such as in waits for commands.
    pub waits_ns: u64,
    pub longest_call_ns: u64,
    pub timed_calls: u64,
    pub timed_calls_ns: u64,
}

impl Tally {
    pub fn of_call(bytes: u64, ns: Option<u64>) -> Self {
        let (timed_calls, timed_calls_ns) = (ns.is_some().into(), ns.unwrap_or(0));
        let longest_call_ns = timed_calls_ns;
        Self { count: 1, bytes, waits_ns: 0, longest_call_ns, timed_calls, timed_calls_ns }
    }

    /// The time in all calls, of which some may not have been timed.
    pub fn calls_ns(&self) -> f64 {
        self.timed_calls_ns as f64 * self.count as f64 / self.timed_calls.max(1) as f64
    }
}

pub(super) type HabitAt = (Habit, Option<SiteId>);

pub(super) type SitesByRow = IndexMap<RowId, Vec<(Option<SiteId>, u64)>>;

/// How often each habit occurred at each site, and the host's time in it.
#[derive(Clone, Debug, Default)]
pub struct Tallies {
    pub(super) all: IndexMap<HabitAt, Tally, FxBuildHasher>,
    /// The habit of each program that a [`Habit::Rebuild`] has made, by its name in a variant.
    pub(super) rebuilt: IndexMap<String, HabitAt>,
    /// The habit of the latest build, if that was a [`Habit::Rebuild`].
    latest_rebuild: Option<HabitAt>,
}

impl Tallies {
    /// Counts one occurrence of a habit, which covered `bytes` and took `ns` on the host.
    pub fn count(&mut self, habit: Habit, site: Option<SiteId>, bytes: u64, ns: u64) {
        self.add((habit, site), Tally::of_call(bytes, Some(ns)));
    }

    /// Counts a [`Habit::Reupload`] of `bytes`, whose download and upload took these times on the host.
    pub fn count_reupload(
        &mut self,
        habit: Habit,
        site: Option<SiteId>,
        bytes: u64,
        [download_ns, upload_ns]: [u64; 2],
    ) {
        self.add(
            (habit, site),
            Tally { waits_ns: download_ns, ..Tally::of_call(bytes, Some(upload_ns)) },
        );
    }

    /// Notes that a program was built, so a query of binaries is no longer about an earlier one.
    pub fn note_next_build(&mut self) {
        self.latest_rebuild = None;
    }

    /// Counts a [`Habit::Rebuild`] that took `ns`. `program` is the hash of its
    /// [`Fingerprint`](crate::Fingerprint). Some drivers finish compiling only at the program's first
    /// launch, or when asked for its binaries, and that time is added to the habit's.
    pub fn count_rebuild(&mut self, habit: Habit, site: Option<SiteId>, program: u64, ns: u64) {
        self.count(habit, site, 0, ns);
        self.latest_rebuild = Some((habit, site));
        if self.rebuilt.len() < MAX_TALLIES {
            self.rebuilt.insert(format!("{program:016x}"), (habit, site));
        }
    }

    pub(super) fn asked_for_binaries(&mut self, waits_ns: u64) {
        if let Some(key) = self.latest_rebuild {
            self.add(key, Tally { waits_ns, ..Tally::default() });
        }
    }

    /// Adds the tallies of `other` to these, and leaves `other` empty.
    pub fn take_from(&mut self, other: &mut Self) {
        other.all.drain(..).for_each(|(key, tally)| self.add(key, tally));
        self.rebuilt.append(&mut other.rebuilt);
    }

    /// How many commands of each row or variant came from each site.
    pub(super) fn sites_by_row(&self) -> SitesByRow {
        let mut sites = SitesByRow::new();
        for (&(habit, site), tally) in &self.all {
            if let Habit::Enqueued(row) = habit {
                sites.entry(row).or_default().push((site, tally.count));
            }
        }
        sites
    }

    pub(super) fn add(&mut self, mut key: HabitAt, added: Tally) {
        if self.all.len() >= MAX_TALLIES && !self.all.contains_key(&key) {
            key.1 = None;
        }
        let sum = self.all.entry(key).or_default();
        sum.longest_call_ns = sum.longest_call_ns.max(added.longest_call_ns);
        for (ours, theirs) in [
            (&mut sum.count, added.count),
            (&mut sum.bytes, added.bytes),
            (&mut sum.waits_ns, added.waits_ns),
            (&mut sum.timed_calls, added.timed_calls),
            (&mut sum.timed_calls_ns, added.timed_calls_ns),
        ] {
            *ours = ours.saturating_add(theirs);
        }
    }
}
