//! `merge` counts each process once, and keeps its inputs.

use std::fs;

use cl_property_tests::programs::{self, Ran};
use cl_runtime::Profile;
use serde_json::json;
use tempfile::TempDir;

use crate::clprobe;
use crate::saved_files::{edited, saved};

/// Saves `0.json` to `2.json`, the ranks of a job that started at `start`.
fn save_ranks(folder: &TempDir, start: u64) {
    for rank in 0..3 {
        let profile = edited("trace.json", |file| {
            file["processes"].as_array_mut().unwrap().truncate(1);
            let process = &mut file["processes"][0];
            process["name"] = json!(format!("solver (rank {rank}, pid 7)"));
            process["rank"] = json!(rank);
            process["account"]["start_unix_ns"] = json!(start);
        });
        fs::write(folder.path().join(format!("{rank}.json")), profile).unwrap();
    }
}

fn ranks() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    save_ranks(&folder, 1);
    folder
}

#[track_caller]
fn merge(folder: &TempDir, words: &str) -> Ran {
    Ran::of(programs::clprobe(&["merge"]).args(words.split(' ')).current_dir(folder))
}

#[test]
fn merge_refuses_what_would_give_wrong_sums() {
    clprobe(&["merge", "profile.json", "./profile.json"]).is(2, &["named twice"]);
    clprobe(&["merge", "profile.json", "report-pocl.json"])
        .is(2, &["a device report, not a profile"]);
}

#[test]
fn a_process_is_not_counted_twice_but_a_later_run_with_its_pid_counts() {
    let folder = ranks();
    merge(&folder, "1.json 2.json --json all.json").is(0, &[]);
    merge(&folder, "1.json 2.json all.json --csv sum.csv")
        .is(2, &["(rank 1, pid 7) is in both 1.json and all.json"]);
    assert!(!folder.path().join("sum.csv").exists());
    save_ranks(&folder, 2);
    merge(&folder, "1.json 2.json all.json").is(0, &[]);
}

#[test]
fn an_output_whose_name_was_forgotten_replaces_no_input() {
    let folder = ranks();
    fs::write(folder.path().join("report.json"), saved("report-pocl.json")).unwrap();
    merge(&folder, "0.json --json first.json").is(0, &[]);
    merge(&folder, "1.json --json second.json").is(0, &[]);
    for (output, words, cause) in [
        ("0.json", "--json 0.json 1.json 2.json", "would be lost"),
        ("0.json", "--html 0.json 1.json 2.json", "would be lost"),
        ("0.json", "0.json 1.json --json ./0.json", "as the input 0.json"),
        ("first.json", "--json first.json second.json", "would be lost"),
        ("first.json", "--json first.json 1.json 2.json", "would be lost"),
        ("report.json", "--json report.json 1.json", "would be lost"),
    ] {
        let read = || fs::read(folder.path().join(output)).unwrap();
        let earlier = read();
        merge(&folder, words).is(2, &[cause]);
        assert_eq!(read(), earlier, "{words}");
    }
}

#[test]
fn a_later_job_replaces_the_earlier_result() {
    let folder = ranks();
    for start in [1, 2] {
        save_ranks(&folder, start);
        merge(&folder, "--json all.json --csv all.csv 0.json 1.json 2.json").is(0, &[]);
        let merged = Profile::open(folder.path().join("all.json")).unwrap();
        assert!(merged.accounts().all(|(_, account)| account.start_unix_ns == start as i64));
    }
}
