//! Aligns a device's timestamps with the host's clock and checks them, for `Fault::ClockDisagrees`.
//!
//! Few drivers have `clGetDeviceAndHostTimer`. But the driver reads QUEUED during the enqueue, so
//! the host's readings around that call give the offset between the clocks. With
//! `Fault::QueuedIsLate` that offset is only a good guess. So a timestamp is rejected only on what
//! is certain: the command lies inside its `Window`, which a slow or loaded host only widens.

use super::rate::{RATE_TOLERANCE, RateCheck};
use super::record::{Bracket, HostNs, Window};
use crate::Untimed;
use crate::collect::{Stamps, is_reading};

/// Timers are coarse, and a driver may read START and END on another clock than QUEUED.
const TOLERANCE_NS: i64 = 1_000_000;

/// A driver's second clock may fall behind by one part in this many, from its first reading on.
const PARTS_PER_DRIFT: i64 = 2000;

/// Commands of a queue that is collected late may be from before this many jumps.
const MOST_ERAS: usize = 8;

#[derive(Clone, Debug, Default)]
pub(super) struct DeviceClock {
    /// The era of the most recent command is last.
    eras: Vec<Era>,
    pub has_jumped: bool,
    pub rate: RateCheck,
}

/// The time from one jump or wrap of the clock to the next.
#[derive(Clone, Debug)]
struct Era {
    first_stamp: u64,
    /// The host's clock minus the device's, as it was first guessed.
    first_offset: i64,
    /// The first offset, moved just far enough to fit each bracket, so that it follows a drift.
    offset: i64,
    lower: Bound,
    upper: Bound,
}

/// When the device's clock read `stamp`, the host's read at least, or at most, `host`.
#[derive(Clone, Copy, Debug)]
struct Bound {
    stamp: u64,
    host: HostNs,
}

/// Where a command starts on the host's clock.
pub(super) struct Start {
    pub aligned: HostNs,
    /// Less exact than `aligned`, but it keeps the device's own gaps between commands.
    pub steady: HostNs,
}

impl DeviceClock {
    /// Places a command on the host's clock. Its START and END must be real readings, and in order.
    #[inline]
    pub fn place(
        &mut self,
        stamps: Stamps,
        bracket: Bracket,
        window: Window,
    ) -> Result<Start, Untimed> {
        let stamp = if is_reading(stamps.queued) { stamps.queued } else { stamps.start };
        let lower = Bound { stamp, host: bracket.before.unwrap_or(window.from) };
        let upper = Bound { stamp, host: window.until };
        let known = self.eras.iter().rposition(|era| era.holds(lower, upper));
        let age = known.map_or(0, |index| since(self.eras[index].first_stamp, stamps.end));
        let tolerance = TOLERANCE_NS + age.saturating_abs() / PARTS_PER_DRIFT;

        let ends_too_late =
            |lower: Bound| lower.earliest_at(stamps.end).saturating_sub(tolerance) > window.until;
        if lower.host != Window::OPEN.from && since(stamps.start, stamp) > tolerance {
            return Err(Untimed::BeforeEnqueue);
        } else if ends_too_late(lower)
            || known.is_some_and(|index| ends_too_late(self.eras[index].lower))
        {
            return Err(Untimed::AfterEnd);
        }
        match known {
            Some(index) => self.eras[index..].rotate_left(1),
            None => self.begin_era(lower, upper, bracket),
        }
        let last = self.eras.len() - 1;
        let era = &mut self.eras[last];
        era.tighten(lower, upper);
        // Without a usable QUEUED, all we know is that the command started after the call began.
        let after = bracket.after.filter(|_| stamp == stamps.queued);
        era.follow(stamp, Bracket { after, ..bracket });
        let on_host = |offset| stamps.start.cast_signed().wrapping_add(offset);
        Ok(Start { aligned: on_host(era.offset), steady: on_host(era.first_offset) })
    }

    #[cold]
    fn begin_era(&mut self, lower: Bound, upper: Bound, bracket: Bracket) {
        self.has_jumped |= !self.eras.is_empty();
        if self.eras.len() == MOST_ERAS {
            self.eras.remove(0);
        }
        let seen = (upper.host != Window::OPEN.until).then_some(upper.host);
        let guess = bracket.before.or(bracket.after).or(seen);
        let offset = guess.map_or(0, |host| host.wrapping_sub(lower.stamp.cast_signed()));
        let first_stamp = lower.stamp;
        self.eras.push(Era { first_stamp, first_offset: offset, offset, lower, upper });
    }
}

impl Era {
    fn holds(&self, lower: Bound, upper: Bound) -> bool {
        self.lower.earliest_at(upper.stamp).saturating_sub(TOLERANCE_NS) <= upper.host
            && self.upper.latest_at(lower.stamp).saturating_add(TOLERANCE_NS) >= lower.host
    }

    fn tighten(&mut self, lower: Bound, upper: Bound) {
        if lower.host > self.lower.earliest_at(lower.stamp) {
            self.lower = lower;
        }
        if upper.host < self.upper.latest_at(upper.stamp) {
            self.upper = upper;
        }
    }

    fn follow(&mut self, stamp: u64, Bracket { before, after }: Bracket) {
        let offset_at = |host: HostNs| host.wrapping_sub(stamp.cast_signed());
        self.offset = before.map_or(self.offset, |before| self.offset.max(offset_at(before)));
        self.offset = after.map_or(self.offset, |after| self.offset.min(offset_at(after)));
    }
}

/// A bound grows looser with distance, and an open one stays open.
impl Bound {
    fn earliest_at(self, stamp: u64) -> HostNs {
        let elapsed = since(self.stamp, stamp);
        match self.host {
            HostNs::MIN => HostNs::MIN,
            host => host.saturating_add(elapsed).saturating_sub(drift(elapsed)),
        }
    }

    fn latest_at(self, stamp: u64) -> HostNs {
        let elapsed = since(self.stamp, stamp);
        match self.host {
            HostNs::MAX => HostNs::MAX,
            host => host.saturating_add(elapsed).saturating_add(drift(elapsed)),
        }
    }
}

fn since(earlier: u64, later: u64) -> i64 {
    later.wrapping_sub(earlier).cast_signed()
}

fn drift(elapsed: i64) -> i64 {
    elapsed.saturating_abs() / (1.0 / RATE_TOLERANCE) as i64
}

#[cfg(test)]
mod tests {
    use super::*;

    fn start(clock: &mut DeviceClock, queued: u64, host: [HostNs; 2]) -> HostNs {
        let stamps = Stamps { queued, start: queued + 500, end: queued + 600 };
        let bracket = Bracket { before: Some(host[0]), after: Some(host[1]) };
        clock
            .place(stamps, bracket, Window { from: host[0], until: host[1] + 1000 })
            .unwrap()
            .aligned
    }

    #[test]
    fn the_offset_tightens_and_follows_a_jump() {
        let clock = &mut DeviceClock::default();
        // The true offset is -1,000,000.
        assert_eq!(start(clock, 1_010_000, [2_000, 11_000]), 2_500);
        assert_eq!(start(clock, 1_020_000, [19_990, 20_010]), 20_490);
        assert_eq!(start(clock, 1_030_000, [25_000, 35_000]), 30_490);
        assert!(!clock.has_jumped);
        // The device's clock is set forward by a second.
        assert_eq!(start(clock, 1_001_040_000, [39_990, 40_010]), 40_490);
        assert!(clock.has_jumped);
    }
}
