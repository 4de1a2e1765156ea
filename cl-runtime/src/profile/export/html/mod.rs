//! One page that needs no network. All text reaches it as JSON, and its script never makes markup of it.

use std::io::{self, Write};

use serde::Serialize;

use super::lanes::{Lane, lanes};
use super::sheet::{Cell, Datum, Sheet};
use crate::json::write_json;
use crate::profile::statistics::Label;
use crate::profile::{Profile, TimeUnit};

#[derive(Serialize)]
struct Page<'a> {
    title: &'a str,
    warnings: Vec<String>,
    tables: Vec<Table>,
    labels: &'a [Label],
    lanes: Vec<Spans<'a>>,
}

#[derive(Serialize)]
struct Table {
    title: &'static str,
    headings: Vec<(&'static str, IsText)>,
    /// Each cell's text, and the number to sort it by.
    rows: Vec<Vec<(String, Option<f64>)>>,
}

type IsText = bool;

/// One lane, with an array for each field of its spans.
#[derive(Serialize)]
struct Spans<'a> {
    group: String,
    /// Only a track's first lane is named.
    name: &'a str,
    starts: Vec<u64>,
    durations: Vec<u64>,
    labels: Vec<u32>,
    sizes: Vec<u64>,
}

pub(super) fn write(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    let (timeline, origin) = (&profile.timeline, profile.timeline.origin_ns());
    let spans = lanes(timeline).into_iter().map(|Lane { track, depth, entries }| Spans {
        group: track.group(profile.processes.len() > 1),
        name: if depth == 0 { &track.name } else { "" },
        starts: entries.iter().map(|entry| entry.start_ns.abs_diff(origin)).collect(),
        durations: entries.iter().map(|entry| entry.duration_ns).collect(),
        labels: entries.iter().map(|entry| entry.label).collect(),
        sizes: entries.iter().map(|entry| entry.size).collect(),
    });
    let page = Page {
        title: if let [only] = &profile.processes[..] { &only.name } else { "" },
        warnings: profile.remarks(),
        tables: profile.sheets().iter().map(|sheet| table(sheet, profile.unit)).collect(),
        labels: &timeline.labels,
        lanes: spans.collect(),
    };

    write!(
        out,
        "{}<style>\n{}</style>\n",
        include_str!("page/page.html"),
        include_str!("page/page.css")
    )?;
    write!(out, "<script type=\"application/json\" id=\"profile\">")?;
    write_json(out, &page)?;
    let script = [include_str!("page/tables.js"), include_str!("page/timeline.js")].join("\n");
    write!(out, "</script>\n<script>\n{script}</script>\n")
}

fn table(sheet: &Sheet<'_>, unit: Option<TimeUnit>) -> Table {
    let columns = || sheet.columns.iter().filter(|column| column.is_informative);
    let cell = |cell: &Cell<'_>| {
        let number = match cell.datum {
            Datum::Text(_) => None,
            Datum::Count(count) | Datum::Bytes(count) => Some(count as f64),
            Datum::Time(time) => time.map(|time| time.as_secs_f64()),
            Datum::Fraction(number) | Datum::BytesPerSecond(number) => number,
        };
        (cell.shown(unit), number)
    };
    Table {
        title: sheet.title,
        headings: columns().map(|column| (column.heading, column.is_text())).collect(),
        rows: (0..sheet.row_count())
            .map(|row| columns().map(|column| cell(&column.cells[row])).collect())
            .collect(),
    }
}
