//! Compares contenders by interleaving them, so that a noisy machine slows all of them alike.

use std::time::{Duration, Instant};

/// A launch should take no longer in a long run. The tenth is for noise.
pub const AS_AT_ONE_MILLION: f64 = 1.1;

/// One way to do the work. Its closure does one batch, and returns how long that took.
pub struct Contender<'a>(pub &'a str, pub Box<dyn FnMut() -> Duration + 'a>);

impl<'a> Contender<'a> {
    /// A contender whose batch is `operations` calls of `operation`.
    pub fn repeating<T>(
        name: &'a str,
        operations: u32,
        mut operation: impl FnMut() -> T + 'a,
    ) -> Self {
        Self(
            name,
            Box::new(move || {
                time(|| (0..operations).for_each(|_| drop(std::hint::black_box(operation()))))
            }),
        )
    }
}

/// The wall time of `work`.
pub fn time(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// Prints a row for each contender but the first, with the median over rounds of the first's time over its.
/// `targets` gives the most that this ratio should be, by contender.
pub fn compare(
    title: &str,
    (rounds, operations): (usize, u32),
    targets: &[(&str, f64)],
    contenders: &mut [Contender<'_>],
) {
    let count = contenders.len();
    let mut nanoseconds = vec![Vec::new(); count];
    // Round 0 warms up. The order rotates, so that no contender always follows the same other.
    for round in 0..=rounds {
        for index in (0..count).map(|turn| (turn + round) % count) {
            let batch = contenders[index].1();
            if round > 0 {
                nanoseconds[index].push(batch.as_secs_f64() * 1e9 / f64::from(operations));
            }
        }
    }

    let (mut work, mut ours) = (title, shown(median(nanoseconds[0].iter().copied())));
    for (Contender(name, _), times) in contenders.iter().zip(&nanoseconds).skip(1) {
        let ratio = median(nanoseconds[0].iter().zip(times).map(|(ours, theirs)| ours / theirs));
        let target = targets.iter().find(|(contender, _)| contender == name);
        let verdict = target.map(|(_, target)| verdict(ratio, *target, "")).unwrap_or_default();
        let theirs = shown(median(times.iter().copied()));
        print_row([work, &ours, name, &theirs, &format!("{ratio:.2}"), &verdict]);
        (work, ours) = ("", String::new());
    }
}

/// A row for a figure that has no peer.
pub fn print_figure(work: &str, figure: f64, unit: &str, target: f64) {
    let digits = if unit.is_empty() { 2 } else { 0 };
    print_row([
        work,
        &format!("{figure:.digits$}{unit}"),
        "",
        "",
        "",
        &verdict(figure, target, unit),
    ]);
}

/// A row for what a cure has won in each round, beside its finding's estimate.
pub fn print_win(code: &str, rounds: Vec<(Duration, Duration)>) {
    let work = format!("Won by the cure of `{code}`");
    if rounds.is_empty() {
        return print_row([&work, "", "no finding on this device", "", "", ""]);
    }
    let ns = rounds.iter().map(|(won, estimate)| [won, estimate].map(|it| it.as_nanos() as f64));
    let [won, estimate] = [0, 1].map(|index| shown(median(ns.clone().map(|it| it[index]))));
    let ratio = median(ns.map(|[won, estimate]| won / estimate));
    let verdict =
        format!("0.5 to 2: {}", if (0.5..=2.0).contains(&ratio) { "met" } else { "MISSED" });
    print_row([&work, &won, "its estimate", &estimate, &format!("{ratio:.2}"), &verdict]);
}

pub fn print_headings() {
    print_row(["Work", "Ours", "Beside", "Its time", "Ratio", "Target"]);
    print_row(["---"; 6]);
}

/// As Markdown, which is how the docs hold it.
fn print_row([work, ours, peer, theirs, ratio, target]: [&str; 6]) {
    println!("| {work:<46} | {ours:>8} | {peer:<26} | {theirs:>8} | {ratio:>5} | {target:<12} |");
}

fn verdict(figure: f64, target: f64, unit: &str) -> String {
    format!("{target}{unit}: {}", if figure <= target { "met" } else { "MISSED" })
}

fn shown(nanoseconds: f64) -> String {
    let units = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")];
    let (size, unit) =
        units.into_iter().find(|(size, _)| nanoseconds >= *size).unwrap_or((1.0, "ns"));
    let number = nanoseconds / size;
    format!("{number:.*} {unit}", 2usize.saturating_sub(number.log10() as usize))
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
