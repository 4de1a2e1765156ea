//! The page's tables, with each cell as text and as a number to sort by.

use serde::Serialize;

use crate::Profile;
use crate::export::sheet::{Cell, Datum, Sheet};

/// A table of the page.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Table {
    pub title: &'static str,
    pub headings: Vec<(String, IsText)>,
    pub rows: Vec<Vec<SortedText>>,
    /// For commands and the host, the index of the table's first row among the page's `rows`.
    pub first_row: Option<usize>,
}

type IsText = bool;

/// A cell's text, and the number to sort it by.
type SortedText = (String, Option<f64>);

/// The profile's tables, except those that the summary or the rows' details already show.
pub(super) fn of(profile: &Profile) -> Vec<Table> {
    let is_summed_up = |sheet: &Sheet<'_>| match sheet.title {
        "findings" | "failures" | "interrupted" | "sites" => true,
        "time" | "memory" => profile.processes.len() == 1,
        _ => false,
    };
    let sheets = profile.sheets().into_iter().filter(|sheet| !is_summed_up(sheet));
    sheets.map(|sheet| table(&sheet, profile)).collect()
}

fn table(sheet: &Sheet<'_>, profile: &Profile) -> Table {
    let first_row = match sheet.title {
        "commands" => Some(0),
        "host" => Some(profile.commands.len()),
        _ => None,
    };
    let mut columns = Vec::from_iter(sheet.columns.iter().filter(|column| column.is_informative));
    // The first column stays in view, and a phone has room for only one or two more.
    let leading = ["name", "host", "variant", "total", "share"];
    if first_row.is_some() {
        columns.sort_by_key(|column| {
            leading.iter().position(|it| *it == column.heading).unwrap_or(leading.len())
        });
    }
    let cell = |cell: &Cell<'_>| {
        let number = match cell.datum {
            Datum::Text(_) => None,
            Datum::Count(count) | Datum::Bytes(count) => Some(count as f64),
            Datum::Time(time) => time.map(|time| time.as_secs_f64()),
            Datum::Fraction(number) | Datum::BytesPerSecond(number) => number,
        };
        (cell.shown(profile.unit), number)
    };
    let row = |row: usize| columns.iter().map(|column| cell(&column.cells[row])).collect();
    let headings = columns.iter().map(|column| (column.heading.to_owned(), column.is_text()));
    let rows = (0..sheet.row_count()).map(row).collect();
    Table { title: sheet.title, headings: headings.collect(), rows, first_row }
}
