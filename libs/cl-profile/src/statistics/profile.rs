//! The profile itself, which holds all the other statistics.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::time::Duration;

use super::account::Account;
use super::finding::Finding;
use super::lists::Lists;
#[cfg(feature = "serde")]
use super::nanoseconds;
use super::rows::{CommandStats, DeviceStats, HostStats, ProcessStats};
use super::timeline::Timeline;
use crate::unit::TimeUnit;

/// Where the time went. `Display` gives the report for a terminal, with every row of commands, or with
/// `{:.10}` the first ten. The rest of a trace's report is brief, unless it is shown with `{:#}`.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Profile {
    #[cfg(feature = "serde")]
    pub(crate) format: crate::file_format::Format,
    /// How long the run took. It is zero in a file from before this was measured.
    #[cfg_attr(feature = "serde", serde(default, rename = "wall_ns", with = "nanoseconds"))]
    pub wall: Duration,
    /// The habits that cost 2% of that or more, the largest first.
    #[cfg_attr(feature = "serde", serde(default))]
    pub findings: Vec<Finding>,
    /// A row for each name, kind, scope and device, the most device time first.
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
    #[doc(hidden)]
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub lists: Lists,
    /// The unit of the text forms. Without one, the table fits each time, and files use nanoseconds.
    #[cfg_attr(feature = "serde", serde(default))]
    pub unit: Option<TimeUnit>,
    /// Each command and scope on the host's clock, up to a cap.
    #[cfg_attr(feature = "serde", serde(default))]
    pub timeline: Timeline,
}

impl Profile {
    /// The device time of all commands. Overlapping ones add up; [`DeviceStats::busy`] counts them once.
    pub fn device_time(&self) -> Duration {
        let each = self.commands.iter().map(CommandStats::device_time);
        each.fold(Duration::ZERO, Duration::saturating_add)
    }

    /// A row's part of [`device_time`](Self::device_time), from 0 to 1. `None` if none of it was timed.
    pub fn share(&self, row: &CommandStats) -> Option<f64> {
        row.share_of(self.device_time())
    }

    pub(crate) fn accounts(&self) -> impl Iterator<Item = (&ProcessStats, &Account)> + Clone {
        self.processes.iter().filter_map(|process| Some((process, process.account.as_ref()?)))
    }

    /// The same with a row for each variant, which a column names in the table, the CSV and the page.
    pub fn by_variant(&self) -> Self {
        let mut profile = self.clone();
        profile.commands.clear();
        for row in &self.commands {
            if row.variants.is_empty() {
                profile
                    .commands
                    .push(CommandStats { variant_label: Some(String::new()), ..row.clone() });
            }
            for stats in &row.variants {
                let label = stats.variant.label_among(row.variants.iter().map(|it| &it.variant));
                let (variants, variant_label) = (vec![stats.clone()], Some(label));
                profile.commands.push(CommandStats {
                    variants,
                    variant_label,
                    ..stats.as_row(row)
                });
            }
        }
        profile
    }

    /// Changes the kernels' names wherever people read them.
    #[doc(hidden)]
    pub fn rename_kernels(&mut self, rename: impl Fn(&str) -> Option<String>) {
        let rows = self.commands.iter_mut().map(|row| &mut row.name);
        let labels = self.timeline.labels.iter_mut().map(|label| &mut label.name);
        let built = self.lists.programs.iter_mut().flat_map(|program| &mut program.kernels);
        let evidence = self.findings.iter_mut().map(|finding| &mut finding.row);
        for name in rows.chain(labels).chain(built).chain(evidence) {
            *name = rename(name).unwrap_or(std::mem::take(name));
        }
        for finding in &mut self.findings {
            let word = |word: &str| {
                let name = word.trim_end_matches([' ', ',']);
                rename(name).map_or(word.to_owned(), |new| new + &word[name.len()..])
            };
            finding.cause = finding.cause.split_inclusive(' ').map(word).collect();
        }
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
fn possible_rows<'de, D: serde::Deserializer<'de>>(file: D) -> Result<Vec<CommandStats>, D::Error> {
    let rows: Vec<CommandStats> = serde::Deserialize::deserialize(file)?;
    for row in &rows {
        let variants = row.variants.iter().map(|it| (it.times.timed, it.count));
        if let Some((timed, count)) =
            variants.chain([(row.times.timed, row.count)]).find(|it| it.0 > it.1)
        {
            let name = &row.name;
            return Err(serde::de::Error::custom(format_args!(
                "`timed` is above `count` for {name}: {timed} of {count}"
            )));
        }
    }
    Ok(rows)
}

/// In a file from before `count`, each call was timed.
#[cfg(feature = "serde")]
fn counted_rows<'de, D: serde::Deserializer<'de>>(file: D) -> Result<Vec<HostStats>, D::Error> {
    let mut rows: Vec<HostStats> = serde::Deserialize::deserialize(file)?;
    for row in &mut rows {
        let (name, count, timed) = (&row.name, row.count, row.times.timed);
        if (1..timed).contains(&count) {
            return Err(serde::de::Error::custom(format_args!(
                "`timed` is above `count` for {name}: {timed} of {count}"
            )));
        }
        row.count = count.max(timed);
    }
    Ok(rows)
}
