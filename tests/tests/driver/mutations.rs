//! Breaks the examples' kernels as people do, in first and late launches. No replay may pass one.

use std::fs;

use cl_property_tests::capturing::Bench;
use cl_property_tests::programs::{Ran, example};

use crate::capture::EQUAL;
use crate::devices;
use crate::faults::SIMULATES;

/// `statement` stores the kernel's result, and each mutant takes its place.
fn assert_mutants_fail(program: &str, kernel: &str, late: u32, statement: &str, mutants: &[&str]) {
    if devices().iter().any(|device| SIMULATES.rules_out(device)) {
        return;
    }
    for launch in [1, late] {
        let bench = Bench::new(None);
        let mut capturing = bench.capturing(&format!("{kernel} --launch {launch}"));
        Ran::of(capturing.env("TMPDIR", bench.path("")).arg(example(program).get_program()))
            .is(0, &["saved launch"]);
        bench.replay(&["--runs", "1"]).is(0, EQUAL);

        let source = fs::read_to_string(bench.path("launch/source.cl")).unwrap();
        assert!(source.contains(statement), "{source}");
        for mutant in
            ["", &format!("if (get_global_id(0) != 37) {statement}")].iter().chain(mutants)
        {
            bench.write("launch/source.cl", source.replace(statement, mutant));
            bench.replay(&["--runs", "0"]).is(1, &["The results differ"]);
        }
    }
}

#[test]
fn no_mutant_of_a_sum_passes() {
    assert_mutants_fail(
        "profile_kernels",
        "sum_rows",
        9,
        "sums[y] = sum;",
        &["sums[(y + 1) % side] = sum;"],
    );
}

#[test]
fn no_mutant_of_a_step_in_place_passes() {
    let statement = "one->position += one->velocity * seconds;";
    let wrong_lane = "one->position += one->velocity.yxz * seconds;";
    let next_body = "one->position += bodies[get_global_id(0) ^ 1].velocity * seconds;";
    assert_mutants_fail("n_body", "advance", 20, statement, &[wrong_lane, next_body]);
}
