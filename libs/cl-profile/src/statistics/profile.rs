//! The profile itself, which holds all the other statistics.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::time::Duration;

use super::account::Account;
use super::finding::Finding;
use super::lists::{Failure, LiveObjects, ProgramStats, tidy};
#[cfg(feature = "serde")]
use super::nanoseconds;
use super::rows::{CommandStats, DeviceStats, HostStats, ProcessStats};
use super::timeline::Timeline;
use crate::CommandKind;
use crate::unit::TimeUnit;

/// Where a run's time went: its commands, the host's calls, findings and a timeline.
///
/// `Display` gives the report for a terminal, with every row of commands. `{:.10}` limits it to the
/// first ten rows. A trace's other lists are shortened, unless the format is `{:#}`.
///
/// ```
/// use cl_profile::Profile;
///
/// fn print_problems(trace: &Profile) {
///     for failure in &trace.failures {
///         println!("{} returned {} {} times", failure.call, failure.status, failure.count);
///     }
///     for finding in &trace.findings {
///         println!("{}: a fix saves about {:?}", finding.code, finding.cost);
///     }
/// }
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Profile {
    #[cfg(feature = "serde")]
    pub(crate) format: crate::file_format::Version,
    /// How long the run took. It is zero if the profile comes from a file without `wall_ns`.
    #[cfg_attr(feature = "serde", serde(default, rename = "wall_ns", with = "nanoseconds"))]
    pub wall: Duration,
    /// The habits that cost 2% of the wall time or more, the costliest first.
    #[cfg_attr(feature = "serde", serde(default))]
    pub findings: Vec<Finding>,
    /// The commands, with a row for each name, kind, scope and device. The row with the most device
    /// time is first.
    #[cfg_attr(feature = "serde", serde(deserialize_with = "possible_rows"))]
    pub commands: Vec<CommandStats>,
    /// Sentences about what was not timed, estimated or left out.
    #[cfg_attr(feature = "serde", serde(default))]
    pub warnings: Vec<String>,
    /// The host's time in scopes and, under `clprobe trace`, in each OpenCL function.
    #[cfg_attr(feature = "serde", serde(default, deserialize_with = "counted_rows"))]
    pub host: Vec<HostStats>,
    /// How busy each process kept each device.
    #[cfg_attr(feature = "serde", serde(default))]
    pub devices: Vec<DeviceStats>,
    /// The processes that were profiled.
    #[cfg_attr(feature = "serde", serde(default))]
    pub processes: Vec<ProcessStats>,
    /// The OpenCL calls that returned an error. Only `clprobe trace` fills this list and the next three.
    #[cfg_attr(feature = "serde", serde(default))]
    pub failures: Vec<Failure>,
    /// The calls whose error only answered a question, such as a query that the driver does not have.
    #[cfg_attr(feature = "serde", serde(default))]
    pub probes: Vec<Failure>,
    /// The objects that the program had not released when it ended.
    #[cfg_attr(feature = "serde", serde(default))]
    pub live_at_exit: Vec<LiveObjects>,
    /// The programs that were built, compiled or linked.
    #[cfg_attr(feature = "serde", serde(default))]
    pub programs: Vec<ProgramStats>,
    /// The unit of times in the text formats. Without one, the table picks a unit for each time,
    /// and files use nanoseconds.
    #[cfg_attr(feature = "serde", serde(default))]
    pub unit: Option<TimeUnit>,
    /// How many rounds of `clprobe merge` made this profile: 0 for a run's own, 1 for a merge of
    /// those, and so on. It tells an earlier result, which `merge` may replace, from an input.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_zero"))]
    pub merge_depth: u32,
    /// The exit status of a traced program that failed, as a shell gives it. Merging keeps the first.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    pub exit_status: Option<u8>,
    /// Each command and scope on the host's clock, up to a cap.
    #[cfg_attr(feature = "serde", serde(default))]
    pub timeline: Timeline,
}

impl Profile {
    /// The sum of all commands' running times. Commands that overlap each count in full, whereas
    /// [`DeviceStats::busy`] counts that time once.
    pub fn device_time(&self) -> Duration {
        let each = self.commands.iter().map(CommandStats::device_time);
        each.fold(Duration::ZERO, Duration::saturating_add)
    }

    /// A row's share of [`device_time`](Self::device_time), from 0 to 1. `None` if none of the
    /// row's commands was timed.
    pub fn share(&self, row: &CommandStats) -> Option<f64> {
        row.share_of(self.device_time())
    }

    /// Each traced process, with the account of its wall time and memory.
    pub fn accounts(&self) -> impl Iterator<Item = (&ProcessStats, &Account)> + Clone {
        self.processes.iter().filter_map(|process| Some((process, process.account.as_ref()?)))
    }

    /// A copy of the profile with a row for each [`Variant`](crate::Variant). The table, the CSV
    /// and the page then have a column that names the variant.
    pub fn by_variant(&self) -> Self {
        let mut commands = Vec::new();
        for row in &self.commands {
            if row.variants.is_empty() {
                commands.push(CommandStats { variant_label: Some(String::new()), ..row.clone() });
            }
            for stats in &row.variants {
                let label = stats.variant.label_among(row.variants.iter().map(|it| &it.variant));
                let (variants, variant_label) = (vec![stats.clone()], Some(label));
                commands.push(CommandStats { variants, variant_label, ..stats.as_row(row) });
            }
        }
        Self { commands, ..self.clone() }
    }

    /// Replaces each kernel's name for which `rename` gives another, such as its demangled form.
    pub fn rename_kernels(&mut self, rename: impl Fn(&str) -> Option<String>) {
        let rows = self.commands.iter_mut().filter(|row| row.kind == CommandKind::Kernel);
        let rows = Vec::from_iter(rows.map(|row| &mut row.name));
        let mut names = Vec::from_iter(self.findings.iter_mut().map(|finding| &mut finding.row));
        names.retain(|name| rows.contains(name));
        let labels =
            self.timeline.labels.iter_mut().filter(|label| label.kind == Some(CommandKind::Kernel));
        names.extend(labels.map(|label| &mut label.name).chain(rows));
        names.extend(self.programs.iter_mut().flat_map(|program| &mut program.kernels));
        let accounts = self.processes.iter_mut().filter_map(|process| process.account.as_mut());
        names.extend(accounts.flat_map(|it| &mut it.in_flight).map(|it| &mut it.name));
        for name in names {
            *name = rename(name).unwrap_or(std::mem::take(name));
        }
    }

    /// Joins the entries that are alike in [`failures`](Self::failures), [`probes`](Self::probes),
    /// [`live_at_exit`](Self::live_at_exit) and [`programs`](Self::programs), and puts the largest
    /// first. Entries after a list's first 1,000 lose their sites. Call this after adding entries.
    pub fn tidy_lists(&mut self) {
        tidy(&mut self.failures);
        tidy(&mut self.probes);
        tidy(&mut self.live_at_exit);
        tidy(&mut self.programs);
    }

    pub(crate) fn sort(&mut self) {
        self.commands.sort_by_key(|row| Reverse((row.device_time(), row.count)));
        for row in &mut self.commands {
            row.variants.sort_by_key(|it| {
                Reverse((it.times.total.saturating_add(it.skipped_time), it.count))
            });
        }
        self.host.sort_by_key(|row| Reverse(row.host_time()));
        self.findings.sort_by_key(|finding| Reverse(finding.cost));
        self.processes.sort_by_key(|process| process.rank);
        let ranks = HashMap::<_, _>::from_iter(self.processes.iter().map(|it| (&it.name, it.rank)));
        self.devices.sort_by_key(|device| ranks.get(&device.process));
    }
}

#[cfg(feature = "serde")]
fn is_zero(number: &u32) -> bool {
    *number == 0
}

#[cfg(feature = "serde")]
fn possible_rows<'de, D: serde::Deserializer<'de>>(file: D) -> Result<Vec<CommandStats>, D::Error> {
    let rows: Vec<CommandStats> = serde::Deserialize::deserialize(file)?;
    for row in &rows {
        row.variants.iter().try_for_each(|it| check_timed(&row.name, it.times.timed, it.count))?;
        check_timed(&row.name, row.times.timed, row.count)?;
    }
    Ok(rows)
}

/// Reads the host's rows. In a row without `count`, every call was timed.
#[cfg(feature = "serde")]
fn counted_rows<'de, D: serde::Deserializer<'de>>(file: D) -> Result<Vec<HostStats>, D::Error> {
    let mut rows: Vec<HostStats> = serde::Deserialize::deserialize(file)?;
    for row in &mut rows {
        if row.count == 0 {
            row.count = row.times.timed;
        }
        check_timed(&row.name, row.times.timed, row.count)?;
    }
    Ok(rows)
}

#[cfg(feature = "serde")]
fn check_timed<E: serde::de::Error>(name: &str, timed: u64, count: u64) -> Result<(), E> {
    match timed <= count {
        true => Ok(()),
        false => Err(E::custom(format!("`timed` is above `count` for {name}: {timed} of {count}"))),
    }
}
