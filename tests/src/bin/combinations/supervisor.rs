//! Hands cases to a child process one at a time, and starts another child when one fails.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, ExitCode, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;
use std::{env, iter, thread};

use cl_property_tests::programs::command;

use crate::bench::Bench;
use crate::case::Case;
use crate::scene;

/// The argument that makes this program a child.
pub const WORKER: &str = "worker";

/// Tells a child's answers from what drivers print.
const ANSWER: &str = "verdict: ";

const FAILED: &str = "Failed";

/// Runs the cases whose numbers arrive on stdin. A wrong result is a panic, which ends the process.
pub fn work(cases: &[Case]) -> ExitCode {
    let bench = Bench::new();
    for line in io::stdin().lines() {
        let verdict = scene::run(&bench, &cases[line.unwrap().parse::<usize>().unwrap()]);
        println!("{ANSWER}{verdict:?}");
    }
    ExitCode::SUCCESS
}

/// Prints each case that fails, and then how often each verdict came.
pub fn run(cases: &[Case], chosen: Vec<usize>) -> ExitCode {
    let children = env::var("JOBS").map_or(1, |count| count.parse().unwrap());
    let (next, tally) = (Mutex::new(chosen.into_iter()), Mutex::new(BTreeMap::new()));
    let count = |verdict: String| *tally.lock().unwrap().entry(verdict).or_insert(0) += 1;
    let supervise = || {
        let mut worker = Worker::start();
        for index in iter::from_fn(|| next.lock().unwrap().next()) {
            count(worker.ask(index).unwrap_or_else(|cause| {
                println!("case {index} failed ({cause}): {:?}", cases[index]);
                worker = Worker::start();
                FAILED.into()
            }));
        }
        // Closing its stdin lets the last child exit, where drivers crash too.
        drop(worker.child.stdin.take());
        let status = worker.child.wait().unwrap();
        if !status.success() {
            println!("the last child failed as it ended ({status})");
            count(FAILED.into());
        }
    };
    thread::scope(|scope| (0..children).for_each(|_| _ = scope.spawn(supervise)));
    let tally = tally.into_inner().unwrap();
    tally.iter().for_each(|(verdict, count)| println!("{count} {verdict}"));
    if tally.contains_key(FAILED) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

struct Worker {
    child: Child,
    answers: Receiver<String>,
}

impl Worker {
    fn start() -> Self {
        let mut worker = command(env::current_exe().unwrap());
        // glibc then overwrites all freed memory, so that a driver which uses it crashes every time.
        worker.env("GLIBC_TUNABLES", "glibc.malloc.perturb=165:glibc.malloc.tcache_count=0");
        let mut child =
            worker.arg(WORKER).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (lines, (sender, answers)) =
            (BufReader::new(child.stdout.take().unwrap()).lines(), channel());
        thread::spawn(move || {
            lines.map_while(Result::ok).try_for_each(|line| match line.strip_prefix(ANSWER) {
                Some(answer) => sender.send(answer.to_owned()),
                None => {
                    println!("{line}");
                    Ok(())
                }
            })
        });
        Self { child, answers }
    }

    /// The case's verdict, or how the child ended.
    fn ask(&mut self, index: usize) -> Result<String, String> {
        let seconds = env::var("TEST_TIMEOUT").map_or(120, |seconds| seconds.parse().unwrap());
        let patience = Duration::from_secs(seconds);
        // A child that has died shows below.
        let _ = writeln!(self.child.stdin.as_ref().unwrap(), "{index}");
        self.answers.recv_timeout(patience).map_err(|silence| {
            let hangs = silence == RecvTimeoutError::Timeout && self.child.kill().is_ok();
            let status = self.child.wait().unwrap();
            if hangs { "it hangs".into() } else { status.to_string() }
        })
    }
}
