//! The report for people.

use cl_profile::text::Printable;

use super::report::{Argument, Entry, Report, Unchecked};
use super::sanitizer::Finding;
use crate::commands::words::{counted, rounded};

/// A healthy program may round differently in every kernel.
const MOST_ROUNDING_LINES: usize = 5;

pub fn of(report: &Report, options: Option<&str>) -> String {
    let mut rounding =
        Vec::from_iter(report.rounding.iter().take(MOST_ROUNDING_LINES).map(line_of_rounding));
    let more = report.rounding.len().saturating_sub(MOST_ROUNDING_LINES) as u64;
    rounding.extend(
        (more > 0)
            .then(|| format!("rounding: {}", counted(more, "further kernel", "further kernels"))),
    );
    let gaps = report.gaps.iter().map(|gap| format!("unchecked: {gap}"));
    let paragraphs = (report.differing.iter().map(lines_of_differing))
        .chain(report.unsteady.iter().map(lines_of_unsteady))
        .chain([report.unchecked.iter().flat_map(lines_of_unchecked).chain(gaps).collect()])
        .chain([rounding, vec![summary(report, options)]]);
    let lines = paragraphs.filter(|it| !it.is_empty()).flat_map(|it| [vec![String::new()], it]);
    lines.flatten().map(|line| format!("{}\n", Printable(line))).collect()
}

fn lines_of_differing(entry: &Entry) -> Vec<String> {
    let mut lines = vec![format!(
        "differs: `{}`, first in launch {} ({})",
        entry.kernel,
        entry.launch,
        share(entry)
    )];
    for it in [&entry.first].into_iter().chain(&entry.other_arguments) {
        let Argument { argument, index, found, expected, .. } = it;
        let field = it.field.as_deref().unwrap_or_default();
        let verb = if it.unwritten == it.count { "is left at" } else { "is" };
        lines.push(format!(
            "  {argument}[{index}]{field} {verb} {found}, and {expected} on the reference"
        ));
        lines.push(format!("    {}", extent(it)));
    }
    lines.extend(entry.site.iter().map(|site| format!("  launched at {site}")));
    lines.extend(entry.sanitizer.iter().flat_map(lines_of_finding));
    lines.extend(entry.is_local_chosen.then(|| {
        "  The kernel asks about its work-group, but each driver has chosen its own local size"
            .to_owned()
    }));
    lines.extend(advice(&entry.first).filter(|_| entry.has_floats && entry.sanitizer.is_empty()));
    lines
}

fn advice(it: &Argument) -> Option<String> {
    let tolerance = match (it.is_whole, it.largest_error?, it.largest_relative_error) {
        _ if it.element == "byte" || it.unwritten == it.count => return None,
        (true, 1.0, _) => "1".to_owned(),
        (false, _, Some(error)) if error < 1e-3 => format!("{:.0e}", 2.0 * error),
        _ => return None,
    };
    Some(format!("  If that is only rounding, allow it: --tolerance {}={tolerance}", it.argument))
}

fn lines_of_unsteady(entry: &Entry) -> Vec<String> {
    let Entry { kernel, launch, first: Argument { argument, .. }, .. } = entry;
    let headline = format!("unsteady: `{kernel}`, first in launch {launch} ({})", share(entry));
    let cause =
        format!("  `{argument}` differs between runs on one device too, as with atomics or a race");
    let site = entry.site.iter().map(|site| format!("  launched at {site}"));
    [headline, cause]
        .into_iter()
        .chain(site)
        .chain(entry.sanitizer.iter().flat_map(lines_of_finding))
        .collect()
}

fn lines_of_unchecked(
    Unchecked { kernel, cause, count, sanitizer, .. }: &Unchecked,
) -> Vec<String> {
    let headline =
        format!("unchecked: `{kernel}`, {}: {cause}", counted(*count, "launch", "launches"));
    [headline].into_iter().chain(sanitizer.iter().flat_map(lines_of_finding)).collect()
}

fn line_of_rounding(entry: &Entry) -> String {
    let Entry { kernel, launch, first, .. } = entry;
    format!(
        "rounding: `{kernel}` ({}): in `{}` of launch {launch}, {}",
        share(entry),
        first.argument,
        extent(first)
    )
}

fn lines_of_finding(Finding { message, file, line, text, .. }: &Finding) -> Vec<String> {
    let place = |line| file.as_ref().map_or(format!("line {line}"), |it| format!("{it}:{line}"));
    let text = text.as_deref().unwrap_or_default().trim().replace('\t', " ");
    let line = line.map(|line| format!("    {} | {text}", place(line)));
    [format!("  the sanitizer finds that {message}")].into_iter().chain(line).collect()
}

fn share(entry: &Entry) -> String {
    match entry.of {
        1 => "its only launch".to_owned(),
        of => format!("{} of its {of} launches", entry.launches),
    }
}

/// How many elements differ, and by how much.
fn extent(it: &Argument) -> String {
    let Argument { count, elements, element, .. } = it;
    let percent = rounded(100.0 * *count as f64 / *elements as f64);
    let verb = if *count == 1 { "differs" } else { "differ" };
    let size = match it.largest_error {
        Some(error) if *count == 1 => format!(", by {}", rounded(error)),
        Some(error) => format!(", by at most {}", rounded(error)),
        None => String::new(),
    };
    let unwritten = (1..*count)
        .contains(&it.unwritten)
        .then(|| format!(". {} of them were left as they were", it.unwritten));
    format!(
        "{count} of {elements} {element} elements {verb} ({percent}%){size}{}",
        unwritten.unwrap_or_default()
    )
}

fn summary(report: &Report, options: Option<&str>) -> String {
    let launches = |entries: &[Entry]| entries.iter().map(|it| it.launches).sum::<u64>();
    let verdict = match launches(&report.differing) {
        _ if report.compared == 0 => return "clprobe: no launch was compared".to_owned(),
        0 => "no difference in".to_owned(),
        count => format!("differences in {count} of"),
    };
    let mut line = format!("clprobe: {verdict} {}", counted(report.compared, "launch", "launches"));
    for pair in &report.devices {
        line += &format!(", between {} and {}", pair.program, pair.reference);
    }
    line.extend(options.map(|options| format!(" with the options `{options}`")));
    let unchecked = report.unchecked.iter().map(|it| it.count).sum();
    for (count, word) in [(launches(&report.unsteady), "unsteady"), (unchecked, "unchecked")] {
        line.extend((count > 0).then(|| format!("; {count} {word}")));
    }
    line
}
