//! The thread that notices when events end. It never blocks, and runs no closure of a user's.
//!
//! With `Fault::CallbackIsUnreliable`, the driver's callback is only a hint to look. So the thread
//! also looks at every event from time to time.

use std::ffi::c_void;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Condvar, Weak};
use std::time::{Duration, Instant};
use std::{mem, ptr, thread};

use rustc_hash::FxHashMap;

use super::blocking::without_blocking;
use super::event::TrackedEvent;
use super::worker::{Task, Worker, spawn, survive};
use super::{End, Order, OrderedQueue};
use crate::error::Result;
use crate::fault::Fault;
use crate::ffi::{self, Raw};
use crate::sync::{Mutex, Rank};

const SWEEP_INTERVAL: Duration = Duration::from_millis(20);

/// A pause is also this many times as long as the last sweep, however many events there are.
const PAUSE_PER_SWEEP: u32 = 20;

/// A callback may come just before the event's status changes.
const SECOND_LOOK: Duration = Duration::from_micros(200);

/// A thread looks at an event for this long before it sleeps, if the end is expected at once.
const MOMENT: Duration = Duration::from_micros(50);

/// A free command that takes this long may be on a device that is lost.
const SUSPICIOUS_AGE: Duration = Duration::from_secs(1);

/// Finishes the staged reads that nobody is waiting for.
static DOWNLOADS: Worker = Worker::new("cl-runtime downloads");

/// No OpenCL call is made under this lock: a driver may call back from inside one.
static NEWS: Mutex<News> = Mutex::new(
    Rank::Leaf,
    News {
        next_key: 0,
        added: Vec::new(),
        hinted: Vec::new(),
        waited: Vec::new(),
        has_thread: false,
        is_asleep: false,
    },
);
static NEWS_CAME: Condvar = Condvar::new();

struct News {
    next_key: usize,
    added: Vec<(usize, Watched)>,
    hinted: Vec<usize>,
    /// A wait for these has returned, whatever their status says.
    waited: Vec<usize>,
    has_thread: bool,
    /// The thread is not going to sweep unless it is woken.
    is_asleep: bool,
}

struct Watched {
    order: Weak<Order>,
    queue: Option<Arc<OrderedQueue>>,
    event: TrackedEvent,
    since: Instant,
    /// Only its wait may tell the end, because that may be the one that fails.
    has_waiter: bool,
    then: Task,
}

impl Order {
    /// Calls `then` on a thread that must not block, once a wait for the event would not block.
    pub(in crate::object) fn watch(
        self: &Arc<Self>,
        event: &TrackedEvent,
        queue: Option<&Arc<OrderedQueue>>,
        then: impl FnOnce() + Send + 'static,
    ) -> Result<()> {
        let then = match queue.filter(|_| event.has_leg_ahead()) {
            Some(queue) => {
                self.after_download((event.try_clone()?, Arc::clone(queue)), Box::new(then))?
            }
            None => Box::new(then),
        };
        let (order, queue, since) = (Arc::downgrade(self), queue.cloned(), Instant::now());
        let event_kept = event.try_clone()?;
        let watched = Watched { order, queue, event: event_kept, since, has_waiter: false, then };
        let mut news = NEWS.lock();
        if !news.has_thread {
            spawn("cl-runtime watcher", Box::new(|| without_blocking(serve)))?;
            news.has_thread = true;
        }
        let key = news.next_key;
        news.next_key = key.wrapping_add(1);
        news.added.push((key, watched));
        let is_asleep = mem::take(&mut news.is_asleep);
        drop(news);
        // Otherwise the callback or the next sweep finds the event, which spares a short command one wake-up.
        if is_asleep {
            NEWS_CAME.notify_one();
        }
        if self.devices.iter().all(|device| device.facts().can_call(1, 1)) {
            // SAFETY: the event is alive, and the data is a number, so a late call finds nothing freed.
            let _ = unsafe {
                let (event, key) = (event.handle().raw(), ptr::without_provenance_mut(key));
                ffi::clSetEventCallback(event, opencl_sys::CL_COMPLETE, hint, key)
            };
        }
        Ok(())
    }

    /// A task for the end of a staged read's copy. It has the read finished elsewhere, and `then` called.
    fn after_download(self: &Arc<Self>, (event, queue): End, then: Task) -> Result<Task> {
        let (order, thread) = (Arc::clone(self), DOWNLOADS.start()?);
        Ok(Box::new(move || {
            thread.send(Arc::clone(&order).counted(false, move || {
                order.wait_unseen(&event, &queue);
                // Whoever is woken may end the process.
                drop((event, queue, order));
                without_blocking(then);
            }));
        }))
    }
}

impl TrackedEvent {
    #[inline]
    pub(in crate::object) fn ends_in_a_moment(&self) -> bool {
        within_a_moment(|| self.handle().has_ended()) && !self.has_leg_ahead()
    }
}

fn within_a_moment(is_so: impl Fn() -> bool) -> bool {
    let began = Instant::now();
    while !is_so() {
        if began.elapsed() > MOMENT {
            return false;
        }
        thread::yield_now();
    }
    true
}

extern "system" fn hint(_: Raw, _: i32, key: *mut c_void) {
    NEWS.lock().hinted.push(key.addr());
    NEWS_CAME.notify_one();
}

fn serve() {
    let (mut all, mut hinted) = (FxHashMap::<usize, Watched>::default(), Vec::new());
    let (mut keys, mut next_sweep, mut had_news) = (Vec::new(), Instant::now(), false);
    loop {
        let until_sweep = next_sweep.saturating_duration_since(Instant::now());
        let patience = if hinted.is_empty() { until_sweep } else { SECOND_LOOK };
        let may_sleep = all.is_empty() && !had_news;
        NEWS.lock().is_asleep = may_sleep;
        let mut news = NEWS.lock_when(&NEWS_CAME, (!may_sleep).then_some(patience), |news| {
            !(news.added.is_empty() && news.hinted.is_empty() && news.waited.is_empty())
        });
        news.is_asleep = false;
        let (added, mut due) = (mem::take(&mut news.added), mem::take(&mut news.waited));
        had_news = !added.is_empty();
        let newest_hint = news.hinted.last().copied();
        hinted.append(&mut news.hinted);
        drop(news);

        for (key, watched) in added {
            keys.push(key);
            all.insert(key, watched);
        }
        within_a_moment(|| {
            newest_hint.and_then(|key| all.get(&key)).is_none_or(Watched::has_ended)
        });
        due.extend(hinted.extract_if(.., |key| all.get(key).is_none_or(Watched::has_ended)));
        let now = Instant::now();
        if now >= next_sweep {
            // Commands that have ended are told of in the order in which they were first watched.
            keys.retain(|key| all.contains_key(key));
            for key in &keys {
                let Some(watched) = all.get_mut(key) else { continue };
                if watched.has_ended() {
                    due.push(*key);
                } else if now - watched.since > SUSPICIOUS_AGE {
                    watched.check_for_loss(*key);
                }
            }
            hinted.clear();
            next_sweep = Instant::now() + SWEEP_INTERVAL.max(PAUSE_PER_SWEEP * now.elapsed());
        }
        for Watched { order, event, then, .. } in due.iter().filter_map(|key| all.remove(key)) {
            // Whoever is woken may end the process.
            let_go(event, &order);
            survive(then);
        }
    }
}

fn let_go(event: TrackedEvent, order: &Weak<Order>) {
    if let Some(order) = order.upgrade().filter(|it| it.faults.has(Fault::CallbackDeadlocks)) {
        order.called_back.add(Box::new(event.into_handle()));
    }
}

impl Watched {
    fn has_ended(&self) -> bool {
        let will_not_block = !self.event.is_held() || self.event.is_failing();
        let says_so = || self.event.handle().status().map_or(true, |status| status.has_ended());
        self.order.upgrade().is_none_or(|order| order.is_lost() && will_not_block)
            || (!self.has_waiter && says_so())
    }

    /// A lost device's commands keep their status for ever, and only a wait finds that out.
    fn check_for_loss(&mut self, key: usize) {
        let (Some(order), Some(queue)) = (self.order.upgrade(), &self.queue) else { return };
        if self.event.is_held() || order.is_checked_for_loss.swap(true, Ordering::Relaxed) {
            return;
        }
        let (own_order, queue) = (Arc::clone(&order), Arc::clone(queue));
        let started = self.event.try_clone().and_then(|event| {
            spawn(
                "cl-runtime waiter",
                Box::new(move || {
                    let _ = own_order.wait(&event, Some(&queue));
                    own_order.is_checked_for_loss.store(false, Ordering::Relaxed);
                    drop((event, own_order));
                    NEWS.lock().waited.push(key);
                    NEWS_CAME.notify_one();
                }),
            )
        });
        self.has_waiter = started.is_ok();
        if !self.has_waiter {
            order.is_checked_for_loss.store(false, Ordering::Relaxed);
        }
    }
}
