//! Splits one line of a dump into a label and a cell, even if its spaces have been collapsed.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::dump::query_named;
use super::labels::{self, Meaning};

/// The number of words in the longest label.
const LONGEST_LABEL: usize = 9;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Form {
    Text,
    Raw,
    /// AMD's labels end in a colon.
    Amd,
}

#[derive(Debug)]
pub(super) struct Row<'a> {
    pub form: Form,
    pub meaning: Meaning,
    /// The raw form's tag for the platform and device, such as `NV/0`.
    pub tag: &'a str,
    pub cell: &'a str,
    /// Whether a wide gap sets the cell off as in a table, which shows that the line is not a
    /// sentence.
    pub is_aligned: bool,
}

static MEANINGS: LazyLock<HashMap<(Form, String), Meaning>> = LazyLock::new(|| {
    let tables = [(Form::Text, labels::TEXT), (Form::Amd, labels::AMD)];
    let rows = tables.into_iter().flat_map(|(form, own)| {
        let both = labels::SHARED.iter().chain(own);
        both.map(move |(label, meaning)| ((form, label.to_ascii_lowercase()), *meaning))
    });
    rows.collect()
});

/// The line without its indentation, and without the `>` or `#` of a quotation or a comment.
pub(super) fn bare(line: &str) -> &str {
    let line = line.trim_start_matches(|letter: char| letter == '>' || letter.is_whitespace());
    line.strip_prefix('#')
        .filter(|rest| rest.starts_with(char::is_whitespace))
        .unwrap_or(line)
        .trim()
}

impl<'a> Row<'a> {
    pub fn of(line: &'a str) -> Option<Self> {
        // A Markdown fence may be on the same line as the first or the last row.
        let line = bare(line).trim_matches('`');
        Self::raw(line).or_else(|| Self::amd(line)).or_else(|| Self::text(line))
    }

    fn raw(line: &'a str) -> Option<Self> {
        let tagged = line.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        let (tag, rest) = tagged.map_or(("", line), |(tag, rest)| (tag, rest.trim_start()));
        let (key, cell) = rest.split_at(rest.find(char::is_whitespace).unwrap_or(rest.len()));
        let meaning = match key {
            "#PLATFORMS" => Meaning::PlatformCount,
            "#DEVICES" => Meaning::DeviceCount,
            "#OFFDEVICES" => Meaning::OfflineDevices,
            _ => Meaning::Key(query_named(key)?.key),
        };
        Some(Self { tag, ..Self::new(Form::Raw, meaning, cell) })
    }

    fn amd(line: &'a str) -> Option<Self> {
        let (label, cell) = line.split_once(':')?;
        let words = Vec::from_iter(label.split_whitespace().take(LONGEST_LABEL + 1));
        let meaning = MEANINGS.get(&(Form::Amd, words.join(" ").to_ascii_lowercase()))?;
        Some(Self::new(Form::Amd, *meaning, cell))
    }

    /// Reads a row of clinfo's text form, by the longest known label that the line begins with.
    fn text(line: &'a str) -> Option<Self> {
        let (mut key, mut rest, mut found) = ((Form::Text, String::new()), line, None);
        for _ in 0..LONGEST_LABEL {
            let words = rest.trim_start();
            let (word, cell) =
                words.split_at(words.find(char::is_whitespace).unwrap_or(words.len()));
            key.1 += &word.to_ascii_lowercase();
            found =
                MEANINGS.get(&key).map(|meaning| Self::new(Form::Text, *meaning, cell)).or(found);
            if cell.is_empty() || is_wide(cell) {
                // If more words lie between the known label and the gap, the real label is a longer
                // one that we do not know.
                return found.filter(|row| row.is_aligned || cell.is_empty());
            }
            key.1.push(' ');
            rest = cell;
        }
        found
    }

    fn new(form: Form, meaning: Meaning, cell: &'a str) -> Self {
        Self { form, meaning, tag: "", cell: cell.trim(), is_aligned: is_wide(cell) }
    }
}

fn is_wide(gap: &str) -> bool {
    gap.starts_with('\t') || gap.chars().take(2).filter(|it| it.is_whitespace()).count() == 2
}
