//! `clprobe tune`, and its result in the unchanged program.

use std::fs;

use cl_property_tests::capturing::Bench;
use cl_property_tests::programs::{Ran, built, clprobe, workspace};
use cl_property_tests::tuning::Tunable;
use serde_json::json;

#[test]
fn the_best_is_fast_and_right_and_the_program_keeps_its_results_with_it() {
    let capture = Tunable::scale();
    let flags = "--define STYLE=0,1,2,3 --define PER_ITEM=1,4 --global G0/PER_ITEM --where STYLE!=1||PER_ITEM==4";
    let report = capture.tune(&format!("{flags} --out best.json --json"), &[]).is(0, &[]).json();
    assert_eq!(
        (&report["best"]["defines"], &report["best"]["global"]),
        (&json!({ "STYLE": "1", "PER_ITEM": "4" }), &json!([256]))
    );
    let trials = report["trials"].as_array().unwrap();
    for trial in trials {
        let verdicts: &[_] = match trial["defines"]["STYLE"].as_str().unwrap() {
            "2" => &["wrong"],
            "3" => &["failed"],
            _ => &["right", "slow"],
        };
        assert!(verdicts.iter().any(|it| trial["verdict"] == *it), "{trial}");
    }
    assert_eq!(trials.len(), 7);

    let words = ["replaced 3 launches of scale", "left 1 launch of scale unchanged: its sizes"];
    assert_eq!(
        capture.trace("--with best.json").is(0, &words).stdout,
        capture.trace("--all").stdout
    );
}

#[test]
fn an_edited_kernel_is_timed_against_the_original_and_replaces_it() {
    let (capture, source) =
        (Tunable::scale(), workspace().join("tests/kernels/planted/tunable.cl"));
    let source = fs::read_to_string(source).unwrap();
    capture
        .bench
        .write("quick.cl", source.replace("2000", "0"))
        .write("other.cl", source.replace("3 * from", "5 * from"));
    let duel = &capture.bench.replay(&["--source", "quick.cl", "--json"]).is(0, &[]).json()["against_original"];
    let [low, ratio, high] = ["low", "ratio", "high"].map(|it| duel[it].as_f64().unwrap());
    assert!(low <= ratio && ratio <= high && duel["original_ns"].is_u64(), "{duel}");
    capture.trace("--with other.cl").is(0, &["b [0, 25, 50,", "replaced 4 launches of scale"]);

    let swapped = source.replace(
        "scale(global int* to, const global int* from)",
        "scale(const global int* from, global int* to)",
    );
    capture.bench.write("swapped.cl", swapped);
    capture.trace("--with swapped.cl").is(0, &["b [0, 9, 18,", "from is in the place of to"]);
}

#[test]
fn a_replacement_gets_the_edited_headers_and_not_the_programs() {
    let (bench, launcher) = (Bench::new(None), built("launcher"));
    let program = ["k.cl", "-I. -Imore", "buffer a 1; launch set 1 1 a; print a"];
    let (source, outer) =
        ("#include \"outer.h\"\n", "#pragma once\n#include <inner.h>\n#include \"outer.h\"\n");
    let inner = |value| format!("kernel void set(global int* to) {{ *to = {value}; }}\n");
    bench.write("k.cl", source).write("outer.h", outer).write("inner.h", inner(1));
    Ran::of(bench.capturing("set").arg(&launcher).args(program)).is(0, &[]);
    bench.write("launch/headers/inner.h", inner(2));
    bench.write("my edit/k.cl", source).write("my edit/inner.h", inner(3));
    bench
        .write("my edit/new.cl", "/* It is new. */ #include <new.h>")
        .write("more/new.h", inner(4));
    bench.write("my edit/macro.cl", "#define NAME \"inner.h\"\n#include NAME");
    for (file, words) in [
        ("launch/source.cl", ["a [2]", "replaced 1 launch"]),
        ("my edit/k.cl", ["a [3]", "replaced 1 launch"]),
        ("my edit/new.cl", ["a [4]", "replaced 1 launch"]),
        ("my edit/macro.cl", ["a [1]", "a macro names one of the file's headers"]),
    ] {
        let mut trace = bench.inside(clprobe(&["trace", "--with", file, "--"]));
        Ran::of(trace.arg(&launcher).args(program)).is(0, &words);
    }
}

#[test]
fn a_launch_with_another_whole_number_stays_as_it_is() {
    let launches = ["64 float:1.5", "64 float:2.5", "30 float:1.5"]
        .map(|values| format!("launch fill 64 8 a {values}"));
    let capture =
        Tunable::capture("fill --launch 1", "", &format!("buffer a 64; {}", launches.join("; ")));
    capture.tune("--local 8 --out best.json", &[]).is(0, &[]);
    capture.trace("--with best.json").is(0, &["replaced 2 launches", "left 1 launch"]);
}

#[test]
fn a_local_size_that_strays_out_of_an_array_is_named_and_never_best() {
    let capture =
        Tunable::capture("staged", "", "buffer a 16; buffer b 16; launch staged 16 8 a b");
    let report =
        capture.bench.replay(&["--local", "all", "--runs", "1", "--json"]).is(0, &[]).json();
    let sizes = report["sizes"].as_array().unwrap();
    let of = |local: u32| sizes.iter().find(|it| it["local"] == json!([local])).unwrap();
    assert_eq!(
        [1, 2, 4, 8, 16].map(|it| of(it)["matches"] == true),
        [true, true, true, true, false]
    );
    let error = of(16)["error"].as_str().unwrap();
    assert!(
        error.starts_with("line 54 writes element ")
            && error.ends_with("`spare`, which has 8 elements"),
        "{error}"
    );
}

#[test]
fn a_kernel_that_strays_at_its_captured_size_is_said_to_get_no_checks() {
    let capture = Tunable::capture("peeking", "", "buffer a 4; launch peeking 4 2 a");
    let words =
        ["may stray out of its memory unseen: in the captured launch too, line 83 reads element"];
    capture.bench.replay(&["--local", "all", "--runs", "1"]).is(0, &words);
}

#[test]
fn a_variant_that_is_right_by_luck_gives_way_to_the_next() {
    let capture = Tunable::capture(
        "lucky",
        "-DSTYLE=0",
        "buffer a 200; buffer b 200; launch lucky 200 8 a b",
    );
    let report = capture.tune("--define STYLE=0,1,2 --json", &[]).is(0, &[]).json();
    assert_eq!(report["best"]["defines"], json!({ "STYLE": "1" }));
    let trials = report["trials"].as_array().unwrap();
    let lucky = trials.iter().find(|it| it["defines"]["STYLE"] == "2").unwrap();
    assert_eq!(lucky["verdict"], "failed");
    assert!(lucky["cause"].as_str().unwrap().starts_with("line 91 reads element 200"), "{lucky}");
}

#[test]
fn a_variant_that_strays_as_the_captured_launch_does_wins_only_if_allowed() {
    let capture = Tunable::capture(
        "ahead",
        "-DSTYLE=0",
        "buffer a 200; buffer b 200; launch ahead 200 8 a b",
    );
    let cause = ": in the captured launch too, line 105 reads";
    let words = [
        "No checked variant is surely faster",
        "-DSTYLE=1 is faster, but cannot be checked",
        cause,
    ];
    capture.tune("--define STYLE=1 --out best.json", &[]).is(0, &words);
    capture.trace("--with best.json").is(0, &["is the same code"]);
    capture
        .tune("--define STYLE=1 --out best.json --allow-unchecked", &[])
        .is(0, &["The best is -DSTYLE=1", "It may stray out of its memory or race unseen", cause]);
    capture
        .tune("--define STYLE=1 --global 201 --local 3 --allow-unchecked", &[])
        .is(1, &["line 107 writes element 200"]);
}

#[test]
fn a_search_that_finds_nothing_faster_leaves_the_program_as_it_is() {
    let capture = Tunable::capture("spanned", "", "buffer a 16; launch spanned 16 8 a; print a");
    capture.tune("--define SPAN=4,8 --out best.json", &[]).is(0, &["1 wrong"]);
    assert_eq!(
        capture.trace("--with best.json").is(0, &["is the same code"]).stdout,
        capture.trace("--all").stdout
    );
}

#[test]
fn a_task_is_replaced_like_any_launch() {
    let capture = Tunable::capture("spanned", "", "buffer a 2; task spanned a; print a");
    capture.bench.write("edited.cl", "kernel void spanned(global int* to) { *to = 9; }");
    capture.trace("--with edited.cl").is(0, &["a [9, 1]", "replaced 1 launch"]);
}
