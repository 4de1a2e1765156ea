use std::time::Duration;

use cl_profile::ledger::Outcome;
use cl_runtime::profile::CommandKind;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{Run, complete};

fn ns(nanoseconds: u64) -> Duration {
    Duration::from_nanos(nanoseconds)
}

#[test]
fn each_kind_of_bad_timestamp_is_not_timed_and_its_cause_is_named() {
    for (outcome, cause) in [
        (complete(0, 2, 3), "constants"),
        (complete(5000, 6000, 7000), "constants"),
        (complete(0, 0, 0), "zero or unwritten"),
        (complete(5000, 0, 7000), "zero or unwritten"),
        (complete(5000, 6000, u64::MAX), "zero or unwritten"),
        (complete(5000, 7000, 6000), "backwards"),
        (Outcome::Refused, "refused"),
    ] {
        let profile = Run::new()
            .batch(CommandKind::Kernel, "bad", 0, &[outcome; 2])
            .kernels("good", &[40])
            .profile();
        let [good, bad] = &profile.commands[..] else { panic!("{profile}") };
        assert_eq!((bad.count, bad.times.timed, bad.untimed(), bad.times.total), (2, 0, 2, ns(0)));
        assert_eq!((profile.share(good), profile.share(bad), bad.mean()), (Some(1.0), None, None));
        let [warning] = &profile.warnings[..] else { panic!("{profile}") };
        assert!(warning.contains("Test GPU") && warning.contains(cause), "{warning}");
        assert_eq!(profile.timeline.spans().len(), 1);
    }
}

#[test]
fn a_bad_queued_timestamp_loses_only_the_wait() {
    let outcomes =
        [complete(0, 6000, 6010), complete(9000, 7000, 7010), complete(7900, 8000, 8010)];
    let profile = Run::new().batch(CommandKind::Kernel, "k", 0, &outcomes).profile();
    let row = &profile.commands[0];
    assert_eq!((row.times.total, row.mean_wait()), (ns(30), Some(ns(100))));
    assert_eq!(profile.warnings, [""; 0]);
}

#[test]
fn failed_and_unfinished_commands_are_shown_as_such() {
    let mut run = Run::new();
    run.kernels("k", &[10]).batch(CommandKind::Kernel, "k", 0, &[Outcome::Failed; 2]);
    let row = run.ledger.row(run.queue, "", CommandKind::Kernel, "k");
    run.ledger.enqueued(row, 3, 0);
    let profile = run.profile();
    let row = &profile.commands[0];
    assert_eq!(
        [row.count, row.times.timed, row.failed, row.unfinished, row.untimed()],
        [6, 1, 2, 3, 0]
    );
    assert!(profile.to_string().contains("timed  failed  unfinished"), "{profile}");
}

#[test]
fn shares_bandwidth_and_busy_time_follow_from_the_timestamps() {
    let mut run = Run::new();
    run.kernels("k", &[1000, 2000]).commands(CommandKind::Read, "read buffer", 4000, &[1000]);
    let profile = run.profile();
    assert_eq!(profile.share(&profile.commands[0]), Some(0.75));
    assert_eq!(profile.commands[0].bandwidth(), None);
    assert_eq!(profile.commands[1].bandwidth().map(f64::round), Some(4e9));
    assert_eq!((profile.devices[0].busy, profile.devices[0].idle), (ns(4000), ns(200)));
}

#[test]
fn endless_names_share_a_row_and_stay_counted() {
    let mut run = Run::new();
    (0..10_500).for_each(|index| _ = run.kernels(&format!("k{index}"), &[5]));
    let profile = run.profile();
    assert_eq!((&*profile.commands[0].name, profile.commands[0].count), ("(other)", 500));
    assert_eq!((profile.commands.len(), profile.device_time()), (10_001, ns(52_500)));
    assert!(profile.warnings[0].contains("(other)"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn percentiles_are_within_one_percent_also_after_a_merge(
        durations in prop::collection::vec((0u32..36, 0u64..4096).prop_map(|(shift, digits)| digits << shift), 2..300),
    ) {
        let (first, second) = durations.split_at(durations.len() / 3);
        let mut merged = Run::new().kernels("k", first).profile();
        merged.merge(Run::new().kernels("k", second).profile());
        let whole = Run::new().kernels("k", &durations).profile();

        let mut sorted = durations.clone();
        sorted.sort();
        for profile in [whole, merged] {
            let times = &profile.commands[0].times;
            let exact = [sorted.iter().sum(), sorted[0], sorted[sorted.len() - 1]];
            prop_assert_eq!([times.total, times.min, times.max], exact.map(ns));
            for (percent, found) in [(50, times.median), (99, times.p99)] {
                let wanted = ns(sorted[(sorted.len() * percent).div_ceil(100) - 1]);
                prop_assert!(found.abs_diff(wanted) <= wanted / 100, "{found:?} for {wanted:?}");
            }
        }
    }

    #[test]
    fn no_timestamps_panic_or_wrap(stamps in prop::collection::vec(any::<[u64; 3]>(), 1..40)) {
        let outcomes: Vec<_> = stamps.iter().map(|[queued, start, end]| complete(*queued, *start, *end)).collect();
        let profile = Run::new().batch(CommandKind::Read, "read", 1 << 50, &outcomes).profile();
        let forwards = stamps.iter().filter(|[_, start, end]| start <= end).count();
        prop_assert_eq!(profile.commands[0].times.timed, forwards as u64);
        for format in crate::exports::FORMATS {
            prop_assert!(profile.write(std::io::sink(), format).is_ok());
        }
    }
}
