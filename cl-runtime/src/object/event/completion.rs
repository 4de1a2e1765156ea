//! Runs users' closures when events end.
//!
//! They run on a thread of ours, because blocking OpenCL calls inside a driver's callback are
//! undefined. The callback is only a hint to look: drivers skip it after a failure, or call it
//! with the wrong status. So the thread also looks at every waiting event from time to time.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{mem, ptr, thread};

use super::Event;
use crate::error::{Error, Result};
use crate::ffi::{self, Raw};
use crate::sync::lock;

const SWEEP_INTERVAL: Duration = Duration::from_millis(20);

type Closure = Box<dyn FnOnce(Result<()>) + Send>;

/// No OpenCL call is made under this lock: a driver may call back from inside one.
static INBOX: Mutex<Inbox> =
    Mutex::new(Inbox { next_id: 0, added: Vec::new(), hinted: Vec::new(), is_served: false });
static WAKE: Condvar = Condvar::new();

struct Inbox {
    next_id: usize,
    added: Vec<(usize, (Event, Closure))>,
    hinted: Vec<usize>,
    is_served: bool,
}

impl Event {
    /// Calls `closure` once the command has ended, with what [`wait`](Self::wait) would return.
    ///
    /// All closures run on one thread of the runtime, so a slow one delays the others. They may make
    /// any OpenCL call. A panic ends that closure alone.
    pub fn on_completion(&self, closure: impl FnOnce(Result<()>) + Send + 'static) -> Result<()> {
        if let Some(queue) = self.queue() {
            queue.flush()?;
        }
        let id = {
            let mut inbox = lock(&INBOX);
            if !inbox.is_served {
                thread::Builder::new().name("cl-runtime events".into()).spawn(serve).map_err(
                    |error| {
                        Error::Other(format!(
                            "cannot start the thread for completion closures: {error}"
                        ))
                    },
                )?;
                inbox.is_served = true;
            }
            let id = inbox.next_id;
            inbox.next_id = id.wrapping_add(1);
            inbox.added.push((id, (self.clone(), Box::new(closure))));
            id
        };
        WAKE.notify_one();
        if self.context().is_at_least(1, 1) {
            // SAFETY: the event is alive, and the data is a number, so a late call finds nothing freed.
            let _ = unsafe {
                let (event, id) = (self.handle().raw(), ptr::without_provenance_mut(id));
                ffi::clSetEventCallback(event, opencl_sys::CL_COMPLETE, hint, id)
            };
        }
        Ok(())
    }
}

extern "system" fn hint(_: Raw, _: i32, id: *mut c_void) {
    lock(&INBOX).hinted.push(id.addr());
    WAKE.notify_one();
}

fn serve() {
    let mut waiting = BTreeMap::new();
    let mut next_sweep = Instant::now();
    loop {
        let (added, mut due) = take_mail((!waiting.is_empty()).then_some(next_sweep));
        waiting.extend(added);
        if Instant::now() >= next_sweep {
            let has_ended =
                |event: &Event| event.status().map_or(true, |status| status.has_ended());
            due.extend(
                waiting.iter().filter(|(_, (event, _))| has_ended(event)).map(|(id, _)| *id),
            );
            next_sweep = Instant::now() + SWEEP_INTERVAL;
        }
        for (event, closure) in due.iter().filter_map(|id| waiting.remove(id)) {
            let outcome = event.wait();
            let payload = catch_unwind(AssertUnwindSafe(|| closure(outcome)));
            // A panic's payload may itself panic when dropped.
            mem::forget(catch_unwind(AssertUnwindSafe(|| drop(payload))));
        }
    }
}

type Mail = (Vec<(usize, (Event, Closure))>, Vec<usize>);

fn take_mail(deadline: Option<Instant>) -> Mail {
    let is_empty = |inbox: &mut Inbox| inbox.added.is_empty() && inbox.hinted.is_empty();
    let mut inbox = match deadline {
        None => WAKE.wait_while(lock(&INBOX), is_empty).unwrap_or_else(PoisonError::into_inner),
        Some(deadline) => {
            let patience = deadline.saturating_duration_since(Instant::now());
            let woken = WAKE.wait_timeout_while(lock(&INBOX), patience, is_empty);
            woken.unwrap_or_else(PoisonError::into_inner).0
        }
    };
    (mem::take(&mut inbox.added), mem::take(&mut inbox.hinted))
}
