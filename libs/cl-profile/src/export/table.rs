//! The report for a terminal.

use std::fmt;

use super::sheet::Sheet;
use crate::Profile;
use crate::table::{Align, table};
use crate::text::Printable;
use crate::unit::counted;

/// How much of each part a report shows.
struct Limits {
    functions: usize,
    /// The most failures, interrupted calls and findings, each.
    entries: usize,
    log_lines: usize,
    /// Whether the report also has the full tables that its sentences sum up.
    has_lists: bool,
}

const BRIEF: Limits = Limits { functions: 5, entries: 3, log_lines: 4, has_lists: false };
const ALL: Limits = {
    const NONE: usize = usize::MAX;
    Limits { functions: NONE, entries: NONE, log_lines: NONE, has_lists: true }
};

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_trace = self.accounts().next().is_some();
        let limits = if is_trace && !f.alternate() { BRIEF } else { ALL };
        let mut parts = Vec::new();
        if self.commands.is_empty() {
            parts.push("No commands were recorded.\n".to_owned());
        }
        let has_variants = self.commands.iter().any(|row| row.variant_label.is_some());
        for sheet in self.sheets() {
            let (most, noun) = match sheet.title {
                "commands" if !has_variants => (f.precision().unwrap_or(usize::MAX), "more row"),
                "host" => (limits.functions, "more function"),
                "commands" | "devices" | "processes" => (usize::MAX, ""),
                "failures" | "interrupted" | "findings" => continue,
                _ if limits.has_lists => (usize::MAX, ""),
                _ => continue,
            };
            parts.push(self.table(&sheet, most) + &lines(left_out(sheet.row_count(), most, noun)));
        }
        parts.push(lines(self.wall_lines().into_iter().chain(self.memory_lines())));

        let failures = self.failures.iter().map(|failure| failure.lines(limits.log_lines));
        let interrupted = self.interrupted_lines().into_iter().map(|line| vec![line]);
        parts.push(
            first(failures, &limits, "more failure") + &first(interrupted, &limits, "more thread"),
        );
        parts.push(lines(self.remarks().iter().map(|remark| format!("warning: {remark}"))));
        parts.push(first(
            self.findings.iter().map(|it| self.finding_lines(it)),
            &limits,
            "more finding",
        ));
        parts.retain(|part| !part.is_empty());
        f.write_str(&parts.join("\n"))
    }
}

impl Profile {
    fn table(&self, sheet: &Sheet<'_>, most_rows: usize) -> String {
        let columns = || sheet.columns.iter().filter(|column| column.is_informative);
        let headings = columns().map(|column| {
            (column.heading, if column.is_text() { Align::Left } else { Align::Right })
        });
        let row = |index: usize| columns().map(move |column| column.cells[index].shown(self.unit));
        table(headings, (0..sheet.row_count().min(most_rows)).map(row))
    }
}

fn first(
    entries: impl ExactSizeIterator<Item = Vec<String>>,
    limits: &Limits,
    noun: &str,
) -> String {
    let rest = left_out(entries.len(), limits.entries, noun);
    lines(entries.take(limits.entries).flatten().chain(rest))
}

fn left_out(count: usize, most: usize, noun: &str) -> Option<String> {
    (count > most)
        .then(|| format!("and {}, which --all shows", counted((count - most) as u64, noun)))
}

fn lines(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().map(|line| format!("{}\n", Printable(line))).collect()
}
