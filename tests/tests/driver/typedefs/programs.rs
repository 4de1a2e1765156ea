//! Each way to make a program keeps the checks, or admits that it has none.

use std::fs;

use cl_property_tests::emulation::WineLacks;
use cl_runtime::{Context, Queue, RawHandle};

use super::*;

pub fn build_set(rig: &Rig, lines: &str, options: &str) -> Program {
    Program::build(&rig.context, &format!("{lines}\n{SET}"), options).unwrap()
}

#[test]
fn a_typedef_may_come_from_the_options_and_a_header() {
    if WineLacks::PATHS.rules_out() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("real.h"), "typedef REAL real;").unwrap();
    let options = format!("-I '{}' -D REAL=float", folder.path().display());
    on_each_describing_device(|rig| {
        let program = build_set(rig, "#include <real.h>", &options);
        assert_takes_floats(rig, &program);
        let kernel = program.kernel("set").unwrap();
        assert!(kernel.args().all(|argument| argument.built_in_type() == Some("float")));
    });
}

#[test]
fn a_header_that_has_changed_since_the_build_gives_no_verdict() {
    if WineLacks::PATHS.rules_out() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let (header, options) =
        (folder.path().join("real.h"), format!("-I '{}'", folder.path().display()));
    on_each_describing_device(|rig| {
        fs::write(&header, "typedef float real;").unwrap();
        let [changed, removed] = [(); 2].map(|()| build_set(rig, "#include <real.h>", &options));
        let named_by_macro = build_set(rig, "#define NAME <real.h>\n#include NAME", &options);
        let adopted = unsafe { Program::retain_raw(changed.raw_handle()) }.unwrap();
        fs::write(&header, "typedef short real;").unwrap();
        [changed, named_by_macro, adopted].iter().for_each(|it| assert_unchecked(rig, it));
        fs::remove_file(&header).unwrap();
        assert_unchecked(rig, &removed);
    });
}

#[test]
fn saved_bytes_binaries_and_adopted_programs_keep_the_checks() {
    on_each_describing_device(|rig| {
        let build = || build_set(rig, "typedef REAL real;", "-D REAL=float");
        let (bytes, binaries) = (build().to_bytes().unwrap(), build().binaries().unwrap());
        let theirs = build();
        let programs = unsafe {
            [
                Program::from_bytes(&rig.context, &bytes),
                Program::from_binaries(&rig.context, &binaries, ""),
                Program::retain_raw(theirs.raw_handle()),
            ]
        };
        programs.into_iter().for_each(|program| assert_takes_floats(rig, &program.unwrap()));
    });
}

#[test]
fn a_program_without_its_source_admits_that_it_cannot_check() {
    on_each_describing_device(|rig| {
        let binaries = build_set(rig, "typedef float real;", "").binaries().unwrap();
        let loaded = unsafe { Program::from_binaries(&rig.context, &binaries, "") }.unwrap();
        assert_unchecked(rig, &unsafe { Program::retain_raw(loaded.raw_handle()) }.unwrap());
    });
}

/// Three parts, of which two give `real` a meaning each, and the third has no such name.
pub fn linked(rig: &Rig) -> Program {
    const FLOATS: &str = "#include \"real.h\"\n int twice(int x);
        int four_times(int x) { return twice(twice(x)); }";
    const INTS: &str = "typedef int real; int four_times(int x);
        #define NAMED(type) set_##type
        kernel void NAMED(int)(global real* out, real value) { *out = four_times(value); }";
    const HELPER: &str = "/* Neither set nor real is here. */ int twice(int x) { return 2 * x; }";
    let compile =
        |source: &str, headers| Program::compile(&rig.context, source, headers, "").unwrap();
    let floats = compile(&format!("{FLOATS}\n{SET}"), &[("real.h", "typedef float real;")]);
    let library = Program::link(&rig.context, &[&compile(HELPER, &[])], "-create-library").unwrap();
    Program::link(&rig.context, &[&floats, &compile(INTS, &[]), &library], "").unwrap()
}

#[test]
fn each_part_of_a_linked_program_has_its_own_meanings() {
    if WineLacks::LINKING.rules_out() {
        return;
    }
    on_each_device_without(&[NO_ARGUMENT_INFO, CANNOT_LINK], |rig| {
        let program = linked(rig);
        assert_takes_floats(rig, &program);
        let (kernel, out) = (&program.kernel("set_int").unwrap(), &rig.buffer(&[0]));
        assert_refused(run(rig, kernel, (out, 2f32)), &["`real` is `int`"]);
        run(rig, kernel, (out, 2)).unwrap();
        assert_eq!(rig.contents(out), [8]);
    });
}

#[test]
fn every_device_of_a_context_gets_the_checks() {
    on_each_describing_device(|rig| {
        let context = Context::with_devices(&rig.device.platform().devices().unwrap()).unwrap();
        let queue = Queue::new(&context, &rig.device).unwrap();
        let rig = &Rig { device: rig.device.clone(), context, queue };
        assert_takes_floats(rig, &build_set(rig, "typedef float real;", ""));
    });
}

#[test]
fn the_first_launch_may_be_behind_a_gate() {
    on_each_device_without(&[NO_ARGUMENT_INFO, GATES_DEADLOCK], |rig| {
        let kernel = build_set(rig, "typedef float real;", "").kernel("set").unwrap();
        let (out, gate) = (rig.buffer(&[0f32]), rig.gate());
        rig.queue.fill(&out, 1.0).after(&gate).enqueue().unwrap();
        let launch = unsafe { rig.queue.launch(&kernel, 1, (&out, 2f32)) };
        launch.enqueue().unwrap();
        assert!(kernel.checks_arguments());
        gate.complete().unwrap();
        assert_eq!(rig.contents(&out), [2.0]);
    });
}
