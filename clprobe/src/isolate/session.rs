//! A running worker: reads its messages, and kills it if it hangs.

use std::fmt;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, Command, ExitStatus};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::Serialize;

use super::noise::Noise;
use super::protocol::{MARK, Message, RUNNING, Step};
use super::system::{self, ProcessTree};

/// A build gets this multiple of the timeout.
const COMPILER_PATIENCE: u32 = 12;

/// How often to check whether a silent worker has died. Its pipe does not tell, because a process
/// that the worker forked can keep the pipe open.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// How long to wait for a killed worker. A process that is stuck in the operating system's kernel
/// does not die at once.
const GRACE: Duration = Duration::from_secs(2);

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
pub enum How {
    Crashed(ExitStatus),
    Hung(Duration),
}

impl Fault {
    pub fn is_hang(&self) -> bool {
        matches!(self.how, How::Hung(_))
    }

    /// Whether the kernel itself has run for too long, and not its compiler.
    pub fn is_long_run(&self) -> bool {
        self.is_hang()
            && matches!(&self.step, Step::Doing { what, compiles: false } if what == RUNNING)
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

pub struct Session {
    worker: Worker,
    messages: Receiver<Message>,
    noise: Arc<Noise>,
    listeners: [JoinHandle<Option<()>>; 2],
    step: Step,
    /// How long a kernel may run, if not for the usual timeout.
    pub kernel_timeout: Option<Duration>,
}

impl Session {
    pub(super) fn start(mut command: Command, shows_output: bool) -> io::Result<Self> {
        let (child, tree) = ProcessTree::spawn(&mut command)?;
        let mut worker = Worker { child, tree: Some(tree) };
        let (sender, messages) = channel();
        let (stdout, stderr) = (worker.child.stdout.take(), worker.child.stderr.take());
        let noise = Arc::new(Noise::new(shows_output));
        let (of_stdout, of_stderr) = (Arc::clone(&noise), Arc::clone(&noise));
        let listeners = [
            thread::Builder::new()
                .spawn(move || stdout.map(|pipe| forward_messages(pipe, sender, &of_stdout)))?,
            thread::Builder::new().spawn(move || stderr.map(|pipe| of_stderr.listen(pipe)))?,
        ];
        Ok(Self { worker, messages, noise, listeners, step: Step::default(), kernel_timeout: None })
    }

    /// Gives the worker a line of JSON.
    pub fn send(&self, work: &impl Serialize) -> Result<()> {
        let line = serde_json::to_string(work)? + "\n";
        // The worker ends when its stdin closes, so the pipe stays open. If this write fails, the
        // worker has died, which `listen` reports as a crash.
        let _ = self.worker.child.stdin.as_ref().map(|mut stdin| stdin.write_all(line.as_bytes()));
        Ok(())
    }

    /// Passes each message to `take`, until the worker is done. One step may take `timeout`.
    pub fn listen(&mut self, timeout: Duration, take: &mut dyn FnMut(Message)) -> Result<(), How> {
        self.listen_while(&|| true, timeout, take)
    }

    /// As [`listen`](Self::listen), but the worker counts as hung as soon as its work is not wanted.
    pub fn listen_while(
        &mut self,
        is_wanted: &dyn Fn() -> bool,
        timeout: Duration,
        take: &mut dyn FnMut(Message),
    ) -> Result<(), How> {
        loop {
            let patience = match &self.step {
                Step::Doing { compiles: true, .. } => timeout.saturating_mul(COMPILER_PATIENCE),
                Step::Doing { what, .. } if what == RUNNING => {
                    self.kernel_timeout.unwrap_or(timeout)
                }
                _ => timeout,
            };
            match self.worker.next(&self.messages, patience, is_wanted)? {
                Message::Done => return Ok(()),
                Message::Step(next) => self.step = next,
                message => take(message),
            }
        }
    }

    /// Closes the worker's stdin, at which it ends.
    pub fn hang_up(&mut self) {
        self.worker.child.stdin = None;
    }

    pub fn wait_for_exit(&mut self, patience: Duration) {
        wait_until(patience, || self.worker.status().is_some());
    }

    /// Kills the worker. `how` is the error of [`listen`](Self::listen), if there was one.
    pub fn end(self, how: Option<How>) -> Ending {
        let Self { mut worker, noise, listeners, step, .. } = self;
        let status = worker.status();
        drop(worker);
        wait_until(POLL_INTERVAL, || listeners.iter().all(|it| it.is_finished()));
        Ending { fault: how.map(|how| Fault { step, how, last_words: noise.last_words() }), status }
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

    fn next(
        &mut self,
        messages: &Receiver<Message>,
        patience: Duration,
        is_wanted: &dyn Fn() -> bool,
    ) -> Result<Message, How> {
        let start = Instant::now();
        while let Some(left) = patience.checked_sub(start.elapsed()).filter(|_| is_wanted()) {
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
