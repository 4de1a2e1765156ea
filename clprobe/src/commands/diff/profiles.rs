use std::collections::BTreeMap;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use cl_runtime::__tool::{Align, table};
use cl_runtime::Profile;
use cl_runtime::profile::{CommandKind, CommandStats};
use serde::Serialize;

use crate::output;

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub enum Measure {
    #[default]
    Median,
    Mean,
    P99,
    Total,
}

#[derive(Serialize)]
struct Line<'a> {
    scope: &'a str,
    name: &'a str,
    kind: CommandKind,
    /// Empty when each profile has one device, which need not be the same.
    device: &'a str,
    before: Option<Side>,
    after: Option<Side>,
    change_percent: Option<f64>,
    over_threshold: bool,
}

#[derive(Clone, Copy, Serialize)]
struct Side {
    count: u64,
    /// `None` if none was timed.
    time_ns: Option<u64>,
    #[serde(skip)]
    device_time: Duration,
}

impl Measure {
    fn of(self, row: &CommandStats) -> Side {
        let time = match self {
            Self::Median => row.times.median,
            Self::Mean => row.mean().unwrap_or_default(),
            Self::P99 => row.times.p99,
            Self::Total => row.device_time(),
        };
        let time_ns = (row.times.timed > 0).then_some(time.as_nanos() as u64);
        Side { count: row.count, time_ns, device_time: row.device_time() }
    }
}

pub fn compare(
    before: &Profile,
    after: &Profile,
    by: Measure,
    threshold: Option<f64>,
    min_share_percent: f64,
    is_json: bool,
) -> Result<ExitCode> {
    let has_one_device = |profile: &Profile| {
        profile.commands.iter().all(|row| row.device == profile.commands[0].device)
    };
    let ignores_device = has_one_device(before) && has_one_device(after);
    let mut sides: BTreeMap<_, [Option<Side>; 2]> = BTreeMap::new();
    for (index, profile) in [before, after].into_iter().enumerate() {
        for row in &profile.commands {
            let device = if ignores_device { "" } else { row.device.as_str() };
            sides.entry((&*row.scope, &*row.name, row.kind, device)).or_default()[index] =
                Some(by.of(row));
        }
    }

    let least_seconds = after.device_time().as_secs_f64() * min_share_percent / 100.0;
    let line = |((scope, name, kind, device), [before, after]): (_, [Option<Side>; 2])| {
        let times = before.and_then(|side| side.time_ns).zip(after.and_then(|side| side.time_ns));
        let change_percent = times
            .map(|(before, after)| 100.0 * (after as f64 - before as f64) / before.max(1) as f64);
        let matters = after.is_some_and(|side| side.device_time.as_secs_f64() >= least_seconds);
        let over_threshold =
            matters && change_percent.zip(threshold).is_some_and(|(change, most)| change > most);
        Line { scope, name, kind, device, before, after, change_percent, over_threshold }
    };
    let mut lines: Vec<Line<'_>> = sides.into_iter().map(line).collect();
    let change = |line: &Line<'_>| line.change_percent.unwrap_or(f64::NEG_INFINITY);
    lines.sort_by(|one, other| change(other).total_cmp(&change(one)));
    output::print_either(is_json, &lines, || text(&lines, by))?;

    let Some(threshold) = threshold else { return Ok(ExitCode::SUCCESS) };
    let slower = lines.iter().filter(|line| line.over_threshold).count();
    if slower > 0 {
        return Ok(output::no(format_args!(
            "{slower} of {} rows are more than {threshold}% slower",
            lines.len()
        )));
    }
    // A job must not pass because its commands stopped being timed.
    let was_timed = |line: &&Line<'_>| line.before.is_some_and(|side| side.time_ns.is_some());
    let lost = lines
        .iter()
        .filter(was_timed)
        .find(|line| line.after.is_some_and(|side| side.time_ns.is_none()));
    ensure!(
        lost.is_none(),
        "{} is not timed in the later profile",
        lost.map_or("", |line| line.name)
    );
    ensure!(
        lines.iter().any(|line| line.change_percent.is_some()),
        "no command is timed in both profiles"
    );
    Ok(ExitCode::SUCCESS)
}

fn text(lines: &[Line<'_>], by: Measure) -> String {
    let count = |side: Option<Side>| side.map_or("-".to_owned(), |side| side.count.to_string());
    let time = |side: Option<Side>| {
        side.and_then(|side| side.time_ns)
            .map_or("-".to_owned(), |ns| format!("{:.2?}", Duration::from_nanos(ns)))
    };
    let cells = |line: &Line<'_>| {
        let path = [line.scope, line.name]
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join("/");
        let change = match (line.before, line.after, line.change_percent) {
            (None, ..) => "new".to_owned(),
            (_, None, _) => "gone".to_owned(),
            (.., change) => change.map_or("-".to_owned(), |change| format!("{change:+.1}%")),
        };
        [
            if line.device.is_empty() { path } else { format!("{path} on {}", line.device) },
            format!("{} -> {}", count(line.before), count(line.after)),
            time(line.before),
            time(line.after),
            change,
            if line.over_threshold { "too slow" } else { "" }.to_owned(),
        ]
    };
    let before = format!("{by:?} before").to_lowercase();
    let numbers = ["count", &before, "after", "change", ""].map(|heading| (heading, Align::Right));
    table([("command", Align::Left)].into_iter().chain(numbers), lines.iter().map(cells))
}
