//! The place of one worker that tries variants. It is empty before the first variant and after a crash.

use std::time::Duration;

use anyhow::anyhow;

use super::workers::no_answer;
use crate::isolate::{Job, Message, Order, Replay, Session, Supervisor};
use crate::replay::Outcome;

pub struct Seat<'a> {
    supervisor: Supervisor<'a>,
    /// Whether a start or a build that is under way should be given up.
    is_over: &'a dyn Fn() -> bool,
    session: Option<Session>,
    pub knows_standard: bool,
    /// Why the worker could not make a check of a variant, once it has said so.
    pub unchecked: Option<String>,
}

/// Why a trial has no further step.
pub enum Stop {
    /// The variant has failed, and its worker can go on.
    Failed(Box<Outcome>),
    /// The worker has ended, with this error.
    Lost(anyhow::Error),
    /// The worker was ended, because its kernel ran for too long.
    TimedOut(anyhow::Error),
    /// The worker has crashed or hung in the run with checks of bounds, so the checks may be to blame.
    LostWithChecks(anyhow::Error),
    CalledOff,
    /// No worker can be started or reached.
    Error(anyhow::Error),
}

impl<'a> Seat<'a> {
    pub fn new(supervisor: Supervisor<'a>, is_over: &'a dyn Fn() -> bool) -> Self {
        Self { supervisor, is_over, session: None, knows_standard: false, unchecked: None }
    }

    pub fn is_empty(&self) -> bool {
        self.session.is_none()
    }

    /// Starts a worker, and waits until it has its context.
    pub fn fill(&mut self, job: &Replay) -> Result<(), Stop> {
        let session =
            self.supervisor.start(&Job::Measure(job.clone().into()), &[]).map_err(Stop::Error)?;
        self.knows_standard = false;
        self.answer(session, true).map(drop)
    }

    pub fn dismiss(&mut self) {
        self.session = None;
    }

    /// A kernel may run for `patience`, or else for the usual timeout.
    pub fn order(&mut self, order: Order, patience: Option<Duration>) -> Result<Outcome, Stop> {
        let mut session = self.session.take().ok_or_else(|| Stop::Error(no_answer(None)))?;
        session.kernel_timeout = patience;
        session.send(&order).map_err(Stop::Error)?;
        self.answer(session, matches!(order, Order::Build(_)))
    }

    /// Waits for the worker's answer, and gives it its seat back if it can go on.
    fn answer(&mut self, mut session: Session, may_give_up: bool) -> Result<Outcome, Stop> {
        let is_wanted = || !(may_give_up && (self.is_over)());
        let (mut tried, mut error) = (Outcome::default(), None);
        let how =
            session.listen_while(
                &is_wanted,
                self.supervisor.timeout,
                &mut |message| match message {
                    Message::Tried(outcome) => tried = outcome,
                    Message::NoCheck(cause) => _ = self.unchecked.get_or_insert(cause),
                    Message::Failed(words) => error = Some(anyhow!(words)),
                    _ => {}
                },
            );
        if how.is_ok() && error.is_none() {
            self.session = Some(session);
            return if tried.error.is_some() { Err(Stop::Failed(tried.into())) } else { Ok(tried) };
        } else if !is_wanted() {
            return Err(Stop::CalledOff);
        }
        let fault = session.end(how.err()).fault;
        let is_long_run = fault.as_ref().is_some_and(|it| it.is_long_run());
        let error = error.unwrap_or_else(|| no_answer(fault));
        Err(if is_long_run { Stop::TimedOut(error) } else { Stop::Lost(error) })
    }
}
