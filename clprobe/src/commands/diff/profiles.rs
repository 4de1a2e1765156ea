//! Compares two sets of profiles row by row, and decides the exit status.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use cl_profile::table::{Align, table};
use cl_profile::{CommandKind, Comparison, ComparisonRow, Variant};
use serde::Serialize;

use super::page;
use super::pairing::{Pair, pair_variants};
use super::runs::{RowKey, Runs, Series};
use super::verdict::{Measure, Rule, Side, Verdict};
use crate::output;

pub enum Form {
    Table,
    Json,
    Html,
}

#[derive(Serialize)]
struct Line {
    scope: String,
    name: String,
    kind: CommandKind,
    device: String,
    /// `before` and `after` are the whole row's figures. The other fields are those of its worst
    /// variant.
    #[serde(flatten)]
    verdict: Verdict,
    /// The variants that both sides have, the worst first.
    variants: Vec<VariantLine>,
}

#[derive(Serialize)]
struct VariantLine {
    #[serde(flatten)]
    variant: Variant,
    #[serde(flatten)]
    verdict: Verdict,
}

fn worst_first(one: &Verdict, other: &Verdict) -> Ordering {
    other.badness().partial_cmp(&one.badness()).unwrap_or(Ordering::Equal)
}

impl Line {
    fn new(
        RowKey { scope, name, kind, device }: RowKey,
        [before, after]: &[Series; 2],
        rule: &Rule,
    ) -> Self {
        let whole = rule.judge([before, after]);
        let judge = |Pair { variant, series }| VariantLine {
            variant,
            verdict: rule.judge(series.each_ref()),
        };
        let mut variants = Vec::from_iter(pair_variants(before, after).into_iter().map(judge));
        variants.sort_by(|one, other| worst_first(&one.verdict, &other.verdict));

        let timed =
            || variants.iter().map(|it| it.verdict).filter(|it| it.change_percent.is_some());
        // Only the whole row's total has the launches of new shapes.
        let worst = timed()
            .chain((rule.by == Measure::Total).then_some(whole))
            .min_by(worst_first)
            .unwrap_or(whole);
        let too_noisy = !worst.over_threshold && timed().chain([worst]).any(|it| it.too_noisy);
        let verdict = Verdict { before: whole.before, after: whole.after, too_noisy, ..worst };
        Self { scope, name, kind, device, verdict, variants }
    }

    fn path(&self) -> String {
        let path = if self.scope.is_empty() {
            self.name.clone()
        } else {
            format!("{}/{}", self.scope, self.name)
        };
        if self.device.is_empty() { path } else { format!("{path} on {}", self.device) }
    }
}

pub fn compare(
    mut sides: [Runs; 2],
    by: Measure,
    threshold_percent: Option<f64>,
    min_share_percent: f64,
    form: Form,
) -> Result<ExitCode> {
    let least_seconds = sides[1].device_seconds() * min_share_percent / 100.0;
    let (rule, ignores_device) =
        (Rule { by, threshold_percent, least_seconds }, sides.iter().all(Runs::has_one_device));
    let overview = sides[0].overview.compared_with(&sides[1].overview).unwrap_or_default();
    let typical = sides.each_mut().map(|side| std::mem::take(&mut side.typical));
    let mut rows: BTreeMap<RowKey, [Series; 2]> = BTreeMap::new();
    for (index, side) in sides.into_iter().enumerate() {
        for (key, series) in side.into_rows(ignores_device) {
            rows.entry(key).or_default()[index] = series;
        }
    }
    let mut lines =
        Vec::from_iter(rows.into_iter().map(|(key, series)| Line::new(key, &series, &rule)));
    lines.sort_by(|one, other| worst_first(&one.verdict, &other.verdict));
    match form {
        Form::Html => page::print(comparison(&lines, by), typical)?,
        _ => output::print_either(matches!(form, Form::Json), &lines, || {
            text(comparison(&lines, by)) + &overview
        })?,
    }
    threshold_percent.map_or(Ok(ExitCode::SUCCESS), |threshold| conclude(&lines, threshold))
}

fn conclude(lines: &[Line], threshold: f64) -> Result<ExitCode> {
    let count = |is_meant: fn(&Verdict) -> bool| {
        lines.iter().filter(|line| is_meant(&line.verdict)).count()
    };
    let (slower, noisy, all) =
        (count(|it| it.over_threshold), count(|it| it.too_noisy), lines.len());
    if noisy > 0 {
        output::note(format_args!(
            "{noisy} of {all} rows are too noisy to judge at {threshold}%: use a quieter machine, or `--by min`"
        ));
    }
    if slower > 0 {
        return Ok(output::no(format_args!(
            "{slower} of {all} rows are more than {threshold}% slower"
        )));
    }
    // A job must not pass because its commands stopped being timed.
    if let Some(lost) = lines.iter().find(|line| line.verdict.has_lost_its_times()) {
        bail!("{} is not timed in the later profile", lost.name);
    }
    ensure!(count(|it| it.change_percent.is_some()) > 0, "no command is timed in both profiles");
    Ok(ExitCode::SUCCESS)
}

fn text(Comparison { headings, rows }: Comparison) -> String {
    let aligned =
        headings.iter().zip([Align::Left].into_iter().chain(std::iter::repeat(Align::Right)));
    table(
        aligned.map(|(heading, side)| (&**heading, side)),
        rows.into_iter().map(|row| row.cells.into_iter().map(|cell| cell.0)),
    )
}

fn comparison(lines: &[Line], by: Measure) -> Comparison {
    let mut namesakes = BTreeMap::<String, usize>::new();
    lines.iter().for_each(|line| *namesakes.entry(line.path()).or_default() += 1);
    let mut rows = Vec::new();
    for line in lines {
        let name = match (line.path(), &line.scope) {
            (path, _) if namesakes[&path] == 1 => path,
            (path, scope) if scope.is_empty() => format!("{path} ({})", line.kind),
            (path, scope) => format!("{path} ({} in {scope})", line.kind),
        };
        let is_whole = |variant: &VariantLine| {
            let counts =
                |it: &Verdict| [it.before, it.after].map(|side| side.map(|side| side.count));
            counts(&variant.verdict) == counts(&line.verdict)
        };
        let row =
            |cells| ComparisonRow { name: line.name.clone(), scope: line.scope.clone(), cells };
        rows.push(row(cells(name, &line.verdict)));
        if !line.variants.iter().all(is_whole) {
            for VariantLine { variant, verdict } in &line.variants {
                let label = variant.label_among(line.variants.iter().map(|it| &it.variant));
                rows.push(row(cells(format!("  {label}"), verdict)));
            }
        }
    }
    let has_spread = lines.iter().any(|line| line.verdict.spread_percent.is_some());
    let before = format!("{by:?} before").to_lowercase();
    let mut headings =
        Vec::from(["command", "count", &before, "after", "change", "spread", ""].map(String::from));
    if !has_spread {
        headings.remove(SPREAD_COLUMN);
        rows.iter_mut().for_each(|row| _ = row.cells.remove(SPREAD_COLUMN));
    }
    Comparison { headings, rows }
}

const SPREAD_COLUMN: usize = 5;

fn cells(name: String, verdict: &Verdict) -> Vec<(String, Option<f64>)> {
    let Verdict { before, after, change_percent, spread_percent, .. } = *verdict;
    let or_dash = |text: Option<String>| text.unwrap_or("-".to_owned());
    let count = |side: Option<Side>| or_dash(side.map(|side| side.count.to_string()));
    let time = |side: Option<Side>| {
        or_dash(
            side.and_then(|side| side.time_ns)
                .map(|ns| format!("{:.2?}", Duration::from_nanos(ns))),
        )
    };
    let change = match (before, after) {
        (None, _) => "new".to_owned(),
        (_, None) => "gone".to_owned(),
        _ => or_dash(change_percent.map(|change| format!("{change:+.1}%"))),
    };
    let remark = match (verdict.over_threshold, verdict.too_noisy) {
        (true, _) => "too slow",
        (_, true) => "too noisy",
        _ => "",
    };
    let spread = or_dash(spread_percent.map(|spread| format!("{spread:.1}%")));
    let timed =
        |side: Option<Side>| (time(side), side.and_then(|it| it.time_ns).map(|ns| ns as f64));
    vec![
        (name, None),
        (format!("{} -> {}", count(before), count(after)), after.map(|it| it.count as f64)),
        timed(before),
        timed(after),
        (change, change_percent),
        (spread, spread_percent),
        (remark.to_owned(), None),
    ]
}
