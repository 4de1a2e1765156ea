//! Checks and times a launch, whichever driver runs it.

use std::time::{Duration, Instant};

use anyhow::Result;
use memmap2::Mmap;

use super::files::map_all;
use crate::isolate::channel::{compiling, doing};
use crate::isolate::job_data::{Runs, Standard};
use crate::isolate::judge::Judge;
use crate::isolate::protocol::RUNNING;
use crate::replay::{Duel, Local, Outcome, Times, Verdict};

const FEWEST_RUNS: usize = 3;
const USUAL_RUNS: usize = 25;

/// A race may spoil only some runs, so an edit or a finalist is checked again and again for this long.
const RECHECKS: Runs = Runs::Within(Duration::from_millis(200));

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
    /// The blocks that the launch changes.
    changing: Vec<usize>,
    /// OpenCL's results, for a launch through CUDA.
    pub opencl: Option<Vec<Mmap>>,
    judge: Judge,
    runs: Runs,
}

/// The times of a launch's runs. The device's clock may not work.
#[derive(Default)]
struct Clocks {
    by_device: Vec<Duration>,
    by_host: Vec<Duration>,
}

impl Clocks {
    fn is_by_host(&self) -> bool {
        self.by_device.len() < self.by_host.len()
    }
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
        let start = map_all(&standard.start)?;
        let changes =
            |block: &usize| expected.as_ref().is_none_or(|it| it[*block][..] != start[*block][..]);
        let changing = (0..start.len()).filter(changes).collect();
        Ok(Self { start, expected, changing, opencl: None, judge, runs })
    }

    /// Whether a kernel that does nothing would fail.
    pub fn has_evidence(&self) -> bool {
        self.expected.as_ref().is_some_and(|it| self.judge.has_evidence(&self.start, it))
    }

    /// Checks the first run and the last, since a race may show only once the device is warm. `original` is
    /// timed in turns with the launch.
    pub fn run<B: Bench>(&self, bench: &B, local: Local, original: Option<&B>) -> Result<Outcome> {
        self.launch(bench, true)?;
        let mut outcome = self.judge(bench, false)?;
        let (times, against_original) = self.time_runs(bench, original)?;
        if outcome.matches && times.runs > 0 {
            outcome =
                if original.is_some() { self.recheck(bench)? } else { self.judge(bench, true)? };
        }
        Ok(Outcome { local, times, against_original, ..outcome })
    }

    /// Runs and judges a launch that has been right, until it is wrong or the time is up.
    fn recheck(&self, bench: &impl Bench) -> Result<Outcome> {
        let (start, mut done) = (Instant::now(), 0);
        loop {
            self.launch(bench, false)?;
            let outcome = self.judge(bench, true)?;
            done += 1;
            if !outcome.matches || !RECHECKS.wants_another(done, start.elapsed()) {
                return Ok(outcome);
            }
        }
    }

    /// Times a launch that has run once.
    pub fn time_runs<B: Bench>(
        &self,
        bench: &B,
        original: Option<&B>,
    ) -> Result<(Times, Option<Duel>)> {
        let original =
            original.filter(|it| self.runs.repeats() > 0 && self.launch(*it, true).is_ok());
        let (start, mut own, mut originals) =
            (Instant::now(), Clocks::default(), Clocks::default());
        while self.runs.wants_another(own.by_host.len(), start.elapsed()) {
            // Each goes first in every other turn, since a run may leave the device warmer for the next.
            let mut turn = [(Some(bench), &mut own), (original, &mut originals)];
            let shift = turn[0].1.by_host.len() % 2;
            turn.rotate_left(shift);
            for (bench, clocks) in turn {
                bench.map(|it| self.time(it, clocks)).transpose()?;
            }
        }
        let is_by_host = own.is_by_host() || originals.is_by_host();
        let [own, originals] =
            [own, originals].map(|it| if is_by_host { it.by_host } else { it.by_device });
        let duel = Duel::of(&own, &originals);
        Ok((Times::of(own, is_by_host), duel))
    }

    /// The time of one more run.
    pub fn time_once(&self, bench: &impl Bench) -> Result<Times> {
        let mut clocks = Clocks::default();
        self.time(bench, &mut clocks)?;
        let is_by_host = clocks.is_by_host();
        Ok(Times::of(if is_by_host { clocks.by_host } else { clocks.by_device }, is_by_host))
    }

    /// Judges the latest run. `was_right` is whether an earlier one was right.
    pub fn judge(&self, bench: &impl Bench, was_right: bool) -> Result<Outcome> {
        let mut outcome = self.check(bench)?;
        // Atomics may hand out places in an order that changes, even if the captured code's did not.
        if !outcome.matches && outcome.wrong().all(|it| it.is_rearranged) {
            let mut varies = was_right;
            for _ in 0..self.runs.repeats() {
                self.launch(bench, false)?;
                varies |= self.check(bench)?.differences != outcome.differences;
            }
            outcome.decide(if varies { Verdict::Unsteady } else { Verdict::Wrong });
        }
        Ok(outcome)
    }

    /// Runs the launch once, from its inputs.
    pub fn launch(&self, bench: &impl Bench, is_first: bool) -> Result<()> {
        bench.restore(self.start.iter().map(|block| &block[..]))?;
        bench.launch(is_first).map(drop)
    }

    /// A block that right code leaves as it is needs no restoring. Wrong code shows in the check.
    fn time(&self, bench: &impl Bench, clocks: &mut Clocks) -> Result<()> {
        compiling("restoring the inputs");
        self.changing.iter().try_for_each(|block| bench.write(*block, &self.start[*block]))?;
        let launched = Instant::now();
        clocks.by_device.extend(bench.launch(false)?);
        clocks.by_host.push(launched.elapsed());
        Ok(())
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
    doing(RUNNING);
}
