//! Which source `trace --with` replaces, where several have a kernel of one name.

use cl_property_tests::capturing::Bench;
use cl_property_tests::programs::{Ran, built, clprobe};

/// Two programs whose kernel `set` writes 1 and 2, and `edit.cl`, which makes the second write 20.
fn namesakes() -> Bench {
    let (bench, source) = (Bench::new(None), |value| {
        format!("kernel void set(global int* to) {{\n*to = {value};\n}}\n")
    });
    let edit = source(2).replace("}", "*to *= 10;\n}");
    bench.write("1.cl", source(1)).write("2.cl", source(2));
    bench.write("edit.cl", edit).write("tie.cl", source(7));
    bench
}

const ONE: &str = "1.cl ''";
const TWO: &str = "2.cl ''";
const SET: &str = "buffer a 1; launch set 1 1 a; print a";

fn capture(bench: &Bench, file: &str, options: &str) {
    Ran::of(bench.capturing("set").arg(built("launcher")).args([file, options, SET])).is(0, &[]);
}

/// Each step is a program's file with its options, and its script.
fn trace_namesakes(bench: &Bench, file: &str, steps: &[(&str, &str)]) -> Ran {
    let steps = steps.iter().map(|(build, script)| format!(r#""$0" {build} '{script}';"#));
    let flags = ["trace", "--with", file, "--", "sh", "-c", &String::from_iter(steps)];
    Ran::of(bench.inside(clprobe(&flags)).arg(built("launcher")))
}

#[test]
fn a_capture_near_the_file_tells_which_of_several_sources_it_replaces() {
    let bench = namesakes();
    capture(&bench, "2.cl", "");
    // Inside its capture, a file may even be closer to the other source.
    let far = "kernel void set(global int* to) {\n*to = 1;\n*to += 29;\n}\n";
    bench.write("launch/far.cl", far);
    for (file, results) in [
        ("edit.cl", "a [1]\na [20]"),
        ("tie.cl", "a [1]\na [7]"),
        ("launch/far.cl", "a [1]\na [30]"),
    ] {
        trace_namesakes(&bench, file, &[(ONE, SET), (TWO, SET)])
            .is(0, &[results, "which has another source"]);
    }
}

#[test]
fn a_capture_does_not_win_against_a_source_that_is_closer_to_the_file() {
    let bench = namesakes();
    capture(&bench, "1.cl", "");
    trace_namesakes(&bench, "edit.cl", &[(TWO, SET), (ONE, SET)])
        .is(0, &["a [2]\na [1]", "replaced 0"]);
    trace_namesakes(&bench, "edit.cl", &[(ONE, SET), (TWO, SET)]).is(2, &["do not trust this run"]);
}

#[test]
fn without_a_capture_only_the_closest_of_the_sources_so_far_is_replaced() {
    let bench = namesakes();
    trace_namesakes(&bench, "edit.cl", &[(TWO, SET), (ONE, SET)])
        .is(0, &["a [20]\na [1]", "at least as close"]);
    for (file, results) in [("edit.cl", "a [1]\na [20]"), ("tie.cl", "a [1]\na [2]")] {
        trace_namesakes(&bench, file, &[(TWO, "finish"), (ONE, SET), (TWO, SET)]).is(0, &[results]);
    }
}

#[test]
fn a_run_fails_if_a_later_source_puts_a_replacement_in_doubt() {
    let bench = namesakes();
    trace_namesakes(&bench, "tie.cl", &[(ONE, SET), (TWO, SET)])
        .is(2, &["a [7]\na [2]", "do not trust this run"]);
    trace_namesakes(&bench, "edit.cl", &[(ONE, SET), (TWO, "finish")])
        .is(2, &["do not trust this run"]);
    // The file is an edit of the second source, although its parameter fits only the first.
    bench.write("2.cl", "kernel void set(\nconstant int* to, int n) {\nint x = 2;\n}\n");
    bench.write("edit.cl", "kernel void set(\nconstant int* to) {\nint x = 2;\n}\n");
    trace_namesakes(&bench, "edit.cl", &[(ONE, SET), (TWO, "buffer a 1; launch set 1 1 a 5")])
        .is(2, &["does not fit", "do not trust this run"]);
}

#[test]
fn a_plain_function_of_the_same_name_is_no_namesake() {
    let bench = namesakes();
    bench.write("1.cl", "void set(global int* to) {\n*to = 7;\n}\nkernel void other() {}");
    trace_namesakes(&bench, "tie.cl", &[(ONE, "finish"), (TWO, SET)]).is(0, &["a [7]"]);
}

#[test]
fn a_file_stands_for_other_defines_only_if_it_still_uses_them() {
    let (bench, source) =
        (Bench::new(None), |value| format!("kernel void set(global int* to) {{ *to = {value}; }}"));
    bench.write("k.cl", source("N"));
    capture(&bench, "k.cl", "-DN=2");
    let steps = [("k.cl '-DN=1'", SET), ("k.cl '-DN=2 -DUNUSED'", SET)];
    for (file, text, first) in [
        ("general.cl", source("10 * N"), 10),
        ("default.cl", "#ifndef N\n#define N 5\n#endif\n".to_owned() + &source("10 * N"), 10),
        ("launch/general.cl", source("10 * N"), 1),
        ("special.cl", source("20 /* was N */"), 1),
        ("own.cl", "#undef N\n#define N 2\n".to_owned() + &source("10 * N"), 1),
    ] {
        bench.write(file, text);
        trace_namesakes(&bench, file, &steps).is(0, &[&format!("a [{first}]\na [20]")]);
    }
}

#[test]
fn one_text_with_other_headers_is_another_source() {
    let bench = namesakes();
    for number in [1, 2] {
        let source = std::fs::read(bench.path(&format!("{number}.cl"))).unwrap();
        bench.write(&format!("{number}/k.h"), source);
    }
    bench.write("k.cl", "#include \"k.h\"");
    capture(&bench, "k.cl", "-I2");
    trace_namesakes(&bench, "tie.cl", &[("k.cl -I1", SET), ("k.cl -I2", SET)])
        .is(0, &["a [1]\na [7]"]);
}
