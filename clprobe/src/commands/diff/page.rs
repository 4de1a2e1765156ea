//! `diff --html`.

use anyhow::Result;
use cl_profile::Format;
use cl_profile::{Comparison, Table, write_comparison};

use super::runs::Typical;
use super::sheet::Sheet;
use crate::commands::outputs::View;
use crate::output;

pub fn print(Sheet { headings, rows }: Sheet, sides: [Typical; 2]) -> Result<()> {
    let last = headings.len() - 1;
    let headings = headings
        .into_iter()
        .enumerate()
        .map(|(column, heading)| (heading, column == 0 || column == last));
    let subjects = rows
        .iter()
        .map(|row| (crate::demangle::cpp(&row.name).unwrap_or(row.name.clone()), row.scope.clone()))
        .collect();
    let table =
        Table::new("changes", headings.collect(), rows.into_iter().map(|row| row.cells).collect());
    let [before, after] = sides.map(Typical::open);
    let (sides, view) = ([before?, after?], View { variants: false, all: false });
    let shown = sides.each_ref().map(|(_, profile)| view.shown(profile, Format::Html));
    let sides = [0, 1].map(|side| (sides[side].0.clone(), &*shown[side]));
    output::write(|out| write_comparison(out, sides, Comparison { table, subjects }))
}
