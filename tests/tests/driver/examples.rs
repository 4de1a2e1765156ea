use cl_property_tests::programs::{example, stdout_of};

use crate::devices;

#[test]
fn annotate_prints_a_real_device() {
    let line = format!("CL_DEVICE_NAME: {}\n", devices()[0].name().unwrap());
    assert!(stdout_of(&mut example("annotate")).contains(&line));
}

/// Runs it from an empty folder, which is also its temporary one.
fn run(name: &str) -> (String, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let temporary = if cfg!(windows) { "TMP" } else { "TMPDIR" };
    (stdout_of(example(name).current_dir(&folder).env(temporary, folder.path())), folder)
}

#[test]
fn vector_add_prints_its_event_and_time() {
    let (output, _) = run("vector_add");
    assert!(output.contains("status: Complete") && output.contains("END - START"), "{output}");
    assert!(output.contains("sums are right: [0.5, 1.5, 2.5, 3.5]"), "{output}");
}

#[test]
fn n_body_shrinks_its_ring() {
    let (output, _) = run("n_body");
    assert!(output.contains("radius is 0.69") && output.contains("Body { position:"), "{output}");
}

#[test]
fn conjugate_gradient_finds_the_solution_in_each_precision() {
    let (output, _) = run("conjugate_gradient");
    assert!(output.contains("f32: 0.61803 "), "{output}");
    assert!(!output.contains("f64") || output.contains("f64: 0.618033988750 "), "{output}");
}

#[test]
fn gated_launch_holds_and_releases() {
    let (output, _) = run("gated_launch");
    assert!(output.contains("Held for") && output.contains("right: [2, 4, 6, 8]"), "{output}");
}

#[test]
fn the_fractal_uses_every_device_and_writes_a_png() {
    if devices().iter().any(|device| crate::faults::SIMULATES.rules_out(device)) {
        return;
    }
    let (output, folder) = run("multi_device_fractal");
    assert!(devices().iter().all(|device| output.contains(&device.name().unwrap())), "{output}");
    assert!(std::fs::read(folder.path().join("mandelbrot.png")).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn profile_kernels_prints_its_table_and_saves_a_page() {
    if devices().iter().any(|device| crate::faults::SIMULATES.rules_out(device)) {
        return;
    }
    let (output, folder) = run("profile_kernels");
    let diffuse = output.lines().find(|line| line.contains("diffuse")).unwrap();
    assert!(diffuse.split_whitespace().take(3).eq(["solve/step", "diffuse", "kernel"]), "{output}");
    assert!(diffuse.contains(" 40 ") && folder.path().join("profile_kernels.html").is_file());
}

#[test]
fn overlap_runs_each_stage_of_each_batch() {
    if devices().iter().any(|device| crate::faults::SIMULATES.rules_out(device)) {
        return;
    }
    let (output, folder) = run("overlap");
    for stage in ["write buffer", "scramble", "read buffer"] {
        assert!(
            output.lines().any(|line| line.contains(stage) && line.contains(" 12 ")),
            "{output}"
        );
    }
    assert!(output.contains("overlapped to") && folder.path().join("overlap.html").is_file());
}

#[test]
fn instruments_prints_each_instruments_measurements() {
    let (output, _) = run("instruments");
    let parts = [
        "wall clock",
        "scheduler timer  layer/square",
        "device timer     layer/square",
        "buffer memory",
    ];
    assert!(parts.iter().all(|part| output.contains(part)), "{output}");
}

#[test]
fn the_examples_on_other_bindings_print_a_device_and_a_profile() {
    let line = format!("CL_DEVICE_NAME: {}\n", devices()[0].name().unwrap());
    for name in ["with_opencl3", "with_ocl"] {
        let (output, _) = run(name);
        assert!(output.contains(&line) && output.contains("twice  kernel "), "{output}");
    }
    assert!(run("own_binding").0.starts_with(&line));
}
