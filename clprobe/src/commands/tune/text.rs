//! The result of a search, for people.

use cl_profile::table::{Align, table};
use cl_profile::text::Printable;

use crate::capture::Manifest;
use crate::commands::replay::comparison_text::line_of_growth;
use crate::commands::words::{counted, rounded, size, time};
use crate::replay::Verdict;
use crate::tuning::{Best, Saved, Setting, Space, Trial, Unchecked};

const MOST_ROWS: usize = 10;

/// Leaves out the trials that an earlier search has made outside this `space`.
pub fn of(saved: &Saved, space: &Space, manifest: &Manifest) -> String {
    let Saved { subject, trials, variants, baseline_ns, .. } = saved;
    let trials = Vec::from_iter(trials.iter().filter(|it| space.point_of(&it.setting).is_some()));
    let mut text = format!(
        "{} on {}, global size {}\n\n",
        Printable(&subject.kernel),
        Printable(&subject.device),
        size(&subject.global)
    );
    let mut timed = Vec::from_iter(trials.iter().copied().filter(|it| it.median_ns.is_some()));
    timed.sort_by_key(|it| it.median_ns);
    let row = |it: &&Trial| {
        let speed = baseline_ns
            .zip(it.median_ns)
            .map(|(baseline, ns)| format!("{:.2}x", baseline as f64 / ns as f64));
        [
            it.median_ns.map(time).unwrap_or_default(),
            speed.unwrap_or_default(),
            words_of(&it.setting, saved),
        ]
    };
    if !timed.is_empty() {
        let columns = [("Median", Align::Right), ("Speed", Align::Right), ("Variant", Align::Left)];
        text += &format!("{}\n", table(columns, timed.iter().take(MOST_ROWS).map(row)));
    }

    let verdicts = [
        (Verdict::Right, "right"),
        (Verdict::Slow, "slow"),
        (Verdict::Wrong, "wrong"),
        (Verdict::Failed, "failed"),
    ];
    let groups = verdicts.map(|(verdict, word)| {
        (word, Vec::from_iter(trials.iter().copied().filter(|it| it.verdict == verdict)))
    });
    let counts = Vec::from_iter(
        groups
            .iter()
            .filter(|(_, it)| !it.is_empty())
            .map(|(word, it)| format!("{} {word}", it.len())),
    );
    text += &format!(
        "{} of {variants}{}\n",
        counted(trials.len() as u64, "trial", "trials"),
        if counts.is_empty() { String::new() } else { format!(": {}", counts.join(", ")) }
    );
    for (word, group) in &groups {
        if let Some(Trial { setting, cause: Some(cause), .. }) = group.first() {
            text += &format!(
                "  {}\n",
                Printable(format_args!(
                    "{word}, for one, is {}: {cause}",
                    words_of(setting, saved)
                ))
            );
        }
    }
    let verdict = match &saved.best {
        None => "No variant has passed every check.".to_owned(),
        Some(Best { ratio: None, median_ns, unchecked, .. }) => format!(
            "No {}variant is surely faster than the captured launch, which takes {}.",
            if unchecked.is_some() { "checked " } else { "" },
            time(*median_ns)
        ),
        Some(Best { setting, median_ns, ratio: Some(ratios), .. }) => {
            let ([low, ratio, high], baseline) =
                (ratios.map(rounded), time(baseline_ns.unwrap_or(0)));
            format!(
                "The best is {}.\nIn turns with the captured launch ({baseline}), it takes {}: {ratio} times as long, from {low} to {high}.",
                Printable(words_of(setting, saved)),
                time(*median_ns)
            )
        }
    };
    text += &format!("\n{verdict}\n");
    if let Some(Best { setting: best, unchecked, .. }) = &saved.best {
        text.extend(line_of_growth(manifest, &best.local));
        text.extend(unchecked.iter().map(|Unchecked { setting, cause }| {
            let (variant, cause) = (Printable(words_of(setting, saved)), Printable(cause));
            if setting == best {
                format!("It may stray out of its memory or race unseen: {cause}.\n")
            } else {
                format!("{variant} is faster, but cannot be checked for stray accesses and races: {cause}. With --allow-unchecked it can win.\n")
            }
        }));
    }
    text
}

/// The defines, and the sizes that are not the captured ones.
fn words_of(Setting { defines, global, local }: &Setting, Saved { subject, .. }: &Saved) -> String {
    let mut words =
        Vec::from_iter(defines.0.iter().map(|(name, value)| format!("-D{name}={value}")));
    words.extend((*global != subject.global).then(|| format!("global {}", size(global))));
    words.extend(
        local
            .as_ref()
            .filter(|_| *local != subject.local || words.is_empty())
            .map(|it| format!("local {}", size(it))),
    );
    words.join(" ")
}
