//! The report for people.

use cl_profile::Site;
use cl_profile::text::Printable;
use clprobe_layer::protocol::sanitize::{Checks, Code};

use crate::commands::words::counted;
use crate::tracer::{Crash, Error, Report, Unchecked};

pub fn of(report: &Report, checks: &Checks) -> String {
    let unchecked = report.unchecked.iter().filter(|it| !checks.skips(&it.kernel));
    let gaps = report.gaps.iter().map(|gap| format!("unchecked: {gap}"));
    let paragraphs = (report.errors.iter().map(lines_of_error))
        .chain([unchecked.map(line_of_unchecked).chain(gaps).collect()])
        .chain(report.crashes.iter().map(lines_of_crash))
        .chain([vec![summary(report, checks)]]);
    let lines = paragraphs.filter(|it| !it.is_empty()).flat_map(|it| [vec![String::new()], it]);
    lines.flatten().map(|line| format!("{}\n", Printable(line))).collect()
}

fn lines_of_error(error: &Error) -> Vec<String> {
    let repeats = if error.count > 1 { format!(" ({} times)", error.count) } else { String::new() };
    let mut lines = vec![format!("error[{}]: {}{repeats}", error.code.name(), error.message)];
    if let Some(line) = error.line {
        let place = error.file.as_ref().map_or(format!("line {line}"), |it| format!("{it}:{line}"));
        lines.push(match &error.text {
            Some(text) => format!("  {place} | {}", text.trim().replace('\t', " ")),
            None => format!("  {place}"),
        });
    }
    lines.extend(error.work_item.map(|item| format!("  in work-item {item:?}")));
    let is_released = error.code == Code::ReleasedObject;
    let sites = [
        (if error.kernel.is_some() { "launched" } else { "called" }, &error.site),
        (if is_released { "the object was made" } else { "the buffer was made" }, &error.made_at),
        (&error.other_label, &error.other_site),
    ];
    let line =
        |(label, site): (&str, &Option<Site>)| Some(format!("  {label} at {}", site.as_ref()?));
    lines.extend(sites.into_iter().filter_map(line));
    lines
}

fn line_of_unchecked(Unchecked { kernel, cause, count, .. }: &Unchecked) -> String {
    format!("unchecked: `{kernel}`, {}: {cause}", counted(*count, "launch", "launches"))
}

fn lines_of_crash(Crash { program, signal, is_signal_inferred, running }: &Crash) -> Vec<String> {
    let running = running.iter().map(|it| {
        let site = it.site.as_ref().map(|site| format!(", enqueued at {site}")).unwrap_or_default();
        format!("  `{}` was running{site}", it.name)
    });
    let verb = if *is_signal_inferred { "ended after" } else { "was ended by" };
    [format!("{program} {verb} {signal}")].into_iter().chain(running).collect()
}

fn summary(report: &Report, checks: &Checks) -> String {
    let errors = match report.errors.len() {
        0 => "no errors".to_owned(),
        count => counted(count as u64, "error", "errors"),
    };
    let mut line =
        format!("clprobe: {errors} in {}", counted(report.launches, "launch", "launches"));
    for (is_skipped, word) in [(false, "unchecked"), (true, "skipped")] {
        let kernels = report.unchecked.iter().filter(|it| checks.skips(&it.kernel) == is_skipped);
        if let count @ 1.. = kernels.map(|it| it.count).sum::<u64>() {
            line += &format!(", {count} {word}");
        }
    }
    if !report.gaps.is_empty() {
        line += ", but not everything was seen";
    }
    line
}
