//! The C file of `clprobe replay --export`, built and run without the tool.

use std::fs;

use cl_property_tests::capturing::Bench;
use cl_property_tests::comparing::Compared;
use cl_property_tests::programs::{Ran, command};
use cl_property_tests::skip;

use crate::capture::on_each_bench;
use crate::faults::*;

/// Exports the capture `launch`, and runs the program elsewhere. `None` without a compiler or the headers.
#[track_caller]
fn run_exported(bench: &Bench, flags: &[&str]) -> Option<Ran> {
    let _ = fs::remove_dir_all(bench.path("exported"));
    bench.replay(&[&["--export", "exported"], flags].concat()).is(0, &["repro.c"]);
    if !fs::exists("/usr/include/CL/cl.h").unwrap() || command("cc").arg("-v").output().is_err() {
        skip("it needs a C compiler and OpenCL's headers");
        return None;
    }
    let compile =
        ["-std=c99", "-Wall", "-Wextra", "-Werror", "exported/repro.c", "-lOpenCL", "-o", "repro"];
    Ran::of(bench.inside(command("cc")).args(compile)).is(0, &[]);
    Some(Ran::of(command(bench.path("repro")).current_dir("/")))
}

#[test]
fn every_kind_of_argument_and_of_code_is_exported() {
    on_each_bench(&[OPENCL_1_1, CANNOT_LINK], |bench, _| {
        for (kernel, scenario) in [
            ("mix_all", "arguments 2"),
            ("work", "image-of-buffer"),
            ("scale", "steps compile=2 save=a link=a"),
        ] {
            bench.capture(kernel, &format!("capturable {scenario}")).is(0, &[]);
            run_exported(bench, &[]).map(|it| it.is(0, &["The results are right"]));
        }
    });
}

#[test]
fn an_image_that_is_wrong_is_found() {
    let bench = Bench::new(None);
    if bench.capture("work", "capturable images").status != 0 {
        return skip("it needs images of every shape");
    }
    let source = fs::read_to_string(bench.path("launch/source.cl")).unwrap();
    bench.write("dimmed.cl", source.replace("y), sum)", "y), sum / 2)"));
    run_exported(&bench, &[]).map(|it| it.is(0, &[]));
    run_exported(&bench, &["--source", "dimmed.cl"]).map(|it| it.is(1, &["out[0].x is "]));
}

#[test]
fn its_verdict_is_that_of_a_replay() {
    let bench = Bench::new(None);
    let work = |small: &str, marked: &str, rest: &str| {
        let result = format!("i == 1 ? {marked} : i % 10 == 0 ? {small} : {rest}");
        format!(
            "kernel void work(global float* out, global const float* in) {{ int i = get_global_id(0); out[i] = {result}; }}"
        )
    };
    bench.write("work.cl", work("1e-7f", "as_float(~5)", "i"));
    bench.capture("work", "capturable file source work.cl").is(0, &[]);
    for (edited, status) in [
        (work("1.00001e-7f", "as_float(~5)", "i * 1.000001f"), 0),
        (work("(i ? 1e-7f : 5e-7f)", "as_float(~5)", "i"), 0),
        (work("5e-7f", "as_float(~5)", "i"), 1),
        (work("1e-7f", "as_float(~6)", "i"), 1),
        (work("1e-7f", "as_float(~5)", "(i == 2 ? INFINITY : i)"), 1),
    ] {
        bench.write("edited.cl", edited);
        bench.replay(&["--source", "edited.cl", "--runs", "1"]).is(status, &[]);
        run_exported(&bench, &["--source", "edited.cl"]).map(|it| it.is(status, &[]));
    }
}

#[test]
fn headers_and_odd_letters_go_along() {
    let bench = Bench::new(None);
    let work = "kernel void work(global float* out, global const float* in) { out[get_global_id(0)] = TWO * in[get_global_id(0)]; }";
    bench.write("work.cl", format!("#include \"twice.h\"\n// \"??/\" é */\n{work}"));
    bench
        .write("temporary/lib/twice.h", "#include \"../two.h\"")
        .write("temporary/two.h", "#define TWO (1 + MORE)");
    bench.capture("work", "capturable file source work.cl -I temporary/lib -DMORE=1").is(0, &[]);
    run_exported(&bench, &[]).map(|it| it.is(0, &[]));
    run_exported(&bench, &["--options", "-DMORE=1.001f"])
        .map(|it| it.is(1, &["The results are wrong"]));
    let text = fs::read_to_string(bench.path("exported/repro.c")).unwrap();
    assert!(!text.contains(bench.path("").to_str().unwrap()));
    bench.replay(&["--export", "exported"]).is(2, &["nothing is overwritten"]);
}

#[test]
fn the_references_capture_shows_the_fault_to_a_vendor() {
    let bench = Bench::new(None);
    Compared::script(&bench, &["--out", "out"], "buffer a 32; launch set_bodies 8 8 a float:1")
        .is(1, &[]);
    fs::rename(bench.path("out/reference"), bench.path("launch")).unwrap();
    run_exported(&bench, &[]).map(|it| it.is(1, &["bodies[3].speed.y is 3, and should be 2"]));
}
