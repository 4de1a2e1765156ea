//! Opening a file that holds a report, a profile or clinfo's output.

use std::path::Path;

use cl_profile::Error;
use cl_profile::file_format::{Contents, MAX_SAVED_MIB};
use cl_profile::files::read_text;
use cl_profile::json::{explain, parse_json};

use crate::clinfo::{self, Dump, MAX_DUMP_MIB};
use crate::error::Result;
use crate::map::PropertyMap;
use crate::profile::Profile;
use crate::report::{PlatformReport, Report};

const NEITHER: &str = "it is neither a report nor a profile: `--json` saves those, and clinfo's output of up to 16 MiB is read too";

/// What a saved file holds, for a program that takes either kind.
#[derive(Clone, Debug, PartialEq)]
pub enum SavedFile {
    /// A saved [`Report`], or clinfo's output.
    Report(Box<Report>),
    /// A saved [`Profile`].
    Profile(Box<Profile>),
}

impl SavedFile {
    /// Reads the file once, so `path` may name a pipe.
    ///
    /// # Errors
    /// [`Error::File`](crate::Error::File) if the file cannot be read, is over 256 MiB, or holds
    /// neither a report nor a profile.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let text = read_text(path, MAX_SAVED_MIB)?;
        let parsed = match Contents::of(&text) {
            Ok(Contents::Report) => parse_json(&text).map(Self::Report),
            Ok(Contents::Profile) => parse_json(&text).map(Self::Profile),
            not_ours => {
                let dump =
                    if text.len() > MAX_DUMP_MIB << 20 { Ok(None) } else { clinfo::find(&text) };
                match dump.map_err(explain) {
                    Ok(Some(dump)) => Ok(Self::Report(Box::new(report_of(dump)))),
                    Ok(None) => Err(not_ours.err().unwrap_or(NEITHER.to_owned())),
                    Err(problem) => Err(problem),
                }
            }
        };
        Ok(parsed.map_err(|problem| Error::file(path, problem))?)
    }
}

impl Report {
    /// Reads a report that was saved as JSON, of up to 256 MiB.
    ///
    /// It also reads clinfo's text, `--raw` and `--json` output, from anywhere in a file of up to
    /// 16 MiB. Those maps are [partial](PropertyMap::is_partial).
    ///
    /// # Errors
    /// [`Error::File`](crate::Error::File) if the file cannot be read, or holds no report.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        match SavedFile::open(&path)? {
            SavedFile::Report(report) => Ok(*report),
            SavedFile::Profile(_) => {
                Err(Error::file(path.as_ref(), "it is a profile, not a device report").into())
            }
        }
    }

    /// Whether the report was read from clinfo's output that leaves out some of the machine's
    /// platforms or devices.
    pub fn may_lack_devices(&self) -> bool {
        self.problems.iter().any(|problem| clinfo::tells_of_missing_devices(problem))
    }

    /// Whether the report was read from clinfo's output that ends inside a value, or that
    /// [may lack devices](Self::may_lack_devices).
    pub fn is_cut_short(&self) -> bool {
        self.may_lack_devices() || self.problems.iter().any(|it| it == clinfo::CUT_SHORT)
    }
}

fn report_of(dump: Dump) -> Report {
    let platforms = dump.platforms.into_iter();
    let platforms =
        platforms.map(|it| PlatformReport { properties: it.properties, devices: it.devices });
    Report { host: PropertyMap::partial(), platforms: platforms.collect(), problems: dump.problems }
}
