//! Tries variants of a launch in several workers at once.
//!
//! Each worker has a context of its own, builds a variant, checks it, and then times it while no other uses
//! the device. So a crash costs only its own worker, and the others go on while that is replaced.

use std::sync::{Mutex, MutexGuard, PoisonError, RwLock};
use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow};

use super::workers::no_answer;
use crate::inventory::Device;
use crate::isolate::{Job, Message, Order, Replay, Session, Supervisor, Variant};
use crate::replay::{Outcome, Verdict};
use crate::survey::in_parallel;

const MOST_WORKERS: usize = 16;

/// What a context takes of a device's memory, beside the launch's own.
const CONTEXT_BYTES: u64 = 600 << 20;

/// Says what to try, and takes what comes of it.
pub trait Plan: Send {
    type Key;

    fn next(&mut self) -> Result<Option<(Self::Key, Variant)>>;

    /// A variant whose first timed run takes longer is not run again.
    fn cutoff(&self) -> Option<Duration>;

    fn take(&mut self, key: Self::Key, outcome: Outcome) -> Result<()>;
}

pub struct Pool<'a> {
    pub job: &'a Replay,
    pub supervisor: Supervisor<'a>,
    pub device: Device<'a>,
    /// How long a run may take with the device to itself. One that takes longer is `Slow`.
    pub patience: Option<Duration>,
}

/// The workers' turns on the device. Checks share it, and a timed run has it alone.
type Turns = RwLock<()>;

impl Pool<'_> {
    /// The plan has work for at most this many workers.
    pub fn run(&self, plan: &mut impl Plan, workers: usize) -> Result<()> {
        let (plan, turns, count) = (Mutex::new(plan), Turns::default(), self.workers_for(workers));
        let work = |_: &usize| {
            let mut worker = None;
            loop {
                let Some((key, variant)) = lock(&plan).next()? else { return Ok(()) };
                let local = variant.local.clone();
                let outcome =
                    self.trial(&mut worker, variant, (&turns, count), || lock(&plan).cutoff())?;
                lock(&plan).take(key, Outcome { local, ..outcome })?;
            }
        };
        in_parallel(&Vec::from_iter(0..count), count, work).map(drop)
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

    fn trial(
        &self,
        worker: &mut Option<Session>,
        variant: Variant,
        (turns, workers): (&Turns, usize),
        cutoff: impl Fn() -> Option<Duration>,
    ) -> Result<Outcome> {
        let is_cpu = self.device.is_of_type("cpu");
        // A compiler takes its time from the cores that a CPU's kernels are timed on.
        let turn = is_cpu.then(|| turns.read());
        if let Some(failure) = self.order(worker, Order::Build(variant), 1)? {
            return Ok(failure);
        }
        let turn = turn.unwrap_or_else(|| turns.read());
        let checked = self.order(worker, Order::Check, workers)?.unwrap_or_default();
        drop(turn);
        if !checked.matches {
            // On a CPU, a wrong kernel may have written anywhere in its process.
            worker.take_if(|_| is_cpu && checked.verdict == Verdict::Wrong);
            return Ok(checked);
        }
        let _alone = turns.write();
        let cutoff_ns = cutoff().and_then(|it| it.as_nanos().try_into().ok());
        Ok(self.order(worker, Order::Time { cutoff_ns }, 1)?.unwrap_or_default())
    }

    /// This many workers are `sharing` the device meanwhile.
    fn order(
        &self,
        worker: &mut Option<Session>,
        order: Order,
        sharing: usize,
    ) -> Result<Option<Outcome>> {
        let start = || self.supervisor.start(&Job::Measure(self.job.clone().into()), &[]);
        let mut session = worker.take().map_or_else(start, Ok)?;
        let timeout = self.supervisor.timeout;
        session.kernel_timeout =
            self.patience.map(|it| it.saturating_mul(sharing as u32) + LEAST_PATIENCE);
        session.send(&order)?;
        let (mut tried, mut error) = (None, None);
        let how = session.listen(timeout, &mut |message| match message {
            Message::Tried(outcome) => tried = Some(outcome),
            Message::Failed(words) => error = Some(anyhow!(words)),
            _ => {}
        });
        if how.is_ok() && error.is_none() {
            *worker = Some(session);
            return Ok(tried);
        }
        let fault = session.end(how.err()).fault;
        Ok(Some(
            match self.patience.is_some() && fault.as_ref().is_some_and(|it| it.is_long_run()) {
                true => Outcome { verdict: Verdict::Slow, ..Outcome::default() },
                false => Outcome::failed(None, error.unwrap_or_else(|| no_answer(fault))),
            },
        ))
    }
}

/// A kernel's first launch may load it, and the machine may be busy.
const LEAST_PATIENCE: Duration = Duration::from_secs(2);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
