//! Opens and saves profiles.

use std::io::{self, Write};
use std::path::Path;

use super::{chrome, html, records};
use crate::Profile;
use crate::error::{Error, Result};
use crate::file_format::{Contents, MAX_SAVED_MIB};
use crate::files;
use crate::json::parse_json;

/// A format in which a [`Profile`] is written. Each escapes names, so that a hostile kernel name
/// cannot become markup, a formula or a terminal command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// The report for a terminal, as `Display` gives it.
    Table,
    /// A line of `key=value` pairs for each row of each table, and for each warning.
    KeyValue,
    /// The rows of commands, for a spreadsheet.
    Csv,
    /// The whole profile, which [`Profile::open`] reads back. If the file would be over that
    /// method's limit of 256 MiB, spans are dropped or the smallest rows are joined, and a warning
    /// says so.
    Json,
    /// The timeline, for Perfetto.
    ChromeTrace,
    /// One page with the findings, the tables and the timeline, which needs no network.
    Html,
}

impl Profile {
    /// Reads a profile that was saved as [`Format::Json`], or by `clprobe trace --json`.
    ///
    /// # Errors
    /// [`Error::File`] if the file cannot be read, is over 256 MiB, or is not a profile of a format
    /// that this release knows.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let text = files::read_text(path, MAX_SAVED_MIB)?;
        // Telling what a file holds takes a pass of its own, which only a failure needs.
        if text.starts_with('{')
            && let Ok(profile) = parse_json(&text)
        {
            return Ok(profile);
        }
        let parsed = Contents::of(&text).and_then(|contents| match contents {
            Contents::Profile => parse_json(&text),
            Contents::Report => Err("it is a device report, not a profile".to_owned()),
            Contents::Other => {
                Err("it is not a profile: `clprobe trace --json` or `Format::Json` saves one"
                    .to_owned())
            }
        });
        parsed.map_err(|problem| Error::file(path, problem))
    }

    /// Saves the profile in a file.
    ///
    /// # Errors
    /// [`Error::File`] if the file cannot be written. An earlier file of that name then stays
    /// whole.
    pub fn save(&self, path: impl AsRef<Path>, format: Format) -> Result<()> {
        files::write_whole(path.as_ref(), |out| self.write(out, format))
    }

    /// Writes the profile to a stream, which should be buffered.
    ///
    /// # Errors
    /// Fails if writing to `out` fails, or if the JSON cannot be brought under 256 MiB.
    pub fn write(&self, mut out: impl Write, format: Format) -> io::Result<()> {
        match format {
            Format::Table => write!(out, "{self}"),
            Format::KeyValue => records::key_value(self, &mut out),
            Format::Csv => records::csv(self, &mut out),
            Format::Json => self.write_json_within(MAX_SAVED_MIB << 20, out),
            Format::ChromeTrace => chrome::write(self, &mut out),
            Format::Html => html::write(self, &mut out),
        }
    }
}
