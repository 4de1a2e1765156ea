//! Judges whether a signal that the layer has seen was the end of its process.

use std::sync::atomic::Ordering::Relaxed;

use clprobe_layer::protocol::{HostNs, Segment};

/// Other threads may go on for this long, while the layer and the program's handlers hold the crashed one.
const LONGEST_DYING_NS: HostNs = 500_000_000;

#[derive(Clone, Default)]
pub struct Crash {
    /// The time of the latest signal after which the process has shown a sign of life.
    outlived: HostNs,
}

impl Crash {
    #[inline]
    pub fn add_call(&mut self, segment: &Segment, thread: u32, began: HostNs) {
        let at = segment.crash_at.load(Relaxed);
        if at != self.outlived {
            let is_faulting = thread == segment.faulting_thread.load(Relaxed);
            if began.saturating_sub(at) > if is_faulting { 0 } else { LONGEST_DYING_NS } {
                self.outlived = at;
            }
        }
    }

    /// The signal that has ended the process, which must have ended.
    pub fn signal(&self, segment: &Segment) -> Option<i32> {
        let signal = segment.crash_signal.load(Relaxed).cast_signed();
        (signal != 0 && segment.crash_at.load(Relaxed) != self.outlived).then_some(signal)
    }
}
