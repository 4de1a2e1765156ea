//! `clprobe replay`, on each device, and through CUDA on NVIDIA's.

use std::process::Command;

use cl_property_tests::capturing::Bench;
use cl_property_tests::skip;
use serde_json::{Value, json};

use crate::capture::{EQUAL, on_each_bench};
use crate::faults::*;

/// It is right for groups of up to 16, and for no larger ones.
pub const SMOOTH: &str = "typedef float real;
kernel void work(global real* out, global const real* in, local real* scratch) {
    size_t id = get_global_id(0), member = get_local_id(0);
    if (member < 16) scratch[member] = in[id] * SCALE;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[id] = scratch[member % 16];
}";

pub fn capture_smooth(bench: &Bench) {
    bench
        .write("work.cl", SMOOTH)
        .capture("work", "capturable file source work.cl -DSCALE=2")
        .is(0, &[]);
}

/// With a stray write in line 6.
pub fn write_stray(bench: &Bench, index: &str) {
    bench.write("stray.cl", SMOOTH.replace("out[id]", &format!("out[id == 7 ? {index} : id]")));
}

#[test]
fn a_difference_is_told_in_the_type_behind_a_typedef() {
    on_each_bench(&[NO_ARGUMENT_INFO], |bench, device| {
        capture_smooth(bench);
        let same = bench.replay(&["--json"]).is(0, &[]).json();
        assert_eq!(
            (&same["device"], &same["matches"]),
            (&json!(device.name().unwrap()), &json!(true))
        );
        assert!(same["median_ns"].as_u64() > Some(0));
        assert_eq!(same["timed_by_host"], CONSTANT_TIMESTAMPS.affects(device));

        bench.write("edited.cl", SMOOTH.replace("* SCALE", "* SCALE + (id >= 200) * 0.125f"));
        let told =
            "argument 0 (out): 56 of 256 float elements, first at index 200 (401.125, not 401.0)";
        bench.replay(&["--source", "edited.cl"]).is(1, &[told, "largest error 0.125"]);
        bench
            .replay(&["--source", "edited.cl", "--tolerance", "1e-3"])
            .is(0, &["within the tolerance"]);
        bench.replay(&["--source", "edited.cl", "--type", "out=int4"]).is(1, &["14 of 64 int4"]);

        let scaled = bench.replay(&["--options", "-DSCALE=4", "--json"]).is(1, &[]).json();
        let difference = &scaled["differences"][0];
        assert_eq!(
            json!([scaled["matches"], difference["count"], difference["largest_error"]]),
            json!([false, 256, 511.0])
        );
        bench.replay(&["--options", "{captured} -cl-mad-enable"]).is(0, EQUAL);
        bench.replay(&["--options", ""]).is(2, &["did not build", "SCALE"]);
    });
}

#[test]
fn an_image_whose_flags_contradict_its_qualifier_is_still_replayed() {
    on_each_bench(&[OPENCL_1_1], |bench, _| {
        bench.capture("work", "capturable images").is(0, &[]);
        for access in ["read_only", "write_only"] {
            let mut manifest = bench.manifest();
            let arguments = manifest["arguments"].as_array_mut().unwrap().iter_mut();
            let images = Vec::from_iter(arguments.filter_map(|it| it.pointer_mut("/image/access")));
            assert!(images.len() > 1);
            images.into_iter().for_each(|told| *told = json!(access));
            bench.write("launch/manifest.json", manifest.to_string());
            bench.replay(&[]).is(0, EQUAL);
        }
    });
}

#[test]
fn every_local_size_is_checked_and_the_right_ones_are_ranked() {
    on_each_bench(&[], |bench, _| {
        capture_smooth(bench);
        let report = bench.replay(&["--local", "all", "--runs", "3", "--json"]).is(0, &[]).json();
        let sizes = report["sizes"].as_array().unwrap();
        for local in [1, 2, 4, 8, 16, 32] {
            let size = sizes.iter().find(|size| size["local"] == json!([local])).unwrap();
            assert_eq!(size["matches"], local <= 16, "{size}");
        }
        let rank = |size: &Value| {
            (size["matches"] == false, !size["error"].is_null(), size["median_ns"].as_u64())
        };
        assert!(sizes.is_sorted_by_key(rank) && report["local"] == sizes[0]["local"], "{report}");
        bench
            .replay(&["--local", "32", "--type", "0=float"])
            .is(1, &["128 of 256", "had 2 times its captured size"]);
    });
}

fn on_each_nvidia_gpu(test: impl Fn(&Bench)) {
    on_each_bench(&[], |bench, device| match device.platform().name().unwrap() == "NVIDIA CUDA" {
        true => test(bench),
        false => skip("it needs an NVIDIA GPU"),
    });
}

#[test]
fn cuda_equals_opencl_for_local_memory_offsets_and_structs_in_each_dimension() {
    on_each_nvidia_gpu(|bench| {
        for dimensions in 1..=3 {
            bench.capture("mix_all", &format!("capturable arguments {dimensions}")).is(0, &[]);
            let report = bench.replay(&["--cuda", "--json"]).is(0, &[]).json();
            assert_eq!(
                [&report["differences"], &report["differences_from_opencl"]],
                [&json!([]); 2]
            );
        }
        bench.capture("work", "capturable gated in-order open").is(0, &[]);
        bench.replay(&["--cuda"]).is(0, &["The results equal OpenCL's"]);
    });
}

#[test]
fn cuda_tools_see_the_launch_and_its_source_lines() {
    on_each_nvidia_gpu(|bench| {
        let is_installed = |tool| Command::new(tool).arg("--version").output().is_ok();
        if !is_installed("ncu") || !is_installed("compute-sanitizer") {
            return skip("it needs ncu and compute-sanitizer");
        }
        capture_smooth(bench);
        bench
            .replay(&["--under", "ncu"])
            .is(0, &["work (16, 1, 1)x(16, 1, 1)", "Registers Per Thread"]);
        bench.replay(&["--under", "compute-sanitizer"]).is(0, &["found no error"]);
        bench.write(
            "racy.cl",
            SMOOTH
                .replace("barrier(CLK_LOCAL_MEM_FENCE)", "")
                .replace("member % 16", "15 - member"),
        );
        let flags =
            ["--source", "racy.cl", "--under", "compute-sanitizer", "--", "--tool", "racecheck"];
        assert!(bench.replay(&flags).stdout.contains("racy.cl:6"));
        for index in ["256", "1ul << 40"] {
            write_stray(bench, index);
            let flags = ["--source", "stray.cl", "--under", "compute-sanitizer"];
            bench.replay(&flags).is(1, &["Invalid __global__ write", "stray.cl:6"]);
        }
    });
}
