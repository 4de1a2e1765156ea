//! Checks and times a launch, whichever driver runs it.

use std::time::{Duration, Instant};

use anyhow::Result;
use memmap2::Mmap;

use super::files::map_all;
use crate::isolate::channel::{compiling, doing};
use crate::isolate::job_data::{Runs, Standard};
use crate::isolate::judge::Judge;
use crate::replay::{Local, Outcome, Times, Verdict};

const FEWEST_RUNS: usize = 3;
const USUAL_RUNS: usize = 25;

pub trait Bench {
    fn write(&self, block: usize, bytes: &[u8]) -> Result<()>;

    /// Launches and waits. Gives the kernel's time by the device's clock, if that clock works.
    fn launch(&self, is_first: bool) -> Result<Option<Duration>>;

    fn read(&self, block: usize) -> Result<Vec<u8>>;

    /// Gives each block of memory its contents.
    fn restore<'a>(&self, blocks: impl IntoIterator<Item = &'a [u8]>) -> Result<()> {
        blocks.into_iter().enumerate().try_for_each(|(block, bytes)| {
            compiling("restoring the inputs");
            self.write(block, bytes)
        })
    }
}

pub struct Trial {
    start: Vec<Mmap>,
    expected: Option<Vec<Mmap>>,
    /// OpenCL's results, for a launch through CUDA.
    pub opencl: Option<Vec<Mmap>>,
    judge: Judge,
    runs: Runs,
}

impl Runs {
    pub fn wants_another(self, done: usize, spent: Duration) -> bool {
        match self {
            Self::Exactly(runs) => done < runs,
            Self::Within(time) => done < FEWEST_RUNS || done < USUAL_RUNS && spent < time,
        }
    }

    /// How often to repeat a launch to see whether its results vary. A tool is to see only one run.
    fn repeats(self) -> usize {
        if matches!(self, Self::Exactly(0)) { 0 } else { FEWEST_RUNS }
    }
}

impl Trial {
    pub fn new(standard: &Standard, judge: Judge, runs: Runs) -> Result<Self> {
        let expected = standard.expected.as_deref().map(map_all).transpose()?;
        Ok(Self { start: map_all(&standard.start)?, expected, opencl: None, judge, runs })
    }

    /// Whether a kernel that does nothing would fail.
    pub fn has_evidence(&self) -> bool {
        self.expected.as_ref().is_some_and(|it| self.judge.has_evidence(&self.start, it))
    }

    /// Checks the first run and the last, since a race may show only once the device is warm. If
    /// `times_wrong` is false, a launch whose first results are wrong is not timed.
    pub fn run(&self, bench: &impl Bench, local: Local, times_wrong: bool) -> Result<Outcome> {
        self.launch(bench, true)?;
        let (mut outcome, mut times) = (self.check(bench)?, Times::default());
        let mut varies = false;
        if outcome.matches || times_wrong {
            times = self.time(bench)?;
        }
        if outcome.matches && times.runs > 0 {
            outcome = self.check(bench)?;
            varies = !outcome.matches;
        }
        // Atomics may hand out places in an order that changes, even if the captured code's did not.
        if !outcome.matches && outcome.wrong().all(|it| it.is_rearranged) {
            for _ in 0..self.runs.repeats() {
                self.launch(bench, false)?;
                varies |= self.check(bench)?.differences != outcome.differences;
            }
            outcome.decide(if varies { Verdict::Unsteady } else { Verdict::Wrong });
        }
        Ok(Outcome { local, times, ..outcome })
    }

    /// Gives the launch's time by the device's clock, if that works, and by the host's.
    fn launch(&self, bench: &impl Bench, is_first: bool) -> Result<(Option<Duration>, Duration)> {
        bench.restore(self.start.iter().map(|block| &block[..]))?;
        let launched = Instant::now();
        Ok((bench.launch(is_first)?, launched.elapsed()))
    }

    fn time(&self, bench: &impl Bench) -> Result<Times> {
        let (start, mut by_device, mut by_host) = (Instant::now(), Vec::new(), Vec::new());
        while self.runs.wants_another(by_host.len(), start.elapsed()) {
            let (device, host) = self.launch(bench, false)?;
            by_device.extend(device);
            by_host.push(host);
        }
        let is_by_host = by_device.len() < by_host.len();
        Ok(Times::of(if is_by_host { by_host } else { by_device }, is_by_host))
    }

    fn check(&self, bench: &impl Bench) -> Result<Outcome> {
        let (mut differences, mut from_opencl) = (Vec::new(), Vec::new());
        for (block, start) in self.start.iter().enumerate() {
            compiling("comparing the results");
            let found = &bench.read(block)?;
            for (list, right) in
                [(&mut differences, &self.expected), (&mut from_opencl, &self.opencl)]
            {
                let Some(right) = right else { continue };
                list.extend(self.judge.differences(block, [start, &right[block], found]));
                list.sort_by_key(|it| it.argument);
            }
        }
        let differences_from_opencl = self.opencl.as_ref().map(|_| from_opencl);
        let mut outcome = Outcome { differences, differences_from_opencl, ..Outcome::default() };
        let is_wrong = outcome.wrong().next().is_some();
        outcome.decide(if is_wrong { Verdict::Wrong } else { Verdict::Right });
        Ok(outcome)
    }
}

pub fn running() {
    doing("running the kernel");
}
