//! Programs that are made from binaries, in `clprobe capture` and in `clprobe trace`.

use std::collections::BTreeSet;
use std::fs;

use cl_property_tests::capturing::Bench;
use cl_property_tests::emulation::qemu_rules_out;
use cl_property_tests::programs::{built, command};
use cl_property_tests::tracing::Tracer;
use cl_runtime::profile::FindingCode;

use crate::Ran;

const NO_SOURCE: &[&str] = &["with its binary", "no build of this run", "turn it off"];

/// Captures `scale` from a shell script, in which `steps` runs the scenario of that name.
fn capture_script(bench: &Bench, script: &str) -> Ran {
    let _ = fs::remove_dir_all(bench.path("launch"));
    let script = format!("steps() {{ \"$0\" capturable steps \"$@\"; }}; {script}");
    Ran::of(bench.capturing("scale").args(["sh", "-c", &script]).arg(built("traced")))
}

#[track_caller]
fn assert_has_source(bench: &Bench, options: &str) {
    assert_eq!(bench.manifest()["code"]["units"][0]["options"], options);
    bench.replay(&["--runs", "1"]).is(0, &["equal"]);
}

#[test]
fn a_binary_finds_its_source_in_another_process_of_the_run_and_in_no_other_run() {
    let bench = Bench::new(None);
    capture_script(&bench, "steps build=2 save=a && steps build=3 save=b && steps load=a")
        .is(0, &["with its source"]);
    assert_has_source(&bench, "-DFACTOR=2");
    capture_script(&bench, "steps build=3 save=b load=a").is(0, NO_SOURCE);
}

#[test]
fn a_binary_that_was_changed_has_no_source() {
    let script = "steps build=2 save=a && printf x >>a && steps load=a";
    capture_script(&Bench::new(None), script).is(0, NO_SOURCE);
}

#[test]
fn each_devices_binary_has_its_own_source() {
    let bench = Bench::new(None);
    for (launch, options) in [(1, "-DFACTOR=2"), (2, "-DFACTOR=3")] {
        bench.capture(&format!("scale --launch {launch}"), "capturable two-devices").is(0, &[]);
        assert_has_source(&bench, options);
    }
}

#[test]
fn a_warm_cache_is_turned_off() {
    let bench = Bench::new(None);
    let (scenario, cache) = (["capturable", "cached", "CCACHE"], bench.path("cache"));
    let mut plain = bench.inside(command(built("traced")));
    Ran::of(plain.args(scenario).env("CL_RUNTIME_CACHE_DIR", &cache)).is(0, &[]);
    assert_ne!(fs::read_dir(&cache).unwrap().count(), 0);
    for (given, seen) in [("1", "CCACHE=0"), ("/usr/bin/ccache", "CCACHE=/usr/bin/ccache")] {
        let _ = fs::remove_dir_all(bench.path("launch"));
        let mut capture = bench.capturing("scale");
        capture.arg(built("traced")).args(scenario);
        Ran::of(capture.env("CL_RUNTIME_CACHE_DIR", &cache).env("CCACHE", given))
            .is(0, &["with its source", seen]);
    }
}

#[test]
fn the_manual_lists_exactly_the_variables_that_a_capture_adds() {
    if qemu_rules_out("no program starts without the emulator's variables") {
        return;
    }
    let manual = include_str!("../../../docs/capture.md");
    let table =
        manual.split("| Program | Variable |").nth(1).unwrap().split("\n\n").next().unwrap();
    let listed = BTreeSet::from_iter(table.split('`').skip(1).step_by(2));
    let bench = Bench::new(None);
    let seen = Ran::of(bench.capturing("scale").arg("/usr/bin/env").env_clear()).stdout;
    let is_the_layers = |line: &&str| line.contains("libclprobe_layer");
    assert_eq!(BTreeSet::from_iter(seen.lines().filter(|line| !is_the_layers(line))), listed);
}

#[test]
fn the_line_that_pyopencl_appends_is_left_out() {
    let source = "kernel void work(global float* out) { out[get_global_id(0)] = 1; }";
    let bench = Bench::new(None);
    bench.write("work.cl", format!("{source}\n\n__constant int pyopencl_defeat_cache_09af = 0;"));
    bench.capture("work", "capturable file binary work.cl").is(0, &["with its source"]);
    assert_eq!(fs::read_to_string(bench.path("launch/source.cl")).unwrap(), source);
}

#[test]
fn in_a_trace_a_loaded_program_is_its_source_and_repeats_no_build() {
    let steps = "build=2 save=a build=3 save=b load=a load=a load=a load=b";
    let profile = Tracer::new(&[]).of(&format!("capturable steps {steps}")).run().profile;
    let row = profile.commands.iter().find(|row| row.name == "scale").unwrap();
    for (options, loads) in [("-DFACTOR=2", 3), ("-DFACTOR=3", 1)] {
        let program = profile.programs.iter().find(|it| it.options == options).unwrap();
        let launches =
            row.variants().filter(|(it, _)| it.program.as_ref() == Some(&program.program));
        assert_eq!((program.builds, launches.map(|(_, it)| it.count).sum()), (1 + loads, loads));
    }
    assert!(profile.findings.iter().all(|it| it.code != FindingCode::RepeatedBuild), "{profile}");
}
