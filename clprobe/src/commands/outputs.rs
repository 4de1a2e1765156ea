//! The files that `trace` and `merge` write.

use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use cl_profile::Format;
use cl_profile::files::Reserved;
use cl_runtime::Profile;

use crate::{demangle, output};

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
    #[command(flatten)]
    pub view: View,
}

/// How a profile is shown to people.
#[derive(clap::Args)]
pub struct View {
    /// Give each launch shape, program and size of transfer its own row, in the table, the CSV and the page
    #[arg(long)]
    pub variants: bool,
    /// Print all of a trace's report, not only what fits a screen
    #[arg(long)]
    pub all: bool,
}

impl View {
    /// The profile as `format` is to show it. Formats that programs read keep kernels' names
    /// mangled.
    pub fn shown<'a>(&self, profile: &'a Profile, format: Format) -> Cow<'a, Profile> {
        let has_rows = !matches!(format, Format::Json | Format::ChromeTrace);
        let mut shown = Cow::Borrowed(profile);
        if self.variants && has_rows {
            shown = Cow::Owned(profile.by_variant());
        }
        let is_for_people = matches!(format, Format::Table | Format::Html | Format::ChromeTrace);
        if is_for_people && profile.commands.iter().any(|row| demangle::cpp(&row.name).is_some()) {
            shown.to_mut().rename_kernels(demangle::cpp);
        }
        shown
    }

    /// The report for `stream`. A pipe gets every row of commands, because a script may be looking
    /// for one.
    pub fn report(&self, profile: &Profile, stream: &impl IsTerminal) -> String {
        const ROWS_ON_A_SCREEN: usize = 10;

        let shown = self.shown(profile, Format::Table);
        let is_trace = profile.accounts().next().is_some();
        if self.all {
            format!("{shown:#}")
        } else if stream.is_terminal() && is_trace {
            format!("{shown:.ROWS_ON_A_SCREEN$}")
        } else {
            shown.to_string()
        }
    }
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

    pub fn save(&self, profile: &Profile, file: &mut Reserved, format: Format) -> Result<()> {
        write_reserved(file, |out| self.view.shown(profile, format).write(out, format))
    }
}

/// Writes an output, and tells the user if it had to go under another name.
pub fn write_reserved(
    file: &mut Reserved,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    if let Some(spare) = file.write(write)? {
        let spare = spare.display();
        output::note(format_args!("another process has written the output, so ours is {spare}"));
    }
    Ok(())
}
