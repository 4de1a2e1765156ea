//! The tables of what a trace knows beside commands and calls.

use super::sheet::Datum::*;
use super::sheet::{Column, Datum, Sheet, fraction, text};
use crate::statistics::Failure;
use crate::{ProcessStats, Profile, Site};

impl Profile {
    pub(super) fn list_sheets(&self) -> [Sheet<'_>; 10] {
        [
            self.time_sheet(),
            self.memory_sheet(),
            self.peak_sheet(),
            self.live_sheet(),
            self.program_sheet(),
            failure_sheet("probes", "probe", &self.probes),
            failure_sheet("failures", "failed", &self.failures),
            self.interrupted_sheet(),
            self.in_flight_sheet(),
            self.finding_sheet(),
        ]
    }

    fn process_column<'a>(&self, rows: impl Iterator<Item = &'a ProcessStats>) -> Column<'a> {
        Column::new("process", rows, |row| text(&row.name)).shown_if(self.processes.len() > 1)
    }

    fn time_sheet(&self) -> Sheet<'_> {
        let rows = self.accounts().flat_map(|(process, account)| {
            let parts = account.time.iter().filter(|spent| !spent.total.is_zero());
            parts.map(move |spent| (process, account, spent))
        });
        let rows = &Vec::from_iter(rows)[..];
        let figures = [
            Column::new("total", rows, |(.., spent)| Time(Some(spent.total))),
            Column::new("share", rows, |(_, account, spent)| fraction(spent.total, account.wall)),
        ];
        let mut columns = vec![
            Column::new("wall time", rows, |(.., spent)| text(spent.on.name())),
            self.process_column(rows.iter().map(|row| row.0)),
        ];
        columns.extend(figures.map(|it| it.estimated(rows, |(_, account, _)| account.is_estimate)));
        Sheet { title: "time", columns }
    }

    fn memory_sheet(&self) -> Sheet<'_> {
        let rows = self.accounts().filter(|(_, account)| account.peak_bytes > 0);
        let columns = vec![
            self.process_column(rows.clone().map(|row| row.0)),
            Column::new("peak memory", rows, |(_, account)| Bytes(account.peak_bytes)),
        ];
        Sheet { title: "memory", columns }
    }

    fn peak_sheet(&self) -> Sheet<'_> {
        let rows = self.accounts().flat_map(|(process, account)| {
            account.peak_objects.iter().map(move |(kind, count)| (process, kind, *count))
        });
        let columns = vec![
            Column::new("most alive at once", rows.clone(), |(_, kind, _)| text(kind)),
            self.process_column(rows.clone().map(|row| row.0)),
            Column::new("count", rows, |(.., count)| Count(count)),
        ];
        Sheet { title: "peak_objects", columns }
    }

    fn in_flight_sheet(&self) -> Sheet<'_> {
        let rows = self.accounts().flat_map(|(process, account)| {
            account.in_flight.iter().map(move |commands| (process, commands))
        });
        let columns = vec![
            Column::new("in flight", rows.clone(), |(_, it)| text(&it.name)),
            self.process_column(rows.clone().map(|row| row.0)),
            Column::new("count", rows.clone(), |(_, it)| Count(it.count)),
            Column::new("running", rows.clone(), |(_, it)| {
                text(if it.is_running { "yes" } else { "no" })
            }),
            Column::new("site", rows, |(_, it)| site(&it.site)),
        ];
        Sheet { title: "in_flight", columns }
    }

    fn live_sheet(&self) -> Sheet<'_> {
        let rows = &self.live_at_exit;
        let columns = vec![
            Column::new("alive at exit", rows, |row| text(&row.kind)),
            Column::new("count", rows, |row| Count(row.count)),
            Column::new("bytes", rows, |row| Bytes(row.bytes)),
            Column::new("site", rows, |row| site(&row.site)),
        ];
        Sheet { title: "live_at_exit", columns }
    }

    fn program_sheet(&self) -> Sheet<'_> {
        let rows = &self.programs;
        let columns = vec![
            Column::new("program", rows, |row| text(format!("{:.8}", row.program))),
            Column::new("builds", rows, |row| Count(row.builds)),
            Column::new("total", rows, |row| Time(Some(row.build_time))),
            Column::new("site", rows, |row| site(&row.site)),
            Column::new("options", rows, |row| text(&row.options)).shown_unless_all(text("")),
            Column::new("kernels", rows, |row| text(row.kernels.join(", "))),
        ];
        Sheet { title: "programs", columns }
    }

    fn interrupted_sheet(&self) -> Sheet<'_> {
        let rows = self.accounts().flat_map(|(process, account)| {
            account.interrupted.iter().map(move |call| (process, call))
        });
        let columns = vec![
            Column::new("interrupted", rows.clone(), |(_, call)| text(&call.call)),
            self.process_column(rows.clone().map(|row| row.0)),
            Column::new("thread", rows.clone(), |(_, call)| Count(call.thread.into())),
            Column::new("total", rows.clone(), |(_, call)| Time(Some(call.duration))),
            Column::new("site", rows.clone(), |(_, call)| site(&call.site)),
            Column::new("cause", rows, |(_, call)| text(call.cause.as_deref().unwrap_or(""))),
        ];
        Sheet { title: "interrupted", columns }
    }

    fn finding_sheet(&self) -> Sheet<'_> {
        let rows = &self.findings[..];
        let columns = vec![
            Column::new("finding", rows, |row| text(row.code.name())),
            Column::new("cost", rows, |row| Time(Some(row.cost))).estimated(rows, |_| true),
            Column::new("site", rows, |row| site(&row.site)).shown_unless_all(text("")),
            Column::new("cause", rows, |row| text(row.cause())),
            Column::new("cure", rows, |row| text(row.cure())),
        ];
        Sheet { title: "findings", columns }
    }
}

fn failure_sheet<'a>(title: &'static str, heading: &'static str, rows: &'a [Failure]) -> Sheet<'a> {
    let columns = vec![
        Column::new(heading, rows, |row| text(&row.call)),
        Column::new("status", rows, |row| text(&row.status)),
        Column::new("count", rows, |row| Count(row.count)),
        Column::new("site", rows, |row| site(&row.site)),
        Column::new("cause", rows, |row| text(row.cause.as_deref().unwrap_or("")))
            .shown_unless_all(text("")),
        Column::new("log", rows, |row| text(row.log.as_deref().unwrap_or("")))
            .shown_unless_all(text("")),
    ];
    Sheet { title, columns }
}

fn site(site: &Option<Site>) -> Datum<'static> {
    text(site.as_ref().map(Site::to_string).unwrap_or_default())
}
