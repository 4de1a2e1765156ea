//! The saves that are under way in this process, and the waits for them.

use std::num::NonZero;
use std::sync::{Condvar, OnceLock};
use std::{process, thread};

use blake3::Hash;

use crate::sync::{Mutex, Rank};

static KEYS: Mutex<Vec<Hash>> = Mutex::new(Rank::Leaf, Vec::new());
static ONE_ENDED: Condvar = Condvar::new();

/// The process that has the saves' threads, which the child of a fork does not.
static OWNER: OnceLock<u32> = OnceLock::new();

/// One save, which counts as under way until this is dropped.
pub(super) struct UnderWay(Hash);

impl UnderWay {
    /// `None` if this key is being saved already. Each save keeps a core busy, so this waits while
    /// there are as many as cores.
    pub fn begin(key: Hash) -> Option<Self> {
        delay_exit();
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let mut keys = KEYS.lock_when(&ONE_ENDED, None, |it| it.len() < cores || it.contains(&key));
        (!keys.contains(&key)).then(|| {
            keys.push(key);
            Self(key)
        })
    }
}

impl Drop for UnderWay {
    fn drop(&mut self) {
        KEYS.lock().retain(|key| *key != self.0);
        ONE_ENDED.notify_all();
    }
}

/// False in the child of a fork, where the parent's saves would never end.
pub(super) fn are_possible() -> bool {
    *OWNER.get_or_init(process::id) == process::id()
}

pub(super) fn wait_for(key: &Hash) {
    wait_until(|keys| !keys.contains(key));
}

extern "C" fn wait_for_all() {
    wait_until(Vec::is_empty);
}

fn wait_until(is_done: impl Fn(&Vec<Hash>) -> bool) {
    if are_possible() {
        drop(KEYS.lock_when(&ONE_ENDED, None, is_done));
    }
}

/// Makes the process wait for its saves when it exits, or a short program that never drops its
/// `Program` would never get an entry.
fn delay_exit() {
    struct EndOfMainThread;

    impl Drop for EndOfMainThread {
        fn drop(&mut self) {
            wait_for_all();
        }
    }

    // Fault::ExitCrashes. Commands may still run during the wait, so the driver's own exit handlers
    // should come after it. The main thread's locals are destroyed before any handler runs.
    thread_local!(static END: EndOfMainThread = const { EndOfMainThread });
    // SAFETY: the call has no arguments.
    #[cfg(target_os = "linux")]
    let is_main_thread = unsafe { libc::syscall(libc::SYS_gettid) } as u32 == process::id();
    #[cfg(not(target_os = "linux"))]
    let is_main_thread = false;
    if is_main_thread {
        let _ = END.try_with(|_| {});
    }

    #[cfg(unix)]
    {
        static HANDLER: std::sync::Once = std::sync::Once::new();
        // SAFETY: the handler only waits.
        HANDLER.call_once(|| _ = unsafe { libc::atexit(wait_for_all) });
    }
}
