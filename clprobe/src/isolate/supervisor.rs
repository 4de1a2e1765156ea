//! The tool's side: starts a worker, listens, and ends it.

use std::fmt;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::path_variables;
use super::protocol::{Job, MARK, Message, Step, WORKER};
use crate::drivers::Restriction;

/// How many times the timeout a compiler gets.
const COMPILER_PATIENCE: u32 = 12;

/// How often to look whether a silent worker is dead. A process that it forked can keep its pipe open.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// A process that is stuck in the kernel does not die at once, even when killed.
const GRACE: Duration = Duration::from_secs(2);

const LAST_WORDS_BYTES: usize = 300;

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

    /// Such as "hung for 10s".
    pub fn verb(&self) -> String {
        match self.how {
            How::Crashed(status) if status.code().is_some() => {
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
    /// Fails only if no process can be started.
    pub fn run(&self, job: &Job) -> Result<Run> {
        let mut worker =
            Worker(self.command(job)?.spawn().context("cannot start a child process")?);
        let (sender, receiver) = channel();
        let (stdout, stderr) = (worker.0.stdout.take(), worker.0.stderr.take());
        let noise = Arc::new(Mutex::new(Vec::new()));
        let kept = Arc::clone(&noise);
        thread::Builder::new()
            .spawn(move || stdout.map(|stdout| forward_messages(stdout, sender)))?;
        let listener = thread::Builder::new()
            .spawn(move || stderr.map(|stderr| keep_the_end(stderr, &kept)))?;
        // The pipe stays open: the worker ends when it closes. A failure here shows as a crash.
        let job = serde_json::to_string(job)? + "\n";
        let _ = worker.0.stdin.as_ref().map(|mut stdin| stdin.write_all(job.as_bytes()));

        let (mut messages, mut step) = (Vec::new(), Step::default());
        let how = loop {
            let is_compiling = matches!(step, Step::Doing { compiles: true, .. });
            let patience =
                self.timeout.saturating_mul(if is_compiling { COMPILER_PATIENCE } else { 1 });
            match worker.next(&receiver, patience) {
                Ok(Message::Done) => return Ok(Run { messages, fault: None }),
                Ok(Message::Step(next)) => step = next,
                Ok(message) => messages.push(message),
                Err(how) => break how,
            }
        };
        drop(worker);
        wait_until(POLL_INTERVAL, || listener.is_finished());
        let noise = noise
            .lock()
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
            .unwrap_or_default();
        let last_words = noise.trim().lines().last().unwrap_or_default().to_owned();
        Ok(Run { messages, fault: Some(Fault { step, how, last_words }) })
    }

    fn command(&self, job: &Job) -> Result<Command> {
        let mut command =
            Command::new(std::env::current_exe().context("cannot find this program")?);
        command.arg(WORKER).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        self.restriction.inspect(|restriction| restriction.apply(&mut command));
        if matches!(job, Job::Build { .. }) {
            path_variables::make_absolute(&mut command);
        }
        Ok(command)
    }
}

/// Dropping it kills the process, and all that its drivers have started.
struct Worker(Child);

impl Worker {
    fn next(&mut self, messages: &Receiver<Message>, patience: Duration) -> Result<Message, How> {
        let start = Instant::now();
        while let Some(left) = patience.checked_sub(start.elapsed()) {
            match messages.recv_timeout(left.min(POLL_INTERVAL)) {
                Ok(message) => return Ok(message),
                Err(RecvTimeoutError::Disconnected) => thread::sleep(Duration::from_millis(1)),
                Err(RecvTimeoutError::Timeout) => {}
            }
            if let Ok(Some(status)) = self.0.try_wait() {
                return messages.recv_timeout(POLL_INTERVAL).or(Err(How::Crashed(status)));
            }
        }
        Err(How::Hung(patience))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        #[cfg(unix)]
        // SAFETY: this only sends a signal, to the group that the worker leads.
        unsafe {
            libc::killpg(self.0.id().cast_signed(), libc::SIGKILL)
        };
        let _ = self.0.kill();
        wait_until(GRACE, || !matches!(self.0.try_wait(), Ok(None)));
    }
}

fn wait_until(patience: Duration, mut is_over: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_over() && start.elapsed() < patience {
        thread::sleep(Duration::from_micros(100));
    }
}

fn forward_messages(pipe: impl Read, to: Sender<Message>) {
    for line in BufReader::new(pipe).split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line);
        if let Some(Ok(message)) = line.split_once(MARK).map(|(_, json)| serde_json::from_str(json))
        {
            let _ = to.send(message);
        }
    }
}

fn keep_the_end(mut pipe: impl Read, kept: &Mutex<Vec<u8>>) {
    let mut buffer = [0; 4096];
    while let (Ok(length @ 1..), Ok(mut kept)) = (pipe.read(&mut buffer), kept.lock()) {
        kept.extend(&buffer[..length]);
        let excess = kept.len().saturating_sub(LAST_WORDS_BYTES);
        kept.drain(..excess);
    }
}
