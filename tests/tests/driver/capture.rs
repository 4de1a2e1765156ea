//! `clprobe capture`, on each device. A replay there shows that nothing was lost.

use std::fs;

use cl_property_tests::capturing::Bench;
use cl_property_tests::skip;
use cl_runtime::{Device, Properties};
use serde_json::{Value, json};

use crate::faults::*;
use crate::programs::increment_in_spirv;
use crate::rig::each_device_without;

pub const EQUAL: &[&str] = &["The results equal the captured ones"];

pub fn on_each_bench(faults: &[Fault], test: impl Fn(&Bench, &Device)) {
    each_device_without(faults, |index, device| test(&Bench::new(Some(index)), &device));
}

/// Asserts that the program gives its own results, and that a replay gives the launch's.
#[track_caller]
fn assert_replays(bench: &Bench, wanted: &str, scenario: &str) -> Value {
    let plain = bench.uncaptured(scenario).is(0, &[]);
    assert_eq!(bench.capture(wanted, scenario).is(0, &["saved launch"]).stdout, plain.stdout);
    bench.replay(&["--runs", "2"]).is(0, EQUAL);
    bench.manifest()
}

fn words_in(bench: &Bench, file: &Value) -> Vec<i32> {
    let bytes = fs::read(bench.path("launch").join(file["file"].as_str().unwrap())).unwrap();
    bytemuck::pod_collect_to_vec(&bytes)
}

#[test]
fn aliases_local_memory_nulls_structs_and_offsets_are_kept() {
    on_each_bench(&[], |bench, device| {
        for (dimensions, launch) in [(1, 1), (2, 3), (3, 2)] {
            let wanted = format!("mix_all --launch {launch}");
            let manifest =
                assert_replays(bench, &wanted, &format!("capturable arguments {dimensions}"));
            assert_eq!(manifest["device"], device.name().unwrap());
            assert_eq!(manifest["offset"], json!([5, 9, 3][..dimensions]));
            assert_eq!(manifest["arguments"][10]["hex"], format!("0{launch}00"));
            let place = |index: usize| {
                ["memory", "offset", "bytes"].map(|key| manifest["arguments"][index][key].clone())
            };
            assert_eq!(
                json!([place(1), place(2), place(3)]),
                json!([[1, 0, 4352], [1, 4096, 256], [1, 0, 4352]])
            );
            let table = &manifest["memory"][2];
            assert_eq!(
                (words_in(bench, &table["before"]), &table["after"]),
                (vec![10, 20, 30, 40], &table["before"])
            );
        }
    });
}

#[test]
fn images_of_every_shape_and_their_sampler_are_kept() {
    on_each_bench(&[OPENCL_1_1], |bench, _| {
        let manifest = assert_replays(bench, "work", "capturable images");
        let sampler = &manifest["arguments"][6];
        assert_eq!(
            (&sampler["normalized"], &sampler["addressing"]),
            (&json!(true), &json!("CL_ADDRESS_REPEAT"))
        );
        for large in [3, 5] {
            let words = words_in(bench, &manifest["memory"][large]["before"]);
            let is_in_place = |(index, pixel): (usize, &[i32])| {
                pixel[0] as u32 == (index as f32 / 4096.0).to_bits()
            };
            assert!(words.len() > 4 << 20 && words.chunks(4).enumerate().all(is_in_place));
        }
        let dimmed = fs::read_to_string(bench.path("launch/source.cl"))
            .unwrap()
            .replace("y), sum)", "y), sum / 2)");
        bench
            .write("dimmed.cl", dimmed)
            .replay(&["--source", "dimmed.cl"])
            .is(1, &["argument 0 (out): 8 of 8 pixel"]);
    });
}

#[test]
fn an_image_of_a_buffer_stays_one() {
    on_each_bench(&[OPENCL_1_1], |bench, _| {
        let manifest = assert_replays(bench, "work", "capturable image-of-buffer");
        assert_eq!(manifest["memory"].as_array().unwrap().len(), 1);
    });
}

#[test]
fn what_cannot_be_captured_is_named_and_the_program_runs_as_ever() {
    on_each_bench(&[], |bench, device| {
        let has_svm = device.svm_capabilities().is_ok_and(|it| !it.is_empty());
        for (scenario, is_supported, key, words) in [
            (
                "capturable svm",
                has_svm,
                "CL_DEVICE_SVM_CAPABILITIES",
                "argument 1 (nodes) points into shared virtual",
            ),
            (
                "capturable pipe",
                device.pipe_support() == Ok(true),
                "CL_DEVICE_PIPE_SUPPORT",
                "argument 0 (out) is a pipe",
            ),
        ] {
            if !is_supported {
                skip(format_args!("it needs {key}"));
                continue;
            }
            let refused = bench
                .capture("work", scenario)
                .is(2, &["launch 1 of work cannot be captured", words]);
            assert_eq!(
                (refused.stdout, bench.files().len()),
                (bench.uncaptured(scenario).stdout, 0)
            );
        }
    });
}

#[test]
fn a_gated_launch_is_caught_between_its_neighbours_on_another_queue() {
    on_each_bench(&[GATES_DEADLOCK, SIMULATES], |bench, _| {
        for queue in ["in-order", "out-of-order"] {
            let memory = &assert_replays(bench, "work", &format!("capturable gated {queue} open"))
                ["memory"][0];
            let is_all =
                |at: &str, value| words_in(bench, &memory[at]).iter().all(|it| *it == value);
            assert!(is_all("before", 1 + 7) && is_all("after", 1 + 7 + 4), "{queue}");
        }
    });
}

#[test]
fn a_launch_whose_gate_fails_or_stays_shut_leaves_no_capture() {
    on_each_bench(&[GATES_DEADLOCK], |bench, _| {
        for (then, words) in
            [("fail", "a user event failed"), ("exit", "ended before it could start")]
        {
            let scenario = &format!("capturable gated in-order {then}");
            let refused = bench.capture("work", scenario).is(2, &[words]);
            assert_eq!(
                (refused.stdout, bench.files().len()),
                (bench.uncaptured(scenario).stdout, 0)
            );
        }
    });
}

#[test]
fn another_threads_commands_stay_out_from_between_the_copies() {
    on_each_bench(&[THREADS_DEADLOCK, NOT_THREAD_SAFE, THREADS_REPEAT_COMMANDS], |bench, _| {
        assert_replays(bench, "work --launch 10", "capturable shared-queue");
    });
}

#[test]
fn a_launch_from_a_callback_is_captured() {
    on_each_bench(&[NOT_THREAD_SAFE, GATES_DEADLOCK], |bench, _| {
        bench.capture("increment --launch 5", "callback-chain").is(4, &["saved launch 5"]);
        assert_ne!(words_in(bench, &bench.manifest()["memory"][0]["before"])[0], 0);
    });
}

#[test]
fn a_launch_that_the_driver_refuses_does_not_count() {
    on_each_bench(&[], |bench, _| {
        assert_eq!(assert_replays(bench, "work", "capturable refused-first")["global"], json!([1]));
    });
}

#[test]
fn a_gibibyte_adds_little_to_the_programs_memory() {
    on_each_bench(&[GATES_DEADLOCK, OPENCL_1_1, SIMULATES], |bench, _| {
        for scenario in ["capturable gibibyte free", "capturable gibibyte gated"] {
            let peaks = [bench.uncaptured(scenario), bench.capture("work", scenario)];
            let [plain, captured] =
                peaks.map(|ran| ran.is(0, &[]).stdout.trim().parse::<i64>().unwrap() >> 20);
            assert!(captured - plain < 200, "{scenario}: {plain} MiB became {captured}");
            assert_eq!(bench.manifest()["memory"][3]["after"]["bytes"], 256 << 20);
        }
    });
}

const WORK: &str = "kernel void work(global float* out, global const float* in) {
    out[get_global_id(0)] = twice(in[get_global_id(0)]);
}";

#[test]
fn headers_are_saved_as_they_were_at_the_build() {
    on_each_bench(&[], |bench, _| {
        let whole_path = bench.path("temporary/far/one.h");
        bench.write(
            "work.cl",
            format!("#include \"twice.h\"\n#if 0\n#include <absent.h>\n#endif\n{WORK}"),
        );
        bench.write(
            "temporary/lib/twice.h",
            "#include \"../common/two.h\"\n#define twice(x) (TWO * x)",
        );
        bench.write(
            "temporary/common/two.h",
            format!("#include {whole_path:?}\n#define TWO (ONE + MORE)"),
        );
        bench.write("temporary/far/one.h", "#define ONE 1").write("temporary/lib/unused.h", "");
        bench
            .capture("work", "capturable file source work.cl -I temporary/lib -DMORE=1")
            .is(0, &["its source"]);
        assert_eq!(bench.files(), ["launch", "work.cl"]);
        let unit = &bench.manifest()["code"]["units"][0];
        assert_eq!(
            (&unit["options"], unit["headers"].as_array().unwrap().len()),
            (&json!("-DMORE=1"), 3)
        );
        bench.replay(&[]).is(0, EQUAL);
        bench.replay(&["--source", "work.cl"]).is(0, EQUAL);
    });
}

#[test]
fn a_binary_is_saved_where_the_source_is_not_whole() {
    on_each_bench(&[], |bench, _| {
        bench
            .write("twice.h", "#define twice(x) (TWO * x)")
            .write("plain.cl", format!("#include \"twice.h\"\n{WORK}"));
        bench.write("computed.cl", format!("#define NAME \"twice.h\"\n#include NAME\n{WORK}"));
        for (way, options) in [("binary", "-D TWO=2"), ("source", "{captured}")] {
            let scenario = &format!("capturable file {way} computed.cl -D TWO=2 -I .");
            assert_eq!(assert_replays(bench, "work", scenario)["code"]["kind"], "binary");
            bench.replay(&["--source", "plain.cl", "--options", options]).is(0, EQUAL);
            bench.replay(&["--under", "oclgrind"]).is(2, &["only a binary", "--source"]);
        }
    });
}

#[test]
fn a_binary_is_saved_as_the_source_and_options_that_gave_it() {
    on_each_bench(&[], |bench, _| {
        for (file, options) in [("a", "-DFACTOR=2"), ("b", "-DFACTOR=3")] {
            let scenario = &format!("capturable steps build=2 save=a build=3 save=b load={file}");
            let manifest = assert_replays(bench, "scale", scenario);
            assert_eq!(manifest["code"]["units"][0]["options"], options);
        }
    });
}

#[test]
fn a_linked_binary_is_saved_as_its_source() {
    on_each_bench(&[OPENCL_1_1, CANNOT_LINK], |bench, _| {
        let manifest = assert_replays(bench, "scale", "capturable steps compile=2 save=a link=a");
        assert_eq!(manifest["code"]["units"][0]["options"], "-DFACTOR=2");
    });
}

#[test]
fn a_linked_program_keeps_each_source() {
    on_each_bench(&[OPENCL_1_1, CANNOT_LINK], |bench, _| {
        let source = format!("#include \"twice.h\"\n{WORK}");
        let manifest = assert_replays(
            bench.write("work.cl", &source),
            "work",
            "capturable file linked work.cl",
        );
        assert_eq!(manifest["code"]["units"].as_array().unwrap().len(), 2);
        let edited = bench.write("edited.cl", source.replace("= twice", "= 1 + twice"));
        edited.replay(&["--source", "edited.cl"]).is(1, &["256 of 256 float"]);
    });
}

#[test]
fn spirv_is_saved_as_it_is() {
    on_each_bench(&[OPENCL_1_1], |bench, device| {
        if device.il_version().unwrap_or_default().is_empty() {
            return skip("it needs CL_DEVICE_IL_VERSION");
        }
        assert_replays(
            bench.write("a.spv", increment_in_spirv()),
            "increment",
            "capturable file il a.spv",
        );
        assert_eq!(fs::read(bench.path("launch/program.spv")).unwrap(), increment_in_spirv());
    });
}

#[test]
fn the_current_folder_keeps_its_place_in_the_search() {
    on_each_bench(&[], |bench, _| {
        bench
            .write("twice.h", "#define twice(x) (2 * x)")
            .write("lib/twice.h", "#define twice(x) (3 * x)");
        for name in ["<twice.h>", "\"twice.h\""] {
            bench.write("work.cl", format!("#include {name}\n{WORK}"));
            assert_replays(bench, "work", "capturable file source work.cl -I lib");
        }
    });
}

#[test]
fn a_kernel_with_the_name_of_a_built_in_function_keeps_it() {
    on_each_bench(&[], |bench, _| {
        bench
            .write("step.cl", "kernel void step(global float* out) { out[get_global_id(0)] = 1; }");
        assert_eq!(
            assert_replays(bench, "step", "capturable file source step.cl")["kernel"],
            "step"
        );
    });
}

#[test]
fn global_variables_get_a_warning() {
    on_each_bench(&[], |bench, device| {
        // Oclgrind answers the query, though its version has no such variables.
        let most = device
            .properties()
            .get("CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE")
            .and_then(|it| it.as_u64());
        if most.unwrap_or(0) == 0 {
            return skip("it needs CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE");
        }
        let source = "global int n; kernel void work(global int* out) { atomic_inc(&n); }";
        let scenario = "capturable file source work.cl -cl-std=CL3.0";
        bench.write("work.cl", source).capture("work", scenario).is(0, &["has global variables"]);
        let with_table = bench.capture("mix_all", "capturable arguments 1").is(0, &[]);
        assert!(!with_table.stderr.contains("variables"), "{}", with_table.stderr);
    });
}

#[test]
fn indirect_access_to_usm_refuses_a_capture_only_while_there_is_usm() {
    on_each_bench(&[], |bench, device| {
        if !device.extensions().unwrap().iter().any(|it| it == "cl_intel_unified_shared_memory") {
            return skip("it needs cl_intel_unified_shared_memory");
        }
        assert_replays(bench, "work", "capturable indirect buffers");
        bench.capture("work", "capturable indirect usm").is(2, &["indirect access to USM"]);
    });
}
