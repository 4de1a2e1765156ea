//! Starts the workers of a replay, and gathers what they found.

use std::ffi::OsString;
use std::process::ExitStatus;

use anyhow::{Result, anyhow, bail};

use crate::isolate::{Ending, Fault, Job, Message, Prepared, Replay, Supervisor};
use crate::output;
use crate::replay::{Duel, Outcome};

/// A worker that runs under a tool gets this multiple of the timeout.
const TOOL_PATIENCE: u32 = 60;

/// Luck favours the same kernel in all of this many processes one time in 32.
const MOST_DUELS: usize = 6;

/// The supervisor for a worker that runs under the command line `tool`, which may be empty.
pub fn supervisor_under<'a>(tool: &[OsString], plain: Supervisor<'a>) -> Supervisor<'a> {
    let patience = if tool.is_empty() { 1 } else { TOOL_PATIENCE };
    Supervisor { timeout: plain.timeout.saturating_mul(patience), ..plain }
}

pub struct Workers<'a> {
    pub supervisor: Supervisor<'a>,
    /// The command line of the tool that the last worker runs under, if any.
    pub tool: Option<Vec<OsString>>,
    /// The exit status of the latest worker, if it ended by itself.
    pub status: Option<ExitStatus>,
}

pub struct Tried {
    pub prepared: Prepared,
    /// An outcome for each local size. There is at least one.
    pub opencl: Vec<Outcome>,
    pub cuda: Option<Outcome>,
}

impl Workers<'_> {
    /// Runs the launch through OpenCL, and then through CUDA if that was asked for. CUDA runs even
    /// if the kernel has crashed OpenCL's worker, because a tool may then tell why.
    pub fn try_all(&mut self, job: &Replay) -> Result<Tried> {
        let (prepared, opencl) = self.through_opencl(job)?;
        let opencl = self.without_luck(job, opencl)?;
        let has_opencl_results = opencl.error.is_none();
        let cuda = job
            .for_cuda
            .is_some()
            .then(|| self.through_cuda(job, prepared.clone(), has_opencl_results));
        Ok(Tried { prepared, opencl: vec![opencl], cuda: cuda.transpose()? })
    }

    /// Repeats a close duel in fresh workers, until it shows no difference or that is beyond doubt.
    fn without_luck(&mut self, job: &Replay, mut outcome: Outcome) -> Result<Outcome> {
        let mut duels = Vec::from_iter(outcome.against_original.filter(|_| self.tool.is_none()));
        while (1..MOST_DUELS).contains(&duels.len())
            && outcome.matches
            && outcome.against_original.is_some_and(|it| it.may_be_luck())
        {
            (_, outcome) = self.through_opencl(job)?;
            let Some(duel) = outcome.against_original else { break };
            duels.push(duel);
            outcome.against_original = Duel::spanning(&mut duels);
        }
        Ok(outcome)
    }

    /// Tries the first local size.
    fn through_opencl(&mut self, job: &Replay) -> Result<(Prepared, Outcome)> {
        let (mut prepared, mut tried) = (None, None);
        let fault = self.run(&Job::Replay(job.clone().into()), &mut |message| match message {
            Message::Prepared(told) => prepared = Some(told),
            Message::Tried(outcome) => tried = Some(outcome),
            _ => {}
        })?;
        let Some(prepared) = prepared else { return Err(no_answer(fault)) };
        let local = prepared.locals.first().cloned().flatten();
        Ok((prepared, tried.unwrap_or_else(|| Outcome::failed(local, no_answer(fault)))))
    }

    fn through_cuda(
        &mut self,
        job: &Replay,
        prepared: Prepared,
        has_opencl_results: bool,
    ) -> Result<Outcome> {
        let (local, mut tried) = (prepared.locals.first().cloned().flatten(), None);
        let job = Job::CudaReplay { job: job.clone().into(), prepared, has_opencl_results };
        let fault = self.run(&job, &mut |message| {
            if let Message::Tried(outcome) = message {
                tried = Some(outcome);
            }
        })?;
        Ok(tried.unwrap_or_else(|| Outcome::failed(local, no_answer(fault))))
    }

    /// Fails if the worker says that it cannot run the launch at all.
    fn run(&mut self, job: &Job, take: &mut dyn FnMut(Message)) -> Result<Option<Fault>> {
        let is_last = !matches!(job, Job::Replay(job) if job.for_cuda.is_some());
        let tool = self.tool.as_deref().filter(|_| is_last).unwrap_or_default();
        let (supervisor, mut refusal) = (supervisor_under(tool, self.supervisor), None);
        let Ending { fault, status } =
            supervisor.follow(job, tool, &mut |message| match message {
                Message::NotBuilt { .. } | Message::Failed(_) => refusal = Some(message),
                other => take(other),
            })?;
        self.status = status;
        match refusal {
            Some(Message::NotBuilt { status, log }) => {
                output::pass_on(&log);
                bail!("the kernel did not build: {status}")
            }
            Some(Message::Failed(error)) => bail!(error),
            _ => Ok(fault),
        }
    }
}

pub fn no_answer(fault: Option<Fault>) -> anyhow::Error {
    match fault {
        Some(fault) if fault.is_hang() => anyhow!("the replay {fault}: --timeout gives it longer"),
        Some(fault) => anyhow!("the replay {fault}"),
        None => anyhow!("the driver gave no answer"),
    }
}
