//! Threads that run tasks one after another.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Sender, channel};
use std::{mem, thread};

use crate::error::{Error, Result};
use crate::sync::{Mutex, Rank};

pub(in crate::object) type Task = Box<dyn FnOnce() + Send>;

/// For users' code, which may block.
pub(in crate::object) static CLOSURES: Worker = Worker::new("cl-runtime events");

/// A thread that starts at its first use, and lives as long as the process.
pub(in crate::object) struct Worker {
    name: &'static str,
    tasks: Mutex<Option<Sender<Task>>>,
}

impl Worker {
    pub const fn new(name: &'static str) -> Self {
        Self { name, tasks: Mutex::new(Rank::Leaf, None) }
    }

    /// The way to give it tasks.
    pub fn start(&self) -> Result<Sender<Task>> {
        let mut tasks = self.tasks.lock();
        if let Some(sender) = &*tasks {
            return Ok(sender.clone());
        }
        let (sender, receiver) = channel::<Task>();
        spawn(self.name, Box::new(move || receiver.into_iter().for_each(survive)))?;
        Ok(tasks.insert(sender).clone())
    }
}

pub(super) fn spawn(name: &str, work: Task) -> Result<()> {
    let started = thread::Builder::new().name(name.into()).spawn(work);
    started
        .map(drop)
        .map_err(|error| Error::Other(format!("cannot start the thread `{name}`: {error}")))
}

/// A panic ends that task alone.
pub(in crate::object) fn survive(task: impl FnOnce()) {
    let payload = catch_unwind(AssertUnwindSafe(task));
    // A panic's payload may itself panic when dropped.
    mem::forget(catch_unwind(AssertUnwindSafe(|| drop(payload))));
}
