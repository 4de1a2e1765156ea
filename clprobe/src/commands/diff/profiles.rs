//! Compares two sets of profiles row by row.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use cl_profile::table::{Align, table};
use cl_profile::{Comparison, ComparisonRow, Variant};
use serde::Serialize;

use super::pairing::{Pair, Pairing, pair_variants};
use super::runs::{RowKey, Runs, Series};
use super::verdict::{Measure, Rule, Side, Verdict};
use super::{gate, page};
use crate::{demangle, output};

#[derive(clap::Args)]
pub struct Options {
    /// For profiles: exit with 1 if a command is slower by more than this or a call newly fails,
    /// and with 2 if the runs cannot tell
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    pub threshold: Option<f64>,
    /// For profiles: leave commands with less than this share of the device time out of the verdict
    #[arg(long, value_name = "PERCENT", value_parser = percent, requires = "threshold")]
    min_share: Option<f64>,
    /// For profiles: the time to compare [default: median]
    #[arg(long, value_enum)]
    pub by: Option<Measure>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// For profiles: print a page with the two side by side
    #[arg(long, conflicts_with = "json")]
    pub html: bool,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').trim().parse::<f64>().ok();
    number
        .filter(|number| number.is_finite() && *number >= 0.0)
        .ok_or("write a percentage, such as 10%")
}

#[derive(Serialize)]
struct Line {
    #[serde(flatten)]
    key: RowKey,
    /// `before` and `after` are the whole row's figures. The other fields are those of its worst
    /// variant.
    #[serde(flatten)]
    verdict: Verdict,
    /// The variants that both sides have, the worst first.
    variants: Vec<VariantLine>,
    /// The shapes that are new or gone, which only the table lists.
    #[serde(skip)]
    lone: Vec<VariantLine>,
    /// The change of the whole row, which the table shows beside the whole row's times.
    #[serde(skip)]
    whole: Verdict,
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
    fn new(key: RowKey, [before, after]: &[Series; 2], rule: &Rule) -> Self {
        let whole = rule.judge([before, after]);
        let judge = |(variant, series): Pair| VariantLine {
            variant,
            verdict: rule.judge(series.each_ref()),
        };
        let Pairing { pairs, lone } = pair_variants(before, after);
        let mut variants = Vec::from_iter(pairs.into_iter().map(judge));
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
        let lone = lone.into_iter().map(judge).collect();
        Self { key, verdict, variants, lone, whole }
    }

    fn for_gate(&self) -> gate::Row {
        let variants = self.variants.iter().map(|it| it.verdict);
        let variants = variants.filter(|it| it.change_percent.is_some()).collect();
        gate::Row { name: self.path(), verdict: self.verdict, variants }
    }

    fn path(&self) -> String {
        let RowKey { scope, name, device, .. } = &self.key;
        let name = demangle::cpp(name).unwrap_or(name.clone());
        let path = if scope.is_empty() { name } else { format!("{scope}/{name}") };
        if device.is_empty() { path } else { format!("{path} on {device}") }
    }
}

pub fn compare(mut sides: [Runs; 2], options: Options) -> Result<ExitCode> {
    let (by, threshold_percent) = (options.by.unwrap_or_default(), options.threshold);
    let least_share = options.min_share.map(|percent| percent / 100.0);
    let rule =
        Rule { by, threshold_percent, least_share, totals: sides.each_ref().map(Runs::total) };
    let faults = sides.each_mut().map(|side| std::mem::take(&mut side.faults));
    let overview = sides[0].overview.compared_with(&sides[1].overview).unwrap_or_default();
    let typical = sides.each_mut().map(|side| std::mem::take(&mut side.typical));
    let rows = Runs::side_by_side(sides);
    let mut lines =
        Vec::from_iter(rows.into_iter().map(|(key, series)| Line::new(key, &series, &rule)));
    lines.sort_by(|one, other| worst_first(&one.verdict, &other.verdict));
    if options.html {
        page::print(comparison(&lines, by), typical)?;
    } else {
        output::print_either(options.json, &lines, || text(comparison(&lines, by)) + &overview)?;
    }
    Ok(gate::conclude(&Vec::from_iter(lines.iter().map(Line::for_gate)), &faults, &rule))
}

fn text(Comparison { headings, rows }: Comparison) -> String {
    let align = |column| if column == 0 { Align::Left } else { Align::Right };
    let texts = rows.into_iter().map(|row| row.cells.into_iter().map(|cell| cell.0));
    table(headings.iter().map(String::as_str).zip((0..).map(align)), texts)
}

fn comparison(lines: &[Line], by: Measure) -> Comparison {
    let mut namesakes = BTreeMap::<String, usize>::new();
    lines.iter().for_each(|line| *namesakes.entry(line.path()).or_default() += 1);
    let mut rows = Vec::new();
    for line in lines {
        let RowKey { scope, name, kind, device } = &line.key;
        let title = match line.path() {
            path if namesakes[&path] == 1 => path,
            path if scope.is_empty() => format!("{path} ({kind})"),
            path => format!("{path} ({kind} in {scope})"),
        };
        let counts = |it: &Verdict| [it.before, it.after].map(|side| side.map(|side| side.count));
        let is_whole = |variant: &VariantLine| counts(&variant.verdict) == counts(&line.verdict);
        let row = |variant, cells| {
            let (name, scope, device) = (name.clone(), scope.clone(), device.clone());
            ComparisonRow { name, scope, kind: *kind, device, variant, cells }
        };
        let has_parts = !line.variants.iter().all(is_whole);
        let listed = Vec::from_iter(line.variants.iter().chain(&line.lone).filter(|_| has_parts));
        let label = |it: &VariantLine| it.variant.label_among(listed.iter().map(|it| &it.variant));
        let why = remark(&line.verdict);
        let culprit =
            listed.iter().copied().find(|it| !why.is_empty() && remark(&it.verdict) == why);
        let blame = |it: &VariantLine| {
            Some(format!("{:+.1}% at {}: {why}", it.verdict.change_percent?, label(it)))
        };
        let why = culprit.and_then(blame).unwrap_or(why.to_owned());
        rows.push(row(None, cells(title, &line.whole, why)));
        for it in &listed {
            let cells =
                cells(format!("  {}", label(it)), &it.verdict, remark(&it.verdict).to_owned());
            rows.push(row(Some(it.variant.clone()), cells));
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

fn remark(verdict: &Verdict) -> &'static str {
    match (verdict.over_threshold, verdict.too_noisy) {
        (true, _) => "too slow",
        (_, true) => "too noisy",
        _ => "",
    }
}

fn cells(name: String, verdict: &Verdict, remark: String) -> Vec<(String, Option<f64>)> {
    let Verdict { before, after, change_percent, spread_percent, .. } = *verdict;
    let or_dash = |text: Option<String>| text.unwrap_or("-".to_owned());
    let count = |side: Option<Side>| or_dash(side.map(|side| side.count.to_string()));
    let timed = |side: Option<Side>| {
        let ns = side.and_then(|side| side.time_ns);
        (or_dash(ns.map(|ns| format!("{:.2?}", Duration::from_nanos(ns)))), ns.map(|ns| ns as f64))
    };
    let change = match (before, after) {
        (None, _) => "new".to_owned(),
        (_, None) => "gone".to_owned(),
        _ => or_dash(change_percent.map(|change| format!("{change:+.1}%"))),
    };
    let spread = or_dash(spread_percent.map(|spread| format!("{spread:.1}%")));
    vec![
        (name, None),
        (format!("{} -> {}", count(before), count(after)), after.map(|it| it.count as f64)),
        timed(before),
        timed(after),
        (change, change_percent),
        (spread, spread_percent),
        (remark, None),
    ]
}
