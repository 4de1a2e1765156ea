//! The parent's side: starts a worker process, reads its messages, and kills it if it hangs.

use std::ffi::OsString;
use std::fmt;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;

use super::noise::Noise;
use super::path_variables;
use super::protocol::{Job, MARK, Message, Step, WORKER};
use super::system::{self, ProcessTree};
use crate::drivers::Restriction;

/// A build gets this multiple of the timeout.
const COMPILER_PATIENCE: u32 = 12;

/// How often to check whether a silent worker has died. Its pipe does not tell, because a process
/// that the worker forked can keep the pipe open.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// How long to wait for a killed worker. A process that is stuck in the operating system's kernel
/// does not die at once.
const GRACE: Duration = Duration::from_secs(2);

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

#[derive(Default)]
pub struct Ending {
    pub fault: Option<Fault>,
    /// The worker's exit status, if it ended by itself and was not killed.
    pub status: Option<ExitStatus>,
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub step: Step,
    how: How,
    /// The last line that the driver printed.
    last_words: String,
}

#[derive(Clone, Debug)]
enum How {
    Crashed(ExitStatus),
    Hung(Duration),
}

impl Fault {
    pub fn is_hang(&self) -> bool {
        matches!(self.how, How::Hung(_))
    }

    /// What the driver did, for a message, such as "hung for 10s".
    pub fn verb(&self) -> String {
        match self.how {
            How::Crashed(status) if !system::is_crash(status) => {
                format!("ended the process ({status})")
            }
            How::Crashed(status) => format!("crashed ({status})"),
            How::Hung(time) => format!("hung for {time:?}"),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.verb(), self.step)?;
        if self.last_words.is_empty() {
            Ok(())
        } else {
            write!(f, ", after printing {:?}", self.last_words)
        }
    }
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
        let (line, mut command) = (serde_json::to_string(job)? + "\n", self.command(job, tool)?);
        let name = tool.first().map_or("a child process".into(), |tool| tool.to_string_lossy());
        let spawned = ProcessTree::spawn(&mut command);
        let (child, tree) = spawned.with_context(|| format!("cannot start {name}"))?;
        let mut worker = Worker { child, tree: Some(tree) };
        let (sender, receiver) = channel();
        let (stdout, stderr) = (worker.child.stdout.take(), worker.child.stderr.take());
        let noise = Arc::new(Noise::new(job.runs_users_kernel()));
        let (of_stdout, of_stderr) = (Arc::clone(&noise), Arc::clone(&noise));
        let listeners = [
            thread::Builder::new()
                .spawn(move || stdout.map(|pipe| forward_messages(pipe, sender, &of_stdout)))?,
            thread::Builder::new().spawn(move || stderr.map(|pipe| of_stderr.listen(pipe)))?,
        ];
        // The worker ends when its stdin closes, so the pipe stays open. If this write fails, the
        // worker has died, which is reported as a crash below.
        let _ = worker.child.stdin.as_ref().map(|mut stdin| stdin.write_all(line.as_bytes()));

        let mut step = Step::default();
        let how = loop {
            let is_compiling = matches!(step, Step::Doing { compiles: true, .. });
            let patience =
                self.timeout.saturating_mul(if is_compiling { COMPILER_PATIENCE } else { 1 });
            match worker.next(&receiver, patience) {
                Ok(Message::Done) if !job.runs_users_kernel() => return Ok(Ending::default()),
                Ok(Message::Done) => {
                    wait_until(self.timeout, || worker.status().is_some());
                    break None;
                }
                Ok(Message::Step(next)) => step = next,
                Ok(message) => take(message),
                Err(how) => break Some(how),
            }
        };
        let status = worker.status();
        drop(worker);
        wait_until(POLL_INTERVAL, || listeners.iter().all(|it| it.is_finished()));
        let fault = how.map(|how| Fault { step, how, last_words: noise.last_words() });
        Ok(Ending { fault, status })
    }

    fn command(&self, job: &Job, tool: &[OsString]) -> Result<Command> {
        let own = std::env::current_exe().context("cannot find this program")?;
        let words = [tool, &[own.into(), WORKER.into()]].concat();
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        self.restriction.inspect(|restriction| restriction.apply(&mut command));
        if matches!(job, Job::Build { .. } | Job::Study(_) | Job::Replay(_)) {
            path_variables::make_absolute(&mut command);
        }
        if matches!(job, Job::Build { .. }) {
            // A build from NVIDIA's cache has no log, which is where the register counts come from.
            command.env("CUDA_CACHE_DISABLE", "1");
        }
        Ok(command)
    }
}

/// A running worker. Dropping it kills the process, and every process that its drivers have
/// started.
struct Worker {
    child: Child,
    tree: Option<ProcessTree>,
}

impl Worker {
    fn status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok()?
    }

    fn next(&mut self, messages: &Receiver<Message>, patience: Duration) -> Result<Message, How> {
        let start = Instant::now();
        while let Some(left) = patience.checked_sub(start.elapsed()) {
            match messages.recv_timeout(left.min(POLL_INTERVAL)) {
                Ok(message) => return Ok(message),
                Err(RecvTimeoutError::Disconnected) => thread::sleep(Duration::from_millis(1)),
                Err(RecvTimeoutError::Timeout) => {}
            }
            if let Some(status) = self.status() {
                return messages.recv_timeout(POLL_INTERVAL).or(Err(How::Crashed(status)));
            }
        }
        Err(How::Hung(patience))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        drop(self.tree.take());
        let _ = self.child.kill();
        wait_until(GRACE, || !matches!(self.child.try_wait(), Ok(None)));
    }
}

fn wait_until(patience: Duration, mut is_over: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_over() && start.elapsed() < patience {
        thread::sleep(Duration::from_micros(100));
    }
}

fn forward_messages(pipe: impl Read, to: Sender<Message>, noise: &Noise) {
    for line in BufReader::new(pipe).split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line);
        match line.split_once(MARK).map(|(_, json)| serde_json::from_str(json)) {
            Some(Ok(message)) => _ = to.send(message),
            _ => noise.show(&line),
        }
    }
}
