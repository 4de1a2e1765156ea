//! `diff --html`: the table of changes above one run of each side.

use anyhow::Result;
use cl_profile::{Comparison, Format};

use super::runs::Typical;
use crate::commands::outputs::View;
use crate::{demangle, output};

pub fn print(mut changes: Comparison, sides: [Typical; 2]) -> Result<()> {
    // The page finds a change's rows by name, and shows those rows demangled.
    for row in &mut changes.rows {
        row.name = demangle::cpp(&row.name).unwrap_or(row.name.clone());
    }
    let [before, after] = sides.map(Typical::open);
    let (sides, view) = ([before?, after?], View { variants: false, all: false });
    let shown = sides.each_ref().map(|(_, profile)| view.shown(profile, Format::Html));
    output::write(|out| {
        changes.write_html(out, [0, 1].map(|side| (&*sides[side].0, &*shown[side])))
    })
}
