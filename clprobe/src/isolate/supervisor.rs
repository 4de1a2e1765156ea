//! The parent's side: starts a worker process for a job, and collects what comes of it.

use std::ffi::OsString;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;

use super::path_variables;
use super::protocol::{Job, Message, WORKER};
use super::session::{Ending, Fault, Session};
use crate::drivers::Restriction;

#[derive(Clone, Copy)]
pub struct Supervisor<'a> {
    /// How long one step may take.
    pub timeout: Duration,
    pub restriction: Option<&'a Restriction>,
}

pub struct Run {
    pub messages: Vec<Message>,
    pub fault: Option<Fault>,
}

/// Why a job has no result.
pub enum NoAnswer {
    /// The job ended with this error.
    Failed(String),
    /// The worker crashed or hung. The words complete "the driver ...".
    Lost(String),
}

impl Supervisor<'_> {
    /// Runs `job` in a worker, and collects its messages. A crash or a hang is part of the result:
    /// this fails only if no process can be started.
    pub fn run(&self, job: &Job) -> Result<Run> {
        let mut messages = Vec::new();
        let Ending { fault, .. } = self.follow(job, &[], &mut |message| messages.push(message))?;
        Ok(Run { messages, fault })
    }

    /// Runs a job that has one result, which is a `T`.
    pub fn ask<T: DeserializeOwned>(&self, job: &Job) -> Result<Result<T, NoAnswer>> {
        let Run { mut messages, fault } = self.run(job)?;
        Ok(match (messages.pop(), fault) {
            (Some(Message::Answer(json)), _) => Ok(serde_json::from_str(&json)?),
            (Some(Message::Failed(error)), _) => Err(NoAnswer::Failed(error)),
            (_, Some(fault)) => Err(NoAnswer::Lost(fault.to_string())),
            (_, None) => Err(NoAnswer::Lost("gave no answer".to_owned())),
        })
    }

    /// Runs `job` in a worker, and passes each message to `take` as it arrives. `tool`, unless it
    /// is empty, is the command line of a program such as `ncu` to run the worker under.
    pub fn follow(
        &self,
        job: &Job,
        tool: &[OsString],
        take: &mut dyn FnMut(Message),
    ) -> Result<Ending> {
        let mut session = self.start(job, tool)?;
        let how = session.listen(self.timeout, take).err();
        if how.is_none() && !job.runs_users_kernel() {
            return Ok(Ending::default());
        } else if how.is_none() {
            session.wait_for_exit(self.timeout);
        }
        Ok(session.end(how))
    }

    /// Starts a worker on `job`, under `tool` as in [`follow`](Self::follow).
    pub fn start(&self, job: &Job, tool: &[OsString]) -> Result<Session> {
        let name = tool.first().map_or("a child process".into(), |tool| tool.to_string_lossy());
        let session = Session::start(self.command(job, tool)?, job.runs_users_kernel());
        let session = session.with_context(|| format!("cannot start {name}"))?;
        session.send(job).map(|()| session)
    }

    fn command(&self, job: &Job, tool: &[OsString]) -> Result<Command> {
        let own = std::env::current_exe().context("cannot find this program")?;
        let words = [tool, &[own.into(), WORKER.into()]].concat();
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        self.restriction.inspect(|restriction| restriction.apply(&mut command));
        if matches!(
            job,
            Job::Build { .. }
                | Job::Study(_)
                | Job::Replay(_)
                | Job::Measure(_)
                | Job::Lines { .. }
                | Job::Rerun { .. }
        ) {
            path_variables::make_absolute(&mut command);
        }
        if matches!(job, Job::Build { .. }) {
            // A build from NVIDIA's cache has no log, which is where the register counts come from.
            command.env("CUDA_CACHE_DISABLE", "1");
        }
        Ok(command)
    }
}
