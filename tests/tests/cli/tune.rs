//! What `clprobe tune` survives, resumes, shares and refuses.

use std::fs;

use cl_property_tests::capturing::Bench;
use cl_property_tests::programs::{Ran, built, clprobe};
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
fn a_replacement_that_does_not_fit_leaves_the_program_as_it_is() {
    let capture = Tunable::scale();
    let plain = capture.trace("--all").stdout;
    for (source, words) in [
        ("kernel void scale(global int* to) {}", "number of parameters is 1, not 2"),
        ("kernel void scale(oops) { ? }", "does not build"),
        ("kernel void other() {}", "replaced 0 launches"),
    ] {
        capture.bench.write("edited.cl", source);
        assert_eq!(capture.trace("--with edited.cl").is(0, &[words]).stdout, plain);
    }
    capture.tune("--define STYLE=1 --out best.json", &[]).is(0, &[]);
    let other = Tunable::capture(
        "scale",
        "-DSTYLE=2",
        "buffer a 1024; buffer b 1024; launch scale 1024 8 a b",
    );
    fs::copy(capture.bench.path("best.json"), other.bench.path("best.json")).unwrap();
    other.trace("--with best.json").is(0, &["its source or its options are not the tuned ones"]);
}

#[test]
fn a_variant_replaces_no_launch_on_a_device_that_has_not_checked_it() {
    let capture = Tunable::scale();
    // The program takes the last device.
    capture.tune("--define STYLE=1 -d 0.0 --out best.json", &[]).is(0, &[]);
    capture.trace("--with best.json").is(0, &["the variant was checked on", "replaced 0 launches"]);
}

#[test]
fn a_launch_in_place_or_with_other_local_memory_stays_as_it_is() {
    for (kernel, arguments) in
        [("staged", ["a b", "b a", "a a"]), ("through", ["a local:32", "b local:32", "a local:64"])]
    {
        let launches = arguments.map(|it| format!("launch {kernel} 16 8 {it}")).join("; ");
        let script = format!("buffer a 16; buffer b 16; {launches}");
        let capture = Tunable::capture(&format!("{kernel} --launch 1"), "", &script);
        capture.tune("--local 8 --out best.json", &[]).is(0, &[]);
        let words = ["replaced 2 launches", "unchanged: its argument 1 is not like the tuned one"];
        capture.trace("--with best.json").is(0, &words);
    }
}

#[test]
fn sub_buffers_must_overlap_as_the_tuned_ones_did() {
    let parts = "buffer all 512; part low all 0 16; part twin all 0 16; part high all 256 16";
    for arguments in [["low high", "high low", "low twin"], ["low twin", "high high", "low high"]] {
        let launches = arguments.map(|it| format!("launch staged 16 8 {it}")).join("; ");
        let capture = Tunable::capture("staged --launch 1", "", &format!("{parts}; {launches}"));
        capture.tune("--local 8 --out best.json", &[]).is(0, &[]);
        capture.trace("--with best.json").is(0, &["replaced 2 launches", "left 1 launch"]);
    }
}

#[test]
fn a_launch_with_an_image_of_other_sides_stays_as_it_is() {
    let images = "image tuned 8 2; image alike 8 2; image turned 2 8";
    let launches = ["tuned", "alike", "turned"].map(|it| format!("launch widths 16 8 a {it}"));
    let script = format!("buffer a 16; {images}; {}", launches.join("; "));
    let capture = Tunable::capture("widths --launch 1", "", &script);
    capture.tune("--local 8 --out best.json", &[]).is(0, &[]);
    capture.trace("--with best.json").is(0, &["replaced 2 launches", "left 1 launch"]);
}

#[test]
fn a_replacement_keeps_no_context_alive() {
    let capture =
        Tunable::capture("spanned", "", "buffer a 8; launch spanned 8 8 a; finish; let-go");
    capture.bench.write("edited.cl", "kernel void spanned(global int* to) {}");
    let replaced = capture.trace("--with edited.cl").is(0, &["references", "replaced 1 launch"]);
    assert_eq!(replaced.stdout, capture.trace("--all").stdout);
}

#[test]
fn a_kernel_is_replaced_however_the_file_spells_it() {
    let capture = Tunable::capture("spanned", "", "buffer a 1; launch spanned 1 1 a; print a");
    capture.bench.write("body.h", "kernel void spanned(global int* to) { *to = 9; }");
    for source in [
        "#include \"body.h\"",
        "#define MAKE(name) kernel void name(global int* to) { *to = 9; }\nMAKE(spanned)",
        "kernel void __attribute__((vec_type_hint(int))) spanned(global int* to) { *to = 9; }",
    ] {
        capture.bench.write("edited.cl", source);
        capture.trace("--with edited.cl").is(0, &["a [9]", "replaced 1 launch"]);
    }
}

#[test]
fn kernels_that_share_a_global_variable_stay_as_they_are() {
    let source = "global int factor = 1; kernel void set() { factor = 7; }
        kernel void apply(global int* to) { to[get_global_id(0)] *= factor; }";
    let (bench, script) =
        (Bench::new(None), "buffer a 2; launch set 1 1; launch apply 2 1 a; print a");
    let mut trace =
        bench.write("same.cl", source).inside(clprobe(&["trace", "--with", "same.cl", "--"]));
    Ran::of(trace.arg(built("launcher")).args(["same.cl", "-cl-std=CL2.0", script]))
        .is(0, &["cannot share global variables", "replaced 0 launches"]);
}

#[test]
fn a_struct_with_other_fields_does_not_fit() {
    let capture = Tunable::capture("bounded", "", "buffer a 1; launch bounded 1 1 a 5; print a");
    for (fields, words) in [
        ("short low; short high;", ["a [6]", "replaced 1 launch"]),
        ("short high, low;", ["a [5]", "the fields of its parameter range have changed"]),
        ("short low; int high;", ["a [5]", "the fields of its parameter range have changed"]),
    ] {
        let kernel = "kernel void bounded(global int* to, own range) { *to = range.low + 1; }";
        capture.bench.write("edited.cl", format!("typedef struct {{ {fields} }} own; {kernel}"));
        capture.trace("--with edited.cl").is(0, &words);
    }
}

#[test]
fn a_file_that_lacks_a_define_of_the_programs_source_is_refused() {
    let capture = Tunable::capture("spanned", "", "buffer a 1; launch spanned 1 1 a; print a");
    let body = "#ifndef PER_ITEM\n#define PER_ITEM 9\n#endif\nkernel void spanned(global int* to) { *to = PER_ITEM; }";
    for (start, words) in [
        ("", ["a [0]", "start the file with `#define PER_ITEM 1`"]),
        ("#define PER_ITEM 2\n", ["a [2]", "replaced 1 launch"]),
        ("#undef PER_ITEM\n", ["a [9]", "replaced 1 launch"]),
    ] {
        capture.bench.write("edited.cl", format!("{start}{body}"));
        capture.trace("--with edited.cl").is(0, &words);
    }
}

#[test]
fn a_replacement_that_crashes_the_program_has_been_counted() {
    let capture = Tunable::capture("spanned", "", "buffer a 16; launch spanned 16 8 a");
    capture.bench.write("crash.cl", "kernel void spanned(global int* to) { to[1L << 44] = 1; }");
    capture.trace("--with crash.cl").is(139, &["replaced 1 launch of spanned"]);
}

#[test]
fn a_launch_that_lacks_an_argument_still_fails() {
    let (bench, source) =
        (Bench::new(None), "kernel void set(global int* to, int value) { *to = value; }");
    let mut trace =
        bench.write("same.cl", source).inside(clprobe(&["trace", "--with", "same.cl", "--"]));
    let script = "buffer a 1; launch set 1 1 a 5; finish; launch set 1 1 a";
    Ran::of(trace.arg(built("launcher")).args(["same.cl", "", script]))
        .is(101, &["CL_INVALID_KERNEL_ARGS", "replaced 1 launch of set"]);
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
    for trick in 2..=4 {
        capture.tune(&format!("--define TRICK={trick}"), &[]).is(1, &["has a race"]);
    }
    capture.tune("--define TRICK=6", &[]).is(0, &["The best is -DTRICK=6."]);
}

#[test]
fn a_captured_launch_that_cannot_be_checked_excuses_no_fault() {
    let capture =
        Tunable::capture("sly", "-DSTYLE=0 -DTRICK=0 -DVEILED", "buffer a 2; launch sly 256 8 a");
    capture.tune("--define TRICK=5 --allow-unchecked", &[]).is(1, &["reads element 2"]);
    capture.tune("--define TRICK=3 --allow-unchecked", &[]).is(1, &["has a race"]);
}
