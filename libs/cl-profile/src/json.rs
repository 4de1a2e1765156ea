//! JSON whose strings stay text in a terminal and inside a page's `<script>`.

use std::io::{self, Write};

use serde::Serialize;

use crate::text::is_unprintable;

/// Writes one line.
pub fn write_json(out: &mut dyn Write, data: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(Escaping(out), data)?;
    writeln!(out)
}

/// Writes indented lines.
pub fn write_pretty_json(out: &mut dyn Write, data: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(Escaping(out), data)?;
    writeln!(out)
}

/// JSON itself escapes only the controls below U+0020. The others, and `<`, occur only in strings.
struct Escaping<'a>(&'a mut dyn Write);

impl Write for Escaping<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.iter().all(|byte| *byte < 0x7f && *byte != b'<') {
            return self.0.write(bytes);
        }
        // serde_json never splits a character between two writes.
        for character in String::from_utf8_lossy(bytes).chars() {
            if character == '<' || is_unprintable(character) {
                write!(self.0, "\\u{:04x}", u32::from(character))?;
            } else {
                write!(self.0, "{character}")?;
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
