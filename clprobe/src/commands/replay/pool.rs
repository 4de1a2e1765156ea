//! Tries variants of a launch in several workers at once.
//!
//! Each worker has a context of its own, builds a variant, checks it, and then times it while no other runs
//! a kernel. So a crash costs only its own worker, and the others go on while that is replaced.

use std::sync::{Mutex, MutexGuard, Once, OnceLock, PoisonError, RwLock};
use std::thread;
use std::time::Duration;

use anyhow::Result;

use super::seat::{Seat, Stop};
use crate::inventory::Device;
use crate::isolate::{Order, Replay, Standard, Supervisor, TrialStep, Variant};
use crate::output;
use crate::replay::{Outcome, Verdict};
use crate::survey::in_parallel;

const MOST_WORKERS: usize = 16;

/// NVIDIA's driver makes contexts in turns, so workers that start all at once are all ready last.
const MOST_STARTING: usize = 3;

/// What a context takes of a device's memory, beside the launch's own.
const CONTEXT_BYTES: u64 = 600 << 20;

/// A run is stopped once it has taken this many times as long as the captured launch.
const PATIENCE: u32 = 10;

/// A kernel's first launch may load it, and the machine may be busy.
const LEAST_PATIENCE: Duration = Duration::from_secs(2);

/// Says what to try, and takes what comes of it.
pub trait Plan: Send {
    type Key;

    fn next(&mut self) -> Result<Option<(Self::Key, Variant)>>;

    /// Whether the builds that are under way should be given up.
    fn is_over(&self) -> bool;

    /// A variant whose first timed run takes longer is not run again.
    fn cutoff(&self) -> Option<Duration>;

    fn take(&mut self, key: Self::Key, outcome: Outcome) -> Result<()>;
}

/// What the variants are held to.
pub struct Terms {
    pub standard: Standard,
    /// The time of the captured launch, if a run that takes far longer is to be stopped as `Slow`.
    pub baseline: Option<Duration>,
}

pub struct Pool<'a> {
    pub job: &'a Replay,
    pub supervisor: Supervisor<'a>,
    pub device: Device<'a>,
    /// The workers start and build while the terms are being learned. `None` calls all trials off.
    pub terms: OnceLock<Option<Terms>>,
}

/// What the workers of one run share.
struct Crew<'a, P> {
    pool: &'a Pool<'a>,
    plan: Mutex<&'a mut P>,
    workers: usize,
    is_cpu: bool,
    /// First runs share the device, and a timed run has it alone.
    turns: RwLock<()>,
    starts: [Mutex<()>; MOST_STARTING],
}

/// How a trial is repeated after a mishap that may not be its variant's fault.
#[derive(Clone, Copy, Default)]
struct Retry {
    /// The run with checks of bounds has ended its worker.
    skips_bounds: bool,
    /// The other workers' kernels may have used up the time of its first run.
    starts_alone: bool,
}

impl Pool<'_> {
    /// The plan has work for at most this many workers.
    pub fn run(&self, plan: &mut impl Plan, workers: usize) -> Result<()> {
        let (workers, (turns, starts)) = (self.workers_for(workers), Default::default());
        let crew = Crew {
            pool: self,
            plan: Mutex::new(plan),
            workers,
            is_cpu: self.device.is_of_type("cpu"),
            turns,
            starts,
        };
        in_parallel(&Vec::from_iter(0..workers), workers, |number| crew.work(*number)).map(drop)
    }

    /// The time of the captured launch, once that is known.
    pub fn baseline(&self) -> Option<Duration> {
        self.terms.get()?.as_ref()?.baseline
    }

    fn workers_for(&self, wanted: usize) -> usize {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let bytes: u64 =
            self.job.capture.manifest.memory.iter().map(|it| it.before.bytes as u64).sum();
        let memory = self.device.text("CL_DEVICE_GLOBAL_MEM_SIZE").parse::<u64>().unwrap_or(0);
        let fitting =
            usize::try_from(memory / 2 / (2 * bytes + CONTEXT_BYTES)).unwrap_or(usize::MAX);
        cores.min(MOST_WORKERS).min(fitting).min(wanted).max(1)
    }
}

impl<P: Plan> Crew<'_, P> {
    fn work(&self, number: usize) -> Result<()> {
        let is_over = || matches!(self.pool.terms.get(), Some(None)) || lock(&self.plan).is_over();
        let mut seat = Seat::new(self.pool.supervisor, &is_over);
        loop {
            let Some((key, variant)) = lock(&self.plan).next()? else { return Ok(()) };
            let Some(outcome) = self.outcome(&mut seat, number, &variant)? else { return Ok(()) };
            // A failure counts only if the captured launch runs, which the terms show.
            if self.pool.terms.wait().is_none() {
                return Ok(());
            }
            lock(&self.plan).take(key, Outcome { local: variant.local, ..outcome })?;
        }
    }

    /// `None` if the trial has been called off.
    fn outcome(
        &self,
        seat: &mut Seat<'_>,
        number: usize,
        variant: &Variant,
    ) -> Result<Option<Outcome>> {
        let mut retry = Retry::default();
        loop {
            let tried = self.prepare(seat, number, variant).and_then(|()| self.trial(seat, retry));
            return Ok(Some(match tried {
                Ok(outcome) => outcome,
                Err(Stop::Failed(outcome)) => *outcome,
                Err(Stop::LostWithChecks(error)) => {
                    tell_of_no_bounds(&format!("with the checks, {error:#}"));
                    retry.skips_bounds = true;
                    continue;
                }
                Err(Stop::TimedOut(_)) if self.pool.baseline().is_some() => {
                    Outcome { verdict: Verdict::Slow, ..Outcome::default() }
                }
                Err(Stop::TimedOut(_)) if self.workers > 1 && !retry.starts_alone => {
                    retry.starts_alone = true;
                    continue;
                }
                Err(Stop::Lost(error) | Stop::TimedOut(error)) => Outcome::failed(None, error),
                Err(Stop::CalledOff) => return Ok(None),
                Err(Stop::Error(error)) => return Err(error),
            }));
        }
    }

    /// Has a worker in the seat build the variant.
    fn prepare(&self, seat: &mut Seat<'_>, number: usize, variant: &Variant) -> Result<(), Stop> {
        let terms = || self.pool.terms.wait().as_ref().ok_or(Stop::CalledOff);
        // On a CPU, an early build would slow the captured launch while that is timed.
        if self.is_cpu {
            terms()?;
        }
        let _turn = self.turn_on_the_host();
        if seat.is_empty() {
            let _starting = lock(&self.starts[number % MOST_STARTING]);
            seat.fill(self.pool.job)?;
        }
        seat.order(Order::Build(variant.clone()), None)?;
        if !std::mem::replace(&mut seat.knows_standard, true) {
            seat.order(Order::HoldTo(terms()?.standard.clone()), None)?;
        }
        Ok(())
    }

    fn check_bounds(&self, seat: &mut Seat<'_>) -> Result<(), Stop> {
        let _turn = self.turns.read();
        let checked = self.take(seat, TrialStep::CheckLocalSize);
        seat.unchecked.take().inspect(|cause| tell_of_no_bounds(cause));
        match checked {
            Err(Stop::Lost(error) | Stop::TimedOut(error)) => Err(Stop::LostWithChecks(error)),
            checked => checked.map(drop),
        }
    }

    fn trial(
        &self,
        seat: &mut Seat<'_>,
        Retry { skips_bounds, starts_alone }: Retry,
    ) -> Result<Outcome, Stop> {
        if !skips_bounds {
            self.check_bounds(seat)?;
        }
        let turn =
            (starts_alone.then(|| self.turns.write()), (!starts_alone).then(|| self.turns.read()));
        self.take(seat, TrialStep::Run)?;
        drop(turn);
        let first = self.check(seat, false)?;
        if !first.matches {
            return Ok(first);
        }
        let alone = self.turns.write();
        let cutoff_ns = lock(&self.plan).cutoff().and_then(|it| it.as_nanos().try_into().ok());
        let timed = self.take(seat, TrialStep::Time { cutoff_ns })?;
        drop(alone);
        match timed.verdict {
            Verdict::Slow => Ok(timed),
            _ => Ok(Outcome { times: timed.times, ..self.check(seat, true)? }),
        }
    }

    fn check(&self, seat: &mut Seat<'_>, was_right: bool) -> Result<Outcome, Stop> {
        let _turn = self.turn_on_the_host();
        let checked = self.take(seat, TrialStep::Check { was_right })?;
        // On a CPU, a wrong kernel may have written anywhere in its process.
        if self.is_cpu && checked.verdict == Verdict::Wrong {
            seat.dismiss();
        }
        Ok(checked)
    }

    fn take(&self, seat: &mut Seat<'_>, step: TrialStep) -> Result<Outcome, Stop> {
        let sharing = if matches!(step, TrialStep::Time { .. }) { 1 } else { self.workers as u32 };
        let patience =
            self.pool.baseline().map(|it| it.saturating_mul(PATIENCE * sharing) + LEAST_PATIENCE);
        seat.order(Order::Take(step), patience)
    }

    /// Compiling and comparing take their time from the cores that a CPU's kernels are timed on.
    fn turn_on_the_host(&self) -> Option<impl Sized> {
        self.is_cpu.then(|| self.turns.read())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Every worker finds the same cause, so only the first is told.
fn tell_of_no_bounds(cause: &str) {
    static TOLD: Once = Once::new();
    TOLD.call_once(|| {
        output::note(format_args!("a local size may stray out of its memory unseen: {cause}"))
    });
}
