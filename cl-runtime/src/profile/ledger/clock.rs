//! Aligning a device's clock to the host's.
//!
//! Few drivers have `clGetDeviceAndHostTimer`. But QUEUED is read during the enqueue, so the host's
//! readings around that call bound the offset between the clocks. Moving the offset just far enough
//! to fit each new pair of bounds finds the tightest one, and follows a clock that drifts or jumps.

use super::{Bracket, HostNs};
use crate::timing::Stamps;

#[derive(Debug, Default)]
pub(super) struct DeviceClock {
    /// Host minus device.
    offset: Option<i64>,
}

impl DeviceClock {
    #[inline]
    pub fn start_on_host(&mut self, stamps: Stamps, bracket: Bracket) -> HostNs {
        // Without a usable QUEUED, all we know is that the command started after the call began.
        let is_queued_usable = stamps.waiting().is_ok();
        let reading = if is_queued_usable { stamps.queued } else { stamps.start }.cast_signed();
        let least = bracket.before.map(|host| host.wrapping_sub(reading));
        let most = bracket.after.map(|host| host.wrapping_sub(reading));
        if let Some(offset) = self.offset.or(least).or(most) {
            let offset = least.map_or(offset, |least| offset.max(least));
            self.offset =
                Some(most.filter(|_| is_queued_usable).map_or(offset, |most| offset.min(most)));
        }
        stamps.start.cast_signed().wrapping_add(self.offset.unwrap_or(0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn start(clock: &mut DeviceClock, queued: u64, host: [HostNs; 2]) -> HostNs {
        let stamps = Stamps { queued, start: queued + 500, end: queued + 600 };
        clock.start_on_host(stamps, Bracket { before: Some(host[0]), after: Some(host[1]) })
    }

    #[test]
    fn the_offset_tightens_and_follows_a_jump() {
        let clock = &mut DeviceClock::default();
        // The true offset is -1,000,000.
        assert_eq!(start(clock, 1_010_000, [2_000, 11_000]), 2_500);
        assert_eq!(start(clock, 1_020_000, [19_990, 20_010]), 20_490);
        assert_eq!(start(clock, 1_030_000, [25_000, 35_000]), 30_490);
        // The device's clock is set forward by a second.
        assert_eq!(start(clock, 1_001_040_000, [39_990, 40_010]), 40_510);
    }
}
