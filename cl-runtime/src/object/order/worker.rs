//! Threads that run tasks one after another.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Condvar;
use std::{mem, thread};

use crate::error::{Error, Result};
use crate::sync::{Mutex, Rank};

pub(in crate::object) type Task = Box<dyn FnOnce() + Send>;

/// For users' code, which may block.
pub(in crate::object) static CLOSURES: Worker = Worker::new("cl-runtime events");

/// A thread that starts at its first use, and lives as long as the process.
pub(in crate::object) struct Worker {
    name: &'static str,
    /// `None` until the thread has started.
    tasks: Mutex<Option<VecDeque<Task>>>,
    task_came: Condvar,
}

/// The way to give tasks to a [`Worker`] whose thread has started.
#[derive(Clone, Copy)]
pub(in crate::object) struct Started(&'static Worker);

impl Worker {
    pub const fn new(name: &'static str) -> Self {
        Self { name, tasks: Mutex::new(Rank::Leaf, None), task_came: Condvar::new() }
    }

    pub fn start(&'static self) -> Result<Started> {
        let mut tasks = self.tasks.lock();
        if tasks.is_none() {
            spawn(self.name, Box::new(|| self.serve()))?;
            *tasks = Some(VecDeque::new());
        }
        Ok(Started(self))
    }

    fn serve(&self) {
        let has_task = |tasks: &Option<VecDeque<Task>>| tasks.iter().any(|it| !it.is_empty());
        loop {
            let task = self
                .tasks
                .lock_when(&self.task_came, None, has_task)
                .as_mut()
                .and_then(VecDeque::pop_front);
            task.into_iter().for_each(survive);
        }
    }
}

impl Started {
    pub fn send(self, task: Task) {
        self.0.tasks.lock().get_or_insert_default().push_back(task);
        self.0.task_came.notify_one();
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
