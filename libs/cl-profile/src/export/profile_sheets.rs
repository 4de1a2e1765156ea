//! The tables that every profile has: commands, their sites, the host's time, devices and processes.

use std::time::Duration;

use super::sheet::Datum::*;
use super::sheet::{Column, Datum, Sheet, fraction, text};
use crate::unit::counted;
use crate::{CommandStats, HostStats, ProcessStats, Profile, Site, Times};

/// The table of commands cuts a longer site, since the table of sites has it in full.
const LONGEST_BRIEF_SITE: usize = 32;

impl Profile {
    /// All of the profile's tables that have rows. Processes are listed only if there are several.
    pub(super) fn sheets(&self) -> Vec<Sheet<'_>> {
        let mut commands = self.command_sheet();
        if self.commands.iter().any(|row| !row.sites.is_empty()) {
            commands
                .columns
                .push(Column::new("site", &self.commands, |row| text(brief_sites(row))));
        }
        let mut sheets = vec![commands, self.site_sheet(), self.host_sheet(), self.device_sheet()];
        sheets.extend((self.processes.len() > 1).then(|| self.process_sheet()));
        sheets.extend(self.list_sheets());
        sheets.retain(|sheet| sheet.row_count() > 0);
        sheets
    }

    /// The warnings, and one more if the timeline has left spans out.
    pub(super) fn remarks(&self) -> Vec<String> {
        let (kept, left_out) = (self.timeline.entries.len(), self.timeline.left_out);
        let capped = (kept > 0 && left_out > 0).then(|| {
            let has_latest = self.timeline.gaps.iter().any(|gap| gap.until_unix_ns.is_some());
            let held = match has_latest && kept > 1 {
                true => format!("the first and the latest spans, {kept} in all,"),
                false => format!("the first {}", counted(kept as u64, "span")),
            };
            format!("the timeline holds {held} and leaves {left_out} out; the statistics cover every command")
        });
        self.warnings.iter().cloned().chain(capped).collect()
    }

    pub(super) fn command_sheet(&self) -> Sheet<'_> {
        let (rows, whole) = (&self.commands[..], self.device_time());
        let sampled = |row: &CommandStats| row.skipped > 0;
        let time = |heading, pick: fn(&CommandStats) -> Duration| {
            Column::new(heading, rows, |row| if_timed(&row.times, pick(row)))
                .estimated(rows, sampled)
        };
        let count = |heading, pick: fn(&CommandStats) -> u64| {
            Column::new(heading, rows, |row| Count(pick(row))).shown_unless_all(Count(0))
        };
        let mut columns = vec![
            Column::new("scope", rows, |row| text(&row.scope)).shown_unless_all(text("")),
            Column::new("name", rows, |row| text(&row.name)),
            Column::new("kind", rows, |row| text(row.kind.name())),
            Column::new("device", rows, |row| text(&row.device)).shown_if(
                rows.iter().any(|row| row.device != rows[0].device) || self.devices.is_empty(),
            ),
            count("count", |row| row.count),
            count("timed", |row| row.times.timed).shown_if(true),
            count("skipped", |row| row.skipped).shown_if(false),
            count("failed", |row| row.failed),
            count("unfinished", |row| row.unfinished),
            time("total", CommandStats::device_time),
            Column::new("share", rows, |row| Fraction(row.share_of(whole)))
                .estimated(rows, |_| self.processes.iter().any(|process| process.is_estimate)),
            time("min", |row| row.times.min),
            time("mean", |row| row.mean().unwrap_or_default()),
            time("median", |row| row.times.median),
            time("p99", |row| row.times.p99),
            time("max", |row| row.times.max),
            Column::new("wait", rows, |row| Time(row.mean_wait())).estimated(rows, sampled),
            count("bytes", |row| row.bytes).shown_if(false),
            Column::new("bandwidth", rows, |row| BytesPerSecond(row.bandwidth()))
                .shown_unless_all(BytesPerSecond(None)),
        ];
        if rows.iter().any(|row| row.variant_label.is_some()) {
            let label = |row| text(Option::as_deref(row).unwrap_or(""));
            columns.insert(2, Column::new("variant", rows, |row| label(&row.variant_label)));
        }
        Sheet { title: "commands", columns }
    }

    /// A line for each site of each row of commands.
    fn site_sheet(&self) -> Sheet<'_> {
        let rows = self.commands.iter().flat_map(|row| row.sites.iter().map(move |it| (row, it)));
        let rows = &Vec::from_iter(rows);
        let variant = |label| text(Option::as_deref(label).unwrap_or(""));
        let columns = vec![
            Column::new("enqueued at", rows, |(_, at)| text(at.site.to_string())),
            Column::new("count", rows, |(_, at)| Count(at.count)),
            Column::new("scope", rows, |(row, _)| text(&row.scope)).shown_unless_all(text("")),
            Column::new("name", rows, |(row, _)| text(&row.name)),
            Column::new("variant", rows, |(row, _)| variant(&row.variant_label))
                .shown_unless_all(text("")),
            Column::new("device", rows, |(row, _)| text(&row.device))
                .shown_if(rows.iter().any(|(row, _)| row.device != rows[0].0.device)),
        ];
        Sheet { title: "sites", columns }
    }

    fn host_sheet(&self) -> Sheet<'_> {
        let (rows, sampled) = (&self.host[..], |row: &HostStats| row.times.timed < row.count);
        let time = |heading, pick: fn(&Times) -> Duration| {
            Column::new(heading, rows, |row: &HostStats| if_timed(&row.times, pick(&row.times)))
                .estimated(rows, sampled)
        };
        let columns = vec![
            Column::new("host", rows, |row| text(&row.name)),
            Column::new("count", rows, |row| Count(row.count)),
            Column::new("total", rows, |row| if_timed(&row.times, row.host_time()))
                .estimated(rows, sampled),
            time("min", |times| times.min),
            time("mean", |times| times.mean().unwrap_or_default()),
            time("median", |times| times.median),
            time("p99", |times| times.p99),
            time("max", |times| times.max),
        ];
        Sheet { title: "host", columns }
    }

    fn device_sheet(&self) -> Sheet<'_> {
        let rows = &self.devices[..];
        let figures = [
            Column::new("busy", rows, |row| Time(Some(row.busy))),
            Column::new("idle", rows, |row| Time(Some(row.idle))),
            Column::new("use", rows, |row| fraction(row.busy, row.busy.saturating_add(row.idle))),
        ];
        let mut columns = vec![
            Column::new("device", rows, |row| text(&row.name)),
            Column::new("process", rows, |row| text(&row.process))
                .shown_if(self.processes.len() > 1),
        ];
        columns.extend(figures.map(|column| column.estimated(rows, |row| row.is_estimate)));
        Sheet { title: "devices", columns }
    }

    /// Compares each process's device time and wall time with the medians, so that a slow rank stands
    /// out, whether it is slow on the device or on the host.
    fn process_sheet(&self) -> Sheet<'_> {
        let rows = &self.processes[..];
        let wall = |row: &ProcessStats| row.account.as_ref().map(|account| account.wall);
        let usual_total = median(rows.iter().map(|row| row.device_time));
        let usual_wall = median(rows.iter().filter_map(wall));
        let figures = [
            Column::new("total", rows, |row| Time(Some(row.device_time))),
            Column::new("of median", rows, |row| fraction(row.device_time, usual_total)),
        ];
        let of_usual = |row| wall(row).map_or(Fraction(None), |wall| fraction(wall, usual_wall));
        let mut columns = vec![
            Column::new("process", rows, |row| text(&row.name)),
            Column::new("wall", rows, |row| Time(wall(row))).shown_unless_all(Time(None)),
            Column::new("of median wall", rows, of_usual).shown_unless_all(Fraction(None)),
            Column::new("count", rows, |row| Count(row.count)),
        ];
        columns.extend(figures.map(|column| column.estimated(rows, |row| row.is_estimate)));
        Sheet { title: "processes", columns }
    }
}

/// The row's commonest site in a few characters, and how many others it has, as in `solver.c:37 +2`.
fn brief_sites(row: &CommandStats) -> String {
    let Some((commonest, others)) = row.sites.split_first() else { return String::new() };
    let site @ Site { function, address, .. } = &commonest.site;
    let place = site.file_and_line().or_else(|| function.clone()).or_else(|| address.clone());
    let mut place = place.unwrap_or_else(|| site.to_string());
    // The end is kept, because it has the line, or the function's name after its namespaces.
    if let Some((start, last_cut)) = place.char_indices().nth_back(LONGEST_BRIEF_SITE) {
        place.replace_range(..start + last_cut.len_utf8(), "…");
    }
    if others.is_empty() { place } else { format!("{place} +{}", others.len()) }
}

/// The median of the times that are not zero.
fn median(times: impl Iterator<Item = Duration>) -> Duration {
    let mut times = Vec::from_iter(times.filter(|time| !time.is_zero()));
    times.sort();
    times.get(times.len().saturating_sub(1) / 2).copied().unwrap_or_default()
}

fn if_timed(times: &Times, time: Duration) -> Datum<'static> {
    Time((times.timed > 0).then_some(time))
}
