//! `--lines`: what each line of the kernel does, and whether memory can be its limit.

use std::path::Path;

use anyhow::{Context, Result, bail};
use cl_profile::shown_bytes;
use cl_profile::table::{Align, table};
use cl_profile::text::Printable;
use serde::Serialize;

use crate::commands::words::{rounded, time};
use crate::isolate::{Job, NoAnswer, Replay, Supervisor};
use crate::replay::{Counts, Line, Outcome, Recipe};

/// In a shorter launch, no work-item of a GPU moves 4 GiB.
const LONG_NS: u64 = 200_000_000;

/// Memory is called the limit if it takes this share of the launch's time.
const LIMITING: f64 = 0.6;

/// A longer run of lines that do nothing is left out.
const MOST_IDLE_LINES: usize = 6;

#[derive(Serialize)]
pub struct Lines {
    #[serde(flatten)]
    counts: Counts,
    /// Whether memory can be the limit, in words.
    limit: Option<String>,
    #[serde(skip)]
    source: String,
}

/// `outcome` is that of the launch without counters.
pub fn count(job: &Replay, outcome: &Outcome, supervisor: Supervisor<'_>) -> Result<Lines> {
    let median_ns = outcome.times.median_ns;
    let asked =
        Job::Lines { job: job.clone().into(), is_long: median_ns.is_none_or(|it| it > LONG_NS) };
    let mut counts: Counts = match supervisor.ask(&asked).context("cannot count the lines")? {
        Ok(counts) => counts,
        Err(NoAnswer::Failed(cause)) => bail!("cannot count the lines: {cause}"),
        Err(NoAnswer::Lost(words)) => bail!("cannot count the lines: the driver {words}"),
    };
    for file in counts.lines.iter_mut().filter_map(|it| it.file.as_mut()) {
        *file = Path::new(file).file_name().map_or(file.clone(), |it| it.to_string_lossy().into());
    }
    let source =
        if let Recipe::Source { sources, .. } = &job.recipe { sources[0].own_text() } else { "" };
    Ok(Lines { limit: median_ns.map(|it| limit(&counts, it)), counts, source: source.into() })
}

fn limit(Counts { lines, needed_bytes, bandwidth, .. }: &Counts, launch_ns: u64) -> String {
    let wasted = lines.iter().flat_map(|it| &it.far_apart).map(|it| it.wasted_bytes).sum::<u64>();
    let asked = lines.iter().map(|it| it.bytes_read + it.bytes_written).sum::<u64>();
    let ns = |bytes: u64| (bytes as f64 / bandwidth * 1e9) as u64;
    let share = |bytes: u64| ns(bytes) as f64 / launch_ns.max(1) as f64;
    let facts = format!(
        "The launch must move {}, which takes {} at the device's {} GB/s, or {:.0}% of its time.",
        shown_bytes(*needed_bytes),
        time(ns(*needed_bytes)),
        rounded(bandwidth / 1e9),
        100.0 * share(*needed_bytes)
    );
    let verdict = if share(*needed_bytes) > 1.25 {
        "It is faster than memory, so its data stays in a cache. A larger run may be limited by memory.".to_owned()
    } else if share(*needed_bytes) >= LIMITING {
        "Memory is the limit: only moving fewer bytes can make it much faster.".to_owned()
    } else if share(asked + wasted) >= LIMITING && wasted > asked {
        format!(
            "Memory can be the limit, because accesses that are far apart fetch up to {} that they do not use.",
            shown_bytes(wasted)
        )
    } else if share(asked + wasted) >= LIMITING {
        format!(
            "Memory can be the limit, because its lines ask for {}, and only caches save it from fetching all of that.",
            shown_bytes(asked)
        )
    } else {
        "Memory's bandwidth is not the limit: look at its arithmetic, its calls and its number of work-items.".to_owned()
    };
    format!("{facts} {verdict}")
}

impl Lines {
    pub fn text(&self) -> String {
        let (source, mut rows, mut last) = (Vec::from_iter(self.source.lines()), Vec::new(), None);
        let written = |number: usize| {
            source
                .get(number.wrapping_sub(1))
                .map_or(String::new(), |it| it.trim_end().replace('\t', "    "))
        };
        for line in &self.counts.lines {
            // A `#line` may have given the source other numbers than its rows have.
            let is_in_source = line.file.is_none()
                && written(line.line)
                    .trim_start()
                    .starts_with(line.text.replace('\t', "    ").trim_end_matches("..."));
            let idle = last
                .filter(|_| is_in_source)
                .map(|last: usize| last + 1..line.line)
                .filter(|it| it.len() <= MOST_IDLE_LINES);
            rows.extend((idle.is_none() && !rows.is_empty()).then(Default::default));
            rows.extend(
                idle.into_iter()
                    .flatten()
                    .map(|number| row(&Line { line: number, ..Line::default() }, written(number))),
            );
            rows.push(row(line, if is_in_source { written(line.line) } else { line.text.clone() }));
            last = is_in_source.then_some(line.line);
        }
        use Align::{Left, Right};
        let columns = [
            ("Read", Right),
            ("Written", Right),
            ("Local", Right),
            ("Calls", Left),
            ("Line", Right),
            ("Source", Left),
        ];
        let mut text = format!("\n{}", table(columns, rows));
        for (line, gap) in self
            .counts
            .lines
            .iter()
            .flat_map(|line| line.far_apart.iter().map(move |gap| (line, gap)))
        {
            let words = format!(
                "! line {}: neighbouring work-items are {} apart in `{}` (sampled)",
                place(line),
                shown_bytes(gap.bytes),
                gap.expression
            );
            text += &format!("{}\n", Printable(words));
        }
        text + &self.limit.as_ref().map_or(String::new(), |limit| format!("\n{limit}\n"))
    }
}

fn row(line: &Line, text: String) -> [String; 6] {
    const MOST_LETTERS: usize = 120;
    let [read, written, local] = [line.bytes_read, line.bytes_written, line.local_bytes]
        .map(|it| if it == 0 { String::new() } else { shown_bytes(it) });
    let calls =
        Vec::from_iter(line.calls.iter().map(|(function, count)| format!("{count} {function}")));
    let mark = if line.far_apart.is_empty() { "" } else { "! " };
    [
        read,
        written,
        local,
        calls.join(", "),
        format!("{mark}{}", place(line)),
        text.chars().take(MOST_LETTERS).collect(),
    ]
}

fn place(Line { file, line, .. }: &Line) -> String {
    file.as_ref().map_or(line.to_string(), |file| format!("{file}:{line}"))
}
