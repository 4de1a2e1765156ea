//! What `clprobe tune` survives, resumes, shares and refuses.

use std::fs;

use cl_property_tests::programs::clprobe;
use cl_property_tests::tuning::Tunable;
use serde_json::{Value, json};

use crate::survival::eventually;

fn sorted(report: &Value, field: impl Fn(&Value) -> String) -> Vec<String> {
    let mut all = Vec::from_iter(report["trials"].as_array().unwrap().iter().map(field));
    all.sort();
    all
}

#[test]
fn a_crash_or_a_hang_costs_one_trial_and_no_wrong_variant_is_best() {
    let capture = Tunable::scale();
    let report = capture.tune("--define STYLE=4,5,2 --json", &[]).is(1, &[]).json();
    let trials = sorted(&report, |it| {
        format!("{} {}", it["defines"]["STYLE"], it["verdict"]).replace('"', "")
    });
    assert_eq!(
        (json!(trials), &report["best"]),
        (json!(["2 wrong", "4 failed", "5 slow"]), &Value::Null)
    );
}

#[test]
fn a_variant_that_writes_too_little_is_wrong() {
    let script = "buffer a 64; buffer b 64; launch scale 64 8 a b; launch scale 64 8 a b";
    let capture = Tunable::capture("scale --launch 2", "-DSTYLE=1", script);
    capture.tune("--global G0/2", &[]).is(1, &["1 wrong", "not written"]);
}

#[test]
fn a_search_goes_on_from_its_file_and_overwrites_no_other() {
    let capture = Tunable::scale();
    let flags = "--define STYLE=1 --local all --where G0==1024 --out search.json --json";
    let first = capture.tune(&format!("{flags} --budget 1ms"), &[]).json();
    let whole = capture.tune(flags, &[]).is(0, &[]).json();
    let [first, whole] = [&first, &whole].map(|it| it["trials"].as_array().unwrap());
    assert!(
        first.len() < 11 && whole.len() == 11 && whole.starts_with(first),
        "{first:?} {whole:?}"
    );

    capture.tune("--define STYLE=1 --local 8 --out search.json", &[]).is(0, &["1 trial of 1:"]);

    capture
        .tune(&format!("{flags} --tolerance 1"), &[])
        .is(2, &["another launch, source, device or tolerance"]);
    capture.bench.write("notes.txt", "mine");
    capture.tune("--out notes.txt", &[]).is(2, &["nothing is overwritten"]);
    assert_eq!(fs::read_to_string(capture.bench.path("notes.txt")).unwrap(), "mine");
}

#[test]
fn a_search_that_is_killed_leaves_no_temporary_folder() {
    let (capture, temporary) = (Tunable::scale(), tempfile::tempdir().unwrap());
    let mut tune = capture.bench.inside(clprobe(&["tune", "launch", "--define", "STYLE=5"]));
    let mut search = tune.env("TMPDIR", temporary.path()).spawn().unwrap();
    let has_folder = || {
        let mut names = fs::read_dir(temporary.path()).unwrap().map(|it| it.unwrap().file_name());
        names.any(|name| name.to_string_lossy().starts_with("clprobe-"))
    };
    eventually("the search has begun", has_folder);
    // The folder exists a moment before the process that removes it.
    std::thread::sleep(std::time::Duration::from_millis(500));
    search.kill().and_then(|()| search.wait()).unwrap();
    eventually("the folder is gone", || !has_folder());
}

#[test]
fn ranks_share_the_variants() {
    let capture = Tunable::scale();
    let rank = |rank, out| {
        let variables = [("OMPI_COMM_WORLD_RANK", rank), ("OMPI_COMM_WORLD_SIZE", "2")];
        capture
            .tune(&format!("--define STYLE=1 --local all --out {out} --json"), &variables)
            .is(0, &[])
            .json()
    };
    let locals = |report: &Value| sorted(report, |it| it["local"].to_string());
    let [first, second] =
        [("0", "a.json"), ("1", "b.json")].map(|(number, out)| locals(&rank(number, out)));
    assert!(first.len() + second.len() == 11 && first.iter().all(|it| !second.contains(it)));
    assert_eq!(locals(&rank("1", "a.json")).len(), 11);
}

#[test]
fn ranks_that_run_at_once_save_the_best_of_all_their_variants() {
    let capture = Tunable::capture(
        "lucky",
        "-DSTYLE=0",
        "buffer a 200; buffer b 201; launch lucky 200 8 a b",
    );
    // Two of the ranks have no variant.
    std::thread::scope(|threads| {
        for rank in ["0", "1", "2", "3"] {
            let (capture, variables) =
                (&capture, [("OMPI_COMM_WORLD_RANK", rank), ("OMPI_COMM_WORLD_SIZE", "4")]);
            threads.spawn(move || {
                capture.tune("--define STYLE=1,2 --out best.json", &variables).is(0, &[])
            });
        }
    });
    let saved: Value =
        serde_json::from_slice(&fs::read(capture.bench.path("best.json")).unwrap()).unwrap();
    let trials = saved["trials"].as_array().unwrap();
    let fastest = trials.iter().min_by_key(|it| it["median_ns"].as_u64()).unwrap();
    assert_eq!((trials.len(), &saved["best"]["defines"]), (2, &fastest["defines"]), "{saved}");
}

#[test]
fn a_mistake_in_the_flags_is_named() {
    let capture = Tunable::scale();
    for (flags, words) in [
        ("--define STYL=1", "never names STYL"),
        ("--define STYLE=1 --define STYLE=2", "twice"),
        ("--define STYLE=a,b --where STYLE>1", "no whole number"),
        ("--define STYLE=1 --local 8,8", "has 2 expressions, and needs 1"),
        ("--define STYLE=1 --where 0", "no variant meets"),
        ("--define STYLE=1, --local 8", "one word"),
    ] {
        capture.tune(flags, &[]).is(2, &[words]);
    }
    let idle = Tunable::capture("scale", "-DSTYLE=1", "buffer a 1; launch scale 1 1 a a");
    idle.tune("--define STYLE=1", &[]).is(2, &["no variant could be checked"]);
}

#[test]
fn a_variant_that_can_lose_updates_gives_way_to_the_next() {
    let capture =
        Tunable::capture("tally", "-DSTYLE=0", "buffer a 2; buffer b 8; launch tally 256 8 a b");
    let words = [
        "The best is -DSTYLE=1.",
        "has a race: several work-groups update the word of `to[0]`, and not in one atomic step",
    ];
    let search = capture.tune("--define STYLE=0,1,2", &[]).is(0, &words);
    assert!(!search.stdout.contains("unseen"), "{}", search.stdout);
}

#[test]
fn a_race_is_found_also_where_the_bounds_cannot_be_judged() {
    let script = "buffer a 2; buffer b 8; launch tally 256 8 a b";
    let capture = Tunable::capture("tally", "-DSTYLE=0 -DPEEKS", script);
    let words = ["The best is -DSTYLE=1.", "has a race", "in the captured launch too"];
    capture.tune("--define STYLE=0,1,2 --allow-unchecked", &[]).is(0, &words);
}

#[test]
fn a_variant_that_cannot_be_checked_gives_way_to_the_next() {
    let capture = Tunable::capture("veiled", "-DSTYLE=0", "buffer a 200; launch veiled 200 8 a");
    let best = &capture.tune("--define STYLE=0,1,2 --json", &[]).is(0, &[]).json()["best"];
    assert_eq!([&best["defines"]["STYLE"], &best["unchecked"]["defines"]["STYLE"]], ["1", "2"]);
}

#[test]
fn a_fault_is_found_behind_a_cast_to_a_number_and_beside_an_atomic() {
    let capture = Tunable::capture("sly", "-DSTYLE=0 -DTRICK=0", "buffer a 2; launch sly 256 8 a");
    let words = ["No checked variant", "leads to no memory that is known"];
    capture.tune("--define TRICK=1", &[]).is(0, &words);
    for trick in [2, 3] {
        capture.tune(&format!("--define TRICK={trick}"), &[]).is(1, &["has a race"]);
    }
    for trick in [4, 6] {
        capture.tune(&format!("--define TRICK={trick}"), &[]).is(0, &["The best is -DTRICK"]);
    }
}

#[test]
fn a_captured_launch_that_cannot_be_checked_excuses_no_fault() {
    let capture =
        Tunable::capture("sly", "-DSTYLE=0 -DTRICK=0 -DVEILED", "buffer a 2; launch sly 256 8 a");
    capture.tune("--define TRICK=5 --allow-unchecked", &[]).is(1, &["reads element 2"]);
    capture.tune("--define TRICK=3 --allow-unchecked", &[]).is(1, &["has a race"]);
}
