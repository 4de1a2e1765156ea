//! `clprobe capture`: its folder, and programs that do not go as planned.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::time::Duration;

use cl_property_tests::capturing::Bench;
use cl_property_tests::programs::{built, command, interruptible};
use cl_property_tests::tracing::{resume, signal, until_waiting};

use crate::Ran;

const THREE_LAUNCHES: &str = "capturable arguments 1";

#[test]
fn the_folder_is_private_and_takes_the_place_of_nothing() {
    let bench = Bench::new(None);
    let capture =
        || Ran::of(bench.capturing("mix_all").arg(built("traced")).args(THREE_LAUNCHES.split(' ')));
    capture().is(0, &["saved launch 1 of mix_all", "with its source and 5.27 KiB"]);
    let mode = |name| fs::metadata(bench.path(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!(
        ["launch", "launch/manifest.json", "launch/memory-0.before"].map(mode),
        [0o700, 0o600, 0o600]
    );

    let manifest = bench.manifest();
    assert_eq!(capture().is(2, &["launch exists, and nothing is overwritten"]).stdout, "");
    assert_eq!(bench.manifest(), manifest);
    for out in ["launch/source.cl", "absent/launch"] {
        let flags = ["capture", "--kernel", "k", "--out", out, "echo", "ran"];
        let refused = Ran::of(&mut bench.inside(cl_property_tests::programs::clprobe(&flags)));
        assert_eq!(refused.is(2, &[out]).stdout, "");
    }
    assert_eq!(bench.files(), ["launch"]);
}

#[test]
fn files_that_appear_there_meanwhile_stay() {
    let bench = Bench::new(None);
    let script = format!("mkdir launch && echo mine >launch/source.cl && \"$0\" {THREE_LAUNCHES}");
    Ran::of(bench.capturing("mix_all").args(["sh", "-c", &script]).arg(built("traced")))
        .is(2, &["not empty", ".capture instead"]);
    assert_eq!(fs::read_to_string(bench.path("launch/source.cl")).unwrap(), "mine\n");
    assert!(bench.path(&bench.files()[1]).join("manifest.json").is_file());
}

#[test]
fn a_launch_that_never_came_is_answered_with_those_that_did() {
    let bench = Bench::new(None);
    bench.capture("mix", THREE_LAUNCHES).is(2, &["mix never ran", "3  mix_all"]);
    bench
        .capture("mix_all --launch 4", THREE_LAUNCHES)
        .is(2, &["mix_all has no launch 4: its last was 3"]);
    Ran::of(bench.capturing("k").args(["sh", "-c", "exit 7"]))
        .is(7, &["nor did any other", "never loaded"]);
    assert!(bench.files().is_empty());
}

#[test]
fn of_several_processes_one_is_captured() {
    let bench = Bench::new(None);
    let script = "for n in 1 2 3; do \"$0\" capturable arguments $n & done; wait";
    Ran::of(bench.capturing("mix_all").args(["sh", "-c", script]).arg(built("traced")))
        .is(0, &["saved"]);
    bench.replay(&["--runs", "1"]).is(0, &["equal"]);
}

#[test]
fn a_kernel_that_crashes_the_program_is_captured_without_results() {
    let bench = Bench::new(None);
    bench
        .capture("stray", "crash-in-kernel")
        .is(128 + libc::SIGSEGV, &["its inputs and no results"]);
    bench.replay(&[]).is(2, &["crashed", "while running the kernel"]);
    let mended = bench.write("mended.cl", "kernel void stray(global int* x) {}");
    let report = mended.replay(&["--source", "mended.cl", "--json"]).is(2, &[]).json();
    assert!(report["matches"] == false && report["median_ns"].is_u64(), "{report}");
}

#[test]
fn a_file_that_cannot_be_written_leaves_nothing_and_spares_the_program() {
    let (bench, scenario) = (Bench::new(None), "capturable images");
    let mut limited = bench.inside(command("bash"));
    limited.args(["-c", "ulimit -f 17000 && exec \"$@\"", "bash"]).arg(built("clprobe"));
    limited.args(bench.capturing("work").get_args()).arg(built("traced")).args(scenario.split(' '));
    let refused = Ran::of(&mut limited).is(2, &["its files cannot be written: File too large"]);
    assert_eq!((refused.stdout, bench.files().len()), (bench.uncaptured(scenario).stdout, 0));
}

#[test]
fn ctrl_c_ends_the_program_and_keeps_the_capture_and_a_killed_tool_leaves_none() {
    for (by, files) in [(libc::SIGINT, &["launch"][..]), (libc::SIGKILL, &[])] {
        let bench = Bench::new(None);
        let mut command = bench.capturing("increment");
        command
            .arg(built("traced"))
            .args(["pause", "3"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut tool = interruptible(&mut command).stderr(Stdio::null()).spawn().unwrap();
        until_waiting(&mut tool);
        signal(by, tool.id().into());
        if by == libc::SIGKILL {
            resume(&mut tool);
        }
        let _still_open = tool.stdin.take();
        tool.wait().unwrap();
        (0..500)
            .take_while(|_| bench.files() != files)
            .for_each(|_| std::thread::sleep(Duration::from_millis(10)));
        assert_eq!(bench.files(), files);
    }
}

#[test]
fn a_byte_of_latin_1_reaches_the_replays_compiler_as_it_did_the_programs() {
    let bench = Bench::new(None);
    let source =
        b"kernel void k(global int* o, global float* a) { o[0] = \"caf\xe9\"[3]; } // \xe9";
    bench.write("k.cl", source).capture("k", "capturable looped k.cl").is(0, &[]);
    assert_eq!(fs::read(bench.path("launch/source.cl")).unwrap(), source);
    bench.replay(&["--runs", "1"]).is(0, &["equal the captured"]);
}

#[test]
fn a_vendors_option_is_kept_with_the_source_and_left_out_where_it_is_refused() {
    let bench = Bench::new(None);
    bench.write("k.cl", "kernel void k(global int* o, global float* a) { o[0] = N; }");
    bench.capture("k", "capturable looped k.cl -DN=1").is(0, &["its source"]);
    let mut manifest = bench.manifest();
    for code in ["code", "original"] {
        manifest[code]["units"][0]["options"] =
            "-DN=1 -qcom-accelerate-16-bit -mllvm -unroll=2".into();
    }
    bench.write("launch/manifest.json", manifest.to_string()).replay(&[]).is(2, &["did not build"]);
    manifest["device"] = "Adreno".into();
    bench.write("launch/manifest.json", manifest.to_string());
    bench
        .replay(&["--runs", "1"])
        .is(0, &["own options, so they are left out", "equal the captured"]);
}

#[test]
fn a_header_for_the_host_stays_out_and_the_others_are_listed() {
    let bench = Bench::new(None);
    let source = "#include \"both.h\"\nkernel void k(global int* o, global float* a) { o[0] = N; }";
    bench
        .write("k.cl", source)
        .write("both.h", "#define N 1\n#ifndef __OPENCL_VERSION__\n#include \"secret.h\"\n#include BY_MACRO\n#endif")
        .write("secret.h", "#define PASSWORD 1234");
    bench.capture("k", "capturable looped k.cl -I .").is(0, &["these headers: headers/both.h\n"]);
    assert_eq!(fs::read_dir(bench.path("launch/headers")).unwrap().count(), 1);
    bench.replay(&["--runs", "1"]).is(0, &["equal the captured"]);
}

#[test]
fn an_empty_folder_is_filled_and_not_replaced() {
    let bench = Bench::new(None);
    let script =
        format!("\"$0\" capture --kernel mix_all --out . \"$1\" {THREE_LAUNCHES} && ls -A");
    let mut shell = bench.inside(command("sh"));
    let listed =
        Ran::of(shell.args(["-c", &script]).args(["clprobe", "traced"].map(built))).is(0, &[]);
    assert!(listed.stdout.contains("manifest.json") && !listed.stdout.contains(".clprobe"));
}

#[test]
fn ranks_that_are_given_one_folder_get_one_each() {
    let bench = Bench::new(None);
    for rank in ["0", "1"] {
        let mut capturing = bench.capturing("mix_all");
        capturing.envs([("PMI_RANK", rank), ("PMI_SIZE", "2")]).arg(built("traced"));
        Ran::of(capturing.args(THREE_LAUNCHES.split(' '))).is(0, &["saved launch"]);
    }
    assert_eq!(bench.files(), ["launch.rank-0", "launch.rank-1"]);
}
