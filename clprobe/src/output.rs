//! Writing to stdout.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, Write};

use serde::Serialize;

/// A reader that has seen enough, such as `head`, is no error.
pub fn print(data: impl Display) -> io::Result<()> {
    let mut stdout = BufWriter::new(io::stdout().lock());
    match write!(stdout, "{data}").and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}

pub fn print_json(data: &impl Serialize) -> io::Result<()> {
    // JSON itself escapes only the controls below U+0020, and terminals obey the others too.
    let mut json = String::new();
    for character in serde_json::to_string_pretty(data)?.chars() {
        match character {
            '\u{7f}'..='\u{9f}' => json += &format!("\\u{:04x}", u32::from(character)),
            _ => json.push(character),
        }
    }
    print(json + "\n")
}
