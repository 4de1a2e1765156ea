//! The thread that collects while the program does not: it sleeps, computes, or waits for a callback.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::system::{self, lock};

const TICK: Duration = Duration::from_millis(10);

/// The longest that the program waits for this thread.
const PATIENCE: Duration = Duration::from_millis(250);

/// A driver that holds its locks during callbacks would make each wait for the whole of `PATIENCE`.
const MAX_MISSED_IN_A_ROW: u32 = 2;

#[derive(Default)]
pub struct Watcher {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    asked: u64,
    served: u64,
    missed_in_a_row: u32,
    is_working: bool,
    is_stopped: bool,
}

impl Watcher {
    /// Calls `look` at each tick, and with `true` when someone asks.
    pub fn start(&'static self, mut look: impl FnMut(bool) + Send + 'static) {
        let watch = move || {
            let mut pause = TICK;
            while let Some((ticket, is_asked)) = self.next_turn(pause) {
                let began = Instant::now();
                look(is_asked);
                // A long look, at many unfinished commands, takes at most a tenth of a core.
                pause = TICK.max(10 * began.elapsed()).min(Duration::from_secs(1));
                let mut state = lock(&self.state);
                (state.served, state.is_working) = (ticket, false);
                self.changed.notify_all();
            }
        };
        if system::spawn_deaf(watch).is_err() {
            self.stop();
        }
    }

    fn next_turn(&self, pause: Duration) -> Option<(u64, bool)> {
        let is_quiet = |state: &mut State| state.asked == state.served && !state.is_stopped;
        let waited = self.changed.wait_timeout_while(lock(&self.state), pause, is_quiet);
        let (mut state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        state.is_working = !state.is_stopped;
        state.is_working.then_some((state.asked, state.asked > state.served))
    }

    /// Has the thread look now, and waits a bounded time for that.
    pub fn ask(&self) {
        let mut state = lock(&self.state);
        if state.missed_in_a_row >= MAX_MISSED_IN_A_ROW {
            return;
        }
        state.asked += 1;
        self.changed.notify_all();
        let ticket = state.asked;
        let is_due = |state: &mut State| state.served < ticket && !state.is_stopped;
        let waited = self.changed.wait_timeout_while(state, PATIENCE, is_due);
        let (mut state, wait) = waited.unwrap_or_else(PoisonError::into_inner);
        state.missed_in_a_row = if wait.timed_out() { state.missed_in_a_row + 1 } else { 0 };
    }

    /// Drivers crash when they are called while their destructors run.
    pub fn stop(&self) {
        let mut state = lock(&self.state);
        state.is_stopped = true;
        self.changed.notify_all();
        drop(self.changed.wait_timeout_while(state, PATIENCE, |state| state.is_working));
    }
}
