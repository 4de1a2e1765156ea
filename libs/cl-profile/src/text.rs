//! Safe display of text that came from a driver or a file.

use std::fmt::{self, Write};

/// Displays a value with its control characters escaped, so that none reaches a terminal.
///
/// ```
/// let name = cl_profile::text::Printable("blur\u{1b}[2J");
/// assert_eq!(name.to_string(), r"blur\u{1b}[2J");
/// ```
#[derive(Debug)]
pub struct Printable<T>(pub T);

impl<T: fmt::Display> fmt::Display for Printable<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut printable = String::new();
        for character in self.0.to_string().chars() {
            if is_unprintable(character) {
                write!(printable, "{}", character.escape_default())?;
            } else {
                printable.push(character);
            }
        }
        f.pad(&printable)
    }
}

/// Whether this is a control character, or one that reorders the text around it.
pub(crate) fn is_unprintable(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
