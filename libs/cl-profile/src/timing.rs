//! What one command's timestamps say by themselves, for `Fault::StampsAreImpossible`. The profiler's
//! ledger also holds them to the host's clock.

use crate::Untimed;
use crate::collect::{EARLIEST_READING_NS, is_reading};

/// The nanoseconds between two timestamps. Each interval is judged alone, because a driver can get
/// one wrong and the others right.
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
