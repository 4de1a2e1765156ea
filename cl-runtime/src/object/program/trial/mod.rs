//! Trying a call of the driver in a child process, before this process risks it.
//!
//! Some calls crash inside the driver's compiler, on programs that nothing tells from others ahead
//! of time. Only Linux and macOS can fork, so elsewhere every trial passes.
//!
//! A trial calls the driver's own functions. So layers, such as that of `clprobe trace`, see none of it.

#[cfg(any(target_os = "linux", target_os = "macos"))]
mod child;

mod builds;

use std::io;

use crate::fault::Fault;
use crate::ffi::Raw;
use crate::object::Context;
use crate::sync::{Rank, RwLock};

/// Builds share this lock, and a fork has it alone. A child then inherits none of the locks that
/// the driver holds during a build.
static BUILDING: RwLock<()> = RwLock::new(Rank::Leaf, ());

/// Whether the driver works in a forked child. One that talks to a GPU while it compiles does not.
pub(super) fn is_possible(context: &Context) -> bool {
    context.devices().iter().all(|device| device.facts().is_cpu)
}

/// Runs a build at a time when no trial forks.
pub(super) fn between_forks<T>(context: &Context, build: impl FnOnce() -> T) -> T {
    let reasons = [Fault::BinaryQueryCrashes, Fault::CompilerCrashes];
    let may_fork = reasons.into_iter().any(|fault| context.order().faults().has(fault));
    let _no_fork = may_fork.then(|| BUILDING.read());
    build()
}

#[cfg(feature = "cache")]
pub(super) const CAN_FORK: bool = cfg!(any(target_os = "linux", target_os = "macos"));

/// Whether a child survives `call`. Fails if none of `max_forks` children could tell, because each
/// inherited a lock that another thread held. The pause before each fork is 20 ms longer than the last.
///
/// # Safety
/// `call` does not panic. `handle` is null, or a live object of the driver that it calls.
pub(super) unsafe fn survives(handle: Raw, max_forks: u32, call: &dyn Fn()) -> io::Result<bool> {
    // SAFETY: as the caller promises.
    unsafe { survives_after(&|| {}, handle, max_forks, call) }
}

/// As [`survives`], and calls `on_fork` in this process as soon as each child runs.
///
/// # Safety
/// As for `survives`.
#[cfg(any(target_os = "linux", target_os = "macos"))]
pub(super) unsafe fn survives_after(
    on_fork: &(dyn Fn() + Sync),
    handle: Raw,
    max_forks: u32,
    call: &dyn Fn(),
) -> io::Result<bool> {
    use std::thread;
    use std::time::Duration;

    use self::child::{Call, Child, Ending};

    /// As much as a main thread has, because compilers recurse.
    const STACK_BYTES: usize = 8 << 20;
    const PAUSE_STEP: Duration = Duration::from_millis(20);

    let call = &Call(call);
    let fork_until_verdict = || {
        let mut has_crashed = false;
        for earlier_forks in 0..max_forks {
            // PoCL also compiles on threads of its own, at a kernel's first launch. While no new
            // build can begin, those threads run out of work.
            let no_builds = BUILDING.write();
            thread::sleep(PAUSE_STEP * earlier_forks);
            // SAFETY: this thread is started below, and the caller vouches for the rest.
            let child = unsafe {
                // A driver that is not thread-safe must not be copied in the middle of a call.
                let _turn = crate::ffi::turn_for(handle);
                Child::fork(call)
            }?;
            drop(no_builds);
            on_fork();
            match child.wait()? {
                Ending::Returned => return Ok(true),
                // One crash may come of a library that another thread was loading during the fork.
                Ending::Crashed if !has_crashed => has_crashed = true,
                Ending::Crashed | Ending::Endless => return Ok(false),
                Ending::Stuck => {}
            }
        }
        let busy = || io::Error::other("other threads keep the driver's compiler busy");
        has_crashed.then_some(false).ok_or_else(busy)
    };
    thread::scope(|scope| {
        let builder = thread::Builder::new().name("cl-runtime trial".into());
        let forker = builder.stack_size(STACK_BYTES).spawn_scoped(scope, fork_until_verdict)?;
        forker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub(super) unsafe fn survives_after(
    _on_fork: &(dyn Fn() + Sync),
    _: Raw,
    _max_forks: u32,
    _call: &dyn Fn(),
) -> io::Result<bool> {
    Ok(true)
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::sync::Mutex;
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

    use super::*;

    fn verdict(call: &dyn Fn()) -> Option<bool> {
        // SAFETY: no call of these tests panics.
        unsafe { survives(Raw::NULL, 3, call) }.ok()
    }

    #[test]
    fn a_child_that_inherits_a_held_lock_gives_no_verdict() {
        let lock = Mutex::new(());
        let held = lock.lock();
        assert_eq!(verdict(&|| drop(lock.lock())), None);
        drop(held);
        assert_eq!(verdict(&|| drop(lock.lock())), Some(true));
    }

    #[test]
    fn a_child_that_waits_for_a_slow_linker_is_not_stuck() {
        // SAFETY: the string ends in a NUL.
        assert_eq!(verdict(&|| _ = unsafe { libc::system(c"sleep 0.2".as_ptr()) }), Some(true));
    }

    #[test]
    fn an_exit_is_a_crash_and_runs_no_handler_of_the_program() {
        static IS_CHILD: AtomicBool = AtomicBool::new(false);
        extern "C" fn get_stuck_in_a_child() {
            while IS_CHILD.load(Relaxed) {
                // SAFETY: this only waits.
                unsafe { libc::pause() };
            }
        }
        // SAFETY: the handler does nothing in this process.
        unsafe { libc::atexit(get_stuck_in_a_child) };
        let exit = || {
            IS_CHILD.store(true, Relaxed);
            // SAFETY: the child has one thread.
            unsafe { libc::exit(0) }
        };
        assert_eq!(verdict(&exit), Some(false));
        assert_eq!(verdict(&|| std::process::abort()), Some(false));
    }
}
