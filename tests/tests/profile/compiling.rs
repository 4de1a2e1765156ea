//! A driver that compiles at a first launch, and lets no other launch end meanwhile.

use std::time::Duration;

use cl_profile::ledger::*;
use cl_profile::{Activity, CommandKind, Profile, Settings};

use crate::complete;

const MS: u64 = 1_000_000;

/// The device's clock is the host's, and neither starts at zero.
const ORIGIN: u64 = 1000 * MS;

struct Run(Ledger, QueueId);

impl Run {
    fn new(compiles_at_launch: bool) -> Self {
        let process = Process { began: ORIGIN as i64, ..Process::default() };
        let mut ledger = Ledger::new(Settings::default(), process);
        let device = ledger.add_device("Test CPU");
        ledger.describe_device(device, DeviceFacts { compiles_at_launch, ..Default::default() });
        ledger.keep_account();
        let queue = ledger.add_queue(device);
        Self(ledger, queue)
    }

    /// The milliseconds are SUBMIT, START and END. Every launch was enqueued at 0.
    fn launch(&mut self, name: &str, is_first: bool, ms: [u64; 3]) -> &mut Self {
        let [submit, start, end] = ms.map(|ms| ORIGIN + ms * MS);
        let row = self.0.row(self.1, "", CommandKind::Kernel, name);
        let chosen = if is_first { Chosen::AsFirst { submit } } else { Chosen::Always };
        let bracket = Bracket { before: Some(ORIGIN as i64), after: Some(ORIGIN as i64) };
        let (outcome, window) = (complete(ORIGIN, start, end), Window::OPEN);
        self.0.enqueued(row, 1, 0);
        self.0
            .ended(self.1, &[Record { row, size: 1, thread: 1, chosen, bracket, window, outcome }]);
        self
    }

    fn query(&mut self, ms: [u64; 2]) -> &mut Self {
        let [began, returned] = ms.map(|ms| (ORIGIN + ms * MS) as i64);
        self.0.asked_for_binaries(HostCall { began, returned });
        self
    }

    fn profile(&self) -> Profile {
        self.0.profile((ORIGIN + 100_000 * MS) as i64)
    }

    /// The timed launches of `a` and its total, the device's busy time, and the time in building.
    fn figures(&self) -> [u128; 4] {
        let profile = self.profile();
        let row = profile.commands.iter().find(|row| row.name == "a").unwrap();
        let spent = |on| profile.accounts().next().unwrap().1.time_on(on).unwrap();
        assert_eq!(spent(Activity::DeviceBusy), profile.devices[0].busy);
        let timed: u64 = profile.commands.iter().map(|row| row.times.timed).sum();
        assert_eq!(profile.timeline.spans().len() as u64, timed);
        let times = [row.device_time(), profile.devices[0].busy, spent(Activity::Building)];
        let [total, busy, building] = times.each_ref().map(Duration::as_millis);
        [row.times.timed.into(), total, busy, building]
    }
}

#[test]
fn a_launch_that_a_query_of_binaries_delayed_is_estimated_from_the_others() {
    let with = |compiles, usual_ms: u64| {
        let mut run = Run::new(compiles);
        run.launch("a", false, [10, 10, 310]).query([10, 310]);
        run.launch("a", false, [400, 400, 400 + usual_ms]);
        run
    };
    assert_eq!(with(true, 3).figures(), [1, 6, 6, 300]);
    assert_eq!(with(true, 290).figures(), [2, 590, 590, 0]);
    assert_eq!(with(false, 3).figures(), [2, 303, 303, 0]);
    let warnings = with(true, 3).profile().warnings;
    assert!(warnings.len() == 1 && warnings[0].contains("compiler"), "{warnings:?}");
}

#[test]
fn a_launch_that_outlasts_a_compilation_keeps_its_time() {
    let mut run = Run::new(true);
    run.launch("a", false, [10, 10, 900]).query([10, 310]);
    assert_eq!(run.figures(), [1, 890, 890, 0]);
}

#[test]
fn a_first_launch_builds_from_its_submit_and_delays_another_only_on_a_cold_cache() {
    let figures = |a, b| Run::new(true).launch("a", true, a).launch("b", true, b).figures();
    // `a` was held until 100, compiled until 140, and ended once `b` was compiled.
    assert_eq!(figures([100, 140, 180], [100, 180, 181]), [0, 0, 1, 80]);
    // With a warm cache, `b` has only waited for the cores.
    assert_eq!(figures([100, 100, 180], [100, 180, 181]), [1, 80, 81, 0]);
    // `b` has waited for the cores, and was compiled after that.
    assert_eq!(figures([100, 140, 180], [100, 220, 221]), [1, 40, 41, 80]);
    // `b` was behind `a` in its queue.
    assert_eq!(figures([100, 140, 180], [180, 180, 181]), [1, 40, 41, 40]);
}

#[test]
fn a_delayed_launch_is_found_after_many_later_ones() {
    let mut run = Run::new(true);
    run.launch("a", false, [10, 10, 310]).query([10, 310]);
    (100..10_100)
        .for_each(|index| _ = run.launch("a", false, [4 * index, 4 * index, 4 * index + 3]));
    assert_eq!(run.figures(), [10_000, 30_003, 30_003, 300]);
}

#[test]
fn a_device_without_usable_timestamps_is_not_called_idle() {
    let mut run = crate::Run::new();
    run.ledger.keep_account();
    let profile = run.batch(CommandKind::Kernel, "a", 1, &[complete(1, 2, 3)]).ledger.profile(1000);
    assert!(profile.accounts().all(|(_, account)| account.time.is_empty()));
    assert!(!profile.to_string().contains("busy"), "{profile}");
}
