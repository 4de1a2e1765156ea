//! Choosing which launches to time.

use std::hash::{BuildHasher, RandomState};

/// Chooses launches at random, because taking every Nth launch would lock onto the period of a loop.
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

    /// Whether the next launch is chosen. This costs one step of xorshift.
    #[inline]
    pub fn draw(&mut self) -> bool {
        self.state ^= self.state << 13;
        self.state ^= self.state >> 7;
        self.state ^= self.state << 17;
        self.state <= self.threshold
    }
}
