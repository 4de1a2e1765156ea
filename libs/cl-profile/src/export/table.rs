//! The report for a terminal.

use std::fmt;

use super::sheet::Sheet;
use crate::Profile;
use crate::table::{Align, table};
use crate::text::Printable;
use crate::unit::counted;

/// How many rows of functions, and lines of a build log, a brief report shows.
const BRIEF_FUNCTIONS: usize = 5;
const BRIEF_LOG_LINES: usize = 4;
/// How many failures, interrupted calls and findings a brief report shows, each.
const BRIEF_ENTRIES: usize = 3;

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A brief report also leaves out the full tables that its sentences sum up.
        let is_brief = self.accounts().next().is_some() && !f.alternate();
        let limit = |brief| if is_brief { brief } else { usize::MAX };
        let mut parts = Vec::new();
        if self.commands.is_empty() {
            parts.push("No commands were recorded.\n".to_owned());
        }
        let has_variants = self.commands.iter().any(|row| row.variant_label.is_some());
        for sheet in self.sheets() {
            let (most, noun) = match sheet.title {
                "commands" if !has_variants => (f.precision().unwrap_or(usize::MAX), "more row"),
                "host" => (limit(BRIEF_FUNCTIONS), "more function"),
                "commands" | "devices" | "processes" => (usize::MAX, ""),
                "failures" | "interrupted" | "in_flight" | "findings" => continue,
                _ if is_brief => continue,
                _ => (usize::MAX, ""),
            };
            parts.push(self.table(&sheet, most) + &lines(left_out(sheet.row_count(), most, noun)));
        }
        parts.push(lines(self.wall_lines().into_iter().chain(self.memory_lines())));

        let failures = self.failures.iter().map(|failure| failure.lines(limit(BRIEF_LOG_LINES)));
        let interrupted = self.interrupted_lines().into_iter();
        let endings = self.endings().into_iter().map(|(headline, details)| {
            [headline].into_iter().chain(details.iter().map(|line| format!("  {line}"))).collect()
        });
        let most = limit(BRIEF_ENTRIES);
        let failures = first(failures, most, "more failure");
        parts.push(
            failures
                + &first(endings, most, "more process")
                + &first(interrupted, most, "more thread"),
        );
        parts.push(lines(self.remarks().iter().map(|remark| format!("warning: {remark}"))));
        let findings = self.findings.iter().map(|it| self.finding_lines(it));
        parts.push(first(findings, most, "more finding"));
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

fn first(entries: impl ExactSizeIterator<Item = Vec<String>>, most: usize, noun: &str) -> String {
    let rest = left_out(entries.len(), most, noun);
    lines(entries.take(most).flatten().chain(rest))
}

fn left_out(count: usize, most: usize, noun: &str) -> Option<String> {
    (count > most)
        .then(|| format!("and {}, which --all shows", counted((count - most) as u64, noun)))
}

fn lines(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().map(|line| format!("{}\n", Printable(line))).collect()
}
