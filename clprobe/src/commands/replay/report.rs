//! The result of a replay: as JSON, as text, and as an exit status.

use std::process::ExitCode;

use cl_profile::table::{Align, table};
use cl_profile::text::Printable;
use serde::Serialize;

use super::comparison_text::{compared, line_of, line_of_duel, line_of_growth};
use super::lines::Lines;
use super::reference::Reference;
use super::tools::{BEYOND_A_REPLAY, Findings, Tool};
use super::workers::Tried;
use crate::commands::words::{size, time};
use crate::isolate::{Locals, Replay};
use crate::output;
use crate::replay::{Local, Outcome, Times, Verdict};

#[derive(Serialize)]
pub struct Report {
    kernel: String,
    device: String,
    /// The outcome of the best local size, or with `--cuda` of the launch through CUDA.
    #[serde(flatten)]
    outcome: Outcome,
    /// Each reason why results that show no error may still be wrong.
    doubts: Vec<String>,
    /// The arguments in which the captured code's own runs differ.
    unsteady: Vec<usize>,
    /// Whether the results are compared with the captured code's on this device.
    is_against_own_results: bool,
    /// Whether the captured code's results on this device differ from the captured ones.
    own_results_differ: bool,
    #[serde(skip)]
    is_changed: bool,
    /// With `--cuda`, the outcome of the launch through OpenCL.
    #[serde(skip_serializing_if = "Option::is_none")]
    opencl: Option<Outcome>,
    /// With `--local all`, the outcome of each local size, the best first.
    #[serde(skip_serializing_if = "Option::is_none")]
    sizes: Option<Vec<Outcome>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool: Option<Findings>,
    #[serde(flatten)]
    pub lines: Option<Lines>,
}

impl Report {
    /// `is_changed` is whether the code, the local size or the device differs from the captured one.
    pub fn new(
        job: &Replay,
        device: String,
        tried: Tried,
        tool: Option<Findings>,
        reference: &Reference,
        is_changed: bool,
    ) -> Self {
        let Tried { prepared, opencl: mut sizes, mut cuda } = tried;
        let (is_sweep, standard) = (matches!(job.locals, Locals::All), &job.standard);
        let doubts =
            reference.doubts(standard, &prepared.parameters, prepared.has_evidence, is_changed);
        // If the order of the results varies at one size, the other sizes were right only by chance.
        let is_unsteady =
            !standard.unsteady.is_empty() || sizes.iter().any(|it| it.verdict == Verdict::Unsteady);
        for outcome in sizes.iter_mut().chain(&mut cuda) {
            if is_sweep && !outcome.matches {
                outcome.times = Times::default();
            }
            reference.weigh(outcome, is_unsteady, !doubts.is_empty());
        }
        sizes.sort_by_key(|it| (it.verdict, it.times.median_ns.unwrap_or(u64::MAX)));
        let best = sizes.first().cloned().unwrap_or_default();
        let (outcome, opencl) = match cuda {
            Some(cuda) => (cuda, Some(best)),
            None => (best, None),
        };
        Self {
            kernel: job.capture.manifest.kernel.clone(),
            device,
            outcome,
            doubts,
            unsteady: standard.unsteady.clone(),
            is_against_own_results: reference.is_devices_own,
            own_results_differ: reference.own_results_differ,
            is_changed,
            opencl,
            sizes: is_sweep.then_some(sizes),
            tool,
            lines: None,
        }
    }

    /// The exit status. If the launch or the tool could not run, this also prints why on stderr.
    pub fn verdict(&self) -> ExitCode {
        let of_opencl = self.opencl.iter().flat_map(|it| &it.error);
        let of_opencl = of_opencl.map(|error| format!("through OpenCL, {error}"));
        let of_tool =
            |it: &Findings| Some(format!("{} failed ({})", it.name.program(), it.failure?));
        let errors =
            of_opencl.chain(self.outcome.error.clone()).chain(self.tool.iter().flat_map(of_tool));
        let has_failed = errors.map(output::note).count() > 0;
        match self.outcome.verdict {
            _ if self.tool.as_ref().is_some_and(|tool| tool.found_errors) => output::answer(false),
            Verdict::Right | Verdict::Wrong if !has_failed => output::answer(self.outcome.matches),
            // The counts hold whether or not the results can be judged.
            _ if self.lines.is_some() => ExitCode::SUCCESS,
            _ => ExitCode::from(output::COULD_NOT_RUN),
        }
    }

    pub fn text(&self, job: &Replay) -> String {
        let Self { kernel, device, outcome, opencl, sizes, tool, .. } = self;
        let manifest = &job.capture.manifest;
        let (kernel, device) = (Printable(kernel), Printable(device));
        let mut text = format!("{kernel} on {device}, global size {}\n", size(&manifest.global));
        if let Some(sizes) = sizes {
            text += &format!("\n{}", ranking(sizes, &manifest.local));
        }
        if let Some(opencl) = opencl.as_ref().filter(|it| it.error.is_none()) {
            text += &format!("\nThrough OpenCL, with {}", self.described(opencl, job));
        }
        if outcome.error.is_none() {
            let lead = match (opencl, sizes) {
                (Some(_), _) => "Through CUDA, with",
                (_, Some(_)) if outcome.matches => "The best is",
                _ => "With",
            };
            text += &format!("\n{lead} {}", self.described(outcome, job));
            if self.own_results_differ && (self.is_against_own_results || self.is_changed) {
                text += "On this device, the captured code itself does not give the captured results.\n";
            }
        }
        text.extend(self.lines.as_ref().map(Lines::text));
        if let Some(Findings { name, found_errors, log, .. }) = tool {
            text += &format!("\n{}", output::printable_lines(log));
            let has_run = outcome.error.is_none() && *name != Tool::Ncu;
            if *found_errors {
                text += &format!("\n{} found errors.\n", name.program());
            } else if has_run {
                text += &format!("{} found no error.\n", name.program());
            }
            text.extend(has_run.then(|| format!("{BEYOND_A_REPLAY}\n")));
        }
        text
    }

    /// The local size, its time, and what its results show.
    fn described(&self, outcome: &Outcome, job: &Replay) -> String {
        let mut text = match &outcome.local {
            Some(local) => format!("local size {}", size(local)),
            None => "the driver's local size".to_owned(),
        };
        let Times { runs, median_ns, min_ns, max_ns, timed_by_host } = outcome.times;
        if let [Some(median), Some(min), Some(max)] =
            [median_ns, min_ns, max_ns].map(|ns| ns.map(time))
        {
            let clock = if timed_by_host { ", by the host's clock" } else { "" };
            text += &format!(": {median}, the median of {runs} from {min} to {max}{clock}");
        }
        text += "\n";
        text.extend(outcome.against_original.map(|it| format!("{}\n", line_of_duel(it))));
        text.extend(line_of_growth(&job.capture.manifest, &outcome.local));
        let tolerances = Vec::from_iter(job.standard.tolerances.iter().map(|(_, size)| *size));
        if matches!(outcome.verdict, Verdict::Right | Verdict::Wrong) {
            let with = match self.is_against_own_results {
                true => "this device's own at the captured local size",
                false => "the captured ones",
            };
            text += &compared(&outcome.differences, with, &tolerances);
        } else {
            text += "The replay cannot tell whether the results are right.\n";
            let is_by_chance = outcome.verdict == Verdict::Unsteady && self.unsteady.is_empty();
            let reasons = (self.doubts.iter().cloned())
                .chain(is_by_chance.then(|| {
                    "The kernel is unsteady: its results come in another order in each run.".into()
                }))
                .chain(outcome.differences.iter().map(line_of));
            text.extend(reasons.map(|reason| format!("  {}\n", Printable(reason))));
        }
        let from_opencl =
            outcome.differences_from_opencl.as_ref().filter(|_| self.unsteady.is_empty());
        text.extend(from_opencl.map(|it| compared(it, "OpenCL's", &tolerances)));
        text
    }
}

fn ranking(sizes: &[Outcome], captured: &Local) -> String {
    let own = sizes.iter().find(|it| it.local == *captured).and_then(|it| it.times.median_ns);
    let rows = sizes.iter().map(|outcome| {
        let Outcome { local, verdict, matches, times, error, .. } = outcome;
        let result = match verdict {
            Verdict::Right => "right".to_owned(),
            Verdict::Slow => "slow".to_owned(),
            Verdict::Unchecked => "unchecked".to_owned(),
            Verdict::Unsteady => "unsteady".to_owned(),
            Verdict::Wrong => {
                format!("wrong: {}", String::from_iter(outcome.wrong().take(1).map(line_of)))
            }
            Verdict::Failed => error.clone().unwrap_or_default(),
        };
        let speed = own.zip(times.median_ns).filter(|_| *matches);
        let speed = speed.map(|(own, ns)| format!("{:.2}x", own as f64 / ns as f64));
        let name = local.as_deref().map_or("the driver's".to_owned(), size);
        let mark = if local == captured { " (captured)" } else { "" };
        let median = times.median_ns.map(time).unwrap_or_default();
        [name + mark, median, speed.unwrap_or_default(), result]
    });
    use Align::{Left, Right};
    table([("Local size", Left), ("Median", Right), ("Speed", Right), ("Results", Left)], rows)
}
