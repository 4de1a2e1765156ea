//! `--local all`: the launch at each of its other local sizes.

use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

use super::pool::{Plan, Pool};
use crate::isolate::{Replay, Variant};
use crate::replay::{Local, Outcome};

struct Sweep<'a> {
    job: &'a Replay,
    left: std::iter::Enumerate<std::slice::Iter<'a, Local>>,
    outcomes: Vec<Outcome>,
    bar: ProgressBar,
}

/// Gives an outcome for each size, in their order.
pub fn run(pool: &Pool<'_>, locals: &[Local]) -> Result<Vec<Outcome>> {
    let style = ProgressStyle::with_template("{bar:40} {pos} of {len} local sizes, {eta} left")?;
    // The bar clears its line when it is dropped.
    let bar = ProgressBar::new(locals.len() as u64).with_style(style);
    let outcomes = vec![Outcome::default(); locals.len()];
    let mut sweep = Sweep { job: pool.job, left: locals.iter().enumerate(), outcomes, bar };
    pool.run(&mut sweep, locals.len().div_ceil(2)).map(|()| sweep.outcomes)
}

impl Plan for Sweep<'_> {
    type Key = usize;

    fn next(&mut self) -> Result<Option<(usize, Variant)>> {
        let (recipe, global) = (self.job.recipe.clone(), self.job.capture.manifest.global.clone());
        Ok(self
            .left
            .next()
            .map(|(index, local)| (index, Variant { recipe, global, local: local.clone() })))
    }

    fn is_over(&self) -> bool {
        false
    }

    fn cutoff(&self) -> Option<Duration> {
        None
    }

    fn take(&mut self, index: usize, outcome: Outcome) -> Result<()> {
        self.outcomes[index] = outcome;
        self.bar.inc(1);
        Ok(())
    }
}
