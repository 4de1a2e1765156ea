//! Counts compilations as building, and takes the launches that they delayed out of a ledger's figures.

use std::mem;

use super::busy::BusyTime;
use super::compiling::{Launch, Occasion};
use super::record::{HostCall, HostNs};
use super::state::Ledger;
use crate::Activity;

impl Ledger {
    /// Enters a call that asked for a program's binaries or their sizes. A driver may compile the
    /// kernels only then.
    pub fn asked_for_binaries(&mut self, call: HostCall) {
        self.spend(Activity::Building, call);
        self.tallies.asked_for_binaries(call.ns());
        self.compiling.add(call, Occasion::Query);
    }

    /// Enters the launches that were held back. A delayed launch counts as skipped, so that the other
    /// launches of its variant estimate its time.
    pub(super) fn settle_held_launches(&mut self) {
        let judged = mem::take(&mut self.compiling).judged();
        let (mut sound, mut delayed) = (Vec::new(), Vec::new());
        judged.iter().filter(|it| it.1.is_none()).for_each(|(launch, _)| self.time_launch(launch));
        for (launch, suspicion) in &judged {
            let usual_ns = self.parts[launch.record.row.0 as usize].timed_mean_ns();
            let is_delayed = suspicion.is_some_and(|it| it.holds(launch.ran.ns(), usual_ns));
            if is_delayed { &mut delayed } else { &mut sound }.push((*launch, *suspicion));
        }
        sound.iter().filter(|it| it.1.is_some()).for_each(|(launch, _)| self.time_launch(launch));
        if !delayed.is_empty() {
            let [delayed, sound] =
                [delayed, sound].map(|list| Vec::from_iter(list.into_iter().map(|it| it.0)));
            self.take_out(&delayed, &sound);
        }
    }

    fn take_out(&mut self, delayed: &[Launch], sound: &[Launch]) {
        let only_delayed = |is_meant: &dyn Fn(&&Launch) -> bool| {
            let all = covered_ns(sound.iter().chain(delayed).filter(is_meant));
            all.saturating_sub(covered_ns(sound.iter().filter(is_meant)))
        };
        for (device, index) in self.devices.iter_mut().zip(0..) {
            device.delay_ns = only_delayed(&|launch| launch.device.0 == index);
        }
        if let Some(activities) = &mut self.activities {
            activities.busy_was_building(only_delayed(&|_| true));
        }
        for launch in delayed {
            self.skipped(launch.record.row, 1);
            self.devices[launch.device.0 as usize].delayed += 1;
        }
        self.spans.withdraw(delayed.iter().map(|launch| launch.span));
    }
}

/// The time in which at least one of the launches ran.
fn covered_ns<'a>(launches: impl Iterator<Item = &'a Launch>) -> u64 {
    let mut time = BusyTime::default();
    for Launch { ran, .. } in launches {
        time.add(ran.began.abs_diff(HostNs::MIN), ran.returned.abs_diff(HostNs::MIN));
    }
    time.usage().map_or(0, |usage| usage.busy)
}
