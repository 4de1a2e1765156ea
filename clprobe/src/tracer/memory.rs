//! A process's device memory over time, in a bounded number of steps.

use std::ops::Range;

use clprobe_layer::protocol::HostNs;

const MAX_STEPS: usize = 256;

#[derive(Clone)]
pub struct Memory {
    window: Range<HostNs>,
    /// The bytes held now. `first` is the bytes held when the window began.
    bytes: u64,
    first: u64,
    /// The time of the latest change.
    latest: HostNs,
    /// The nanoseconds that each step covers. The width doubles whenever there are too many steps.
    width: u64,
    steps: Vec<Step>,
}

#[derive(Clone, Copy)]
struct Step {
    /// The step's start, in widths from the window's start.
    number: u64,
    most: u64,
    last: u64,
}

impl Memory {
    pub fn new(window: Range<HostNs>) -> Self {
        Self { window, bytes: 0, first: 0, latest: 0, width: 1000, steps: Vec::new() }
    }

    /// Only the records of memory have a time. For other objects `at` is 0, which means no earlier
    /// than the latest change.
    pub fn change(&mut self, at: HostNs, change: impl FnOnce(u64) -> u64) {
        self.latest = self.latest.max(at);
        let at = self.latest;
        let (before, last) = (self.bytes, change(self.bytes));
        self.bytes = last;
        if at < self.window.start {
            self.first = last;
        } else if at < self.window.end && last != before {
            self.push(Step {
                number: at.abs_diff(self.window.start) / self.width,
                most: last.max(before),
                last,
            });
            while self.steps.len() > MAX_STEPS {
                self.width *= 2;
                std::mem::take(&mut self.steps)
                    .into_iter()
                    .for_each(|it| self.push(Step { number: it.number / 2, ..it }));
            }
        }
    }

    pub fn held(&self) -> u64 {
        self.bytes
    }

    /// Joins a step with the last one if they cover the same time.
    fn push(&mut self, step: Step) {
        match self.steps.last_mut().filter(|last| last.number == step.number) {
            Some(last) => (last.most, last.last) = (last.most.max(step.most), step.last),
            None => self.steps.push(step),
        }
    }

    /// Pairs of nanoseconds from the window's start, and the most bytes held from then until the
    /// next pair.
    pub fn series(&self) -> Vec<(u64, u64)> {
        let points =
            self.steps.iter().flat_map(|it| [(it.number, it.most), (it.number + 1, it.last)]);
        let mut series = vec![(0, self.first)];
        for (number, bytes) in points {
            series.pop_if(|(at, _)| *at == number * self.width);
            if series.last().is_none_or(|(_, before)| *before != bytes) {
                series.push((number * self.width, bytes));
            }
        }
        series
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_peak_survives_a_long_run_and_the_window_bounds_it() {
        let mut memory = Memory::new(1000..1 << 40);
        memory.change(10, |_| 9000);
        memory.change(20, |_| 50);
        memory.change(3500, |_| 70);
        assert_eq!(memory.series(), [(0, 50), (2000, 70)]);
        for step in 10..100_000 {
            memory.change(1000 * step, |_| if step == 777 { 5000 } else { step as u64 % 2 });
        }
        memory.change(1 << 41, |_| 9000);
        let series = memory.series();
        assert!(series.len() <= 2 * MAX_STEPS + 1 && series.is_sorted_by(|a, b| a.0 < b.0));
        assert_eq!(series.iter().map(|(_, bytes)| *bytes).max(), Some(5000));
    }
}
