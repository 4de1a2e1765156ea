//! Trying a call of the driver in a child process, before this process risks it.
//!
//! Some calls crash inside the driver's compiler, on programs that nothing tells from others ahead
//! of time. Only Linux and macOS can fork, so elsewhere every trial passes.

#[cfg(any(target_os = "linux", target_os = "macos"))]
mod child;

use crate::fault::Fault;
use crate::ffi::{self, Slot};
use crate::object::Context;
use crate::sync::{Rank, RwLock};
use crate::types::DeviceType;
use crate::{Error, Result};

/// Builds share this lock, and a fork has it alone. A child then inherits none of the locks that
/// the driver holds during a build.
static BUILDING: RwLock<()> = RwLock::new(Rank::Leaf, ());

/// Whether the driver works in a forked child. One that talks to a GPU while it compiles does not.
pub(super) fn is_possible(context: &Context) -> bool {
    let is_cpu = |types: DeviceType| types.contains(DeviceType::CPU);
    context.devices().iter().all(|device| device.device_type().is_ok_and(is_cpu))
}

/// Runs a build at a time when no trial forks.
pub(super) fn between_forks<T>(context: &Context, build: impl FnOnce() -> T) -> T {
    let reasons = [Fault::BinaryQueryCrashes, Fault::CompilerCrashes, Fault::ClangOptionCrashes];
    let may_fork = reasons.into_iter().any(|fault| context.order().faults().has(fault));
    let _no_fork = may_fork.then(|| BUILDING.read());
    build()
}

/// Whether a child survives `call`, which is given the driver's own function. So layers, such as
/// that of `clprobe trace`, see nothing of the trial.
///
/// # Safety
/// `F` is the type of the function in `slot`, and `call` does not panic.
pub(super) unsafe fn survives<F: Copy>(
    context: &Context,
    slot: Slot,
    call: impl Fn(F) -> i32,
) -> Result<bool> {
    // SAFETY: the platform is the loader's, and the caller vouches for the type.
    let function = unsafe { ffi::drivers_own::<F>(context.platform().raw, slot) }?;
    in_children(&|| _ = call(function)).map_err(|error| {
        Error::Other(format!("cannot try {} in a child process first: {error}", slot.name))
    })
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn in_children(_: &dyn Fn()) -> std::io::Result<bool> {
    Ok(true)
}

/// Forks until a child gives a verdict.
#[cfg(any(target_os = "linux", target_os = "macos"))]
fn in_children(call: &dyn Fn()) -> std::io::Result<bool> {
    use std::time::Duration;
    use std::{io, thread};

    use self::child::{Call, Child, Ending};

    /// That of a main thread, for a compiler that recurses.
    const STACK_BYTES: usize = 8 << 20;
    /// The pauses add up to about a minute.
    const MAX_FORKS: u32 = 80;
    const PAUSE_STEP: Duration = Duration::from_millis(20);

    let call = &Call(call);
    let fork_until_verdict = || {
        let mut has_crashed = false;
        for earlier_forks in 0..MAX_FORKS {
            // PoCL also compiles on threads of its own, at a kernel's first launch. While no new
            // build can begin, those threads run out of work.
            let no_builds = BUILDING.write();
            thread::sleep(PAUSE_STEP * earlier_forks);
            // SAFETY: this thread is started below, and `survives` has the promise about `call`.
            let child = unsafe { Child::fork(call) }?;
            drop(no_builds);
            match child.wait()? {
                Ending::Returned => return Ok(true),
                Ending::Crashed if has_crashed => return Ok(false),
                // One crash may come of a library that another thread was loading during the fork.
                Ending::Crashed => has_crashed = true,
                Ending::Stuck => {}
            }
        }
        Err(io::Error::other("other threads have kept the driver's compiler busy for a minute"))
    };
    thread::scope(|scope| {
        let builder = thread::Builder::new().name("cl-runtime trial".into());
        let forker = builder.stack_size(STACK_BYTES).spawn_scoped(scope, fork_until_verdict)?;
        forker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
