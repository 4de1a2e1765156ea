//! Runs a program with the layer's checks on, and gathers what they find.

// Each module imports only from those above it.
mod report;

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::Result;
use cl_profile::Settings;
use clprobe_layer::protocol::capture::RECIPES_FOLDER;
use clprobe_layer::protocol::sanitize::Checks;

pub use self::report::{Crash, Report};
use super::capture::{Sources, caches};
use super::layer_folder::LayerFolder;
use super::request::Request;
use super::run::trace_in;

/// `out` is the folder for a capture of the first bad launch.
pub fn sanitize(command: &[OsString], checks: &Checks, _out: Option<&Path>) -> Result<Report> {
    super::program::survive_the_file_size_limit();
    let folder = LayerFolder::unpack()?;
    fs::create_dir(folder.path(RECIPES_FOLDER))?;
    let (settings, variables) = (Settings::default().timeline(0), caches::variables());
    let request =
        Request { settings, variables, sanitize: Some(checks.clone()), ..Request::default() };
    let mut sources = Sources::default();
    let trace = trace_in(&folder, command, &request, &mut drop, &mut || sources.answer(&folder))?;
    Ok(Report::new(trace))
}
