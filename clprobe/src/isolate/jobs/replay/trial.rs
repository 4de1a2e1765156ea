//! Checks and times a launch, whichever driver runs it.

use std::time::{Duration, Instant};

use anyhow::Result;
use memmap2::Mmap;

use super::files::Contents;
use super::judge::Judge;
use crate::isolate::channel::{compiling, doing};
use crate::isolate::job_data::Runs;
use crate::replay::{Comparison, Difference, Local, Outcome, Times};

const FEWEST_RUNS: usize = 3;
const USUAL_RUNS: usize = 25;

pub trait Bench {
    fn write(&self, block: usize, bytes: &[u8]) -> Result<()>;

    /// Launches and waits. Gives the kernel's time by the device's clock, if that clock works.
    fn launch(&self, is_first: bool) -> Result<Option<Duration>>;

    fn read(&self, block: usize) -> Result<Vec<u8>>;
}

pub struct Trial<'a, 'j> {
    pub contents: &'a Contents,
    /// OpenCL's results, for a launch through CUDA.
    pub opencl: Option<&'a [Mmap]>,
    pub judge: &'a Judge<'j>,
    pub runs: Runs,
}

impl Runs {
    fn wants_another(self, done: usize, spent: Duration) -> bool {
        match self {
            Self::Exactly(runs) => done < runs,
            Self::Within(time) => done < FEWEST_RUNS || done < USUAL_RUNS && spent < time,
        }
    }
}

impl Trial<'_, '_> {
    /// The first run and the last are checked, since a race may show only once the device is warm.
    pub fn run(&self, bench: &impl Bench, local: Local) -> Result<Outcome> {
        self.restore(bench)?;
        bench.launch(true)?;
        let mut outcome = self.check(bench)?;
        let (start, mut by_device, mut by_host) = (Instant::now(), Vec::new(), Vec::new());
        while self.runs.wants_another(by_host.len(), start.elapsed()) {
            self.restore(bench)?;
            let launched = Instant::now();
            by_device.extend(bench.launch(false)?);
            by_host.push(launched.elapsed());
        }
        if outcome.matches && !by_host.is_empty() {
            outcome = self.check(bench)?;
        }
        let is_by_host = by_device.len() < by_host.len();
        let times = Times::of(if is_by_host { by_host } else { by_device }, is_by_host);
        Ok(Outcome { local, times, ..outcome })
    }

    fn restore(&self, bench: &impl Bench) -> Result<()> {
        self.contents.before.iter().enumerate().try_for_each(|(block, bytes)| {
            compiling("restoring the inputs");
            bench.write(block, bytes)
        })
    }

    fn check(&self, bench: &impl Bench) -> Result<Outcome> {
        let (mut differences, mut from_opencl) = (Vec::new(), Vec::new());
        for (block, before) in self.contents.before.iter().enumerate() {
            compiling("comparing the results");
            let found = &bench.read(block)?;
            let against = |right: Option<&[Mmap]>| {
                let judge = |right: &[Mmap]| {
                    self.judge
                        .differences(block, &Comparison { before, expected: &right[block], found })
                };
                right.map(judge).unwrap_or_default()
            };
            differences.extend(against(self.contents.after.as_deref()));
            from_opencl.extend(against(self.opencl));
        }
        differences.sort_by_key(|it| it.argument);
        from_opencl.sort_by_key(|it| it.argument);
        let is_within = |it: &Difference| it.count == 0;
        let matches =
            self.contents.after.is_some() && differences.iter().chain(&from_opencl).all(is_within);
        let differences_from_opencl = self.opencl.map(|_| from_opencl);
        Ok(Outcome { matches, differences, differences_from_opencl, ..Outcome::default() })
    }
}

pub fn running() {
    doing("running the kernel");
}
