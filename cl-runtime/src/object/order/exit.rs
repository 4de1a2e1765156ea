//! Keeps the process from exiting under the commands of what it has dropped: `Fault::ExitCrashes`.
//!
//! A context's last drop waits for its clean-ups, but a context in a `static` is never dropped.

use std::process;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use super::unfinished::{Ticket, Unfinished};

/// A program that gives up on a kernel which hangs must still be able to exit.
const PATIENCE: Duration = Duration::from_secs(5);

/// With the process that has the threads to do the work, which the child of a fork does not.
static AWAITED: OnceLock<(u32, Awaited)> = OnceLock::new();

#[derive(Default)]
struct Awaited {
    clean_ups: Arc<Unfinished>,
    /// Work that is sure to end, and whose result would otherwise be lost.
    saves: Arc<Unfinished>,
}

static IS_EXITING: AtomicBool = AtomicBool::new(false);

/// The dynamic linker calls this before `main`, because a program may use OpenCL only on other threads.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[used]
#[unsafe(link_section = ".init_array")]
static AT_START: extern "C" fn() = watch_main_thread;

/// On the main thread: makes that thread's end wait for the tickets of all threads.
pub(super) extern "C" fn watch_main_thread() {
    struct EndOfMainThread;

    impl Drop for EndOfMainThread {
        fn drop(&mut self) {
            wait_for_clean_ups();
        }
    }

    // A driver may register an exit handler after ours, which then runs first. The main thread's
    // locals are destroyed before any handler runs.
    thread_local!(static END: EndOfMainThread = const { EndOfMainThread });
    if is_main_thread() {
        let _ = END.try_with(|_| {});
    }
}

/// A ticket that the process waits for when it exits, for some seconds.
pub(super) fn ticket_for_exit() -> Ticket {
    awaited().clean_ups.ticket()
}

/// A ticket that the process waits for when it exits, however long that takes.
#[cfg(feature = "cache")]
pub(in crate::object) fn ticket_for_save() -> Ticket {
    awaited().saves.ticket()
}

fn awaited() -> &'static Awaited {
    watch_main_thread();
    let (_, awaited) = AWAITED.get_or_init(|| {
        // SAFETY: the handler only waits. Windows needs none, as it stops all other threads first.
        #[cfg(unix)]
        let _ = unsafe { libc::atexit(wait_for_clean_ups) };
        (process::id(), Awaited::default())
    });
    awaited
}

/// For work that no drop has asked for, and that must not begin once the exit has stopped waiting.
pub(super) fn ticket_unless_exiting() -> Option<Ticket> {
    Some(ticket_for_exit()).filter(|_| !IS_EXITING.load(Ordering::SeqCst))
}

/// Only glibc is known to destroy a thread's locals first.
fn is_main_thread() -> bool {
    // SAFETY: the call has no arguments.
    #[cfg(target_os = "linux")]
    return unsafe { libc::syscall(libc::SYS_gettid) } as u32 == process::id();
    #[cfg(not(target_os = "linux"))]
    false
}

extern "C" fn wait_for_clean_ups() {
    static DEADLINE: OnceLock<Instant> = OnceLock::new();
    IS_EXITING.store(true, Ordering::SeqCst);
    if let Some((_, awaited)) = AWAITED.get().filter(|(owner, _)| *owner == process::id()) {
        let Awaited { clean_ups, saves } = awaited;
        saves.wait();
        let deadline = DEADLINE.get_or_init(|| Instant::now() + PATIENCE);
        clean_ups.wait_for_present(Some(deadline.saturating_duration_since(Instant::now())));
    }
}
