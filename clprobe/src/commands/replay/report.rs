//! The result of a replay: as JSON, as text, and as an exit status.

use std::process::ExitCode;
use std::time::Duration;

use cl_profile::shown_time;
use cl_profile::table::{Align, table};
use cl_profile::text::Printable;
use serde::Serialize;

use super::tools::{Findings, Tool};
use super::workers::Tried;
use crate::capture::Manifest;
use crate::isolate::{Locals, Replay};
use crate::output;
use crate::replay::{Difference, Local, Outcome, Times};

#[derive(Serialize)]
pub struct Report {
    kernel: String,
    device: String,
    /// The outcome of the best local size, or with `--cuda` of the launch through CUDA.
    #[serde(flatten)]
    outcome: Outcome,
    /// With `--cuda`, the outcome of the launch through OpenCL.
    #[serde(skip_serializing_if = "Option::is_none")]
    opencl: Option<Outcome>,
    /// With `--local all`, the outcome of each local size, the best first.
    #[serde(skip_serializing_if = "Option::is_none")]
    sizes: Option<Vec<Outcome>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool: Option<Findings>,
}

impl Report {
    pub fn new(job: &Replay, device: String, tried: Tried, tool: Option<Findings>) -> Self {
        let Tried { opencl: mut sizes, cuda } = tried;
        // Sizes with right results come first, by speed, then those with wrong results, and then
        // those that did not run.
        sizes.sort_by_key(|it| (!it.matches, it.error.is_some(), it.times.median_ns));
        let best = sizes.first().cloned().unwrap_or_default();
        let (outcome, opencl) = match cuda {
            Some(cuda) => (cuda, Some(best)),
            None => (best, None),
        };
        let sizes = matches!(job.locals, Locals::All { .. }).then_some(sizes);
        Self { kernel: job.capture.manifest.kernel.clone(), device, outcome, opencl, sizes, tool }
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
        match self.tool.as_ref().is_some_and(|tool| tool.found_errors) {
            true => output::answer(false),
            false if has_failed => ExitCode::from(output::COULD_NOT_RUN),
            false => output::answer(self.outcome.matches),
        }
    }

    pub fn text(&self, manifest: &Manifest) -> String {
        let Self { kernel, device, outcome, opencl, sizes, tool } = self;
        let (kernel, device) = (Printable(kernel), Printable(device));
        let mut text = format!("{kernel} on {device}, global size {}\n", size(&manifest.global));
        if let Some(sizes) = sizes {
            text += &format!("\n{}", ranking(sizes, &manifest.local));
        }
        if let Some(opencl) = opencl.as_ref().filter(|it| it.error.is_none()) {
            text += &format!("\nThrough OpenCL, with {}", described(opencl, manifest));
        }
        if outcome.error.is_none() {
            let lead = match (opencl, sizes) {
                (Some(_), _) => "Through CUDA, with",
                (_, Some(_)) if outcome.matches => "The best is",
                _ => "With",
            };
            text += &format!("\n{lead} {}", described(outcome, manifest));
        }
        if let Some(Findings { name, found_errors, log, .. }) = tool {
            text += &format!("\n{}", output::printable_lines(log));
            let has_run = outcome.error.is_none() && *name != Tool::Ncu;
            if *found_errors {
                text += &format!("\n{} found errors.\n", name.program());
            } else if has_run {
                text += &format!("{} found no error.\n", name.program());
            }
        }
        text
    }
}

fn described(outcome: &Outcome, manifest: &Manifest) -> String {
    let mut text = match &outcome.local {
        Some(local) => format!("local size {}", size(local)),
        None => "the driver's local size".to_owned(),
    };
    let Times { runs, median_ns, min_ns, max_ns, timed_by_host } = outcome.times;
    if let [Some(median), Some(min), Some(max)] = [median_ns, min_ns, max_ns].map(|ns| ns.map(time))
    {
        let clock = if timed_by_host { ", by the host's clock" } else { "" };
        text += &format!(": {median}, the median of {runs} from {min} to {max}{clock}");
    }
    text += "\n";
    match manifest.has_results() {
        true => text += &compared(&outcome.differences, "the captured ones"),
        false => {
            text += "The captured launch never ended, so there are no results to compare with.\n"
        }
    }
    text.extend(outcome.differences_from_opencl.iter().map(|it| compared(it, "OpenCL's")));
    text
}

fn compared(differences: &[Difference], with: &str) -> String {
    let mut text = match differences {
        [] => format!("The results equal {with}.\n"),
        all if all.iter().all(|it| it.count == 0) => {
            format!("The results are within the tolerance of {with}.\n")
        }
        _ => format!("The results differ from {with}.\n"),
    };
    text.extend(differences.iter().map(|it| format!("  {}\n", Printable(line_of(it)))));
    if let Some(untyped) = differences.iter().find(|it| it.element == "byte") {
        let argument = untyped.argument;
        text += &format!(
            "  If those bytes are numbers of one type, name it: --type {argument}=float\n"
        );
    }
    text
}

fn line_of(difference: &Difference) -> String {
    let Difference { argument, name, element, elements, count, .. } = difference;
    let Difference { first_index, expected, found, .. } = difference;
    let name = name.as_ref().map_or(String::new(), |name| format!(" ({name})"));
    let mut line = format!("argument {argument}{name}: ");
    if let (Some(index), Some(expected), Some(found)) = (first_index, expected, found) {
        line += &format!(
            "{count} of {elements} {element} elements, first at index {index} ({found}, not {expected}); "
        );
    }
    let largest = difference.largest_error.map_or("not finite".to_owned(), rounded);
    let relative =
        difference.largest_relative_error.map(|it| format!(", relative {}", rounded(it)));
    format!("{line}largest error {largest}{}", relative.unwrap_or_default())
}

/// The number rounded to three significant digits.
fn rounded(number: f64) -> String {
    let scientific = format!("{number:.2e}");
    match scientific.parse::<f64>() {
        Ok(plain @ 1e-3..1e6) => plain.to_string(),
        _ => scientific,
    }
}

fn ranking(sizes: &[Outcome], captured: &Local) -> String {
    let own = sizes.iter().find(|it| it.local == *captured).and_then(|it| it.times.median_ns);
    let rows = sizes.iter().map(|Outcome { local, matches, times, differences, error, .. }| {
        let wrong = differences.iter().find(|it| it.count > 0);
        let result = match (error, wrong) {
            (Some(error), _) => error.clone(),
            (_, Some(wrong)) => format!("wrong: {}", line_of(wrong)),
            _ if *matches => "right".to_owned(),
            _ => "unchecked".to_owned(),
        };
        let speed =
            own.zip(times.median_ns).map(|(own, ns)| format!("{:.2}x", own as f64 / ns as f64));
        let name = local.as_deref().map_or("the driver's".to_owned(), size);
        let mark = if local == captured { " (captured)" } else { "" };
        let median = times.median_ns.map(time).unwrap_or_default();
        [name + mark, median, speed.unwrap_or_default(), result]
    });
    use Align::{Left, Right};
    table([("Local size", Left), ("Median", Right), ("Speed", Right), ("Results", Left)], rows)
}

/// A work size in the form that `--local` takes, such as `16,8`.
fn size(sizes: &[usize]) -> String {
    Vec::from_iter(sizes.iter().map(usize::to_string)).join(",")
}

fn time(ns: u64) -> String {
    shown_time(Duration::from_nanos(ns), None)
}
