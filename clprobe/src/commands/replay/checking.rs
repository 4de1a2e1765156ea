//! The options that say how results are checked, and where the right ones are learned.

use std::path::Path;

use super::device;
use super::reference::{Reference, Site};
use crate::capture::Capture;
use crate::commands::options::tolerance;
use crate::inventory::Device;
use crate::isolate::{Replay, Standard};
use crate::replay::{Element, Tolerance};
use crate::survey::Survey;

// A doc comment here would replace each command's own help text.
#[derive(clap::Args)]
pub struct Checking {
    /// The error to allow, in all results or in one argument's. Below 1 it is relative, for floating-point numbers.
    /// From 1 up it is absolute, for whole numbers. +-0.01 is absolute, for both
    /// [default: 1e-5 for float, 1e-12 for double, 1e-2 for half]
    #[arg(long = "tolerance", value_name = "[ARGUMENT=]ERROR", value_parser = tolerance)]
    pub tolerances: Vec<(Option<String>, Tolerance)>,
    /// Compare the buffer of this argument, given by name or index, as elements of this type: out=float4
    #[arg(long = "type", value_name = "ARGUMENT=TYPE", value_parser = typed)]
    pub types: Vec<(String, String)>,
}

fn typed(text: &str) -> Result<(String, String), &'static str> {
    let parts = text.split_once('=').filter(|(_, name)| Element::named(name.trim()).is_some());
    let parts = parts.map(|(argument, name)| (argument.trim().into(), name.trim().into()));
    parts.ok_or("write an argument and a type of OpenCL C: out=float4")
}

impl Checking {
    /// The capture's own inputs and results, before anything is learned about its code.
    pub fn standard(&self, capture: &Capture) -> Standard {
        let blocks = capture.manifest.memory.iter();
        Standard {
            start: blocks.clone().map(|it| capture.path(&it.before.file)).collect(),
            expected: blocks.map(|it| Some(capture.path(&it.after.as_ref()?.file))).collect(),
            parameters: None,
            unsteady: Vec::new(),
            tolerances: self.tolerances.clone(),
            types: self.types.clone(),
        }
    }
}

/// Where a replay on this device runs.
pub fn site_of<'a>(survey: &'a Survey, chosen: &Device<'_>, capture: &Capture) -> Site<'a> {
    Site {
        device: chosen.position,
        supervisor: survey.supervisor(),
        simulator: None,
        is_captured: device::is_called(chosen, &capture.manifest.device),
        is_replays: true,
    }
}

/// Another device may miscompile the kernel, so the captured one is asked first what the launch writes.
pub fn learn(
    job: &mut Replay,
    site: Site<'_>,
    survey: Option<&Survey>,
    folder: &Path,
) -> Reference {
    let captured = survey.filter(|_| !site.is_captured).and_then(|survey| {
        let device = device::captured(&survey.report, &job.capture.manifest.device)?;
        Some(Site { is_replays: false, ..site_of(survey, &device, &job.capture) })
    });
    Reference::learn(job, &Vec::from_iter(captured.into_iter().chain([site])), folder)
}
