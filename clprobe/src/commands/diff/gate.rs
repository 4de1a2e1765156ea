//! Turns the verdicts on the rows into the answer of `--threshold`: yes, no or "cannot tell".

use std::process::ExitCode;

use super::faults::Faults;
use super::verdict::{Measure, REAL_SHARE, Rule, Side, Verdict};
use crate::output;

/// Rows below [`REAL_SHARE`] that were not judged may have this share together.
const MOST_UNJUDGED: f64 = 0.1;

/// How many reasons for "cannot tell" are printed.
const MOST_DOUBTS: usize = 5;

pub struct Row {
    pub name: String,
    /// The whole row's figures, with the verdict on its worst variant.
    pub verdict: Verdict,
    /// The variants that are timed on both sides.
    pub variants: Vec<Verdict>,
}

impl Row {
    /// The parts of the row whose times were compared.
    fn compared(&self, rule: &Rule) -> &[Verdict] {
        match self.verdict.change_percent {
            None => &[],
            _ if self.variants.is_empty() || rule.by == Measure::Total => {
                std::slice::from_ref(&self.verdict)
            }
            _ => &self.variants,
        }
    }

    /// Each part of the row that was not judged, with its share of the device time and the cause.
    fn unjudged(&self, rule: &Rule) -> Vec<(f64, &'static str)> {
        let Some(before) = self.verdict.before else { return Vec::new() };
        let Some(after) = self.verdict.after else { return vec![(before.share, "is gone")] };
        if before.is_in_every_run && !after.is_in_every_run {
            return vec![(before.share, "is gone from some of the later runs")];
        }
        let compared = self.compared(rule);
        let paired: f64 = compared.iter().map(|part| share(part.before)).sum();
        let unpaired = (before.share - paired, "has sizes that are gone: try `--by total`");
        let noisy = compared.iter().filter(|part| part.too_noisy).map(|part| {
            let cause = "is too noisy to judge: use a quieter machine, or `--by min`";
            (share(part.before).max(share(part.after)), cause)
        });
        noisy.chain([unpaired]).collect()
    }
}

fn share(side: Option<Side>) -> f64 {
    side.map_or(0.0, |side| side.share)
}

pub fn conclude(rows: &[Row], [earlier, later]: &[Faults; 2], rule: &Rule) -> ExitCode {
    let failures = later.new_since(earlier);
    failures.iter().for_each(output::note);
    let Some(threshold) = rule.threshold_percent else { return ExitCode::SUCCESS };
    let (slower, all) = (rows.iter().filter(|row| row.verdict.over_threshold).count(), rows.len());
    if slower > 0 {
        output::note(format_args!("{slower} of {all} rows are more than {threshold}% slower"));
    }
    if slower > 0 || !failures.is_empty() {
        return output::answer(false);
    }

    let mut doubts = Vec::new();
    doubts.extend(later.new_death(earlier).map(|how| format!("a later run {how}")));
    let lost = rows.iter().filter(|row| row.verdict.has_lost_its_times());
    doubts.extend(lost.map(|row| format!("{} is not timed in the later profile", row.name)));
    if rows.iter().all(|row| row.verdict.change_percent.is_none()) {
        doubts.push("no command is timed in both profiles".to_owned());
    }
    if doubts.is_empty() {
        doubts.extend(unjudged(rows, rule));
        let added = added_percent(rows, rule);
        doubts.extend((added > threshold).then(|| {
            format!("commands that the earlier runs lack add {added:.0}% to the device time")
        }));
    }
    for doubt in doubts.iter().take(MOST_DOUBTS) {
        output::note(format_args!("cannot tell: {doubt}"));
    }
    ExitCode::from(if doubts.is_empty() { 0 } else { output::COULD_NOT_RUN })
}

/// A sentence for each part of a row that was not judged, and is too large to be passed over.
fn unjudged(rows: &[Row], rule: &Rule) -> Vec<String> {
    // A difference of two equal shares may be left with a rounding error.
    let least = rule.least_share.unwrap_or(REAL_SHARE).max(1e-9);
    let (mut doubts, mut small) = (Vec::new(), 0.0);
    for row in rows {
        for (share, cause) in row.unjudged(rule) {
            if share >= least {
                let percent = 100.0 * share;
                doubts.push(format!("{}, with {percent:.0}% of the time, {cause}", row.name));
            } else {
                small += share;
            }
        }
    }
    if small >= MOST_UNJUDGED && rule.least_share.is_none() {
        let percent = 100.0 * small;
        doubts.push(format!("small rows with {percent:.0}% of the time are gone or too noisy"));
    }
    doubts.dedup();
    doubts
}

/// The time of new rows, new sizes and further launches, in percent of the earlier device time.
/// The time of a single command shows none of these.
fn added_percent(rows: &[Row], rule: &Rule) -> f64 {
    let share_at_earlier_count = |part: &Verdict| {
        let (before, after) = part.before.zip(part.after)?;
        let scale = before.count as f64 / after.count.max(1) as f64;
        Some(after.share * if rule.by == Measure::Total { 1.0 } else { scale })
    };
    let added = rows.iter().map(|row| {
        let known: f64 = row.compared(rule).iter().filter_map(share_at_earlier_count).sum();
        share(row.verdict.after) - known
    });
    let [before, after] = rule.totals.map(|total| total.seconds / total.runs as f64);
    // Rounding keeps an error in the last digit from exceeding a threshold of 0%.
    (1e6 * added.sum::<f64>() * after / before).round() / 1e4
}
