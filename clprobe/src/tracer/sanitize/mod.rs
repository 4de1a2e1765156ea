//! Runs a program with the layer's checks on, and gathers what they find.

// Each module imports only from those above it.
mod rewrites;

mod kernel_faults;

mod report;

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::Result;
use cl_profile::Settings;
use clprobe_layer::protocol::capture::{FAULTY, RECIPES_FOLDER, Wanted};
use clprobe_layer::protocol::sanitize::Checks;

pub use self::report::{Crash, Report};
use self::rewrites::Rewrites;
use super::capture::{Receiver, caches, take_units};
use super::layer_folder::LayerFolder;
use super::request::Request;
use super::run::trace_in;
use crate::output;

/// `out` is the folder for a capture of the first bad launch.
pub fn sanitize(command: &[OsString], checks: &Checks, out: Option<&Path>) -> Result<Report> {
    super::program::survive_the_file_size_limit();
    let folder = LayerFolder::unpack()?;
    fs::create_dir(folder.path(RECIPES_FOLDER))?;
    let (settings, variables) = (Settings::default().timeline(0), caches::variables());
    let request =
        Request { settings, variables, sanitize: Some(checks.clone()), ..Request::default() };
    let mut receiver = out.map(|out| Receiver::new(out, &folder)).transpose()?;
    let mut rewrites = Rewrites::new(checks.finds_nan);
    let trace = trace_in(&folder, command, &request, &mut drop, &mut || {
        take_units(&folder, |id, told| {
            told.into_iter().for_each(|told| rewrites.add_unit(id, told));
            receiver.iter_mut().for_each(|receiver| receiver.add_unit(id, told));
        });
        folder.answer_questions(|id, question| rewrites.answer(id, question));
    })?;
    let report = Report::new(trace, &rewrites);
    if let Some((receiver, out)) = receiver.zip(out) {
        let faulty = fs::read_to_string(folder.path(FAULTY)).ok().and_then(|it| Wanted::parse(&it));
        match faulty.map(|wanted| receiver.finish(&wanted)) {
            Some(Ok(it)) => output::note(format_args!(
                "saved launch {} of {} in {}",
                it.launch,
                it.kernel,
                out.display()
            )),
            Some(Err(error)) => output::note(format_args!("{error:#}")),
            None if report.errors.is_empty() => {}
            None => output::note(
                "nothing was captured: no error is in the code of a launch that could be saved",
            ),
        }
    }
    Ok(report)
}
