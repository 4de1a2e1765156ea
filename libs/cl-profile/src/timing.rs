//! Judges a command's timestamps by themselves, since some drivers give impossible ones
//! (`Fault::StampsAreImpossible` in cl-runtime's table).
//!
//! This is for code that reads a single event. The ledger also compares timestamps with the host's
//! clock.

use crate::Untimed;
use crate::collect::{EARLIEST_READING_NS, is_reading};

/// The nanoseconds between two of a command's timestamps, such as START and END. Each interval is
/// judged alone, because a driver can get one wrong and the others right.
///
/// # Errors
/// Gives the reason if either timestamp is not the reading of a clock, or `to` is before `from`.
pub fn interval(from: u64, to: u64) -> Result<u64, Untimed> {
    if to > 0 && from.max(to) < EARLIEST_READING_NS {
        Err(Untimed::Constant)
    } else if !is_reading(from) || !is_reading(to) {
        Err(Untimed::Zero)
    } else {
        to.checked_sub(from).ok_or(Untimed::Reversed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_readings_of_a_clock_make_an_interval() {
        assert_eq!(interval(5000, 5007), Ok(7));
        assert_eq!(interval(5000, 5000), Ok(0));
        assert_eq!(interval(2, 3), Err(Untimed::Constant));
        assert_eq!(interval(0, 1), Err(Untimed::Constant));
        assert_eq!(interval(0, 0), Err(Untimed::Zero));
        assert_eq!(interval(0, 5000), Err(Untimed::Zero));
        assert_eq!(interval(1, 5000), Err(Untimed::Zero));
        assert_eq!(interval(5000, u64::MAX), Err(Untimed::Zero));
        assert_eq!(interval(5007, 5000), Err(Untimed::Reversed));
    }
}
