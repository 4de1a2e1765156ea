//! Timestamps beside the host's clock, in simulated runs.

use std::time::Duration;

use cl_profile::ledger::{Bracket, Chosen, Record, Window};
use cl_runtime::Profile;
use cl_runtime::profile::CommandKind;
use fastrand::Rng;

use crate::{Run, complete};

const MS: u64 = 1_000_000;
const HOUR: u64 = 3_600_000 * MS;

/// Launches that each run for `length`, with a wait after each.
#[derive(Clone, Copy)]
struct Program {
    launches: u64,
    length: u64,
    /// The longest that the host's thread is kept from running, at each step.
    load: u64,
}

const HALF_A_SECOND: Program = Program { launches: 100, length: 5 * MS, load: 1000 };

impl Program {
    /// `device` gives its QUEUED, START and END from the launch's number and the true ones.
    fn run(self, seed: u64, device: impl Fn(u64, [u64; 3]) -> [u64; 3]) -> Profile {
        let (mut run, mut random, mut now) = (Run::new(), Rng::with_seed(seed), 10 * MS);
        let row = run.ledger.row(run.queue, "", CommandKind::Kernel, "k");
        let mut after = |time: u64| {
            now += time + if random.u8(..4) == 0 { random.u64(..self.load) } else { 0 };
            now
        };
        for launch in 0..self.launches {
            let [from, queued, returned, start] = [1000; 4].map(&mut after);
            let until = after(self.length + 1000).cast_signed();
            let [queued, start, end] =
                device(launch, [queued, start, start + self.length].map(|it| it + HOUR));
            let [from, returned] = [from, returned].map(u64::cast_signed);
            let record = Record {
                row,
                size: 1,
                thread: launch as u32 % 2,
                chosen: Chosen::Always,
                bracket: Bracket { before: Some(from), after: Some(returned) },
                window: Window { from, until },
                outcome: complete(queued, start, end),
            };
            run.ledger.enqueued(row, 1, 0);
            run.ledger.ended(run.queue, &[record]);
        }
        run.profile()
    }
}

#[track_caller]
fn assert_timed(profile: &Profile, timed: u64, warnings: &[&str]) {
    let times = &profile.commands[0].times;
    assert_eq!((times.timed, profile.timeline.spans().len() as u64), (timed, timed), "{profile}");
    assert_eq!(profile.warnings.len(), warnings.len(), "{profile}");
    assert!(profile.warnings.iter().zip(warnings).all(|(it, part)| it.contains(part)), "{profile}");
}

fn scaled(rate: f64) -> impl Fn(u64, [u64; 3]) -> [u64; 3] {
    move |_, stamps| stamps.map(|stamp| (stamp as f64 * rate) as u64)
}

#[test]
fn a_healthy_clock_gets_no_warning_however_loaded_the_host_or_coarse_the_timer() {
    for seed in 0..300 {
        let (launches, length) =
            [(2, 100), (5, MS), (300, 10_000), (50, 900 * MS)][seed as usize % 4];
        let program = Program { launches, length, load: [1000, MS, 300 * MS][seed as usize % 3] };
        for rate in [1.0, 0.9995, 1.0005] {
            assert_timed(&program.run(seed, scaled(rate)), launches, &[]);
        }
        let coarse = program.run(seed, |_, stamps| stamps.map(|stamp| stamp / 1000 * 1000));
        assert_timed(&coarse, launches, &[]);
    }
}

#[test]
fn a_command_outside_its_life_is_not_timed_and_the_others_are() {
    for (shift, cause) in [
        ([0, 0, HOUR as i64], "after the host saw it"),
        ([0, 0, 5_000_000], "after the host saw it"),
        ([0, 20_000_000, 20_000_000], "after the host saw it"),
        ([0, -5_000_000, 0], "before their enqueue"),
    ] {
        let profile = HALF_A_SECOND.run(1, |launch, stamps| {
            let shift = |index| if launch % 10 == 0 { shift[index] } else { 0 };
            [0, 1, 2].map(|index| stamps[index].wrapping_add_signed(shift(index)))
        });
        assert_timed(&profile, 90, &[cause]);
        assert_eq!(profile.commands[0].times.max, Duration::from_millis(5));
    }
}

#[test]
fn a_clock_of_another_rate_times_nothing_and_is_named_with_its_rate() {
    let rates = [
        (40.0, "40.0 times too fast"),
        (0.025, "40.0 times too slow"),
        (1.1, "1.10 times too fast"),
        (0.001, "1000 times too slow"),
    ];
    for (rate, words) in rates {
        for (launches, length) in [(100, 5 * MS), (2, 250 * MS), (25_000, 16_000)] {
            let profile = Program { launches, length, load: 1000 }.run(1, scaled(rate));
            assert_timed(&profile, 0, &[words]);
            assert_eq!((profile.commands[0].untimed(), profile.devices.len()), (launches, 0));
        }
        for seed in 0..50 {
            let loaded = Program { load: 20 * MS, ..HALF_A_SECOND }.run(seed, scaled(rate));
            assert_timed(&loaded, 0, &[words.split_once(' ').unwrap().1]);
        }
    }
}

#[test]
fn a_jump_is_named_and_makes_the_device_no_idler() {
    for (jump, launches) in
        [(HOUR as i64, 100), (-(HOUR as i64) / 2, 100), (10_000_000, 100), (HOUR as i64, 4)]
    {
        let profile = Program { launches, ..HALF_A_SECOND }.run(1, |launch, stamps| {
            stamps.map(|stamp| {
                stamp.wrapping_add_signed(if launch < launches / 2 { 0 } else { jump })
            })
        });
        assert_timed(&profile, launches, &["jumped"]);
        assert!(profile.devices[0].idle < Duration::from_millis(1), "{profile}");
        assert!(profile.timeline.spans().all(|span| span.start < Duration::from_millis(501)));
    }
}

#[test]
fn a_counter_that_wraps_loses_only_the_commands_that_it_wraps_in() {
    let program = Program { launches: 4000, ..HALF_A_SECOND };
    let profile = program.run(1, |_, stamps| stamps.map(|stamp| stamp % (1 << 32)));
    assert_timed(&profile, 3996, &["backwards", "wrapped"]);
    assert!(profile.devices[0].idle < Duration::from_millis(100), "{profile}");
}

#[test]
fn a_slow_clock_shows_in_one_threads_burst_of_enqueues() {
    assert_timed(&burst(1, |launch| launch * 2000 / 40), 0, &["times too slow"]);
}

#[test]
fn a_driver_that_falls_behind_several_threads_gets_no_warning() {
    assert_timed(&burst(8, |launch| launch * 7000), 3000, &[]);
    assert_timed(&burst(8, |launch| 5 * MS + launch * 400), 3000, &[]);
}

/// 3,000 enqueues, one in each 2 µs, and then one wait. The device's clock is at `queued` in each.
fn burst(threads: u64, queued: impl Fn(u64) -> u64) -> Profile {
    let mut run = Run::new();
    let row = run.ledger.row(run.queue, "", CommandKind::Kernel, "k");
    let until = (2 * MS + queued(3000).max(3000 * 2000)).cast_signed();
    let records = Vec::from_iter((0..3000).map(|launch| {
        let (from, queued) = ((MS + launch * 2000).cast_signed(), HOUR + queued(launch));
        Record {
            row,
            size: 1,
            thread: (launch % threads) as u32,
            chosen: Chosen::Always,
            bracket: Bracket { before: Some(from), after: Some(from + 1000) },
            window: Window { from, until },
            outcome: complete(queued, queued + 10, queued + 20),
        }
    }));
    run.ledger.enqueued(row, 3000, 0);
    run.ledger.ended(run.queue, &records);
    run.profile()
}
