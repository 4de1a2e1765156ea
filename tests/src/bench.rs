//! Compares contenders by interleaving them, so that a noisy machine slows all of them alike.

use std::time::{Duration, Instant};

/// One way to do the work. Its closure does one batch, and returns how long that took.
pub struct Contender<'a>(pub &'a str, pub Box<dyn FnMut() -> Duration + 'a>);

impl std::fmt::Debug for Contender<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.0)
    }
}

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

/// Prints each contender's median time, and the median over rounds of the first's time over its.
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

    println!("\n{title}");
    let ours = contenders[0].0;
    for (Contender(name, _), times) in contenders.iter().zip(&nanoseconds) {
        print!("  {name:<28}{:>14.1} ns", median(times.iter().copied()));
        let ratio = median(nanoseconds[0].iter().zip(times).map(|(ours, theirs)| ours / theirs));
        if *name != ours {
            print!("   {ours} takes {ratio:.2} of this");
        }
        if let Some((_, target)) = targets.iter().find(|(contender, _)| contender == name) {
            print!(" {}", within(ratio, *target));
        }
        println!();
    }
}

/// Says whether a figure meets its target.
pub fn within(figure: f64, target: f64) -> String {
    format!("(target {target}: {})", if figure <= target { "met" } else { "MISSED" })
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
