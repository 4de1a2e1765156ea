//! Tables for a terminal.

pub use comfy_table::CellAlignment as Align;
use comfy_table::Table;

use crate::text::Printable;

/// Longer text is cut, so that one name does not push every row off the screen.
const MAX_CELL_CHARACTERS: usize = 160;

/// Lines of aligned columns, each with its line break.
pub fn table<'a>(
    headings: impl IntoIterator<Item = (&'a str, Align)>,
    rows: impl IntoIterator<Item = impl IntoIterator<Item = String>>,
) -> String {
    let (headings, alignments): (Vec<_>, Vec<_>) = headings.into_iter().unzip();
    let mut table = Table::new();
    table.load_preset(comfy_table::presets::NOTHING).set_header(headings);
    table.add_rows(rows.into_iter().map(|row| row.into_iter().map(cell).collect::<Vec<_>>()));
    for (column, alignment) in table.column_iter_mut().zip(alignments) {
        column.set_padding((0, 2)).set_cell_alignment(alignment);
    }
    table.trim_fmt() + "\n"
}

fn cell(text: String) -> String {
    let text = Printable(text).to_string();
    match text.char_indices().nth(MAX_CELL_CHARACTERS) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text,
    }
}
