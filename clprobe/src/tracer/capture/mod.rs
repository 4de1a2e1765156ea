//! Runs a program under the tracer, and saves the one launch that the layer hands over.

// Each module imports only from those above it.
pub mod caches;
mod destination;

mod source;

mod sources;

mod draft;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use cl_profile::{CommandKind, Failure, Settings};
use clprobe_layer::protocol::capture::*;
use clprobe_layer::protocol::{Function, Role};

pub use self::destination::Destination;
pub use self::draft::{Draft, has_global_variables};
pub use self::source::{Source, Told};
pub use self::sources::{Sources, take_units};
use super::layer_folder::LayerFolder;
use super::request::Request;
use super::run::{Trace, trace_in};
use crate::capture::Manifest;
use crate::output;

pub enum Outcome {
    Saved(Box<Manifest>),
    /// How often each kernel did run, and what the tracer could not see.
    NeverRan {
        launches: BTreeMap<String, u64>,
        warnings: Vec<String>,
    },
}

/// Takes what the layer hands over of a launch, and makes a capture of it.
pub struct Receiver<'a> {
    folder: &'a LayerFolder,
    destination: Destination,
    sources: Sources,
}

impl<'a> Receiver<'a> {
    pub fn new(out: &Path, folder: &'a LayerFolder) -> Result<Self> {
        let destination = Destination::prepare(out)?;
        std::os::unix::fs::symlink(destination.unfinished(), folder.path(MEMORY_FOLDER))?;
        Ok(Self { folder, destination, sources: Sources::default() })
    }

    pub fn add_unit(&mut self, id: u64, told: Option<&Told>) {
        self.sources.add(id, told, self.folder);
    }

    pub fn finish(self, wanted: &Wanted) -> Result<Manifest> {
        let cannot = || format!("launch {} of {} cannot be captured", wanted.launch, wanted.kernel);
        let manifest = complete(self.folder, wanted, &self.sources, self.destination.unfinished())
            .with_context(cannot)?;
        self.destination.finish(&manifest).map(|()| manifest)
    }
}

/// Gives the program's exit status, as a shell gives it, and what came of the capture.
pub fn capture(command: &[OsString], wanted: Wanted, out: &Path) -> Result<(u8, Result<Outcome>)> {
    super::program::survive_the_file_size_limit();
    let folder = LayerFolder::unpack()?;
    let mut receiver = Receiver::new(out, &folder)?;
    fs::create_dir(folder.path(RECIPES_FOLDER))?;
    let settings = Settings::default().timeline(0);
    let variables = caches::variables();
    let request =
        Request { settings, variables, capture: Some(wanted.clone()), ..Request::default() };
    let mut polls_since_saved = 0u32;
    let trace = trace_in(&folder, command, &request, &mut drop, &mut || {
        take_units(&folder, |id, told| receiver.add_unit(id, told));
        let is_saved = polls_since_saved > 0 || has_reached(&folder, Stage::OutputsSaved);
        polls_since_saved = polls_since_saved.saturating_add(is_saved.into());
        if polls_since_saved == POLLS_BEFORE_NOTE {
            output::note(
                "the launch has been copied: the capture is made when the program ends, as by Ctrl-C",
            );
        }
    })?;
    tell_of_refused_launches(&trace, &wanted);
    let outcome = match folder.has_note(CLAIM) {
        true => receiver.finish(&wanted).map(|manifest| Outcome::Saved(manifest.into())),
        false => Ok(never_ran(&trace)),
    };
    Ok((trace.status, outcome))
}

fn tell_of_refused_launches(trace: &Trace, Wanted { kernel, .. }: &Wanted) {
    const MOST_TOLD: usize = 3;
    let failures = trace.processes.iter().flat_map(|traced| &traced.profile.failures);
    let is_launch = |call| Function::named(call).is_some_and(|it| it.role() == Role::Launch);
    let refused = failures.filter(|it| it.kernel.as_ref() == Some(kernel) && is_launch(&it.call));
    for Failure { status, count, site, cause, .. } in refused.take(MOST_TOLD) {
        let launches =
            if *count == 1 { "a launch".to_owned() } else { format!("{count} launches") };
        let site = site.as_ref().map(|site| format!(" at {site}")).unwrap_or_default();
        let cause = cause.as_deref().unwrap_or(kernel);
        output::note(format_args!("the driver refused {launches}{site} with {status}: {cause}"));
    }
}

/// About five seconds. A short program is not interrupted by a remark.
const POLLS_BEFORE_NOTE: u32 = 1200;

fn has_reached(folder: &LayerFolder, stage: Stage) -> bool {
    fs::read(folder.path(STAGES)).is_ok_and(|stages| stages.get(stage as usize) == Some(&1))
}

fn complete(
    folder: &LayerFolder,
    wanted: &Wanted,
    sources: &Sources,
    to: &Path,
) -> Result<Manifest> {
    if let Ok(reason) = fs::read_to_string(folder.path(REFUSAL)) {
        bail!(reason);
    }
    let has_ended = has_reached(folder, Stage::LaunchEnded);
    if folder.has_note(GATE_FAILED) {
        bail!("a user event failed while it waited");
    } else if !has_reached(folder, Stage::InputsSaved) {
        bail!("the program ended before it could start");
    } else if has_ended && !has_reached(folder, Stage::OutputsSaved) {
        bail!("the program ended before its results were copied");
    }
    let draft: Draft = serde_json::from_slice(&fs::read(folder.path(LAUNCH))?)?;
    if draft.has_lost_its_source() {
        output::note(
            "a macro or an option names one of the source's headers, so the device's binary is saved instead",
        );
    } else if draft.has_unknown_binary() {
        output::note(caches::ADVICE);
    }
    draft.finish(wanted, has_ended, sources, to)
}

fn never_ran(trace: &Trace) -> Outcome {
    let (mut launches, mut warnings) = (BTreeMap::new(), Vec::new());
    for profile in trace.processes.iter().map(|traced| &traced.profile) {
        for row in profile.commands.iter().filter(|row| row.kind == CommandKind::Kernel) {
            let most: &mut u64 = launches.entry(plain_name(&row.name).into()).or_default();
            let alike = profile.commands.iter().filter(|other| other.name == row.name);
            *most = alike.map(|other| other.count).sum::<u64>().max(*most);
        }
        warnings.extend(profile.warnings.iter().cloned());
    }
    warnings.sort();
    warnings.dedup();
    Outcome::NeverRan { launches, warnings }
}
