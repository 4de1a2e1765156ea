//! Tracing under other loaders, beside other layers, and of other people's programs.

use std::fs;

use cl_property_tests::capturing::Bench;
use cl_property_tests::emulation::qemu_lacks;
use cl_property_tests::programs::{built, compile_library};
use cl_property_tests::tracing::{Traced, Tracer};

use crate::installation::CUDA_LIKE_LOADER;

/// How many kernels were counted, and how many timed.
fn kernels(traced: &Traced) -> (u64, u64) {
    assert_eq!(traced.status, 0, "{}{}", traced.stdout, traced.stderr);
    let rows = traced.profile.commands.iter().filter(|row| row.kind.name() == "kernel");
    rows.fold((0, 0), |(count, timed), row| (count + row.count, timed + row.times.timed))
}

#[test]
fn a_loader_that_ignores_layers_is_traced_whether_linked_or_opened() {
    let pocl = fs::read_to_string("/etc/OpenCL/vendors/pocl.icd").unwrap();
    let by_folder = || Tracer::new(&[]);
    let by_variable = || {
        Tracer::new(&[])
            .env("OCL_ICD_FILENAMES", pocl.trim())
            .env("OCL_ICD_VENDORS", "/nonexistent")
    };
    for tracer in [&by_folder as &dyn Fn() -> Tracer, &by_variable] {
        let linked = tracer().env("LD_PRELOAD", &*CUDA_LIKE_LOADER).of("children").run();
        assert_eq!(kernels(&linked), (321, 321));
        let opened = tracer().env("CL_RUNTIME_LIBRARY", &*CUDA_LIKE_LOADER);
        assert_eq!(kernels(&opened.args([built("examples/vector_add")]).run()), (1, 1));
    }
}

#[test]
fn the_users_own_layer_works_beside_ours_in_children_too() {
    let traced = Tracer::new(&[]).over("layer.rs").of("children").run();
    assert_eq!(kernels(&traced), (321, 321));
    assert_eq!(traced.stdout.matches("the user's layer saw clFinish").count(), 3);
}

#[test]
fn clpeak_shows_every_kernel_timed() {
    if qemu_lacks("clpeak") {
        return;
    }
    let mut tracer =
        Tracer::new(&[]).env("POCL_DEVICES", "pthread").args(["clpeak", "--kernel-latency"]);
    assert_eq!(kernels(&tracer.run()), (20_002, 20_002));
}

const SHARING: [&str; 4] =
    ["acquire gl objects", "release gl objects", "acquire egl objects", "release egl objects"];

#[test]
fn sharing_with_gl_and_egl_is_timed_however_its_functions_were_found() {
    for lookup in ["old", "by platform"] {
        let traced =
            Tracer::new(&[]).over("sharing_layer.rs").of("share").env("LOOKUP", lookup).run();
        assert_eq!(SHARING.map(|name| traced.row(name).times.timed), [2, 1, 1, 1]);
        assert_eq!(traced.profile.warnings, [""; 0]);
    }
}

#[test]
fn one_warning_names_the_untraced_commands_that_were_looked_up_and_exist() {
    let names =
        "clEnqueueOneIMG clEnqueueNDRangeKernel clEnqueueMemcpyINTEL clEnqueueTwoARM clOther";
    let scenario = format!("look-up {names} {names}");
    for lookup in ["old", "by platform"] {
        let traced =
            Tracer::new(&[]).over("sharing_layer.rs").of(&scenario).env("LOOKUP", lookup).run();
        traced.assert_warns(
            "looked up clEnqueueOneIMG, clEnqueueTwoARM: such commands are not traced",
        );
        assert_eq!(traced.profile.warnings.len(), 1);
    }
    assert_eq!(Tracer::new(&[]).of(&scenario).run().profile.warnings, [""; 0]);
}

#[test]
fn command_buffers_are_traced_under_a_loader_that_ignores_layers() {
    let tracer = Tracer::new(&[]).env("LD_PRELOAD", &*CUDA_LIKE_LOADER);
    assert_eq!(kernels(&tracer.of("gated-command-buffer").run()), (1, 1));
}

#[test]
fn the_lookup_without_a_platform_is_traced_under_a_loader_that_ignores_layers() {
    let tracer = Tracer::new(&[]).env("LD_PRELOAD", &*CUDA_LIKE_LOADER).env("LOOKUP", "old");
    let (driver, folder) = (tracer.path("usm.so"), tracer.path(""));
    compile_library("usm_driver.rs", &driver);
    fs::write(tracer.path("usm.icd"), driver.to_str().unwrap()).unwrap();
    let traced = tracer.env("OCL_ICD_VENDORS", folder).of("usm").run();
    assert_eq!((traced.row("copy usm").times.timed, traced.stdout.lines().count()), (6, 6));
}

#[test]
fn a_buffer_that_arms_driver_imports_is_captured() {
    let bench = Bench::new(None);
    compile_library("usm_driver.rs", &bench.path("arm.so"));
    let mut capturing =
        bench.write("arm.icd", bench.path("arm.so").to_str().unwrap()).capturing("work");
    capturing
        .env("OCL_ICD_VENDORS", bench.path(""))
        .env("LOOKUP", "old")
        .env("LD_PRELOAD", &*CUDA_LIKE_LOADER);
    crate::Ran::of(capturing.arg(built("traced")).args(["capturable", "imported"]))
        .is(0, &["saved launch"]);
    assert_eq!(fs::read(bench.path("launch/memory-0.after")).unwrap(), 42i32.to_ne_bytes());
}
