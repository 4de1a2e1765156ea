//! The reference of `clprobe compare`, and what becomes of a launch that cannot run there.

use cl_property_tests::capturing::Bench;
use cl_property_tests::comparing::Compared;
use cl_property_tests::programs::{Ran, built, clprobe, workspace};
use serde_json::json;

fn launcher(script: &str) -> [String; 4] {
    let file = workspace().join("tests/kernels/planted/sides.cl");
    [
        built("launcher").display().to_string(),
        file.display().to_string(),
        String::new(),
        script.into(),
    ]
}

#[test]
fn the_reference_is_another_device_and_there_must_be_one() {
    let with = |devices| {
        let program = launcher("buffer a 8; launch set_from 8 8 a 0 1");
        Ran::of(clprobe(&["compare", "--"]).args(program).env("POCL_DEVICES", devices))
    };
    with("basic pthread").is(0, &["no difference in 1 launch, between pthread", " and basic"]);
    with("pthread").is(2, &["is the only device", "--options"]);
}

#[test]
fn a_program_without_launches_keeps_its_status() {
    let run = Compared::run(&Bench::new(None), &[], "sh", &["-c", "exit 7"]).is(7, &["no launch"]);
    let fields = ["format", "launches", "compared", "differing", "unsteady", "unchecked"];
    assert_eq!(json!(fields.map(|it| &run.report[it])), json!([1, 0, 0, [], [], []]));
}

#[test]
fn a_crash_or_a_hang_of_the_reference_costs_one_launch() {
    for (kernel, words) in
        [("crash_reference", "the reference crashed"), ("hang_reference", "hung for")]
    {
        let launches = [0, 0, 1, 0].map(|fails| format!("launch {kernel} 1 1 a {fails};")).concat();
        let run = Compared::script(
            &Bench::new(None),
            &["--timeout", "3"],
            &format!("buffer a 4; {launches}"),
        );
        let run = run.is(2, &[words, "no difference in 3 launches"]);
        assert_eq!(run.fields("unchecked", &["kernel", "count"]), json!([[kernel, 1]]));
    }
}

#[test]
fn a_refused_local_size_is_replaced_only_where_the_results_do_not_depend_on_it() {
    let mut tool =
        clprobe(&["compare", "--options", "", "--", "env", "-u", "POCL_MAX_WORK_GROUP_SIZE"]);
    let script = "buffer a 64; launch set_from 64 64 a 0 1; launch number_groups 64 64 a";
    Ran::of(tool.args(launcher(script)).env("POCL_MAX_WORK_GROUP_SIZE", "16")).is(
        2,
        &["no difference in 1 launch", "`number_groups`, 1 launch: the local size [64] is refused"],
    );
}

#[test]
fn a_launch_that_crashes_the_program_or_cannot_be_copied_is_unchecked() {
    for (scenario, words) in
        [("crash-in-kernel", "had SIGSEGV"), ("capturable svm", "shared virtual memory")]
    {
        Compared::run(
            &Bench::new(None),
            &[],
            built("traced"),
            &Vec::from_iter(scenario.split(' ')),
        )
        .is(2, &[words]);
    }
}

#[test]
fn a_source_that_does_not_build_there_is_unchecked_with_the_compilers_words() {
    let mut tool = clprobe(&["compare", "--options", "-Dfirst=+", "--"]);
    Ran::of(tool.args(launcher("buffer a 8; launch set_from 8 8 a 0 1")))
        .is(2, &["it does not build there: expected"]);
}

#[test]
fn a_long_run_of_several_processes_is_counted_whole() {
    let script = r#"for run in 1 2; do "$@"; done"#;
    let program =
        launcher(&format!("buffer a 65536; {}", "launch advance 65536 64 a a 1;".repeat(700)));
    let arguments =
        Vec::from_iter(["-c", script, "sh"].into_iter().chain(program.iter().map(String::as_str)));
    Compared::run(&Bench::new(None), &[], "sh", &arguments)
        .is(0, &["no difference in 1400 launches"]);
}
