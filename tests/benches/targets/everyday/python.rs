//! A Python process that times one batch of pyopencl's calls on each request.

use std::cell::RefCell;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

const SCRIPT: &str = include_str!("pyopencl_peer.py");

pub struct Python(RefCell<(Child, BufReader<ChildStdout>)>);

impl Python {
    /// `None`, with a note, if `python3` has no pyopencl or that does not find the device.
    pub fn start(platform: &str, device: &str) -> Option<Self> {
        let mut command = Command::new("python3");
        command.args(["-c", SCRIPT, platform, device]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let python = command.spawn().ok().map(|mut child| {
            let replies = BufReader::new(child.stdout.take().unwrap());
            Self(RefCell::new((child, replies)))
        });
        let greeting = python.as_ref().map_or("there is no python3".to_owned(), Self::reply);
        if greeting != "ready" {
            eprintln!("pyopencl is left out: {greeting}");
            return None;
        }
        python
    }

    /// Sets up the job for later batches, and checks its result. Gives the number of its calls
    /// that pyopencl can make, which is 1 for any job but a list of queries.
    pub fn prepare(&self, job: &str, numbers: impl IntoIterator<Item = usize>) -> usize {
        let numbers = Vec::from_iter(numbers.into_iter().map(|it| it.to_string()));
        self.ask(&format!("prepare {job} {}", numbers.join(" "))) as usize
    }

    /// The time of so many operations of the prepared job, by Python's own clock.
    pub fn batch(&self, operations: u32) -> Duration {
        Duration::from_nanos(self.ask(&format!("time {operations}")))
    }

    fn ask(&self, request: &str) -> u64 {
        writeln!(self.0.borrow_mut().0.stdin.as_mut().unwrap(), "{request}").unwrap();
        self.reply().parse().unwrap_or_else(|_| panic!("pyopencl failed at `{request}`"))
    }

    fn reply(&self) -> String {
        let mut line = String::new();
        self.0.borrow_mut().1.read_line(&mut line).unwrap();
        line.trim().to_owned()
    }
}

impl Drop for Python {
    /// The wait closes the script's input, which ends it.
    fn drop(&mut self) {
        let _ = self.0.get_mut().0.wait();
    }
}
