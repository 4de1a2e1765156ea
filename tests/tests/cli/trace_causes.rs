//! A trace says why a call failed, what a crash interrupted, and what a wait was waiting for.

use std::process::Command;

use cl_property_tests::capturing::Bench;
use cl_property_tests::emulation::{qemu_lacks, qemu_rules_out};
use cl_property_tests::programs::{faulty_layer, stdout_of};
use cl_property_tests::tracing::{Traced, Tracer, signal, until_waiting};

fn on_threads(flags: &[&str]) -> Tracer {
    Tracer::new(flags).env("POCL_DEVICES", "pthread")
}

/// The name and count of each kind of command in flight, and whether it was running.
fn in_flight(traced: &Traced) -> Vec<(&str, u64, bool)> {
    traced.account().in_flight.iter().map(|it| (&*it.name, it.count, it.is_running)).collect()
}

/// How a cause names the line that the program has printed for its gate.
fn place_of_gate(traced: &Traced) -> String {
    let line = traced.stdout.lines().find_map(|line| line.strip_prefix("gate "));
    format!("(refusals.rs:{})", line.expect(&traced.stdout))
}

#[test]
fn each_broken_rule_is_named_with_its_values() {
    let mut tracer = on_threads(&["--all", "--html", "p.html"]).of("break-rules");
    let traced = tracer.run();
    let page = std::fs::read_to_string(tracer.path("p.html")).unwrap();
    let expected = [
        (2, "`blur`: the local size [48] does not divide the global size [1000]"),
        (1, "`blur`: the local size [1048576] is over CL_DEVICE_MAX_WORK_ITEM_SIZES"),
        (1, "`tiled`: the local size [16] is not the [8, 1, 1] of"),
        (1, "`blur`: a launch has 1 to 3 dimensions, and this one has 4"),
        (1, "`blur`: argument 1 (`Filter filter`), argument 3 (`int width`) were never set"),
        (2, "argument 0 (`global float* image`), argument 1 (`Filter filter`), argument 2 (`local"),
        (1, "`blur`: argument 3 (`int width`) takes 4 bytes, but was given 8"),
        (1, "argument 0 (`global float* image`) takes a cl_mem of 8 bytes, but was given 4"),
        (1, "argument 2 (`local float* tile`) is local memory, which takes a size and no value"),
        (1, "there is no argument 4: it takes 4 (image, filter, tile, width)"),
        (1, "the program has no kernel `blurr`: it has blur, tiled"),
        (1, "the program has not been built"),
        (1, "cannot be built again while it has kernels"),
        (1, "the row pitch 8 of the host"),
        (1, "made with CL_MEM_HOST_READ_ONLY, which forbids this access"),
        (1, "size [1048576, 8] is over the device"),
        (1, "the device has no such image of CL_RGB with CL_FLOAT"),
        (1, "the size is 0"),
        (1, "1125899906842624 bytes are over CL_DEVICE_MAX_MEM_ALLOC_SIZE"),
        (1, "the flags have CL_MEM_COPY_HOST_PTR, but the host pointer is null"),
        (1, "CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY contradict each other"),
        (1, "2048 bytes from offset 0 are not inside the buffer, which has 1024"),
        (1, "100 bytes from offset 1000 are not inside the buffer, which has 1024"),
        (1, "8 bytes from offset 4 are not inside the destination, which has 8"),
        (1, "the buffer is null"),
        (1, "the list of events is null, though its count is 1"),
        (1, "made with CL_MEM_HOST_NO_ACCESS, which forbids this access"),
        (1, "the regions of the copy overlap"),
        (1, "the size 10 must be multiples of the pattern's 4 bytes"),
        (1, "with rows of 32 bytes ends at byte 1280, and the buffer has 1024"),
        (1, "a region of [4, 8, 1] at [0, 0, 0] is not inside the image, of [8, 4, 1] pixels"),
        (1, "the event's queue was made without CL_QUEUE_PROFILING_ENABLE"),
    ];
    let failures = &traced.profile.failures;
    for (count, words) in expected {
        let found =
            failures.iter().filter(|it| it.cause.as_ref().is_some_and(|it| it.contains(words)));
        assert_eq!(Vec::from_iter(found.map(|it| it.count)), [count], "{words}\n{}", traced.stderr);
        assert!(traced.stderr.contains(words) && page.contains(words), "{words}");
    }
    assert!(failures.iter().all(|failure| failure.cause.is_some()), "{}", traced.stderr);
}

/// The cause of a misfit for the second argument. Each of three folders has a header with its own type.
fn cause_of_misfit(source: &str, steps: &str) -> String {
    let mut tracer = on_threads(&[]).of("misfit-argument").args([source]).args(steps.split(' '));
    for (folder, real) in [("inc", "char"), ("a/inc", "float"), ("b/inc", "long")] {
        let header = format!("#ifndef REAL_H\n#define REAL_H\n#define real {real}\n#endif\n");
        std::fs::create_dir_all(tracer.path(folder)).unwrap();
        std::fs::write(tracer.path(&format!("{folder}/real.h")), header).unwrap();
    }
    let traced = tracer.run();
    traced.profile.failures[0].cause.clone().expect(&traced.stderr)
}

#[test]
fn a_header_counts_only_if_the_build_has_surely_read_it() {
    let source = "#include \"real.h\"\nkernel void k(global real* x, real v) {}";
    for (steps, cause) in [
        ("a build ../b", "`k`: argument 1 (`float v`) takes 4 bytes, but was given 64"),
        ("a build edit", "`k`: argument 1 does not take 64 bytes"),
        ("a build ../b build", "`k`: argument 1 does not take 64 bytes"),
    ] {
        assert_eq!(cause_of_misfit(source, steps), cause, "{steps}");
    }
}

#[test]
fn what_a_macro_of_the_device_decides_is_left_out() {
    let either = |one, other| format!("\n#ifdef __clang__\n{one}\n#else\n{other}\n#endif\n");
    let (real, last) = (either("#define real long", "#define real int"), either("long a", "int b"));
    let alias = either("typedef long real;", "typedef int real;");
    for (source, cause) in [
        (format!("{real} kernel void k(int n, real v) {{}}"), "(`v`) does not take 64 bytes"),
        (
            format!("{alias} kernel void k(int n, global real* v) {{}}"),
            "(`v`) does not take 64 bytes",
        ),
        (format!("kernel void k(int n, {last}) {{}}"), "does not take 64 bytes"),
        (
            format!("{real} kernel void k(real v, int n) {{}}"),
            "(`int n`) takes 4 bytes, but was given 64",
        ),
    ] {
        assert_eq!(cause_of_misfit(&source, "build"), format!("`k`: argument 1 {cause}"));
    }
}

#[test]
fn capture_says_that_its_launch_was_refused() {
    let ran = Bench::new(None).capture("tiled", "break-rules");
    assert_eq!(ran.status, 2);
    assert!(ran.stderr.contains("the driver refused a launch at "), "{}", ran.stderr);
    assert!(ran.stderr.contains("`tiled`: the local size [16] is not the [8, 1, 1]"));
}

#[test]
fn a_crash_names_its_signal_and_only_the_kernel_that_ran() {
    if qemu_rules_out("a signal's handler takes too long") {
        return;
    }
    let traced = on_threads(&[]).of("crash-among-kernels").run();
    assert_eq!((traced.status, traced.account().signal.as_deref()), (139, Some("SIGSEGV")));
    assert_eq!(in_flight(&traced), [("stray", 1, true), ("increment", 2, false)]);
    assert!(traced.stderr.contains("by SIGSEGV\n  running: `stray` from "), "{}", traced.stderr);

    // The shell hides its child's signal, and the basic device runs a kernel inside its launch.
    let program = cl_property_tests::programs::built("traced");
    let tracer = Tracer::new(&[]).env("POCL_DEVICES", "basic");
    let traced = tracer.args(["sh", "-c", "\"$0\" crash-in-kernel; true"]).args([program]).run();
    assert_eq!((traced.status, traced.account().signal.as_deref()), (0, Some("SIGSEGV")));
    assert!(traced.stderr.contains("after SIGSEGV, its last sign of life"), "{}", traced.stderr);
    assert_eq!(in_flight(&traced), [("stray", 1, true)]);
}

#[test]
fn with_nothing_seen_running_no_command_is_cleared_of_a_crash() {
    let traced = on_threads(&[]).of("crash-behind-a-gate").run();
    assert!(traced.stderr.contains("  not seen to end: `increment`"), "{}", traced.stderr);
}

#[test]
fn a_program_that_handles_its_own_faults_goes_on() {
    let traced = on_threads(&[]).of("survive-faults").run();
    assert_eq!((traced.counts(), &traced.account().signal), ((0, 1000, 1000), &None));
}

#[test]
fn a_signal_without_a_handler_gets_none() {
    assert_eq!(on_threads(&[]).of("look-for-a-handler").run().status, 43);
}

#[test]
fn a_signal_counts_only_if_no_sign_of_life_follows() {
    if qemu_rules_out("a signal's handler takes too long") {
        return;
    }
    let program = cl_property_tests::programs::built("traced");
    for (script, signal) in [
        ("exec \"$0\" fault-once vanish", None),
        ("\"$0\" fault-once exit; true", None),
        ("\"$0\" fault-once call; true", None),
        ("\"$0\" fault-once leave; true", None),
        ("\"$0\" fault-once die; true", Some("SIGSEGV")),
        ("\"$0\" fault-once abort; true", Some("SIGABRT")),
    ] {
        let traced = on_threads(&[]).args(["sh", "-c", script]).args([&program]).run();
        assert_eq!((traced.status, traced.account().signal.as_deref()), (0, signal), "{script}");
    }
}

#[test]
fn a_late_failure_names_the_launches_since_the_last_success() {
    let traced = on_threads(&[])
        .of("read-after-launches")
        .env("OPENCL_LAYERS", faulty_layer())
        .env("FAULT", "lost")
        .run();
    let cause =
        traced.profile.failures.iter().find_map(|it| it.cause.as_deref()).expect(&traced.stderr);
    assert!(
        cause.contains("last successful wait: `increment` at ") && !cause.contains("decrement"),
        "{cause}"
    );
}

#[test]
fn a_wait_that_a_gate_has_failed_names_the_gate() {
    let traced = on_threads(&[]).of("fail-a-gate").run();
    let words = format!("{} was given the error -77", place_of_gate(&traced));
    let causes = traced.profile.failures.iter().filter_map(|it| it.cause.as_ref());
    assert_eq!(causes.filter(|it| it.contains(&words)).count(), 2, "{}", traced.stderr);
}

#[test]
fn any_signal_in_a_wait_names_the_one_gate_that_holds_it() {
    for (number, name) in
        [(libc::SIGKILL, "SIGKILL"), (libc::SIGINT, "SIGINT"), (libc::SIGALRM, "SIGALRM")]
    {
        let mut tracer = on_threads(&[]).of("wait-for-ever");
        let mut tool = tracer.spawn();
        let (program, gate) = until_waiting(&mut tool);
        std::thread::sleep(std::time::Duration::from_millis(500));
        signal(number, if number == libc::SIGKILL { program } else { tool.id() }.into());
        let traced = tracer.outcome(tool);
        let cause = traced.account().interrupted[0].cause.as_ref().expect(&traced.stderr);
        assert!(
            cause.ends_with(&format!("(refusals.rs:{}) and never set", gate.trim())),
            "{cause}"
        );
        assert_eq!(
            (cause.matches("user event").count(), traced.account().signal.as_deref()),
            (1, Some(name))
        );
    }
}

#[test]
fn a_wait_for_a_long_kernel_names_that_kernel() {
    let traced = on_threads(&[]).of("wait-for-a-long-kernel").run();
    let cause = traced.account().interrupted[0].cause.as_ref().expect(&traced.stderr);
    assert!(cause.starts_with("it waited for `endless`, which was enqueued at "), "{cause}");
    assert_eq!(in_flight(&traced), [("endless", 1, true), ("increment", 1, false)]);
}

#[test]
fn hoarded_events_show_in_the_peak() {
    let traced = on_threads(&[]).of("hoard-events 5000").run();
    assert_eq!(traced.account().peak_objects["event"], 5000);
    assert!(traced.profile.live_at_exit.iter().all(|it| it.kind != "event"));
    assert!(traced.stderr.contains("most alive at once: 5000 events, "), "{}", traced.stderr);
}

/// The driver needs a newer version of a library than the one that the program has loaded.
#[test]
fn a_driver_that_fails_inside_the_program_gets_the_linkers_message() {
    if qemu_lacks("cc") {
        return;
    }
    const BUILD: &str = r#"
        mkdir old new vendors
        for version in old new; do
            echo "${version}_1 { global: *; };" > map
            echo 'void part() {}' | cc -xc - -shared -Wl,-soname=libpart.so.1,--version-script=map -o $version/libpart.so.1
        done
        echo 'void part(); void use() { part(); }' | cc -xc - -xnone new/libpart.so.1 -shared -fPIC -Wl,-rpath=$PWD/new -o driver.so
        echo $PWD/driver.so > vendors/driver.icd
        echo 'int part(), usleep(), clGetPlatformIDs(); int main() { int count; part(); clGetPlatformIDs(0, 0L, &count); usleep(300000); }' |
            cc -std=c99 -xc - -xnone old/libpart.so.1 -lOpenCL -Wl,-rpath=$PWD/old -o program"#;
    for has_other_driver in [false, true] {
        let mut tracer = on_threads(&[]).args(["./program"]);
        stdout_of(Command::new("sh").args(["-ec", BUILD]).current_dir(tracer.path("")));
        if has_other_driver {
            std::fs::copy("/etc/OpenCL/vendors/pocl.icd", tracer.path("vendors/pocl.icd")).unwrap();
        }
        let vendors = tracer.path("vendors/");
        tracer = tracer.env("OCL_ICD_VENDORS", vendors);
        let traced = tracer.run();
        traced.assert_warns("old/libpart.so.1: version `new_1' not found");
        traced.assert_warns(&format!("LD_PRELOAD={}", tracer.path("new/libpart.so.1").display()));
    }
}
