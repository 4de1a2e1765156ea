//! Holds a crashing process for a moment, so that the watcher can tell which kernels were running.
//!
//! Otherwise a kernel that crashes at once could not be told from those that had just ended, or from those
//! that waited behind it. Our handler only goes in front of one that is there already, as LLVM's is under
//! PoCL and Intel's driver, and that one decides as before. A signal that has no handler gets none, because a
//! program that looks for a handler to pass its signals to would then end in another way.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI64};

use clprobe_layer::protocol::{HostNs, Role, ThreadSlot};

use crate::session::{self, Session};
use crate::system;

const SIGABRT: c_int = 6;

/// SIGILL, SIGABRT, SIGBUS and SIGSEGV. PoCL uses SIGFPE to survive a division by zero.
const SIGNALS: [c_int; 4] = [4, SIGABRT, 7, 11];

const DEFAULT: usize = 0;
const IGNORED: usize = 1;
const SA_SIGINFO: c_int = 4;
const SA_NODEFER: c_int = 0x4000_0000;

/// The crashed thread may hold a lock that the others need, so each wait for them is bounded.
const PATIENCE_NS: HostNs = 200_000_000;

/// `struct sigaction`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Action {
    handler: usize,
    mask: [u64; 16],
    flags: c_int,
    restorer: usize,
}

type Handler = unsafe extern "C" fn(c_int, *mut c_void, *mut c_void);

unsafe extern "C" {
    fn sigaction(signal: c_int, new: Option<&Action>, old: Option<&mut Action>) -> c_int;
    safe fn __errno_location() -> *mut c_int;
}

static EARLIER: OnceLock<[Action; SIGNALS.len()]> = OnceLock::new();

/// When the first signal came, or 0.
static FIRST_SIGNAL_AT: AtomicI64 = AtomicI64::new(0);

/// Installs the handler, once.
#[inline]
pub fn watch() {
    static IS_WATCHING: AtomicBool = AtomicBool::new(false);
    if !IS_WATCHING.load(Relaxed) && !IS_WATCHING.swap(true, SeqCst) {
        install();
    }
}

#[cold]
fn install() {
    for (signal, earlier) in SIGNALS.into_iter().zip(EARLIER.get_or_init(|| SIGNALS.map(action_of)))
    {
        let ours = Action {
            handler: on_signal as Handler as usize,
            flags: earlier.flags | SA_SIGINFO,
            ..*earlier
        };
        if !matches!(earlier.handler, DEFAULT | IGNORED) {
            // SAFETY: the handler has the type that the flag says.
            unsafe { sigaction(signal, Some(&ours), None) };
        }
    }
}

fn action_of(signal: c_int) -> Action {
    let mut action = Action::default();
    // SAFETY: this only reads the action.
    unsafe { sigaction(signal, None, Some(&mut action)) };
    action
}

unsafe extern "C" fn on_signal(signal: c_int, info: *mut c_void, context: *mut c_void) {
    let index = SIGNALS.iter().position(|it| *it == signal);
    let Some(earlier) = index.and_then(|index| EARLIER.get()?.get(index)) else { return };
    let session = session::started();
    let now = system::now();
    let note = |is_fatal: bool| {
        let noted = if is_fatal { signal.cast_unsigned() } else { 0 };
        session.inspect(|it| it.segment.crash_signal.store(noted, Relaxed));
    };
    // The signal is noted first, because another thread's fault may end the process at any moment.
    if let Some(Session { segment, .. }) = session {
        segment.faulting_thread.store(system::thread_id(), Relaxed);
        segment.crash_at.store(now, Relaxed);
    }
    note(true);
    // A program with a handler of its own may have such signals all the time, as Java does. So it is held
    // only at the first, and at those that other threads have meanwhile.
    let first = FIRST_SIGNAL_AT.compare_exchange(0, now, SeqCst, SeqCst).err().unwrap_or(now);
    if now - first < PATIENCE_NS / 10 {
        // SAFETY: this is the thread's own `errno`, which the program's handler may rely on.
        let errno = unsafe { *__errno_location() };
        session.inspect(|session| hold(session));
        // SAFETY: as above.
        unsafe { *__errno_location() = errno };
    }
    // A handler that keeps its signal blocked and never returns has left by `_exit` or by a jump.
    note(earlier.flags & SA_NODEFER != 0);
    // SAFETY: the earlier handler gets what the system would have given it.
    unsafe { std::mem::transmute::<usize, Handler>(earlier.handler)(signal, info, context) };
    // While this handler stays, a fault that was not cured is noted again. `abort` goes on regardless.
    note(signal == SIGABRT || action_of(signal).handler != on_signal as Handler as usize);
}

fn hold(Session { segment, collection, .. }: &Session) {
    let own = system::thread_id();
    // A kernel can crash before the call that has launched it returns.
    let is_launching = |slot: &ThreadSlot| {
        slot.thread.load(Relaxed) != own
            && slot.current_call().is_some_and(|(it, _)| it.role() == Role::Launch)
    };
    collection.while_crashing(|| {
        system::poll(PATIENCE_NS / 4, || !segment.threads.iter().any(is_launching));
        collection.wait_for_a_look(PATIENCE_NS);
    });
}
