//! One page that needs no network. All text reaches it as JSON, and its script never makes markup of it.
//! `page/types.d.ts` describes that JSON.

mod rows;
mod summary;
mod tables;
mod timeline;

use std::io::{self, Write};

use serde::Serialize;

use self::rows::Row;
use self::summary::Summary;
pub use self::tables::Table;
use self::timeline::Timeline;
use crate::Profile;
use crate::json::write_json;

/// Each imports only from those before it, and no two have a name in common.
const MODULES: [&str; 14] = [
    include_str!("page/dom.js"),
    include_str!("page/format.js"),
    include_str!("page/colours.js"),
    include_str!("page/spans.js"),
    include_str!("page/viewport.js"),
    include_str!("page/painter.js"),
    include_str!("page/gestures.js"),
    include_str!("page/timeline.js"),
    include_str!("page/table.js"),
    include_str!("page/row_details.js"),
    include_str!("page/range_totals.js"),
    include_str!("page/summary.js"),
    include_str!("page/profile_view.js"),
    include_str!("page/main.js"),
];

#[derive(Serialize)]
struct Page<'a> {
    profiles: Vec<Shown<'a>>,
    comparison: Option<Comparison>,
}

/// What has changed between two profiles.
#[derive(Debug, Serialize)]
pub struct Comparison {
    /// A row for each row of commands, and for its variants.
    pub table: Table,
    /// The name and the scope of each row's commands.
    pub subjects: Vec<(String, String)>,
}

#[derive(Serialize)]
struct Shown<'a> {
    title: String,
    summary: Summary<'a>,
    warnings: Vec<String>,
    tables: Vec<Table>,
    rows: Vec<Row<'a>>,
    timeline: Timeline<'a>,
}

impl<'a> Shown<'a> {
    fn new(profile: &'a Profile, title: String) -> Self {
        let rows = rows::of(profile);
        Self {
            title,
            summary: Summary::of(profile, &rows),
            warnings: profile.remarks(),
            tables: tables::of(profile),
            timeline: Timeline::of(profile),
            rows,
        }
    }
}

pub(super) fn write(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    let title = match &profile.processes[..] {
        [] => String::new(),
        [only] => only.name.clone(),
        all => format!("{} processes", all.len()),
    };
    Page { profiles: vec![Shown::new(profile, title)], comparison: None }.write(out)
}

/// Writes a page with two profiles side by side, each under its title.
pub fn write_comparison(
    out: &mut dyn Write,
    sides: [(String, &Profile); 2],
    comparison: Comparison,
) -> io::Result<()> {
    let profiles = sides.map(|(title, profile)| Shown::new(profile, title)).into();
    Page { profiles, comparison: Some(comparison) }.write(out)
}

impl Page<'_> {
    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        write!(
            out,
            "{}<style>\n{}</style>\n",
            include_str!("page/page.html"),
            include_str!("page/page.css")
        )?;
        write!(out, "<script type=\"application/json\" id=\"data\">")?;
        write_json(out, self)?;
        writeln!(out, "</script>\n<script type=\"module\">")?;
        // In one script, the modules see each other without their imports.
        for line in MODULES.iter().flat_map(|it| it.lines()).filter(|it| !it.starts_with("import "))
        {
            writeln!(out, "{line}")?;
        }
        writeln!(out, "</script>")
    }
}
