//! The thread that collects when the program's own threads do not, or must not.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::system::{self, lock};

const TICK: Duration = Duration::from_millis(10);

/// The longest that the program waits for this thread.
const LONGEST_WAIT: Duration = Duration::from_millis(500);

/// After a wait in vain, the program does not wait again for this long. So such waits take at most
/// a tenth of its time.
const PAUSE_AFTER_MISS: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Watcher {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    asked: u64,
    served: u64,
    missed_at: Option<Instant>,
    /// The watcher threads that are in a look. One that is ending may overlap with the next.
    working: u32,
    is_stopped: bool,
}

impl Watcher {
    /// Starts a thread that calls `look` at each tick, and with `true` when someone asks. The
    /// thread ends when `look` returns `false`.
    pub fn start(&'static self, mut look: impl FnMut(bool) -> bool + Send + 'static) {
        let watch = move || {
            let mut pause = Some(TICK);
            while let Some((ticket, is_asked)) = pause.and_then(|pause| self.next_turn(pause)) {
                let began = Instant::now();
                let goes_on = look(is_asked);
                // Long looks, at many unfinished commands, take at most a tenth of a core.
                pause = goes_on.then(|| (10 * began.elapsed()).clamp(TICK, 100 * TICK));
                let mut state = lock(&self.state);
                state.served = state.served.max(ticket);
                state.working -= 1;
                self.changed.notify_all();
            }
        };
        if system::spawn_without_signals(watch).is_err() {
            self.stop();
        }
    }

    fn next_turn(&self, pause: Duration) -> Option<(u64, bool)> {
        let is_quiet = |state: &mut State| state.asked == state.served && !state.is_stopped;
        let waited = self.changed.wait_timeout_while(lock(&self.state), pause, is_quiet);
        let (mut state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        (!state.is_stopped).then(|| {
            state.working += 1;
            (state.asked, state.asked > state.served)
        })
    }

    /// Has the watcher look now, and waits a bounded time for it to finish.
    pub fn ask(&self) {
        let mut state = lock(&self.state);
        state.asked += 1;
        self.changed.notify_all();
        if state.missed_at.is_some_and(|at| at.elapsed() < PAUSE_AFTER_MISS) {
            return;
        }
        let ticket = state.asked;
        let is_due = |state: &mut State| state.served < ticket && !state.is_stopped;
        let waited = self.changed.wait_timeout_while(state, LONGEST_WAIT, is_due);
        let (mut state, wait) = waited.unwrap_or_else(PoisonError::into_inner);
        state.missed_at = wait.timed_out().then(Instant::now);
    }

    /// Stops the watcher for good, because drivers crash when they are called while their
    /// destructors run.
    pub fn stop(&self) {
        let mut state = lock(&self.state);
        state.is_stopped = true;
        self.changed.notify_all();
        drop(self.changed.wait_timeout_while(state, LONGEST_WAIT, |state| state.working > 0));
    }
}
