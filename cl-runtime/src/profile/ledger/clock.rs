//! Holding a device's timestamps to the host's clock, for `Fault::ClockDisagrees`.
//!
//! Few drivers have `clGetDeviceAndHostTimer`. But QUEUED is read during the enqueue, so the host's
//! readings around that call bound the offset between the clocks. A verdict needs a bound to be
//! broken, so a slow or loaded host never causes one.

use super::rate::{RATE_TOLERANCE, RateCheck, Reading};
use super::{Bracket, HostNs, Window};
use crate::error::Untimed;
use crate::timing::{Stamps, is_reading};

/// Timers are coarse, and a driver may read START and END on another clock than QUEUED.
const TOLERANCE_NS: i64 = 1_000_000;

/// Such a second clock may fall behind by one part in this many, from its first reading on.
const PARTS_PER_DRIFT: i64 = 2000;

/// Commands of a queue that is collected late may be from before this many jumps.
const MOST_ERAS: usize = 8;

#[derive(Debug, Default)]
pub(super) struct DeviceClock {
    /// The one in which the last command lay is the last.
    eras: Vec<Era>,
    pub has_jumped: bool,
    pub rate: RateCheck,
}

/// The time from one jump or wrap of the clock to the next.
#[derive(Debug)]
struct Era {
    first_stamp: u64,
    /// Host minus device, as it was first guessed.
    first_offset: i64,
    /// The same, moved just far enough to fit each bracket. That follows a drift.
    offset: i64,
    /// The reading that bounds the offset most tightly now.
    sharpest: Reading,
}

/// Where a command starts on the host's clock.
pub(super) struct Start {
    pub aligned: HostNs,
    /// Less exact, but it keeps the device's own gaps between commands.
    pub steady: HostNs,
}

impl DeviceClock {
    /// For stamps whose START and END are readings, and in order.
    #[inline]
    pub fn place(
        &mut self,
        stamps: Stamps,
        bracket: Bracket,
        window: Window,
    ) -> Result<Start, Untimed> {
        let earliest = bracket.before.unwrap_or(window.from);
        // Without a usable QUEUED, all we know is that the command started after the call began.
        let reading = match is_reading(stamps.queued) {
            true => Reading {
                stamp: stamps.queued,
                earliest,
                latest: bracket.after.unwrap_or(window.until),
            },
            false => Reading { stamp: stamps.start, earliest, latest: window.until },
        };
        let known = self.eras.iter().rposition(|era| era.holds(reading));
        let age = known.map_or(0, |index| since(self.eras[index].first_stamp, stamps.end));
        let tolerance = TOLERANCE_NS + age.saturating_abs() / PARTS_PER_DRIFT;

        let own_life = earliest_at(reading, stamps.end).saturating_sub(tolerance);
        if earliest != Window::OPEN.from && since(stamps.start, reading.stamp) > tolerance {
            return Err(Untimed::BeforeEnqueue);
        } else if own_life > window.until {
            return Err(Untimed::AfterEnd);
        }
        let era = self.enter_era(known, reading, bracket);
        if earliest_at(era.sharpest, stamps.end).saturating_sub(tolerance) > window.until {
            return Err(Untimed::AfterEnd);
        }
        era.follow(reading, bracket, stamps);
        let on_host = |offset| stamps.start.cast_signed().wrapping_add(offset);
        Ok(Start { aligned: on_host(era.offset), steady: on_host(era.first_offset) })
    }

    /// Also for a command whose other stamps are wrong.
    #[inline]
    pub fn check_rate(&mut self, stamps: Stamps, bracket: Bracket) {
        if let (Some(earliest), Some(latest)) = (bracket.before, bracket.after)
            && is_reading(stamps.queued)
        {
            self.rate.add(Reading { stamp: stamps.queued, earliest, latest });
        }
    }

    #[inline]
    fn enter_era(&mut self, known: Option<usize>, reading: Reading, bracket: Bracket) -> &mut Era {
        match known {
            Some(index) => self.eras[index..].rotate_left(1),
            None => self.begin_era(reading, bracket),
        }
        let last = self.eras.len() - 1;
        &mut self.eras[last]
    }

    #[cold]
    fn begin_era(&mut self, reading: Reading, bracket: Bracket) {
        self.has_jumped |= !self.eras.is_empty();
        if self.eras.len() == MOST_ERAS {
            self.eras.remove(0);
        }
        let guess =
            bracket.before.or((reading.latest != Window::OPEN.until).then_some(reading.latest));
        let offset = guess.map_or(0, |host| host.wrapping_sub(reading.stamp.cast_signed()));
        self.eras.push(Era {
            first_stamp: reading.stamp,
            first_offset: offset,
            offset,
            sharpest: reading,
        });
    }
}

impl Era {
    #[inline]
    fn holds(&self, reading: Reading) -> bool {
        earliest_at(self.sharpest, reading.stamp).saturating_sub(TOLERANCE_NS) <= reading.latest
            && latest_at(self.sharpest, reading.stamp).saturating_add(TOLERANCE_NS)
                >= reading.earliest
    }

    #[inline]
    fn follow(&mut self, reading: Reading, bracket: Bracket, stamps: Stamps) {
        let blur = drift(since(self.sharpest.stamp, reading.stamp));
        if reading.width() < self.sharpest.width().saturating_add(blur) {
            self.sharpest = reading;
        }
        let offset_at = |host: HostNs| host.wrapping_sub(reading.stamp.cast_signed());
        if let Some(before) = bracket.before {
            self.offset = self.offset.max(offset_at(before));
        }
        if let Some(after) = bracket.after.filter(|_| reading.stamp == stamps.queued) {
            self.offset = self.offset.min(offset_at(after));
        }
    }
}

#[inline]
fn since(earlier: u64, later: u64) -> i64 {
    later.wrapping_sub(earlier).cast_signed()
}

#[inline]
fn drift(elapsed: i64) -> i64 {
    elapsed.saturating_abs() / (1.0 / RATE_TOLERANCE) as i64
}

/// The earliest that the host's clock can have been at a stamp. It stays unknown if it is.
#[inline]
fn earliest_at(reading: Reading, stamp: u64) -> HostNs {
    let elapsed = since(reading.stamp, stamp);
    match reading.earliest {
        HostNs::MIN => HostNs::MIN,
        earliest => earliest.saturating_add(elapsed).saturating_sub(drift(elapsed)),
    }
}

#[inline]
fn latest_at(reading: Reading, stamp: u64) -> HostNs {
    let elapsed = since(reading.stamp, stamp);
    match reading.latest {
        HostNs::MAX => HostNs::MAX,
        latest => latest.saturating_add(elapsed).saturating_add(drift(elapsed)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn start(clock: &mut DeviceClock, queued: u64, host: [HostNs; 2]) -> HostNs {
        let stamps = Stamps { queued, start: queued + 500, end: queued + 600 };
        let bracket = Bracket { before: Some(host[0]), after: Some(host[1]) };
        clock.place(stamps, bracket, Window::OPEN).unwrap().aligned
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
