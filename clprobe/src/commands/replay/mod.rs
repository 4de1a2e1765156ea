// Each module imports only from those above it.
pub(super) mod device;
mod export;
mod lines;
mod tools;
pub(super) mod workers;

pub(super) mod seat;

pub(super) mod pool;
pub(super) mod reference;

pub(super) mod checking;
pub(super) mod comparison_text;
mod sweep;

mod report;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use self::checking::Checking;
use self::pool::{Pool, Terms};
use self::reference::Site;
use self::report::Report;
use self::tools::{Tool, Watch};
use self::workers::Workers;
use super::options::DeviceChoice;
use crate::capture::{Given, Manifest};
use crate::isolate::{Locals, Position, Replay, Runs, Supervisor, Variant};
use crate::output;
use crate::private_folder::PrivateFolder;
use crate::replay::{Changes, Recipe, open_capture};
use crate::survey::Survey;

const AFTER_HELP: &str = "\
Examples:
  clprobe replay relax --source faster.cl
  clprobe replay relax --lines
  clprobe replay relax -d gpu --local all
  clprobe replay relax --under ncu -- --set full
  clprobe replay relax --under oclgrind
  clprobe replay relax --export for-the-vendor

A capture is code: replay only those that you would run.
Exit status: 0 if the results match the captured ones, 1 if they differ or a tool finds
errors, and 2 if the replay cannot tell or the launch could not run.";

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
    #[command(flatten)]
    checking: Checking,
    /// How many timed runs follow the warm-up run [default: 3 to 25, for about a second]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=100_000))]
    runs: Option<u32>,
    /// Also run the launch through the CUDA driver, which NVIDIA's tools can see
    #[arg(long)]
    cuda: bool,
    /// Run the launch once under a tool, and show the tool's report
    #[arg(long, value_name = "TOOL")]
    under: Option<Tool>,
    /// Show the bytes that each line of the source moves, and whether memory can be the limit
    #[arg(long, conflicts_with_all = ["under", "cuda", "export"])]
    lines: bool,
    /// Write the launch to this folder as repro.c, a program that checks its results without clprobe
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["under", "cuda", "json", "runs"])]
    export: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Flags to pass to the tool of --under
    #[arg(last = true, value_name = "FLAGS", requires = "under")]
    flags: Vec<OsString>,
}

fn locals(text: &str) -> Result<Locals, &'static str> {
    if text.trim().eq_ignore_ascii_case("all") {
        return Ok(Locals::All);
    }
    let sizes =
        text.split([',', 'x']).map(|size| size.trim().parse().ok().filter(|size| *size > 0));
    let sizes: Option<Vec<_>> = sizes.collect();
    sizes.map(|sizes| Locals::One(Some(sizes))).ok_or("write sizes above 0, such as 16,8, or `all`")
}

pub fn run(args: Args, timeout: Duration) -> Result<ExitCode> {
    let capture = open_capture(&args.folder)?;
    args.check(&capture.manifest)?;
    let (source, options) = (args.source.as_deref(), args.options.as_deref());
    let is_for_oclgrind = args.under == Some(Tool::Oclgrind);
    let recipe = Recipe::new(&capture, &Changes { source, options, is_for_oclgrind })?;

    // Oclgrind takes the place of the loader, so it runs even where no driver does.
    let survey = Survey::take(timeout);
    let survey = if is_for_oclgrind { survey.ok() } else { Some(survey?) };
    let (words, captured_on) = (args.device.words.as_deref(), &capture.manifest.device);
    let chosen = survey.as_ref().filter(|_| !is_for_oclgrind);
    let chosen = chosen.map(|it| device::choose(&it.report, words, captured_on, args.has_cuda()));
    let chosen = chosen.transpose()?;
    let simulator = Site {
        device: Position::default(),
        supervisor: Supervisor { timeout, restriction: None },
        simulator: Some(Tool::Oclgrind),
        is_captured: false,
        is_replays: true,
    };
    let site = survey
        .as_ref()
        .zip(chosen)
        .map_or(simulator, |(survey, it)| checking::site_of(survey, &it, &capture));
    let device = chosen.map_or("Oclgrind".to_owned(), |it| it.name());
    ensure!(
        !recipe.is_binary() || site.is_captured,
        "the capture has only a binary for {captured_on}: give --source to run it on {device}"
    );

    let is_edited = args.source.is_some() || args.options.is_some() || capture.is_edited();
    let is_changed = is_edited || args.local.is_some() || !site.is_captured;
    let scratch = PrivateFolder::temporary()?;
    let mut job = Replay {
        device: site.device,
        recipe,
        locals: args.local.clone().unwrap_or(Locals::One(capture.manifest.local.clone())),
        standard: args.checking.standard(&capture),
        runs: args.runs(),
        original: None,
        for_cuda: args.has_cuda().then(|| scratch.path().to_owned()),
        capture,
    };
    let reference = checking::learn(&mut job, site, survey.as_ref(), scratch.path());
    if is_edited && reference.runs_here && !args.is_sweep() && job.for_cuda.is_none() {
        job.original = Some(Variant::as_captured(&job.capture)?);
    }

    if let Some(folder) = &args.export {
        let parameters = job.standard.parameters.clone().unwrap_or_default();
        let doubts =
            reference.doubts(&job.standard, &parameters, export::has_evidence(&job)?, is_changed);
        let name = chosen.map_or(device, |it| it.text("CL_DEVICE_NAME"));
        let file = export::write(&job, &name, &doubts, folder)?;
        doubts.iter().for_each(output::note);
        output::note(format_args!("wrote {}: build it with `cc repro.c -lOpenCL`", file.display()));
        return Ok(ExitCode::SUCCESS);
    }

    let watch = args.under.map(|tool| Watch::new(tool, &args.flags)).transpose()?;
    let tool = watch.as_ref().map(Watch::command);
    let mut workers = Workers { supervisor: site.supervisor, tool, status: None };
    let tried = workers.try_all(&job).with_context(|| format!("on {device}"));
    let tool = watch.map(|watch| watch.findings(workers.status));
    let mut tried =
        tried.inspect_err(|_| tool.iter().for_each(|tool| output::pass_on(&tool.log)))?;

    if let Some(device) = chosen.filter(|_| args.is_sweep()) {
        let terms = Some(Terms { standard: job.standard.clone(), baseline: None }).into();
        let pool = Pool { job: &job, supervisor: site.supervisor, device, terms };
        tried.opencl.extend(sweep::run(&pool, &tried.prepared.locals[1..])?);
    }
    let counted = tried.opencl.first().filter(|it| args.lines && it.error.is_none());
    let lines = counted.map(|it| lines::count(&job, it, site.supervisor)).transpose()?;

    let mut report = Report::new(&job, device, tried, tool, &reference, is_changed);
    report.lines = lines;
    output::print_either(args.json, &report, || report.text(&job))?;
    Ok(report.verdict())
}

impl Args {
    fn has_cuda(&self) -> bool {
        self.cuda || self.under.is_some_and(Tool::needs_cuda)
    }

    fn is_sweep(&self) -> bool {
        matches!(self.local, Some(Locals::All))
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
        ensure!(
            !(self.is_sweep() && (self.export.is_some() || self.lines)),
            "--export and --lines take one local size, not all"
        );
        self.export.as_deref().map(|folder| export::check(manifest, folder)).transpose()?;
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
