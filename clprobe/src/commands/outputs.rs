//! The files that `trace` and `merge` write.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use cl_runtime::__tool::check_writable;
use cl_runtime::Profile;
use cl_runtime::profile::Format;

#[derive(clap::Args)]
pub struct Outputs {
    /// Save the whole profile, for `show`, `diff` and `merge`
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Save the timeline, for Perfetto
    #[arg(long, value_name = "FILE")]
    timeline: Option<PathBuf>,
    /// Save a page with the tables and the timeline
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Save the rows of commands
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Give each launch shape, program and size of transfer its own row, in the table, the CSV and the page
    #[arg(long)]
    variants: bool,
}

impl Outputs {
    pub fn files(&self) -> impl Iterator<Item = (&Path, Format)> {
        let asked = [
            (&self.json, Format::Json),
            (&self.timeline, Format::ChromeTrace),
            (&self.html, Format::Html),
            (&self.csv, Format::Csv),
        ];
        asked.into_iter().filter_map(|(file, format)| Some((file.as_deref()?, format)))
    }

    /// The profile as that form is to show it.
    pub fn shown<'a>(&self, profile: &'a Profile, format: Format) -> Cow<'a, Profile> {
        shown(profile, format, self.variants)
    }

    /// Refuses now what could not be written later. `resolve` gives a name as it will be used.
    pub fn check(&self, resolve: impl Fn(&Path) -> PathBuf) -> Result<()> {
        let mut seen = Vec::new();
        for file in self.files().map(|(file, _)| resolve(file)) {
            check_writable(&file)?;
            ensure!(
                !is_program(&file),
                "{} is a program: put the file's name after the flag",
                file.display()
            );
            let place = std::path::absolute(&file)?;
            let is_overwritten = seen.contains(&place) && !place.starts_with("/dev");
            ensure!(
                !is_overwritten,
                "{} is named twice: give each form its own file",
                file.display()
            );
            seen.push(place);
        }
        Ok(())
    }
}

pub fn shown(profile: &Profile, format: Format, by_variant: bool) -> Cow<'_, Profile> {
    let has_rows = !matches!(format, Format::Json | Format::ChromeTrace);
    if by_variant && has_rows { Cow::Owned(profile.by_variant()) } else { Cow::Borrowed(profile) }
}

/// In `trace --json ./program input`, the name of the output was forgotten.
fn is_program(file: &Path) -> bool {
    let mut start = [0; 4];
    let is_read =
        file.is_file() && File::open(file).and_then(|mut it| it.read_exact(&mut start)).is_ok();
    is_read && (start == *b"\x7fELF" || start.starts_with(b"#!"))
}
