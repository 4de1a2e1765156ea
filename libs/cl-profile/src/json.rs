//! Writes JSON that is safe in a terminal and inside a page's `<script>`, and explains JSON that
//! does not parse.

use std::io::{self, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::error::Category;
use serde_json::ser::Formatter;

use crate::text::is_unprintable;

/// Writes `data` on one line, with `<` and all control characters escaped.
///
/// # Errors
/// Fails if writing to `out` fails, or `data` cannot be serialised.
pub fn write_json(out: &mut dyn Write, data: &impl Serialize) -> io::Result<()> {
    write_line(out, data)
}

/// [`write_json`] for a known kind of stream, whose many small writes can then be inlined.
pub(crate) fn write_line(mut out: impl Write, data: &impl Serialize) -> io::Result<()> {
    data.serialize(&mut serde_json::Serializer::with_formatter(&mut out, EscapingStrings))?;
    writeln!(out)
}

/// Like [`write_json`], but on indented lines.
///
/// # Errors
/// Fails if writing to `out` fails, or `data` cannot be serialised.
pub fn write_pretty_json(out: &mut dyn Write, data: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(Escaping(out), data)?;
    writeln!(out)
}

/// Parses the text of a JSON file.
///
/// # Errors
/// Gives the words of [`explain`] if the text is not JSON, or not a `T`.
pub fn parse_json<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    serde_json::from_str(text).map_err(explain)
}

/// Says why a JSON file did not parse, in words that follow its name, such as "it is cut off".
pub fn explain(error: serde_json::Error) -> String {
    let message = error.to_string();
    let lead = match error.classify() {
        Category::Eof => "it is cut off: ",
        _ if message.starts_with("recursion limit") => "it nests deeper than the limit of 128: ",
        Category::Syntax => "it is not valid JSON: ",
        _ => "",
    };
    format!("{lead}{message}")
}

/// Compact JSON in which only the strings pass through [`Escaping`], since a profile is mostly numbers.
struct EscapingStrings;

impl Formatter for EscapingStrings {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        mut out: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        Escaping(&mut out).write_all(fragment.as_bytes())
    }
}

/// Escapes `<` and the control characters above U+001F, which JSON itself leaves alone. They can
/// occur only inside strings, so the JSON need not be parsed.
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
