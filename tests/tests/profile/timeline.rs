//! A full timeline keeps its first spans and its latest.

use cl_profile::ledger::{HostCall, Ledger, Process};
use cl_runtime::Profile;
use cl_runtime::profile::{Format, Settings};
use serde_json::{Value, json};

use crate::Run;
use crate::exports::text;

fn capped(cap: usize, pid: u32, epoch_unix_ns: i64) -> Ledger {
    Ledger::new(
        Settings::default().timeline(cap),
        Process { pid, epoch_unix_ns, ..Process::default() },
    )
}

/// Span `n` begins at `100 * n`, and takes `n` nanoseconds.
fn add(ledger: &mut Ledger, numbers: std::ops::RangeInclusive<i64>) {
    numbers.for_each(|number| ledger.host_span("step", number as u32, 100 * number, 101 * number));
}

fn numbers(profile: &Profile) -> Vec<u128> {
    profile.timeline.spans().map(|span| span.duration.as_nanos()).collect()
}

fn saved(profile: &Profile) -> Value {
    serde_json::from_str(&text(profile, Format::Json)).unwrap()
}

fn gaps(profile: &Profile) -> Vec<[Value; 2]> {
    let ends = |gap: &Value| ["from_unix_ns", "until_unix_ns"].map(|end| gap[end].clone());
    saved(profile)["timeline"]["gaps"].as_array().into_iter().flatten().map(ends).collect()
}

#[test]
fn the_middle_is_left_out_and_the_statistics_cover_it() {
    let mut run = Run::with(Settings::default().timeline(5), Process::default());
    let profile = run.kernels("k", &Vec::from_iter(1..=10)).profile();
    assert_eq!((numbers(&profile), profile.timeline.left_out()), (vec![1, 2, 3, 9, 10], 5));
    assert_eq!(profile.commands[0].times.total.as_nanos(), 55);
    let remark = "holds the first and the latest spans, 5 in all, and leaves 5 out";
    assert!(profile.to_string().contains(remark), "{profile}");
}

#[test]
fn truncating_keeps_what_a_ledger_with_that_cap_keeps() {
    for cap in 0..12 {
        let [mut whole, direct] = [100, cap].map(|cap| {
            let mut ledger = capped(cap, 1, 5000);
            add(&mut ledger, 1..=10);
            ledger.profile(0)
        });
        whole.timeline.truncate(cap);
        assert_eq!(numbers(&direct).len(), cap.min(10));
        assert_eq!((numbers(&whole), gaps(&whole)), (numbers(&direct), gaps(&direct)));
        assert_eq!(whole.timeline.left_out(), direct.timeline.left_out());
    }
}

#[test]
fn a_changed_cap_never_shortens_the_timeline_and_never_stops_the_latest() {
    let mut ledger = capped(100, 1, 0);
    add(&mut ledger, 1..=4);
    ledger.limit_timeline(2);
    add(&mut ledger, 5..=10);
    assert_eq!(numbers(&ledger.profile(0)), [1, 2, 9, 10]);
    ledger.limit_timeline(6);
    add(&mut ledger, 11..=20);
    let profile = ledger.profile(0);
    assert_eq!((numbers(&profile), ledger.timeline_len()), (vec![1, 2, 17, 18, 19, 20], 6));
    // Each span has its own thread, and those that were left out have no track.
    assert_eq!(saved(&profile)["timeline"]["tracks"].as_array().unwrap().len(), 6);
}

#[test]
fn each_period_has_its_own_first_and_latest() {
    let mut ledger = capped(2, 1, 0);
    add(&mut ledger, 1..=5);
    assert_eq!(numbers(&ledger.hand_over(600)), [1, 5]);
    add(&mut ledger, 6..=7);
    let next = ledger.hand_over(800);
    assert_eq!((numbers(&next), next.timeline.left_out(), gaps(&next)), (vec![6, 7], 0, vec![]));
}

#[test]
fn the_example_of_a_failure_stays_when_the_spans_around_it_go() {
    let mut ledger = capped(8, 1, 5000);
    let fail = |ledger: &mut Ledger, number: i64| {
        let (row, call) =
            (ledger.host_row("clFinish"), HostCall { began: 100 * number, returned: 101 * number });
        ledger.draw_failed_call(row, 1, call, "CL_OUT_OF_RESOURCES")
    };
    add(&mut ledger, 1..=19);
    assert_eq!(fail(&mut ledger, 20), Some(7000));
    let row = ledger.host_row("clFinish");
    ledger.draw_repeated_failure(
        row,
        1,
        HostCall { began: 2100, returned: 2121 },
        "CL_OUT_OF_RESOURCES",
    );
    add(&mut ledger, 22..=50);
    assert_eq!(numbers(&ledger.profile(0)), [1, 2, 3, 4, 20, 48, 49, 50]);
    // Any number of examples leaves a quarter of the room to the latest spans.
    (51..=60).for_each(|number| _ = fail(&mut ledger, number));
    assert_eq!(numbers(&ledger.profile(0)), [1, 2, 3, 4, 20, 51, 59, 60]);
    assert_eq!(fail(&mut capped(0, 1, 0), 1), None);
}

#[test]
fn each_process_keeps_its_gap_in_a_merge_and_an_older_file_has_an_open_one() {
    let [mut merged, second, third] = [1, 2, 3].map(|pid| {
        let mut ledger = capped(4, pid, 10_000 * i64::from(pid));
        add(&mut ledger, 1..=10);
        ledger.profile(0)
    });
    let mut older = saved(&third);
    older["timeline"].as_object_mut().unwrap().remove("gaps");
    let older: Profile = serde_json::from_value(older).unwrap();
    assert!(older.to_string().contains("holds the first 4 spans and leaves 6 out"), "{older}");

    merged.extend([serde_json::from_value(saved(&second)).unwrap(), older]);
    assert_eq!(json!(gaps(&merged)), json!([[10_300, 10_808], [20_300, 20_808], [30_101, null]]));
    merged.timeline.truncate(6);
    assert_eq!(numbers(&merged), [1, 2, 9, 2, 9, 10]);
    assert_eq!(json!(gaps(&merged)), json!([[10_300, 11_010], [20_100, 21_010], [30_100, null]]));
}
