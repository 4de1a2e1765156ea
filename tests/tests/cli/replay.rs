//! `clprobe replay` of the saved capture: damaged, edited, and under Oclgrind.

use std::fs;
use std::path::Path;

use cl_property_tests::capturing::Bench;
use cl_property_tests::emulation::WineLacks;
use cl_property_tests::programs::{as_people_save_it, clprobe, workspace};
use serde_json::{Value, json};

use crate::Ran;

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy_folder(&entry.path(), &to.join(entry.file_name())),
            false => _ = fs::copy(entry.path(), to.join(entry.file_name())).unwrap(),
        }
    }
}

fn with_sample() -> Bench {
    let bench = Bench::new(None);
    copy_folder(&workspace().join("tests/data/capture"), &bench.path("launch"));
    bench
}

/// The sample's source with one change, as `edited.cl`.
fn with_edit(old: &str, new: &str) -> Bench {
    let bench = with_sample();
    let source = fs::read_to_string(bench.path("launch/source.cl")).unwrap();
    assert!(source.contains(old));
    bench.write("edited.cl", source.replace(old, new));
    bench
}

#[test]
fn a_capture_of_format_1_replays_however_its_text_was_saved() {
    let bench = with_sample();
    let [manifest, source] = ["launch/manifest.json", "launch/source.cl"];
    let texts = [manifest, source]
        .map(|name| as_people_save_it(&fs::read_to_string(bench.path(name)).unwrap()));
    for (one, other) in texts[0].iter().zip(&texts[1]) {
        bench
            .write(manifest, one)
            .write(source, other)
            .replay(&["--runs", "1"])
            .is(0, &["equal the captured"]);
    }
    Ran::of(&mut bench.inside(clprobe(&["replay", manifest, "-d", "basic"]))).is(0, &["on basic"]);
}

#[test]
fn captures_of_format_1_with_an_image_and_with_a_link_replay() {
    for sample in ["capture-image", "capture-linked"] {
        if sample == "capture-linked" && WineLacks::LINKING.rules_out() {
            continue;
        }
        crate::clprobe(&["replay", sample, "--runs", "1"]).is(0, &["equal the captured"]);
    }
}

#[test]
fn a_damaged_folder_is_refused_with_its_cause() {
    type Damage = fn(&Bench);
    let damages: &[(Damage, &str)] = &[
        (
            |it| _ = it.write("launch/memory-0.after", [0; 1024]),
            "the bytes of memory-0.after have changed",
        ),
        (
            |it| _ = it.write("launch/memory-1.before", [0; 3]),
            "memory-1.before has 3 bytes, not 4352",
        ),
        (|it| fs::remove_file(it.path("launch/source.cl")).unwrap(), "cannot read source.cl"),
        (|it| _ = it.write("launch/source.cl", ""), "mix_all"),
        (|it| _ = it.write("launch/manifest.json", r#"{"format": 1, "#), "it is cut off"),
        (|it| fs::remove_file(it.path("launch/manifest.json")).unwrap(), "is not a capture"),
        #[cfg(unix)]
        (
            |it| {
                fs::rename(it.path("launch/memory-0.before"), it.path("outside")).unwrap();
                std::os::unix::fs::symlink("../outside", it.path("launch/memory-0.before"))
                    .unwrap();
            },
            "a link that leads out",
        ),
        #[cfg(unix)]
        (
            |it| {
                fs::remove_file(it.path("launch/source.cl")).unwrap();
                let mut mkfifo = std::process::Command::new("mkfifo");
                Ran::of(mkfifo.arg(it.path("launch/source.cl"))).is(0, &[]);
            },
            "source.cl is not a plain file",
        ),
    ];
    for (damage, cause) in damages {
        let bench = with_sample();
        damage(&bench);
        assert_eq!(bench.replay(&["--json"]).is(2, &[cause]).stdout, "");
    }
}

#[test]
fn a_manifest_names_nothing_outside_its_folder_or_its_memory() {
    let bench = with_sample();
    let (sample, outside) = (bench.manifest(), bench.path("outside"));
    fs::copy(bench.path("launch/memory-0.before"), &outside).unwrap();
    let changes: [(&str, Value, &str); 13] = [
        ("/memory/0/before/file", json!("../outside"), "not a path inside"),
        ("/memory/0/before/file", json!(outside), "not a path inside"),
        ("/code/units/0/file", json!("a/../../outside"), "not a path inside"),
        ("/code/units/0/include", json!([".."]), "not a path inside"),
        ("/code/units/0/options", json!("-I /usr"), "-I /usr may name a file outside"),
        (
            "/code/units/0/options",
            json!("-include ../outside"),
            "-include ../outside may name a file outside",
        ),
        ("/format", json!(2), "format 2 is newer"),
        ("/local", json!([4]), "as many numbers"),
        ("/arguments/2/offset", json!(usize::MAX), "argument 2: 256 bytes at"),
        ("/arguments/2/memory", json!(9), "there is no memory 9"),
        (
            "/arguments/5",
            json!({"kind": "value", "hex": "0102030405060708"}),
            "was captured as a value",
        ),
        ("/arguments/6/bytes", json!(1u64 << 60), "local memory"),
        ("/kernel", json!("\u{1b}[2J"), "\\u{1b}[2J"),
    ];
    for (place, value, cause) in changes {
        let mut manifest = sample.clone();
        *manifest.pointer_mut(place).unwrap() = value;
        bench.write("launch/manifest.json", manifest.to_string()).replay(&[]).is(2, &[cause]);
    }
}

#[test]
fn flags_that_cannot_work_are_refused() {
    let bench = with_edit("short step", "short step, int more");
    for (flags, cause) in [
        ("--local 4", "--local has 1 numbers"),
        ("--local 3,2", "does not divide"),
        ("--local all --cuda", "one local size"),
        ("--cuda -d cpu", "need an NVIDIA GPU"),
        ("--under oclgrind -d cpu", "leave out -d"),
        ("--type step=int", "not the name or the index of a buffer"),
        ("--tolerance nan", "write a number"),
        ("--source edited.cl", "takes 12 arguments, and 11 were captured"),
    ] {
        bench.replay(&Vec::from_iter(flags.split(' '))).is(2, &[cause]);
    }
    let mut without_tool = bench.inside(clprobe(&["replay", "launch", "--under", "oclgrind"]));
    Ran::of(without_tool.env("PATH", "/nowhere")).is(2, &["cannot start oclgrind"]);
    if cfg!(target_os = "linux") {
        bench.capture("work", "capturable image-of-buffer").is(0, &[]);
        bench.replay(&["--cuda"]).is(2, &["argument 1 is an image"]);
    }
}

const FIRST_STATEMENT: &str = "size_t id = 0,";

#[test]
fn a_kernel_that_hangs_is_reported() {
    let bench =
        with_edit(FIRST_STATEMENT, "while (((volatile global int*)whole)[1087]); size_t id = 0,");
    let flags = ["--source", "edited.cl", "--timeout", "3", "-d", "pthread", "--json"];
    let report = bench.replay(&flags).is(2, &["hung for 3s while running the kernel"]).json();
    assert!(report["matches"] == false && report["median_ns"].is_null(), "{report}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_size_that_crashes_does_not_end_the_search() {
    let bench = Bench::new(None);
    let source = "kernel void work(global float* out) {
        out[get_local_size(0) == 4 ? (size_t)1 << 44 : get_global_id(0)] = 1;
    }";
    bench.write("work.cl", source).capture("work", "capturable file source work.cl").is(0, &[]);
    let ranking = bench
        .replay(&["--local", "all", "--runs", "1"])
        .is(0, &["16 (captured)", "The best is"])
        .stdout;
    let rows = |word| Vec::from_iter(ranking.lines().filter(|row| row.contains(word)));
    assert_eq!((rows("right").len(), rows("crashed").len()), (9, 1), "{ranking}");
    assert!(rows("crashed")[0].starts_with("4 "), "{ranking}");
}

#[test]
fn a_kernels_prints_stay_text_and_out_of_the_json() {
    if WineLacks::PRINTS.rules_out() {
        return;
    }
    let bench = with_edit(FIRST_STATEMENT, r#"printf("\033[31mred\n"); size_t id = 0,"#);
    let ran = bench.replay(&["--source", "edited.cl", "--runs", "0", "--json"]).is(0, &[]);
    assert_eq!(
        (ran.stderr.matches("\\u{1b}[31mred").count(), &ran.json()["matches"]),
        (64, &json!(true))
    );
}

#[cfg(target_os = "linux")]
#[test]
fn oclgrind_finds_a_stray_write_and_a_race_at_their_lines() {
    if cl_property_tests::emulation::qemu_lacks("oclgrind") {
        return;
    }
    let under = ["--source", "edited.cl", "--under", "oclgrind"];
    with_edit(FIRST_STATEMENT, FIRST_STATEMENT)
        .replay(&under)
        .is(0, &["equal", "oclgrind found no error"]);
    with_edit("again[64 + id] =", "again[1088 + id] =")
        .replay(&under)
        .is(1, &["Invalid write", "At line 23 ", "again[1088 + id] ="]);
    let racy = with_edit("barrier(CLK_LOCAL_MEM_FENCE);", "");
    assert_eq!(
        racy.replay(&[&under[..], &["--json"]].concat()).is(1, &["data race"]).json()["tool"]["found_errors"],
        true
    );
}

#[cfg(target_os = "linux")]
#[test]
fn eight_bytes_of_local_memory_grow_with_the_group_even_if_they_might_have_been_null() {
    let capture = cl_property_tests::tuning::Tunable::capture(
        "through",
        "",
        "buffer a 16; launch through 16 2 a local:8",
    );
    let manifest = std::fs::read_to_string(capture.bench.path("launch/manifest.json")).unwrap();
    let doubtful = manifest.replace(r#""kind": "local""#, r#""kind": "local_or_null""#);
    assert_ne!(doubtful, manifest);
    capture.bench.write("launch/manifest.json", doubtful);
    capture
        .bench
        .replay(&["--local", "16", "--runs", "1"])
        .is(0, &["had 8 times its captured size"]);
}
