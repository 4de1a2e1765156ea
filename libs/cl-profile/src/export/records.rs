//! CSV and key-value text: a line for each row, with plain numbers.

use std::io::{self, Write};

use super::sheet::{Column, Datum};
use crate::text::Printable;
use crate::{Profile, TimeUnit};

/// Writes the rows of commands.
pub(super) fn csv(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    let (sheet, unit) = (profile.command_sheet(), unit_of(profile));
    let mut csv = csv::Writer::from_writer(out);
    csv.write_record(sheet.columns.iter().map(|column| key(column, unit)))?;
    for row in 0..sheet.row_count() {
        csv.write_record(sheet.columns.iter().map(|column| match &column.cells[row].datum {
            Datum::Text(text) => no_formula(text),
            number => plain(number, unit),
        }))?;
    }
    csv.flush()
}

/// Writes every table, and the warnings.
pub(super) fn key_value(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    let unit = unit_of(profile);
    for sheet in profile.sheets() {
        for row in 0..sheet.row_count() {
            write!(out, "table={}", sheet.title)?;
            for column in &sheet.columns {
                match plain(&column.cells[row].datum, unit) {
                    missing if missing.is_empty() => {}
                    value => write!(out, " {}={value}", key(column, unit))?,
                }
            }
            let is_estimate = sheet.columns.iter().any(|column| column.cells[row].is_estimate);
            writeln!(out, "{}", if is_estimate { " estimated=true" } else { "" })?;
        }
    }
    profile.remarks().iter().try_for_each(|remark| writeln!(out, "warning={remark:?}"))
}

fn unit_of(profile: &Profile) -> TimeUnit {
    profile.unit.unwrap_or(TimeUnit::Nanoseconds)
}

fn key(column: &Column<'_>, unit: TimeUnit) -> String {
    let name = column.heading.replace(' ', "_");
    match column.heading {
        "total" | "min" | "mean" | "median" | "p99" | "max" | "wait" | "busy" | "idle" | "cost"
        | "wall" => {
            format!("{name}_{}", unit.symbol().replace('µ', "u"))
        }
        "bandwidth" => "bytes_per_s".to_owned(),
        _ => name,
    }
}

fn plain(datum: &Datum<'_>, unit: TimeUnit) -> String {
    let shown = match datum {
        Datum::Text(text) => Some(format!("{text:?}")),
        Datum::Count(count) | Datum::Bytes(count) => Some(count.to_string()),
        Datum::Time(time) => time.map(|time| format!("{:.*}", unit.decimals(), unit.count(time))),
        Datum::Fraction(fraction) => fraction.map(|fraction| format!("{fraction:.6}")),
        Datum::BytesPerSecond(rate) => rate.map(|rate| format!("{rate:.0}")),
    };
    shown.unwrap_or_default()
}

/// A spreadsheet runs a cell that starts with one of these signs, unless an apostrophe comes first.
/// Where the comma is a decimal sign, a semicolon starts a cell too.
fn no_formula(text: &str) -> String {
    let guard = |part: &str| {
        let is_formula = part.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']);
        format!("{}{part}", if is_formula { "'" } else { "" })
    };
    Printable(text).to_string().split(';').map(guard).collect::<Vec<_>>().join(";")
}
