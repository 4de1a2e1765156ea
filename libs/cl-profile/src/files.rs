//! Reading and writing whole files.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use tempfile::NamedTempFile;

use crate::error::{Error, Result};
use crate::file_format::Format;

/// The largest report or profile that is opened, in MiB.
pub const MAX_SAVED_MIB: u64 = 256;

/// An error about the file at `path`.
pub fn problem_with(path: &Path, problem: impl Display) -> Error {
    Error::File { path: path.to_owned(), problem: problem.to_string() }
}

/// A text file's contents. A byte-order mark decides between UTF-8 and UTF-16.
pub fn read_text(path: &Path, max_mib: u64) -> Result<String> {
    let (mut bytes, limit) = (Vec::new(), max_mib << 20);
    let too_large = || problem_with(path, format_args!("it is over the limit of {max_mib} MiB"));
    let unreadable = |error| problem_with(path, format_args!("cannot read it: {error}"));
    let file = File::open(path).map_err(unreadable)?;
    if file.metadata().map_err(unreadable)?.len() > limit {
        return Err(too_large());
    }
    // A pipe has no length.
    if file.take(limit + 1).read_to_end(&mut bytes).map_err(unreadable)? as u64 > limit {
        return Err(too_large());
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// What a JSON file of ours holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contents {
    /// What `clprobe info --json` or clinfo writes.
    Report,
    /// What the profiler writes.
    Profile,
}

impl Contents {
    /// Such as "a profile".
    pub fn described(self) -> &'static str {
        match self {
            Self::Report => "a device report",
            Self::Profile => "a profile",
        }
    }

    /// Tells what the `text` of the file at `path` holds.
    ///
    /// # Errors
    /// Fails if the text is not whole JSON, is of a newer format, or holds something else.
    pub fn of(path: &Path, text: &str) -> Result<Self> {
        contents_of(path, text)
    }

    /// The error for the file at `path`, which holds `self` and not what is `wanted`.
    pub fn in_place_of(self, wanted: Self, path: &Path) -> Error {
        problem_with(path, format_args!("it is {}, not {}", self.described(), wanted.described()))
    }
}

fn contents_of(path: &Path, text: &str) -> Result<Contents> {
    #[derive(Deserialize)]
    struct Outline {
        format: Option<Format>,
        platforms: Option<IgnoredAny>,
        commands: Option<IgnoredAny>,
        #[serde(rename = "traceEvents")]
        trace_events: Option<IgnoredAny>,
    }

    const NEITHER: &str = "it is neither a report nor a profile: `--json` writes those, and clinfo's output of up to 16 MiB will do too";
    let contents = match text.trim_start().chars().next() {
        None => Err("it is empty"),
        Some('{') => match serde_json::from_str(text).map_err(|error| unparsed(path, error))? {
            Outline { format: Some(_), platforms: Some(_), .. } => Ok(Contents::Report),
            Outline { format: Some(_), commands: Some(_), .. } => Ok(Contents::Profile),
            Outline { trace_events: Some(_), .. } => {
                Err("it is a timeline for Perfetto, not a profile: `--json` writes that")
            }
            _ => Err(NEITHER),
        },
        Some(_) => Err(NEITHER),
    };
    contents.map_err(|problem| problem_with(path, problem))
}

/// The error completes a sentence about the file.
pub fn parse_json<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    serde_json::from_str(text).map_err(|error| why_unparsed(&error))
}

/// An error about the file at `path`, whose JSON did not parse.
pub fn unparsed(path: &Path, error: serde_json::Error) -> Error {
    problem_with(path, why_unparsed(&error))
}

fn why_unparsed(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let lead = match error.classify() {
        serde_json::error::Category::Eof => "it is cut off: ",
        _ if message.starts_with("recursion limit") => "it nests deeper than the limit of 128: ",
        serde_json::error::Category::Syntax => "it is not valid JSON: ",
        _ => "",
    };
    format!("{lead}{message}")
}

/// Writes a file through a temporary one beside it, so that a failure leaves an earlier file whole.
pub fn write_whole(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let fill = |file: &File| {
        let mut buffered = BufWriter::new(file);
        write(&mut buffered).and_then(|()| buffered.flush())
    };
    let written = stand_in_for(path).and_then(|stand_in| match stand_in {
        None => fill(&File::options().append(true).open(path)?),
        Some((temporary, target)) => {
            fill(temporary.as_file())?;
            temporary.as_file().sync_all()?;
            temporary.persist(target).map(drop).map_err(|failure| failure.error)
        }
    });
    written.map_err(|error| unwritable(path, error))
}

/// Fails now if [`write_whole`] would fail for a reason that is known already. It changes nothing.
pub fn check_writable(path: &Path) -> Result<()> {
    stand_in_for(path).map(drop).map_err(|error| unwritable(path, error))
}

fn unwritable(path: &Path, error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::NotFound => problem_with(path, "cannot write it: its folder does not exist"),
        kind => problem_with(path, format_args!("cannot write it: {kind}")),
    }
}

/// A temporary file and the path that it is to replace. A device or a pipe is written in place.
fn stand_in_for(path: &Path) -> io::Result<Option<(NamedTempFile, PathBuf)>> {
    // Windows has no metadata for `NUL`, `CON` or a pipe.
    if cfg!(windows) && std::path::absolute(path)?.to_string_lossy().starts_with(r"\\.\") {
        return Ok(None);
    }
    let (target, permissions) = match fs::metadata(path) {
        Ok(existing) if existing.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
        Ok(existing) if !existing.is_file() || path.starts_with("/dev/fd") => return Ok(None),
        Ok(_) if matches!(path.to_str(), Some("/dev/stdout" | "/dev/stderr")) => return Ok(None),
        Ok(existing) => {
            File::options().append(true).open(path)?;
            (fs::canonicalize(path)?, Some(existing.permissions()))
        }
        Err(_) if path.to_string_lossy().ends_with(std::path::is_separator) => {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        Err(_) => (std::path::absolute(path)?, None),
    };
    // The default for a temporary file would hide the result from other users.
    let create = |path: &Path| File::create_new(path);
    let temporary = tempfile::Builder::new().make_in(target.parent().unwrap_or(&target), create)?;
    if let Some(permissions) = permissions {
        temporary.as_file().set_permissions(permissions)?;
    }
    Ok(Some((temporary, target)))
}
