//! The one place that judges timestamps.

use crate::error::Untimed;

/// No real clock is read this soon after its start. rusticl answers 0, 1, 2 and 3.
const EARLIEST_READING_NS: u64 = 1000;

/// The nanoseconds between two timestamps. Each interval is judged alone, because a driver can get
/// one wrong and the others right.
pub(crate) fn interval(from: u64, to: u64) -> Result<u64, Untimed> {
    if to > 0 && from.max(to) < EARLIEST_READING_NS {
        Err(Untimed::Constant)
    } else if [from, to].iter().any(|stamp| matches!(*stamp, 0 | u64::MAX)) {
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
        assert_eq!(interval(5000, u64::MAX), Err(Untimed::Zero));
        assert_eq!(interval(5007, 5000), Err(Untimed::Reversed));
    }
}
