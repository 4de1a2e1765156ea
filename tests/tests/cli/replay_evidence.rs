//! `clprobe replay` calls results right only where it has checked them.

use std::fs;

use cl_property_tests::capturing::Bench;
use cl_property_tests::programs::Ran;
use serde_json::json;

const CANNOT_TELL: &str = "cannot tell";

/// A capture of `k(global ELEMENT* o, global float* a)`, in whose body `i` is the work-item.
struct Looped {
    bench: Bench,
    source: String,
}

impl Looped {
    fn new(element: &str, body: &str, launch: u32) -> Self {
        Self::after("", "", element, body, launch)
    }

    fn after(declarations: &str, options: &str, element: &str, body: &str, launch: u32) -> Self {
        let source = format!(
            "{declarations}\nkernel void k(global {element}* o, global float* a) \
             {{ int i = get_global_id(0); {body} }}"
        );
        let (bench, wanted) = (Bench::new(None), format!("k --launch {launch}"));
        let scenario = format!("capturable looped k.cl {options}");
        bench.write("k.cl", &source).capture(&wanted, scenario.trim_end()).is(0, &[]);
        Self { bench, source }
    }

    #[track_caller]
    fn replay(&self, flags: &str) -> Ran {
        self.bench.replay(&Vec::from_iter(flags.split_whitespace().chain(["--runs", "1"])))
    }

    #[track_caller]
    fn edited(&self, old: &str, new: &str, flags: &str) -> Ran {
        assert!(self.source.contains(old), "{old}");
        self.bench.write("edited.cl", self.source.replace(old, new));
        self.replay(&format!("--source edited.cl {flags}"))
    }
}

#[test]
fn an_output_that_already_holds_the_answer_must_still_be_written() {
    let late = Looped::new("float", "o[i] = 2 * a[i];", 3);
    late.edited("2 * a[i]", "a[i] + a[i]", "").is(0, &["equal the captured"]);
    late.edited("o[i] = 2 * a[i];", "", "")
        .is(1, &["128 of 1024 float", "not written, should be 2.0"]);

    // The capture's own source may be edited too, and its second copy then shows what is written.
    late.bench.write("launch/source.cl", late.source.replace("o[i] =", "if (i != 9) o[i] ="));
    late.replay("").is(1, &["1 of 1024 float elements, first at index 9"]);
}

#[test]
fn the_written_part_of_a_buffer_is_told_from_the_part_that_is_read() {
    let body = "o[i] += 1; o[128 + i] = o[512 + i] + i; o[256 + i] = max(o[256 + i], i);";
    let mixed = Looped::new("int", body, 3);
    mixed.replay("").is(0, &["equal the captured"]);
    mixed.edited("o[128 + i] =", "if (i != 5) o[128 + i] =", "").is(1, &["1 of 1024", "index 133"]);
    mixed.edited("o[256 + i] =", "if (i != 5) o[256 + i] =", "").is(1, &["1 of 1024", "index 261"]);
}

#[test]
fn a_probe_that_crashes_the_kernel_costs_nothing_but_its_argument() {
    let fragile = Looped::new("float", "o[a[i] == i + 1 ? i : (size_t)1 << 44] = 7;", 3);
    fragile.replay("").is(0, &["equal the captured"]);
    fragile.edited("= 7", "", "").is(1, &["not written"]);
}

#[test]
fn a_launch_that_changes_nothing_proves_nothing() {
    let idle = Looped::new("float", "if (a[i] < 0) o[i] = 1;", 1);
    let report = idle.replay("--json").is(2, &[]).json();
    assert_eq!([&report["verdict"], &report["matches"]], [&json!("unchecked"), &json!(false)]);
    idle.edited("a[i] < 0", "false", "").is(2, &[CANNOT_TELL, "changes no number"]);
    idle.edited("a[i] < 0", "a[i] < 2", "").is(1, &["1 of 1024"]);
}

#[test]
fn a_lane_and_a_field_are_each_judged_by_themselves() {
    let far = Looped::new(
        "float4",
        "o[i] = (float4)(a[i] * 1.5e11f, a[i] * 1e11f, a[i] * 2e11f, a[i]);",
        1,
    );
    far.edited(", a[i]);", ", -999);", "").is(1, &["128 of 256 float4", "in .w"]);

    let star = "typedef struct { REAL far; char kind; float near[2]; } star;";
    let body = "o[i].far = a[i] * 1e11f; o[i].kind = 3; o[i].near[1] = a[i];";
    let stars = Looped::after(star, "-D REAL=float", "star", body, 3);
    let with_padding = "((global char*)&o[i].kind)[1] = 9; o[i].far = 1.000001f *";
    stars.edited("o[i].far =", with_padding, "").is(0, &["within the tolerance"]);
    stars.edited("[1] = a[i]", "[1] = -999", "").is(1, &["128 of 256 star", "in .near[]"]);
}

#[test]
fn a_struct_that_only_the_devices_macros_decide_is_compared_as_bytes() {
    let pair = "#ifdef __clang__\ntypedef struct { int n; } one;\n#else\ntypedef struct { float n; } one;\n#endif";
    let whole = Looped::after(pair, "", "one", "o[i].n = 1 << 30;", 1);
    whole.edited("1 << 30", "(1 << 30) + 1", "").is(1, &["byte elements"]);
}

#[test]
fn small_results_do_not_hide_behind_large_ones() {
    let spread = Looped::new("float", "o[i] = exp(a[i] * 0.6f - 24);", 1);
    let zeroed = "24); if (o[i] < 1) o[i] = 0;";
    spread.edited("24);", zeroed, "").is(1, &["small only beside larger numbers"]);
    spread.edited("24);", zeroed, "--tolerance o=+-1").is(0, &["within the tolerance"]);
}

#[test]
fn a_sum_in_another_order_passes() {
    let body =
        "float s = 0; for (int j = 0; j < 1024; j++) s += sin(a[j] * (i + 0.3f) * j); o[i] = s;";
    let sum = Looped::new("float", body, 3);
    sum.edited("j = 0; j < 1024; j++", "j = 1023; j >= 0; j--", "")
        .is(0, &["within the tolerance"]);
}

#[test]
fn whole_numbers_take_an_absolute_tolerance() {
    let pixels = Looped::new("uchar", "o[i] = a[i] * 0.7f;", 3);
    let rounded = |flags| pixels.edited("0.7f", "0.7f + 0.5f", flags);
    rounded("--tolerance 0.5").is(1, &["Whole numbers take an absolute tolerance"]);
    rounded("--tolerance 1").is(0, &["within the tolerance"]);
    rounded("--tolerance a=1").is(1, &["differ"]);
    rounded("--tolerance b=1").is(2, &["--tolerance names b"]);
}

#[test]
fn an_unsteady_kernel_is_named_and_no_size_is_blamed_or_ranked() {
    // A global variable stands in for the chance of atomics, which two cores seldom show.
    let body = "if (i == 0) runs++; o[i] = i == 0 ? runs : 1;";
    let unsteady = Looped::after("global int runs;", "-cl-std=CL2.0", "int", body, 1);
    let told = unsteady.replay("--local all").is(2, &["own runs differ in argument 0 (o)"]).stdout;
    assert!(!["wrong", "best", "1.00x"].iter().any(|word| told.contains(word)), "{told}");
}

#[test]
fn results_in_another_order_than_the_captured_run_gave_are_unsteady() {
    let compaction = Looped::new("int", "o[1 + atomic_inc(o)] = i + 1;", 1);
    // The program's run is made to have handed out its places the other way round.
    let after = compaction.bench.path("launch/memory-0.after");
    let mut words: Vec<i32> = bytemuck::pod_collect_to_vec(&fs::read(&after).unwrap());
    words[1..=128].reverse();
    let bytes = bytemuck::cast_slice(&words);
    let mut manifest = compaction.bench.manifest();
    manifest["memory"][0]["after"]["blake3"] = json!(blake3::hash(bytes).to_string());
    compaction
        .bench
        .write("launch/memory-0.after", bytes)
        .write("launch/manifest.json", manifest.to_string());
    let report = compaction.replay("--json").is(2, &[]).json();
    assert_eq!([&report["verdict"], &report["unsteady"]], [&json!("unsteady"), &json!([0])]);
}

#[test]
fn on_another_device_sizes_are_held_to_its_own_results_and_wrong_ones_get_no_speed() {
    let body = "o[i] = a[i] + OF_DEVICE + (get_local_size(0) == 2);";
    let sweep = Looped::after("", "-DOF_DEVICE=0", "float", body, 3);
    let mut manifest = sweep.bench.manifest();
    manifest["device"] = json!("elsewhere");
    for code in ["code", "original"] {
        manifest[code]["units"][0]["options"] = json!("-DOF_DEVICE=100");
    }
    sweep.bench.write("launch/manifest.json", manifest.to_string());
    sweep.replay("").is(1, &["differ from the captured ones"]);

    let report = sweep.replay("--local all --json").is(0, &[]).json();
    assert!(report["is_against_own_results"] == true && report["own_results_differ"] == true);
    let (last, others) = report["sizes"].as_array().unwrap().split_last().unwrap();
    assert_eq!(
        json!([last["local"], last["verdict"], last["median_ns"]]),
        json!([[2], "wrong", null])
    );
    assert!(others.iter().all(|size| size["verdict"] == "right"), "{report}");
}

#[test]
fn an_edit_of_a_program_with_global_variables_is_not_called_right() {
    let counted =
        Looped::after("global float total;", "-cl-std=CL2.0", "float", "o[i] = total = 1;", 1);
    assert_eq!(counted.bench.manifest()["has_global_variables"], true);
    counted.replay("").is(0, &["equal the captured"]);
    counted.edited("= total = 1", "= 1; total = 99", "").is(2, &[CANNOT_TELL, "global variables"]);
}

#[test]
fn oclgrind_sees_unset_memory_and_access_flags_and_says_what_it_cannot_see() {
    if cl_property_tests::emulation::qemu_lacks("oclgrind") {
        return;
    }
    let plain = Looped::new("float", "o[i] = a[i];", 1);
    assert_eq!(plain.bench.manifest()["arguments"][1]["access"], "read_only");
    let under_oclgrind = |body| {
        plain.bench.write("edited.cl", plain.source.replace("o[i] = a[i];", body));
        plain.bench.replay(&["--source", "edited.cl", "--under", "oclgrind"])
    };
    under_oclgrind("o[i] = a[i];")
        .is(0, &["found no error", "buffer that the program never wrote"]);
    under_oclgrind("o[i] = a[i]; o[999] = 0;").is(1, &["data race"]);
    under_oclgrind("a[i] = o[i];").is(1, &["read-only"]);
    under_oclgrind("local float unset[128]; unset[i] += a[i]; o[i] = unset[i];")
        .is(1, &["Uninitialized"]);
}

#[test]
fn a_buffer_that_cannot_be_probed_leaves_an_edit_in_doubt() {
    let body = "o[128 + i] = 5; o[o[i] ? (size_t)1 << 44 : 256 + i] += 1;";
    let linked = Looped::new("int", body, 3);
    linked.replay("").is(0, &["equal the captured"]);
    linked
        .edited("o[128 + i] = 5;", "", "")
        .is(2, &[CANNOT_TELL, "crashes or hangs if argument 0"]);
}
