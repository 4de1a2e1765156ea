//! The signatures of the binaries that this process gave out, for when they come back.
// Fault::BinaryForgetsArguments

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, LazyLock};

use super::signatures::Signatures;
use crate::sync::{Mutex, Rank};

const MAX_BINARIES: usize = 1024;

/// The signatures by their binary's hash, with the latest at the back.
static KNOWN: Mutex<VecDeque<(u64, Arc<Signatures>)>> = Mutex::new(Rank::Leaf, VecDeque::new());

#[inline]
pub(super) fn remember(binary: &[u8], signatures: &Arc<Signatures>) {
    let (hash, mut known) = (hash_of(binary), KNOWN.lock());
    known.retain(|(other, _)| *other != hash);
    if known.len() == MAX_BINARIES {
        known.pop_front();
    }
    known.push_back((hash, signatures.clone()));
}

#[inline]
pub(super) fn recall(binary: &[u8]) -> Option<Arc<Signatures>> {
    let hash = hash_of(binary);
    KNOWN.lock().iter().find(|(other, _)| *other == hash).map(|(_, signatures)| signatures.clone())
}

#[inline]
fn hash_of(binary: &[u8]) -> u64 {
    static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    HASHER.hash_one(binary)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_binary_that_was_given_out_longest_ago_is_forgotten() {
        for number in (0..MAX_BINARIES).chain([0, MAX_BINARIES]) {
            remember(&number.to_ne_bytes(), &Arc::default());
        }
        let is_known = |number: usize| recall(&number.to_ne_bytes()).is_some();
        assert_eq!([0, 1, 2, MAX_BINARIES].map(is_known), [true, false, true, true]);
    }
}
