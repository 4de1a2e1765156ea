//! Compares the wall time and the findings of two sides. This shows what a fix has saved, and never
//! affects the exit status.

use std::collections::BTreeMap;
use std::time::Duration;

use cl_profile::text::Printable;
use cl_runtime::Profile;

#[derive(Default)]
pub struct Overview {
    /// The wall times of the runs that have one, in rising order.
    walls: Vec<Duration>,
    /// What the findings of each code cost in all runs.
    costs: BTreeMap<String, Duration>,
}

impl Overview {
    pub fn add(&mut self, run: &Profile) {
        self.walls.extend(Some(run.wall).filter(|wall| !wall.is_zero()));
        self.walls.sort();
        for finding in &run.findings {
            let cost = self.costs.entry(finding.code.to_string()).or_default();
            *cost = cost.saturating_add(finding.cost);
        }
    }

    fn wall(&self) -> Option<Duration> {
        self.walls.get(self.walls.len() / 2).copied()
    }

    fn cost(&self, code: &str) -> String {
        let mean = self.costs.get(code).map(|cost| *cost / self.walls.len() as u32);
        mean.map_or("none".to_owned(), |cost| format!("{cost:.2?}"))
    }

    /// The lines of the comparison. `None` if a side's files have no wall time.
    pub fn compared_with(&self, later: &Self) -> Option<String> {
        let (before, after) = (self.wall()?, later.wall()?);
        let change = 100.0 * (after.div_duration_f64(before) - 1.0);
        let mut text = format!("\nwall time: {before:.2?} -> {after:.2?} ({change:+.1}%)\n");
        let new = later.costs.keys().filter(|code| !self.costs.contains_key(*code));
        for code in self.costs.keys().chain(new) {
            text += &format!("{}: {} -> {}\n", Printable(code), self.cost(code), later.cost(code));
        }
        Some(text)
    }
}
