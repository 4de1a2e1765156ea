// Each module imports only from those above it.
mod device;
mod tools;
mod workers;

mod report;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use self::report::Report;
use self::tools::{Tool, Watch};
use self::workers::Workers;
use super::options::DeviceChoice;
use crate::capture::{Capture, Given, Manifest};
use crate::isolate::{Criteria, Locals, Position, Replay, Runs, Supervisor};
use crate::output;
use crate::replay::{Changes, Element, Recipe};
use crate::survey::Survey;

const AFTER_HELP: &str = "\
Examples:
  clprobe replay relax --source faster.cl
  clprobe replay relax -d gpu --local all
  clprobe replay relax --under ncu -- --set full
  clprobe replay relax --under oclgrind

A capture is code: replay only those that you would run.
Exit status: 0 if the results match the captured ones, 1 if they differ or a tool finds
errors, and 2 if the launch could not run.";

const TIME_FOR_ONE_SIZE: Duration = Duration::from_secs(1);
const TIME_FOR_EACH_SIZE: Duration = Duration::from_millis(100);

/// Run a captured launch, time it, and compare its results with the captured ones
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// The folder that `clprobe capture` made
    folder: PathBuf,
    #[command(flatten)]
    device: DeviceChoice,
    /// Build this file of OpenCL C instead of the captured code
    #[arg(long, value_name = "FILE")]
    source: Option<PathBuf>,
    /// Build with these options instead of the captured ones. Write {captured} to include the captured options
    #[arg(long, allow_hyphen_values = true)]
    options: Option<String>,
    /// Use this local size, or `all` to check and rank every size that the launch allows
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = locals)]
    local: Option<Locals>,
    /// The relative error allowed in a floating-point result [default: 1e-5 for float, 1e-12 for double, 1e-2 for half]
    #[arg(long, value_name = "RELATIVE", value_parser = tolerance)]
    tolerance: Option<f64>,
    /// Compare the buffer of this argument, given by name or index, as elements of this type: out=float4
    #[arg(long = "type", value_name = "ARGUMENT=TYPE", value_parser = typed)]
    types: Vec<(String, String)>,
    /// How many timed runs follow the warm-up run [default: 3 to 25, for about a second]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=100_000))]
    runs: Option<u32>,
    /// Also run the launch through the CUDA driver, which NVIDIA's tools can see
    #[arg(long)]
    cuda: bool,
    /// Run the launch once under a tool, and show the tool's report
    #[arg(long, value_name = "TOOL")]
    under: Option<Tool>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Flags to pass to the tool of --under
    #[arg(last = true, value_name = "FLAGS", requires = "under")]
    flags: Vec<OsString>,
}

fn locals(text: &str) -> Result<Locals, &'static str> {
    if text.trim().eq_ignore_ascii_case("all") {
        return Ok(Locals::All { done: 0 });
    }
    let sizes =
        text.split([',', 'x']).map(|size| size.trim().parse().ok().filter(|size| *size > 0));
    let sizes: Option<Vec<_>> = sizes.collect();
    sizes.map(|sizes| Locals::One(Some(sizes))).ok_or("write sizes above 0, such as 16,8, or `all`")
}

fn tolerance(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().parse().ok().filter(|it: &f64| it.is_finite() && *it >= 0.0);
    number.ok_or("write a number such as 1e-4, or 0")
}

fn typed(text: &str) -> Result<(String, String), &'static str> {
    let parts = text.split_once('=').filter(|(_, name)| Element::named(name.trim()).is_some());
    let parts = parts.map(|(argument, name)| (argument.trim().into(), name.trim().into()));
    parts.ok_or("write an argument and a type of OpenCL C: out=float4")
}

pub fn run(args: Args, timeout: Duration) -> Result<ExitCode> {
    let capture = Capture::open(&args.folder)?;
    args.check(&capture.manifest)?;
    let (source, options) = (args.source.as_deref(), args.options.as_deref());
    let is_for_oclgrind = args.under == Some(Tool::Oclgrind);
    let recipe = Recipe::new(&capture, &Changes { source, options, is_for_oclgrind })?;

    // Oclgrind takes the place of the loader and has one device, so it needs no survey.
    let survey = (!is_for_oclgrind).then(|| Survey::take(timeout)).transpose()?;
    let (words, captured_on) = (args.device.words.as_deref(), &capture.manifest.device);
    let chosen =
        survey.as_ref().map(|it| device::choose(&it.report, words, captured_on, args.has_cuda()));
    let chosen = chosen.transpose()?;
    let (position, device) =
        chosen.map_or((Position::default(), "Oclgrind".to_owned()), |it| (it.position, it.name()));
    let is_binary = matches!(recipe, Recipe::Compiled { is_il: false, .. });
    ensure!(
        !is_binary || chosen.is_some_and(|it| device::is_called(&it, captured_on)),
        "the capture has only a binary for {captured_on}: give --source to run it on {device}"
    );

    let for_cuda = args.has_cuda().then(tempfile::tempdir).transpose()?;
    let job = Replay {
        device: position,
        recipe,
        locals: args.local.clone().unwrap_or(Locals::One(capture.manifest.local.clone())),
        criteria: Criteria { tolerance: args.tolerance, types: args.types.clone() },
        runs: args.runs(),
        for_cuda: for_cuda.as_ref().map(std::path::absolute).transpose()?,
        capture,
    };
    let watch = args.under.map(|tool| Watch::new(tool, &args.flags)).transpose()?;
    let supervisor =
        survey.as_ref().map_or(Supervisor { timeout, restriction: None }, Survey::supervisor);
    let mut workers =
        Workers { supervisor, tool: watch.as_ref().map(Watch::command), status: None };
    let tried = workers.try_all(&job).with_context(|| format!("on {device}"));
    let tool = watch.map(|watch| watch.findings(workers.status));
    let tried = tried.inspect_err(|_| tool.iter().for_each(|tool| output::pass_on(&tool.log)))?;

    let report = Report::new(&job, device, tried, tool);
    output::print_either(args.json, &report, || report.text(&job.capture.manifest))?;
    Ok(report.verdict())
}

impl Args {
    fn has_cuda(&self) -> bool {
        self.cuda || self.under.is_some_and(Tool::needs_cuda)
    }

    fn is_sweep(&self) -> bool {
        matches!(self.local, Some(Locals::All { .. }))
    }

    fn runs(&self) -> Runs {
        match (self.runs, self.under) {
            (Some(runs), _) => Runs::Exactly(runs as usize),
            (None, Some(_)) => Runs::Exactly(0),
            (None, None) if self.is_sweep() => Runs::Within(TIME_FOR_EACH_SIZE),
            (None, None) => Runs::Within(TIME_FOR_ONE_SIZE),
        }
    }

    fn check(&self, manifest: &Manifest) -> Result<()> {
        if let Some(Locals::One(Some(local))) = &self.local {
            let (global, given) = (&manifest.global, local.len());
            let wanted = global.len();
            ensure!(
                wanted == given,
                "--local has {given} numbers, and the global size {global:?} has {wanted}"
            );
        }
        let is_watched = self.cuda || self.under.is_some();
        ensure!(
            !(self.is_sweep() && is_watched),
            "--cuda and --under take one local size, not all"
        );
        let has_device = self.cuda || self.device.words.is_some();
        ensure!(
            !(self.under == Some(Tool::Oclgrind) && has_device),
            "Oclgrind is a device of its own: leave out -d and --cuda"
        );
        for (index, argument) in manifest.arguments.iter().enumerate().filter(|_| self.has_cuda()) {
            let what = match argument.given {
                Given::Image { .. } => "an image",
                Given::Sampler { .. } => "a sampler",
                _ => continue,
            };
            bail!("argument {index} is {what}, which cannot be translated to CUDA");
        }
        Ok(())
    }
}
