//! When the compiler runs, and that nobody notices. Each test runs again as a child of `clprobe trace`.

use std::env;
use std::path::Path;

use cl_property_tests::programs::{Ran, command};
use cl_property_tests::tracing::{Traced, Tracer};
use cl_runtime::{Kernel, Local, Nullable, RawHandle, cl_kernels};

use super::programs::{build_set, linked};
use super::*;

const IN_CHILD: &str = "TYPEDEFS_TEST_CHILD";

/// The running test again.
fn own_command_line() -> [String; 4] {
    let program = env::current_exe().unwrap().display().to_string();
    [&program, "--exact", "--nocapture", std::thread::current().name().unwrap()].map(String::from)
}

/// Runs `parent`, whose children run `in_child` on the first device.
fn with_children(faults: &[Fault], in_child: impl FnOnce(&Rig), parent: impl FnOnce()) {
    let device = crate::devices().remove(0);
    if env::var_os(IN_CHILD).is_some() {
        in_child(&Rig::new(device));
    } else if ![NO_ARGUMENT_INFO].iter().chain(faults).any(|fault| fault.rules_out(&device)) {
        alone(parent);
    }
}

/// `task` is the child's value of `IN_CHILD`.
fn traced(task: &str, cache: &Path) -> Traced {
    let tracer = Tracer::new(&[]).args(own_command_line());
    let traced = tracer.env(IN_CHILD, task).env("CL_RUNTIME_CACHE_DIR", cache).run();
    assert!(traced.stdout.contains("1 passed"), "{}{}", traced.stdout, traced.stderr);
    traced
}

fn sources_compiled(traced: &Traced) -> u64 {
    let calls = traced.profile.host.iter().find(|it| it.name == "clCreateProgramWithSource");
    calls.map_or(0, |calls| calls.count)
}

fn task_is(task: &str) -> bool {
    env::var(IN_CHILD).unwrap() == task
}

#[test]
fn the_compiler_is_asked_once_and_only_when_a_launch_needs_it() {
    #[cl_kernels("kernels/sim.cl", define(REAL = float, TILE = 16), include("kernels/lib"), nullable(wind))]
    mod typed {}

    let in_child = |rig: &Rig| {
        let more = "typedef float real; kernel void plain(global float* x) {}
            kernel void untyped(global real* x, local real* y, global real* z) {}";
        let (program, bytes) = (build_set(rig, more, ""), &rig.buffer(&[[0u8; 1]; 4]));
        run(rig, &program.kernel("plain").unwrap(), (&rig.buffer(&[0f32]),)).unwrap();
        let untyped = (bytes, Local::<u8>::new(4), Nullable::<f32>(None));
        run(rig, &program.kernel("untyped").unwrap(), untyped).unwrap();
        let kernels = typed::Kernels::build(&rig.context).unwrap();
        let drift = typed::Drift {
            all: &Buffer::zeroed(&rig.context, 1).unwrap(),
            seconds: 1.0,
            wind: None,
        };
        unsafe { kernels.launch(&rig.queue, 1, drift) }.wait().unwrap();
        if task_is("check") {
            (0..2).for_each(|_| assert_takes_floats(rig, &program));
            assert!(program.kernel("untyped").unwrap().checks_arguments());
        }
    };
    with_children(&[], in_child, || {
        let counts = ["launch", "check"].map(|task| sources_compiled(&traced(task, "".as_ref())));
        assert_eq!(counts, [2, 3]);
    });
}

#[test]
fn the_cache_keeps_what_was_learned() {
    let in_child = |rig: &Rig| {
        let source = format!("typedef float real;\n{SET}");
        let program = Program::build_cached(&rig.context, &source, "").unwrap();
        if task_is("launch") {
            assert_takes_floats(rig, &program);
        }
    };
    with_children(&[], in_child, || {
        let counts = |tasks: [&str; 3]| {
            let cache = tempfile::tempdir().unwrap();
            tasks.map(|task| sources_compiled(&traced(task, &cache.path().join("cache"))))
        };
        assert_eq!(counts(["launch"; 3]), [2, 0, 0]);
        assert_eq!(counts(["build", "launch", "launch"]), [1, 1, 0]);
    });
}

#[test]
fn a_program_that_is_adopted_again_and_again_is_probed_once() {
    let in_child = |rig: &Rig| {
        let theirs = build_set(rig, "typedef float real;", "").kernel("set").unwrap();
        for _ in 0..10 {
            assert!(unsafe { Kernel::retain_raw(theirs.raw_handle()) }.unwrap().checks_arguments());
        }
    };
    with_children(&[], in_child, || {
        let traced = traced("adopt", "".as_ref());
        assert_eq!(sources_compiled(&traced), 2);
        assert!(!traced.stderr.contains("repeated-build"), "{}", traced.stderr);
    });
}

/// Runs the child without a trace, and asserts that nothing but the test harness has printed.
fn assert_silent() {
    let [program, arguments @ ..] = own_command_line();
    let ran = Ran::of(command(program).args(arguments).env(IN_CHILD, "1")).is(0, &["1 passed"]);
    let is_harness =
        |line: &str| line.is_empty() || line.starts_with(['t', 'r']) && line.contains("test");
    assert!(
        ran.stderr.is_empty() && ran.stdout.lines().all(is_harness),
        "{}{}",
        ran.stdout,
        ran.stderr
    );
}

#[test]
fn a_probe_survives_macros_and_werror_in_silence() {
    const AWKWARD: &str = "\u{feff}typedef float real;
        float __attribute__((overloadable)) fabs(float);
        float __attribute__((overloadable)) twice(float x) { return 2 * fabs(x); }
        struct hidden;
        kernel void others(global struct hidden* p, global float* x) { *x = twice(*x); }
        kernel void chatty(global real* x) { printf(\"%d\", 1); set(x, 1); }
        #define real short
        #define float int
        #define half float
        #define uint4 nothing
        #define pop 1
        #define enable 1
        #define size 1
        #define T 1
        #pragma clang diagnostic error \"-Wmissing-prototypes\"
        // The last line has no end.";
    let in_child = |rig: &Rig| {
        let source = AWKWARD.replacen("real;", &format!("real;\n{SET}"), 1);
        let options = "-Werror -D function=1 -D push=1 -D object=1 -D term=1";
        assert_takes_floats(rig, &Program::build(&rig.context, &source, options).unwrap());
    };
    with_children(&[], in_child, assert_silent);
}

#[test]
fn a_program_that_names_the_date_is_checked() {
    on_each_describing_device(|rig| {
        assert_takes_floats(rig, &build_set(rig, "typedef float real; // Built on __DATE__.", ""));
    });
}

#[test]
fn a_program_of_opencl_c_1_1_is_checked() {
    on_each_describing_device(|rig| {
        assert_takes_floats(rig, &build_set(rig, "typedef float real;", "-cl-std=CL1.1"));
    });
}

#[test]
fn a_header_of_another_current_folder_gives_no_verdict_and_no_noise() {
    let in_child = |rig: &Rig| {
        let (before, folders) = (
            env::current_dir().unwrap(),
            ["float", "short"].map(|real| {
                let folder = tempfile::tempdir().unwrap();
                std::fs::write(folder.path().join("real.h"), format!("typedef {real} real;"))
                    .unwrap();
                folder
            }),
        );
        env::set_current_dir(&folders[0]).unwrap();
        let programs = [(); 2].map(|()| build_set(rig, "#include <real.h>", "-I ."));
        for (program, folder) in programs.iter().zip([folders[1].path(), &before]) {
            env::set_current_dir(folder).unwrap();
            assert_unchecked(rig, program);
        }
    };
    with_children(&[], in_child, assert_silent);
}

#[test]
fn the_parts_of_a_linked_program_are_probed_in_silence() {
    with_children(&[CANNOT_LINK], |rig| assert_takes_floats(rig, &linked(rig)), assert_silent);
}
