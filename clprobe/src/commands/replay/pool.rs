//! Tries variants of a launch in several workers at once.
//!
//! Each worker has a context of its own, builds a variant, checks it, and then times it while no other runs
//! a kernel. So a crash costs only its own worker, and the others go on while that is replaced.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError, RwLock};
use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow};

use super::workers::no_answer;
use crate::inventory::Device;
use crate::isolate::{
    Job, Message, Order, Replay, Session, Standard, Supervisor, TrialStep, Variant,
};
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
    /// First runs share the device, and a timed run has it alone.
    turns: RwLock<()>,
    starts: [Mutex<()>; MOST_STARTING],
}

/// The place of one worker, which is empty before the first variant and after a crash.
struct Seat {
    number: usize,
    session: Option<Session>,
    knows_standard: bool,
}

/// Why a trial has no further step.
enum Stop {
    Ended(Box<Outcome>),
    /// A run has outlasted `--timeout`.
    TimedOut(Box<Outcome>),
    CalledOff,
    /// No worker can be started or reached.
    Error(anyhow::Error),
}

impl Pool<'_> {
    /// The plan has work for at most this many workers.
    pub fn run(&self, plan: &mut impl Plan, workers: usize) -> Result<()> {
        let (workers, (turns, starts)) = (self.workers_for(workers), Default::default());
        let crew = Crew { pool: self, plan: Mutex::new(plan), workers, turns, starts };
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
        let mut seat = Seat { number, session: None, knows_standard: false };
        loop {
            let Some((key, variant)) = lock(&self.plan).next()? else { return Ok(()) };
            let local = variant.local.clone();
            let tried = match self.trial(&mut seat, variant.clone(), false) {
                // The other workers' kernels may have used up its time.
                Err(Stop::TimedOut(_)) if self.workers > 1 => self.trial(&mut seat, variant, true),
                tried => tried,
            };
            let outcome = match tried {
                Ok(outcome) => outcome,
                Err(Stop::Ended(outcome) | Stop::TimedOut(outcome)) => *outcome,
                Err(Stop::CalledOff) => return Ok(()),
                Err(Stop::Error(error)) => return Err(error),
            };
            // A failure counts only if the captured launch runs, which the terms show.
            if self.pool.terms.wait().is_none() {
                return Ok(());
            }
            lock(&self.plan).take(key, Outcome { local, ..outcome })?;
        }
    }

    fn trial(
        &self,
        seat: &mut Seat,
        variant: Variant,
        starts_alone: bool,
    ) -> Result<Outcome, Stop> {
        let terms = || self.pool.terms.wait().as_ref().ok_or(Stop::CalledOff);
        // Compiling and comparing take their time from the cores that a CPU's kernels are timed on.
        let is_cpu = self.pool.device.is_of_type("cpu");
        let turn_on_the_host = || is_cpu.then(|| self.turns.read());
        if is_cpu {
            terms()?;
        }
        let turn = turn_on_the_host();
        self.start(seat)?;
        self.order(seat, Order::Build(variant))?;
        if !std::mem::replace(&mut seat.knows_standard, true) {
            self.order(seat, Order::HoldTo(terms()?.standard.clone()))?;
        }
        drop(turn);
        let turn =
            (starts_alone.then(|| self.turns.write()), (!starts_alone).then(|| self.turns.read()));
        self.order(seat, Order::Take(TrialStep::Run))?;
        drop(turn);

        let check = |seat: &mut Seat, was_right| {
            let _turn = turn_on_the_host();
            let checked = self.order(seat, Order::Take(TrialStep::Check { was_right }))?;
            // On a CPU, a wrong kernel may have written anywhere in its process.
            seat.session.take_if(|_| is_cpu && checked.verdict == Verdict::Wrong);
            Ok(checked)
        };
        let first = check(seat, false)?;
        if !first.matches {
            return Ok(first);
        }
        let alone = self.turns.write();
        let cutoff_ns = lock(&self.plan).cutoff().and_then(|it| it.as_nanos().try_into().ok());
        let timed = self.order(seat, Order::Take(TrialStep::Time { cutoff_ns }))?;
        drop(alone);
        match timed.verdict {
            Verdict::Slow => Ok(timed),
            _ => Ok(Outcome { times: timed.times, ..check(seat, true)? }),
        }
    }

    /// Fills an empty seat, and waits until the new worker has its context.
    fn start(&self, seat: &mut Seat) -> Result<(), Stop> {
        if seat.session.is_none() {
            let _starting = lock(&self.starts[seat.number % MOST_STARTING]);
            let job = Job::Measure(self.pool.job.clone().into());
            let session = self.pool.supervisor.start(&job, &[]).map_err(Stop::Error)?;
            seat.knows_standard = false;
            self.answer(seat, session, true)?;
        }
        Ok(())
    }

    fn order(&self, seat: &mut Seat, order: Order) -> Result<Outcome, Stop> {
        let mut session = seat.session.take().ok_or_else(|| Stop::Error(no_answer(None)))?;
        let sharing = if matches!(order, Order::Take(TrialStep::Time { .. })) {
            1
        } else {
            self.workers as u32
        };
        session.kernel_timeout =
            self.pool.baseline().map(|it| it.saturating_mul(PATIENCE * sharing) + LEAST_PATIENCE);
        session.send(&order).map_err(Stop::Error)?;
        self.answer(seat, session, matches!(order, Order::Build(_)))
    }

    /// Waits for the worker's answer, and gives it its seat back if it can go on.
    fn answer(
        &self,
        seat: &mut Seat,
        mut session: Session,
        may_give_up: bool,
    ) -> Result<Outcome, Stop> {
        let is_over = || matches!(self.pool.terms.get(), Some(None)) || lock(&self.plan).is_over();
        let is_wanted = || !(may_give_up && is_over());
        let (mut tried, mut error) = (Outcome::default(), None);
        let how = session.listen_while(&is_wanted, self.pool.supervisor.timeout, &mut |message| {
            match message {
                Message::Tried(outcome) => tried = outcome,
                Message::Failed(words) => error = Some(anyhow!(words)),
                _ => {}
            }
        });
        if how.is_ok() && error.is_none() {
            seat.session = Some(session);
            return if tried.error.is_some() { Err(Stop::Ended(tried.into())) } else { Ok(tried) };
        } else if !is_wanted() {
            return Err(Stop::CalledOff);
        }
        let fault = session.end(how.err()).fault;
        let is_long_run = fault.as_ref().is_some_and(|it| it.is_long_run());
        let failure = Outcome::failed(None, error.unwrap_or_else(|| no_answer(fault))).into();
        Err(match (is_long_run, self.pool.baseline()) {
            (false, _) => Stop::Ended(failure),
            (true, None) => Stop::TimedOut(failure),
            (true, Some(_)) => {
                Stop::Ended(Outcome { verdict: Verdict::Slow, ..Outcome::default() }.into())
            }
        })
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
