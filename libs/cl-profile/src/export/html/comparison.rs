//! The table of changes between two profiles.

use serde::Serialize;

use super::tables::Table;
use super::target::Target;
use crate::{CommandKind, CommandStats, Profile, Variant};

/// A table of the changes between two profiles, such as `clprobe diff` makes.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The heading of each column.
    pub headings: Vec<String>,
    /// The rows, in the order in which they are shown.
    pub rows: Vec<ComparisonRow>,
}

/// One row of a [`Comparison`]. A click on it leads to its commands in both profiles.
#[derive(Clone, Debug)]
pub struct ComparisonRow {
    /// The commands' [name](crate::CommandStats::name).
    pub name: String,
    /// The commands' [scope](crate::CommandStats::scope).
    pub scope: String,
    /// What the commands do.
    pub kind: CommandKind,
    /// The commands' [device](crate::CommandStats::device), or nothing for any device.
    pub device: String,
    /// The commands' variant. Without a program, it stands for that shape in every program. A row with a
    /// variant stays under the last row before it that has none.
    pub variant: Option<Variant>,
    /// For each column, the cell's text and, if it is a figure, the number to sort it by.
    pub cells: Vec<(String, Option<f64>)>,
}

#[derive(Serialize)]
pub(super) struct Changes {
    table: Table,
    /// For each row, the index of the row that it stays under, or its own index.
    parents: Vec<usize>,
    /// For each row, its commands on each side.
    targets: Vec<[Option<Target>; 2]>,
}

impl Changes {
    pub fn new(Comparison { headings, rows }: Comparison, sides: [&Profile; 2]) -> Self {
        let targets = rows.iter().map(|row| sides.map(|side| row.target_in(side))).collect();
        let parents = rows.iter().enumerate().scan(0, |parent, (index, row)| {
            *parent = if row.variant.is_none() { index } else { *parent };
            Some(*parent)
        });
        let parents = parents.collect();
        let rows = Vec::from_iter(rows.into_iter().map(|row| row.cells));
        let is_text = |column: usize| {
            rows.iter().filter_map(|cells| cells.get(column)).all(|cell| cell.1.is_none())
        };
        let headings = headings.into_iter().zip((0..).map(is_text)).collect();
        Self {
            table: Table { title: "changes", headings, rows, first_row: None },
            parents,
            targets,
        }
    }
}

impl ComparisonRow {
    fn target_in(&self, profile: &Profile) -> Option<Target> {
        let is_meant = |row: &CommandStats| {
            (&row.name, &row.scope, row.kind) == (&self.name, &self.scope, self.kind)
                && (self.device.is_empty() || row.device == self.device)
        };
        let with = |is_its_program: fn(&Variant, &Variant) -> bool| {
            let is_of = self.variant.as_ref().map(|ours| {
                move |theirs: &Variant| {
                    shape_of(ours) == shape_of(theirs) && is_its_program(ours, theirs)
                }
            });
            Target::commands(profile, is_meant, is_of)
        };
        // An edited program has another hash on each side, and is known by its options.
        with(|ours, theirs| ours.program.is_none() || ours.program == theirs.program)
            .or_else(|| with(|ours, theirs| ours.options == theirs.options))
    }
}

fn shape_of(variant: &Variant) -> impl PartialEq {
    (&variant.global, &variant.local, variant.bytes_up_to)
}
