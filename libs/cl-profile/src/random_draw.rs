//! Choosing which launches to time. The layer of `clprobe trace` compiles this file too, so it uses
//! std alone.

use std::hash::{BuildHasher, RandomState};

/// Draws each one on its own, because every Nth would lock onto a loop's period.
#[derive(Debug)]
pub struct RandomDraw {
    state: u64,
    threshold: u64,
}

impl RandomDraw {
    /// Each draw will succeed with a chance of one in `one_in`.
    #[inline]
    pub fn new(one_in: u32) -> Self {
        Self {
            state: RandomState::new().hash_one(()) | 1,
            threshold: u64::MAX / u64::from(one_in.max(1)),
        }
    }

    /// One step of xorshift.
    #[inline]
    pub fn draw(&mut self) -> bool {
        self.state ^= self.state << 13;
        self.state ^= self.state >> 7;
        self.state ^= self.state << 17;
        self.state <= self.threshold
    }
}
