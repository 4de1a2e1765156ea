//! A finding as data. `export/findings.rs` puts it into words.

use std::fmt;
use std::time::Duration;

#[cfg(feature = "serde")]
use super::nanoseconds;
use super::site::Site;
use super::variant::Variant;
use crate::CommandKind;

/// A habit of the program that costs time, with the evidence and an estimate of what a fix saves.
///
/// The fields are for programs. [`cause`](Self::cause) and [`cure`](Self::cure) put them into
/// sentences for people.
///
/// ```
/// use cl_profile::{FindingCode, Profile};
///
/// /// Fails a CI job if the program builds the same source twice.
/// fn check(profile: &Profile) -> Result<(), String> {
///     match profile.findings.iter().find(|finding| finding.code == FindingCode::RepeatedBuild) {
///         Some(finding) => Err(format!("{}: {}", finding.cause(), finding.cure())),
///         None => Ok(()),
///     }
/// }
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Finding {
    /// Which habit the program has.
    pub code: FindingCode,
    /// An estimate of the wall time that fixing the habit saves.
    pub cost: Duration,
    /// The line to change. Only `clprobe trace` records sites.
    pub site: Option<Site>,
    /// The name of the row, in [`commands`](crate::Profile::commands) or
    /// [`host`](crate::Profile::host), that shows most of the habit. For launches it is the kernel's
    /// name.
    pub row: String,
    /// What was measured. A file saved by release 0.1 has only sentences, and gives `None`.
    pub evidence: Option<Evidence>,
    /// The sum of the costs in all merged processes that have the habit.
    pub(crate) summed_cost: Duration,
    /// Kept from a file if this release cannot word the finding itself.
    pub(crate) saved_words: Option<SavedWords>,
}

/// The sentences of a saved finding that has no evidence, or an unknown code.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SavedWords {
    pub cause: String,
    pub cure: String,
    /// The name by which `cause` calls the finding's row.
    pub row: String,
}

/// The habit that a [`Finding`] reports. Later releases add codes.
///
/// `Display` gives the [name](Self::name) that reports and files use.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum FindingCode {
    /// `small-transfers`: many small reads or writes follow each other directly.
    SmallTransfers,
    /// `pageable-transfer`: large transfers with a discrete GPU use host memory that is not pinned.
    PageableTransfer,
    /// `repeated-upload`: writes send bytes that the buffer already holds.
    RepeatedUpload,
    /// `sync-after-each-launch`: the host waits after each short launch, and reads no result.
    SyncAfterEachLaunch,
    /// `repeated-build`: one source is built again with the same options for the same devices.
    RepeatedBuild,
    /// `allocation-churn`: memory, kernels or queues are created and released in a loop.
    AllocationChurn,
    /// `underfilled-launch`: launches have too few work-groups for the device's compute units.
    UnderfilledLaunch,
    /// `readback-after-each-launch`: the host blocks on a small read after nearly every short launch.
    ReadbackAfterEachLaunch,
    /// `round-trip`: memory is downloaded, and the same bytes are uploaded again.
    RoundTrip,
    /// `rebuild-for-a-constant`: sources or options are built again that differ only in numbers.
    RebuildForAConstant,
    /// The name of a code that this release does not know, from a file saved by a later one.
    Unknown(String),
}

impl FindingCode {
    /// Every code that this release can report.
    pub const ALL: &[Self] = &[
        Self::SmallTransfers,
        Self::PageableTransfer,
        Self::RepeatedUpload,
        Self::SyncAfterEachLaunch,
        Self::RepeatedBuild,
        Self::AllocationChurn,
        Self::UnderfilledLaunch,
        Self::ReadbackAfterEachLaunch,
        Self::RoundTrip,
        Self::RebuildForAConstant,
    ];

    /// The name in reports and files, such as `small-transfers`. It never changes.
    pub fn name(&self) -> &str {
        match self {
            Self::SmallTransfers => "small-transfers",
            Self::PageableTransfer => "pageable-transfer",
            Self::RepeatedUpload => "repeated-upload",
            Self::SyncAfterEachLaunch => "sync-after-each-launch",
            Self::RepeatedBuild => "repeated-build",
            Self::AllocationChurn => "allocation-churn",
            Self::UnderfilledLaunch => "underfilled-launch",
            Self::ReadbackAfterEachLaunch => "readback-after-each-launch",
            Self::RoundTrip => "round-trip",
            Self::RebuildForAConstant => "rebuild-for-a-constant",
            Self::Unknown(name) => name,
        }
    }
}

impl fmt::Display for FindingCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The measurements behind a [`Finding`]. A field that does not apply to its code is 0 or `None`.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct Evidence {
    /// How many transfers, launches, builds or objects showed the habit.
    pub count: u64,
    /// The bytes that those transfers moved, or that those objects held.
    pub bytes: u64,
    /// The time that they took. [`Finding::cost`] estimates how much time a fix saves.
    #[cfg_attr(feature = "serde", serde(rename = "time_ns", with = "nanoseconds"))]
    pub time: Duration,
    /// How many call sites the figures add up. With more than one, each site was too cheap for a
    /// finding of its own, and [`Finding::site`] is the costliest.
    pub sites: u64,
    /// The kind of the commands, unless they are of several kinds.
    pub command_kind: Option<CommandKind>,
    /// The kind of the objects, such as `buffer`, unless they are of several kinds.
    pub object_kind: Option<String>,
    /// For [`FindingCode::UnderfilledLaunch`], how much of the device the costliest launches use.
    pub occupancy: Option<Occupancy>,
    /// The scope of the commands that show most of the habit, whose name is [`Finding::row`].
    pub scope: Option<String>,
    /// The device of those commands.
    pub device: Option<String>,
    /// The variant of those commands, if they have one.
    pub variant: Option<Variant>,
    /// If [`Finding::row`] is a function, how long the longest call that showed the habit took.
    #[cfg_attr(feature = "serde", serde(rename = "longest_call_ns", with = "nanoseconds"))]
    pub longest_call: Duration,
    /// For [`FindingCode::RoundTrip`], the line that downloaded most of the bytes.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub download_site: Option<Site>,
}

/// How many of a device's compute units the launches of one shape keep busy.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct Occupancy {
    /// The launches' global size, local size and program.
    pub variant: Variant,
    /// The compute units that one such launch has work for.
    pub used_units: u64,
    /// The device's `CL_DEVICE_MAX_COMPUTE_UNITS`.
    pub compute_units: u32,
}

impl Finding {
    /// A finding must cost at least one part in this many of the wall time.
    const PARTS_OF_RUN: u32 = 50;

    pub(crate) fn is_worthwhile(cost: Duration, wall: Duration) -> bool {
        cost >= wall / Self::PARTS_OF_RUN && !cost.is_zero()
    }

    /// Keeps the evidence of the process that loses the most.
    pub(super) fn merge(&mut self, other: Self) {
        let summed_cost = self.summed_cost.saturating_add(other.summed_cost);
        if other.cost > self.cost {
            *self = other;
        }
        self.summed_cost = summed_cost;
    }

    /// Sets the cost of a merged finding. Processes that ran one after another would save the sum
    /// of their costs, and processes that ran side by side only the largest. `at_once` is how many
    /// ran at a time, on average.
    pub(super) fn spread_over(&mut self, at_once: f64) {
        let shared = self.summed_cost.as_secs_f64() / at_once.max(1.0);
        self.cost = self.cost.max(Duration::try_from_secs_f64(shared).unwrap_or_default());
    }
}
