//! Which costs become a finding, and what merging and saving do to one.

use std::time::Duration;

use cl_profile::ledger::*;
use cl_property_tests::programs::workspace;
use cl_runtime::Profile;
use cl_runtime::profile::{Activity, CommandKind, Finding, FindingCode, Format, Settings, Site};
use serde_json::{Value, json};

use crate::exports::text;

const SECOND: u64 = 1_000_000_000;

/// A process of ten seconds, with repeated builds of these milliseconds at these lines.
fn rebuilding(builds: &[(u32, u64)]) -> Profile {
    let mut ledger = Ledger::new(Settings::default(), Process::default());
    ledger.keep_account();
    ledger.spend(Activity::Building, HostCall { began: 0, returned: 5 * SECOND as i64 });
    for (stack, (line, milliseconds)) in builds.iter().enumerate() {
        let site = SiteId(1000 * stack as u32 + line);
        ledger.tallies().count(
            Habit::RepeatedBuild("clBuildProgram"),
            Some(site),
            0,
            milliseconds * 1_000_000,
        );
    }
    ledger.into_profile(10 * SECOND as i64, &mut |SiteId(number)| {
        let mut site = Site::default();
        site.line = Some(number % 1000);
        Some(site)
    })
}

fn costs(profile: &Profile) -> Vec<(u32, u128)> {
    let findings = profile.findings.iter();
    findings.map(|it| (it.site.as_ref().unwrap().line.unwrap(), it.cost.as_millis())).collect()
}

#[test]
fn under_two_percent_is_left_out_unless_sites_add_up_to_more() {
    assert_eq!(costs(&rebuilding(&[(1, 199)])), []);
    assert_eq!(costs(&rebuilding(&[(1, 200), (2, 900), (3, 100)])), [(2, 900), (1, 200)]);
    // Two stacks end in one line.
    assert_eq!(costs(&rebuilding(&[(1, 150), (1, 150)])), [(1, 300)]);

    let scattered = rebuilding(&[(1, 100), (2, 150), (3, 50)]);
    assert_eq!(costs(&scattered), [(2, 300)]);
    let evidence = scattered.findings[0].evidence.as_ref().unwrap();
    assert_eq!((evidence.count, evidence.sites, evidence.time.as_millis()), (3, 3, 300));
    assert!(scattered.findings[0].cause().contains("the costliest of 3 call sites"));
}

#[test]
fn threads_cannot_win_more_than_the_idle_time_of_that_cause() {
    assert_eq!(costs(&rebuilding(&[(1, 8000), (2, 2000)])), [(1, 4000), (2, 1000)]);
}

/// A run of ten seconds that releases 50 buffers in two, and waits for launches for some more.
fn churning(are_gpus: &[bool], bytes: u64, waiting_seconds: u64) -> Finding {
    let mut ledger = Ledger::new(Settings::default(), Process::default());
    ledger.keep_account();
    for &is_gpu in are_gpus {
        let device = ledger.add_device("device");
        ledger.describe_device(
            device,
            DeviceFacts {
                compute_units: 2,
                is_gpu,
                shares_memory: true,
                compiles_at_launch: false,
            },
        );
    }
    let [allocated, waited] = [2, 2 + waiting_seconds].map(|seconds| (seconds * SECOND) as i64);
    ledger.spend(Activity::Allocating, HostCall { began: 0, returned: allocated });
    ledger.spend(Activity::LaunchWait, HostCall { began: allocated, returned: waited });
    let buffer = Churned { kind: "buffer", site: None, bytes, making_ns: 0, is_lazy: true };
    (0..50).for_each(|_| ledger.count_churn(buffer, "clReleaseMemObject", 2 * SECOND / 50));
    ledger.into_profile(10 * SECOND as i64, &mut |_| None).findings.remove(0)
}

#[test]
fn the_first_use_of_memory_costs_three_releases_only_for_large_blocks_on_cpus() {
    let seconds = |are_gpus: &[bool]| {
        [4096, 1 << 20].map(|bytes| churning(are_gpus, bytes, 7).cost.as_secs())
    };
    assert_eq!(seconds(&[]), [4, 4]);
    assert_eq!(seconds(&[false]), [4, 8]);
    assert_eq!(seconds(&[true]), [4, 4]);
    assert_eq!(seconds(&[false, true]), [4, 4]);
}

#[test]
fn first_uses_cost_no_more_than_the_commands_that_hide_them_and_the_evidence_is_measured() {
    let finding = churning(&[false], 1 << 20, 3);
    assert_eq!(finding.cost, Duration::from_secs(5));
    assert_eq!(finding.evidence.unwrap().time, Duration::from_secs(2));
}

#[test]
fn threads_that_transfer_side_by_side_win_none_of_the_programs_own_time() {
    let mut ledger = Ledger::new(Settings::default(), Process::default());
    ledger.keep_account();
    let device = ledger.add_device("device");
    let row = ledger.row_on(device, "", CommandKind::Write, "write buffer");
    ledger.spend(Activity::TransferWait, HostCall { began: 0, returned: 3 * SECOND as i64 });
    for _thread in 0..8 {
        ledger.tallies().count(Habit::RepeatedUpload(row), None, 1 << 30, 3 * SECOND);
    }
    let profile = ledger.into_profile(10 * SECOND as i64, &mut |_| None);
    assert_eq!(profile.findings[0].cost, Duration::from_secs(3));
}

#[test]
fn ranks_side_by_side_win_the_largest_cost_and_a_sequence_wins_the_sum() {
    let merged = |seconds| {
        let mut whole = Profile::default();
        whole.wall = Duration::from_secs(seconds);
        whole.extend([300, 500, 400].map(|milliseconds| rebuilding(&[(1, milliseconds)])));
        costs(&whole)
    };
    assert_eq!([0, 30, 100].map(merged), [vec![(1, 500)], vec![(1, 1200)], vec![]]);
}

#[test]
fn saved_runs_that_followed_each_other_add_their_wall_times_and_costs() {
    let mut whole = Profile::default();
    whole.extend([0, 60, 65].map(|start| {
        let mut run = rebuilding(&[(1, 900)]);
        run.processes[0].account.as_mut().unwrap().start_unix_ns = start * SECOND as i64;
        run
    }));
    assert_eq!((whole.wall.as_secs(), costs(&whole)), (25, vec![(1, 2250)]));
}

#[test]
fn a_file_from_before_counts_of_calls_has_them_all_timed() {
    let row = |count: &str| {
        let times =
            r#""timed": 7, "total_ns": 7, "min_ns": 1, "median_ns": 1, "p99_ns": 1, "max_ns": 1"#;
        serde_json::from_str::<Profile>(&format!(
            r#"{{"format": 1, "commands": [], "host": [{{"name": "a", {count} {times}}}]}}"#
        ))
    };
    assert_eq!(row("").unwrap().host[0].count, 7);
    assert!(row(r#""count": 6,"#).unwrap_err().to_string().contains("`timed` is above `count`"));
}

fn json_of(profile: &Profile) -> Value {
    serde_json::from_str(&text(profile, Format::Json)).unwrap()
}

#[test]
fn a_saved_finding_has_both_its_data_and_its_sentences() {
    let profile = rebuilding(&[(1, 900)]);
    let (json, finding) = (json_of(&profile), &profile.findings[0]);
    let saved = &json["findings"][0];
    assert_eq!(
        [&saved["code"], &saved["cause"], &saved["cure"]],
        ["repeated-build", &finding.cause(), finding.cure()]
    );
    assert_eq!(saved["evidence"]["time_ns"], 900_000_000);
    assert_eq!(serde_json::from_value::<Profile>(json).unwrap(), profile);
}

#[test]
fn files_that_have_only_sentences_show_them_and_are_saved_unchanged() {
    for (name, code) in [
        ("trace.json", FindingCode::RepeatedBuild),
        ("trace-timed.json", FindingCode::SmallTransfers),
    ] {
        let path = workspace().join("tests/data").join(name);
        let original: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        let profile = Profile::open(path).unwrap();
        assert_eq!((&profile.findings[0].code, &profile.findings[0].evidence), (&code, &None));
        let [cause, cure] =
            ["cause", "cure"].map(|it| original["findings"][0][it].as_str().unwrap());
        assert!(profile.to_string().ends_with(&format!("  {cause}\n  cure: {cure}\n")));
        assert_eq!(json_of(&profile), original);
    }
}

#[test]
fn a_code_of_a_later_release_is_shown_merged_and_saved() {
    let mut json = json_of(&rebuilding(&[(1, 900)]));
    for (field, words) in [("code", "new-habit"), ("cause", "it happened"), ("cure", "stop it")] {
        json["findings"][0][field] = json!(words);
    }
    let mut profile: Profile = serde_json::from_value(json.clone()).unwrap();
    assert_eq!(profile.findings[0].code, FindingCode::Unknown("new-habit".into()));
    assert_eq!(json_of(&profile), json);

    profile.extend([profile.clone(), rebuilding(&[(1, 500)])]);
    assert_eq!(costs(&profile), [(1, 900), (1, 500)]);
    let report = profile.to_string();
    assert!(
        report.contains("new-habit: about 900 ms")
            && report.contains("  it happened\n  cure: stop it\n"),
        "{report}"
    );
}
