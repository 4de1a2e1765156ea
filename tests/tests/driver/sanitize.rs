//! `clprobe sanitize` on kernels with planted errors, and on their twins.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use cl_property_tests::programs::{built, clprobe, command, stdout_of, workspace};
use cl_property_tests::random_kernels::{GROUP, ITEMS, RandomKernel};
use cl_property_tests::sanitizing::Sanitized;
use serde_json::{Value, json};

use crate::faults::{ASSEMBLY_CRASHES, HIDES_FAILURE};

fn planted(name: &str) -> PathBuf {
    workspace().join("tests/kernels/planted").join(name)
}

fn arguments(file: &str, script: &str) -> [String; 3] {
    [
        planted(file).display().to_string(),
        format!("-I {}", planted("").display()),
        script.to_owned(),
    ]
}

#[track_caller]
fn check(flags: &[&str], file: &str, script: &str) -> Sanitized {
    Sanitized::run(
        flags,
        built("launcher"),
        &arguments(file, script).each_ref().map(String::as_str),
    )
}

/// The run must be clean, and print what the program prints by itself.
#[track_caller]
fn assert_clean(flags: &[&str], file: &str, script: &str) {
    let run = check(flags, file, script);
    assert_eq!((run.status, &run.report["errors"]), (0, &json!([])), "{}", run.stderr);
    assert_eq!(run.stdout, stdout_of(command(built("launcher")).args(arguments(file, script))));
}

/// The code, the kernel, the argument, the access and the count of the script's only error.
#[track_caller]
fn only_error(flags: &[&str], script: &str) -> Value {
    let run = check(flags, "contents.cl", script);
    ["code", "kernel", "argument", "access", "count"].map(|field| run.error()[field].clone()).into()
}

fn every_kernel_of_bounds(off: u32) -> String {
    let source = fs::read_to_string(planted("bounds.cl")).unwrap();
    let names =
        source.lines().filter_map(|line| line.strip_prefix("kernel void ")?.split('(').next());
    let buffers = "buffer a 64; buffer b 64; buffer c 64";
    names
        .map(|name| format!("{buffers}; launch {name} 64 64 a b c local:256 {off}; print b;"))
        .collect()
}

#[test]
fn one_run_finds_every_stray_access_at_its_line() {
    let mut expected = BTreeSet::new();
    for file in ["bounds.cl", "shared.h"] {
        for (line, number) in fs::read_to_string(planted(file)).unwrap().lines().zip(1..) {
            let error = line.split_once("// out-of-bounds ").map(|(_, error)| error);
            expected.extend(error.map(|error| format!("{file}:{number} out-of-bounds {error}")));
        }
    }
    let run = check(&[], "bounds.cl", &every_kernel_of_bounds(1));
    let describe = |error: &Value| {
        let [file, code, access, argument] =
            ["file", "code", "access", "argument"].map(|it| error[it].as_str());
        let file = file.map_or("bounds.cl", |path| path.rsplit('/').next().unwrap());
        let text = format!(
            "{file}:{} {} {} {}",
            error["line"],
            code.unwrap(),
            access.unwrap(),
            argument.unwrap_or("")
        );
        text.trim_end().to_owned()
    };
    let found = BTreeSet::from_iter(run.report["errors"].as_array().unwrap().iter().map(describe));
    assert!(expected.len() > 40);
    assert_eq!(
        (found, run.status, &run.report["unchecked"]),
        (expected, 1, &json!([])),
        "{}",
        run.stderr
    );
}

#[test]
fn their_twins_are_clean_and_give_the_same_results() {
    assert_clean(&[], "bounds.cl", &every_kernel_of_bounds(0));
}

#[test]
fn an_error_has_its_index_its_work_item_and_the_hosts_lines_and_does_no_harm() {
    let stray = "launch set 4 4 part 254 1";
    let script = format!("buffer all 2048; part part all 1024 256; {stray}; {stray}; print all");
    let run = check(&[], "contents.cl", &script);
    let (error, item) = (run.error(), run.error()["work_item"][0].as_u64().unwrap());
    let message = format!("`set` writes element {} of `to`, which has 256 elements", 254 + item);
    assert_eq!(
        (&error["message"], &error["count"], &error["line"]),
        (&json!(message), &json!(4), &json!(8))
    );
    assert_eq!(error["text"], "to[first + step * get_global_id(0)] = 7;");
    for site in ["site", "made_at"] {
        assert!(error[site]["file"].as_str().unwrap().ends_with("launcher.rs"), "{error}");
    }
    assert!(run.stdout.contains(" 1277, 7, 7, 1280, 1281,"), "{}", run.stdout);
}

#[test]
fn a_read_of_unwritten_bytes_is_found_whoever_wrote_the_others() {
    let start = "buffer to 64; buffer from 64 unwritten";
    for (writes, count) in [("", 64), ("write from 0 60", 4), ("launch set 32 32 from 0 2", 32)] {
        let error = only_error(&[], &format!("{start}; {writes}; launch call_copy 64 64 to from"));
        assert_eq!(error, json!(["unwritten-read", "call_copy", "from", "read", count]));
    }
    let error = only_error(
        &[],
        "buffer all 2048 unwritten; part to all 1024 8; write all 0 1031; launch add 8 8 to",
    );
    assert_eq!(error, json!(["unwritten-read", "add", "to", "read", 1]));
    let halves = "launch set 16 16 from 0 2; write from 32 32; launch set 16 16 from 1 2";
    let padded = "buffer items 16 unwritten; launch fill_and_copy_struct 1 1 items";
    assert_clean(
        &[],
        "contents.cl",
        &format!("{start}; {halves}; launch call_copy 64 64 to from; print to; {padded}"),
    );
}

#[test]
fn an_access_against_a_buffers_flag_is_found() {
    let script = |to, from| {
        format!("buffer to 8 {to}; buffer from 8 {from}; launch copy 8 8 to from; print to")
    };
    assert_eq!(
        only_error(&[], &script("read_only", "")),
        json!(["wrong-access", "copy", "to", "write", 8])
    );
    assert_eq!(
        only_error(&[], &script("", "write_only")),
        json!(["wrong-access", "copy", "from", "read", 8])
    );
    assert_clean(&[], "contents.cl", &script("write_only", "read_only"));
}

#[test]
fn a_race_of_kernels_is_found_by_the_bytes_that_they_touch() {
    let on_two_queues = |one, other| {
        format!(
            "buffer a 4096; queue 1; queue 0; launch {one}; queue 1; launch {other}; finish; queue 0"
        )
    };
    let halves = on_two_queues("set 2048 64 a 0 1", "set 2048 64 a 2048 1");
    let interleaved = on_two_queues("set 2048 64 a 0 2", "set 2048 64 a 1 2");
    let bytes = on_two_queues("set_bytes 3 1 a 0", "set_bytes 3 1 a 3");
    assert_clean(&[], "contents.cl", &[halves, interleaved, bytes].join("; print a;"));
    for (one, other) in
        [("set 2048 64 a 0 1", "set 2048 64 a 2047 1"), ("set_bytes 4 1 a 0", "set_bytes 3 1 a 3")]
    {
        let error = only_error(&[], &on_two_queues(one, other));
        assert_eq!((&error[0], &error[2]), (&json!("queue-race"), &json!("to")));
    }
    let scattered = "buffer a 65536; queue 1; queue 0; launch set 32768 64 a 0 2; queue 1; launch set 16384 64 a 0 4";
    assert_eq!(only_error(&[], scattered)[0], "queue-race");
}

#[test]
fn the_first_launch_that_makes_a_nan_is_blamed() {
    let script = |by| {
        format!(
            "buffer a 8; buffer b 8; launch divide 8 8 b a float:{by}; launch divide 8 8 a b float:1"
        )
    };
    assert_eq!(
        only_error(&["--nan"], &script("0")),
        json!(["not-finite", "divide", "to", "write", 8])
    );
    let vectors = only_error(&["--nan"], "buffer a 8; launch divide_vectors 2 2 a float:0");
    assert_eq!(vectors, json!(["not-finite", "divide_vectors", "to", "write", 2]));
    assert_clean(&["--nan"], "contents.cl", &[script("1"), script("NaN")].join(";"));
    assert_clean(&[], "contents.cl", &script("0"));
}

#[test]
fn a_launch_behind_a_gate_is_checked_once_it_has_run() {
    let script =
        |first| format!("buffer a 8 unwritten; gate; launch set 8 8 a {first} 1; open; finish");
    assert_eq!(only_error(&[], &script(1)), json!(["out-of-bounds", "set", "to", "write", 1]));
    assert_clean(&[], "contents.cl", &(script(0) + "; print a"));
}

#[test]
fn a_held_launch_that_fails_is_not_passed() {
    if HIDES_FAILURE.rules_out_the_launcher() {
        return;
    }
    let run = check(&[], "contents.cl", "buffer a 8; gate; launch set 8 8 a 0 1; fail");
    // Some drivers never end a launch whose gate has failed.
    let is_listed = run.report["unchecked"][0]["kernel"] == "set";
    let is_awaited = run.stderr.contains("ended before the results of 1");
    assert_eq!((run.status, is_listed || is_awaited), (2, true), "{}", run.stderr);
}

#[test]
fn a_vector_that_is_partly_outside_keeps_its_good_lanes() {
    let run = check(&[], "contents.cl", "buffer a 4; buffer b 6; launch ends 1 1 a b; print a");
    assert_eq!((run.status, &*run.stdout), (1, "a [0, 1, 4, 5]\n"), "{}", run.stderr);
}

#[test]
fn what_cannot_be_followed_runs_as_it_is_and_is_listed() {
    if ASSEMBLY_CRASHES.rules_out_the_launcher() {
        return;
    }
    let script = "buffer a 8; launch with_assembly 1 1 a; launch through_a_number 1 1 a 4; print a";
    let run = check(&[], "unfollowed.cl", script);
    assert_eq!((run.status, &*run.stdout), (2, "a [9, 1, 2, 3, 4, 5, 6, 7]\n"), "{}", run.stderr);
    let [unchecked] = &run.report["unchecked"].as_array().unwrap()[..] else {
        panic!("{}", run.stderr)
    };
    assert!(
        unchecked["cause"].as_str().unwrap().contains("a pointer in inline assembly"),
        "{unchecked}"
    );
    assert_clean(&["--skip", "with_assembly"], "unfollowed.cl", script);
}

#[test]
fn a_barrier_in_a_branch_keeps_its_results() {
    assert_clean(
        &[],
        "contents.cl",
        "buffer a 64; buffer b 16; launch reduce_in_a_branch 32 8 a b local:32 3; print b",
    );
}

#[test]
fn a_local_array_is_the_same_in_a_helper_that_is_not_inlined() {
    assert_clean(&[], "contents.cl", "buffer a 8; launch local_in_a_helper 8 8 a; print a");
}

#[test]
fn a_private_array_of_vectors_builds_with_its_checks() {
    assert_clean(
        &[],
        "contents.cl",
        "buffer a 32; launch lanes_of_a_private_array 8 8 a 3; print a",
    );
}

#[test]
fn a_large_struct_is_not_written_to_an_array_that_is_too_small() {
    let script =
        |bytes| format!("buffer a 64; launch copy_a_large_struct 1 1 a local:{bytes}; print a");
    let run = check(&[], "contents.cl", &script(4));
    assert_eq!((&run.error()["argument"], &run.stdout[..8]), (&json!("to"), "a [7, 1,"));
    assert_clean(&[], "contents.cl", &(script(256) + "; launch only_copy 1 1 a; print a"));
}

#[test]
fn a_launch_that_never_ends_is_not_passed() {
    let [file, options, script] = arguments("bounds.cl", "hold-all");
    let run = Sanitized::run(
        &[],
        built("launcher"),
        &[&file, &(options + " -cl-kernel-arg-info"), &script],
    );
    assert_eq!((run.status, &run.report["unchecked"]), (2, &json!([])), "{}", run.stderr);
    assert!(run.stderr.contains("ended before the results of 6 of its launches"), "{}", run.stderr);
}

#[test]
fn the_first_bad_launch_is_captured_with_its_inputs() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("bad");
    let script = "buffer a 8; launch set 2 2 a 0 1; launch set 2 2 a 7 1; launch set 2 2 a 8 1";
    assert_eq!(check(&["--out", out.to_str().unwrap()], "contents.cl", script).error()["count"], 3);
    let manifest: Value =
        serde_json::from_slice(&fs::read(out.join("manifest.json")).unwrap()).unwrap();
    assert_eq!((&manifest["kernel"], &manifest["launch"]), (&json!("set"), &json!(2)));
    let before = fs::read(out.join("memory-0.before")).unwrap();
    assert_eq!(before, [7, 7, 2, 3, 4, 5, 6, 7].map(i32::to_ne_bytes).concat());
    assert!(stdout_of(clprobe(&["kernels"]).arg(out.join("source.cl"))).contains("set_bytes"));
}

/// `RANDOM_KERNELS` sets how many seeds are tried.
#[test]
fn a_random_kernel_keeps_its_results_and_shows_each_index_that_is_pushed() {
    let count = std::env::var("RANDOM_KERNELS").map_or(6, |count| count.parse().unwrap());
    for seed in 0..count {
        let (RandomKernel { source, pushable }, file) =
            (RandomKernel::new(seed), tempfile::NamedTempFile::new().unwrap());
        fs::write(&file, &source).unwrap();
        let launch = |line| format!("launch random {ITEMS} {GROUP} in out {line} 3;");
        let clean =
            format!("buffer in {ITEMS}; buffer out {ITEMS} unwritten; {} print out;", launch(&0));
        let (path, script) = (
            file.path().to_str().unwrap(),
            clean.clone() + &String::from_iter(pushable.iter().map(launch)),
        );
        let run = Sanitized::run(&[], built("launcher"), &[path, "", &script]);
        let lines = Vec::from_iter(
            run.report["errors"].as_array().unwrap().iter().map(|it| it["line"].clone()),
        );
        let context = format!("seed {seed}\n{source}{}", run.stderr);
        assert_eq!(
            (json!(lines), &run.report["unchecked"]),
            (json!(pushable), &json!([])),
            "{context}"
        );
        assert_eq!(
            run.stdout,
            stdout_of(command(built("launcher")).args([path, "", &clean])),
            "{context}"
        );
    }
}
