//! Lays out tables for a terminal.

use unicode_width::UnicodeWidthStr;

use crate::text::Printable;

/// Longer text is cut, so that one name does not push every row off the screen.
const MAX_CELL_CHARACTERS: usize = 160;

const GAP: &str = "  ";

/// How the cells of a column are aligned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Align {
    /// For text.
    Left,
    /// For numbers.
    Right,
}

/// Lays out a line of headings and a line for each row. Control characters in a cell are escaped,
/// and a cell is cut after 160 characters.
///
/// ```
/// use cl_profile::table::{Align, table};
///
/// let rows = [["blur", "7"].map(String::from)];
/// let text = table([("kernel", Align::Left), ("count", Align::Right)], rows);
/// assert_eq!(text.lines().last(), Some("blur        7"));
/// ```
pub fn table<'a>(
    headings: impl IntoIterator<Item = (&'a str, Align)>,
    rows: impl IntoIterator<Item = impl IntoIterator<Item = String>>,
) -> String {
    let (headings, alignments): (Vec<_>, Vec<_>) =
        headings.into_iter().map(|(heading, align)| (heading.to_owned(), align)).unzip();
    let rows = rows.into_iter().map(|row| row.into_iter().map(cell).collect());
    let rows = Vec::from_iter([headings].into_iter().chain(rows));

    let widest =
        |column| rows.iter().filter_map(|row| row.get(column)).map(|it: &String| it.width()).max();
    let widths = Vec::from_iter((0..alignments.len()).map(|column| widest(column).unwrap_or(0)));
    let mut text = String::new();
    for row in &rows {
        let mut line = String::new();
        for ((cell, width), align) in row.iter().zip(&widths).zip(&alignments) {
            let padding = &" ".repeat(width - cell.width());
            line.extend(match align {
                Align::Left => [cell, padding, GAP],
                Align::Right => [padding, cell, GAP],
            });
        }
        text.extend([line.trim_end(), "\n"]);
    }
    text
}

fn cell(text: String) -> String {
    let text = Printable(text).to_string();
    match text.char_indices().nth(MAX_CELL_CHARACTERS) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text,
    }
}
