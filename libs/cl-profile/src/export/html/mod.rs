//! One page that needs no network. All text reaches it as JSON, and its script never makes markup of it.
//! `page/src/types.d.ts` describes that JSON.

// Each module imports only from those above it.
mod rows;
mod tables;
mod target;
mod timeline;

mod comparison;
mod summary;

use std::io::{self, Write};

use serde::Serialize;

use self::comparison::Changes;
pub use self::comparison::{Comparison, ComparisonRow};
use self::rows::Row;
use self::summary::Summary;
use self::tables::Table;
use self::timeline::Timeline;
use crate::Profile;
use crate::json::write_json;

macro_rules! page_file {
    ($name:literal) => {
        include_str!(concat!("../../../page/src/", $name))
    };
}

/// The page's script. Each module imports only from those before it, and no two declare the same name.
const MODULES: [&str; 14] = [
    page_file!("dom.js"),
    page_file!("format.js"),
    page_file!("colours.js"),
    page_file!("spans.js"),
    page_file!("viewport.js"),
    page_file!("painter.js"),
    page_file!("gestures.js"),
    page_file!("timeline.js"),
    page_file!("table.js"),
    page_file!("row_details.js"),
    page_file!("range_totals.js"),
    page_file!("summary.js"),
    page_file!("profile_view.js"),
    page_file!("main.js"),
];

#[derive(Serialize)]
struct Page<'a> {
    profiles: Vec<Shown<'a>>,
    comparison: Option<Changes>,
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
        let (rows, timeline) = (rows::of(profile), Timeline::of(profile));
        Self {
            title,
            summary: Summary::of(profile, &rows, timeline.origin),
            warnings: profile.remarks(),
            tables: tables::of(profile),
            timeline,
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

impl Comparison {
    /// Writes a page with this table above two profiles, each under its title.
    ///
    /// # Errors
    /// Fails if writing to `out` fails.
    pub fn write_html(self, mut out: impl Write, sides: [(&str, &Profile); 2]) -> io::Result<()> {
        let comparison = Some(Changes::new(self, sides.map(|(_, profile)| profile)));
        let profiles = sides.map(|(title, profile)| Shown::new(profile, title.to_owned())).into();
        Page { profiles, comparison }.write(&mut out)
    }
}

impl Page<'_> {
    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        write!(out, "{}<style>\n{}</style>\n", page_file!("page.html"), page_file!("page.css"))?;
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
