//! The form for a terminal.

use std::fmt;

use crate::profile::Profile;
use crate::table::{Align, table};
use crate::text::Printable;

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = Vec::new();
        if self.commands.is_empty() {
            parts.push("No commands were recorded.\n".to_owned());
        }
        for sheet in self.sheets() {
            let columns = || sheet.columns.iter().filter(|column| column.is_informative);
            let headings = columns().map(|column| {
                (column.heading, if column.is_text() { Align::Left } else { Align::Right })
            });
            let row =
                |index: usize| columns().map(move |column| column.cells[index].shown(self.unit));
            parts.push(table(headings, (0..sheet.row_count()).map(row)));
        }
        let warn = |remark| format!("warning: {}\n", Printable(remark));
        parts.push(self.remarks().iter().map(warn).collect());
        parts.retain(|part| !part.is_empty());
        f.write_str(&parts.join("\n"))
    }
}
