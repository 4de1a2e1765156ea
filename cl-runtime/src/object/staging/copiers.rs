//! Threads that share the copying of one piece. One core copies at a fraction of a bus's speed.
//!
//! The thread that asks for a job works on it too, and never waits for another to begin. So a job ends
//! even if the others are busy with another context's job, or could not be started.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, LazyLock, Once};
use std::time::{Duration, Instant};
use std::{hint, thread};

use crate::sync::{Mutex, Rank, RwLock};

/// This many cores fill a bus of 64 GB/s.
const MOST_THREADS: usize = 12;

/// A thread looks this long for the transfer's next piece, because waking it takes longer than a piece.
const VIGIL: Duration = Duration::from_micros(200);

/// The threads that copy, with the one that asks. The count honours the process's affinity and CPU quota.
pub(super) static THREADS: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get).min(MOST_THREADS));

static NEWEST_JOB: RwLock<Option<Arc<Job>>> = RwLock::new(Rank::Leaf, None);
static JOBS_SO_FAR: AtomicUsize = AtomicUsize::new(0);
static SLEEPERS: Mutex<usize> = Mutex::new(Rank::Leaf, 0);
static JOB_CAME: Condvar = Condvar::new();

struct Job {
    work: Box<dyn Fn(usize) + Send + Sync>,
    parts: usize,
    begun: AtomicUsize,
    ended: AtomicUsize,
}

impl Job {
    fn help(&self) {
        let take =
            || Some(self.begun.fetch_add(1, Ordering::Relaxed)).filter(|it| *it < self.parts);
        while let Some(part) = take() {
            (self.work)(part);
            self.ended.fetch_add(1, Ordering::Release);
        }
    }
}

/// Calls `work` once with each number below `parts`, and returns when all calls have.
pub(super) fn share_out(parts: usize, work: impl Fn(usize) + Send + Sync + 'static) {
    static START: Once = Once::new();
    START.call_once(|| {
        for _ in 1..*THREADS {
            let _ = thread::Builder::new().name("cl-runtime copier".into()).spawn(serve);
        }
    });
    let job = Arc::new(Job { work: Box::new(work), parts, begun: 0.into(), ended: 0.into() });
    *NEWEST_JOB.write() = Some(Arc::clone(&job));
    JOBS_SO_FAR.fetch_add(1, Ordering::Release);
    wake_one();
    job.help();
    spin_until(|| job.ended.load(Ordering::Acquire) == parts);
}

fn wake_one() {
    if *SLEEPERS.lock() > 0 {
        JOB_CAME.notify_one();
    }
}

/// A new thread may use only the cores of the one that started it, which the program may have pinned to one.
#[cfg(target_os = "linux")]
fn take_cores_of_process() {
    // SAFETY: zeros are an empty set, and each call is given the set's size.
    unsafe {
        let (mut cores, size) =
            (std::mem::zeroed::<libc::cpu_set_t>(), size_of::<libc::cpu_set_t>());
        if libc::sched_getaffinity(libc::getpid(), size, &mut cores) == 0 {
            libc::sched_setaffinity(0, size, &cores);
        }
    }
}

fn serve() {
    #[cfg(target_os = "linux")]
    take_cores_of_process();
    let mut seen = 0;
    loop {
        let (has_news, began) = (|| JOBS_SO_FAR.load(Ordering::Acquire) != seen, Instant::now());
        spin_until(|| has_news() || began.elapsed() > VIGIL);
        if !has_news() {
            *SLEEPERS.lock() += 1;
            *SLEEPERS.lock_when(&JOB_CAME, None, |_| has_news()) -= 1;
            // Each thread wakes two more, so that the one with the job does not pay for them all.
            wake_one();
            wake_one();
        }
        seen = JOBS_SO_FAR.load(Ordering::Acquire);
        let job = NEWEST_JOB.read().clone();
        job.inspect(|job| job.help());
    }
}

/// Gives the core away now and then, in case the thread that is awaited needs it.
fn spin_until(is_done: impl Fn() -> bool) {
    for turn in (0..64).cycle().take_while(|_| !is_done()) {
        if turn == 63 { thread::yield_now() } else { hint::spin_loop() }
    }
}
