//! The line that a trace names is the program's own, whatever stands between it and the driver.

use std::process::Command;

use cl_property_tests::emulation::qemu_lacks;
use cl_property_tests::programs::{stdout_of, workspace};
use cl_property_tests::tracing::{Traced, Tracer};
use cl_runtime::profile::Site;

use crate::trace::on_basic;

#[test]
fn the_frames_of_rusts_bindings_are_skipped() {
    let traced = on_basic(&[]).of("through-bindings").run();
    let name_of = |bytes| {
        let live = traced.profile.live_at_exit.iter().find(|it| it.bytes == bytes);
        traced.name_of(&live.expect(&traced.stderr).site)
    };
    assert_eq!([1001, 1002, 1003].map(name_of), ["cl-runtime", "opencl3", "ocl"]);
}

/// Compiles `leak.cpp`, runs a script beside it, and traces it.
fn trace_cpp(flags: &[&str], script: &str) -> (Tracer, Traced, Site) {
    let mut tracer = on_basic(&["--csv", "p.csv", "--html", "p.html"]).args(["./leak"]);
    let (mut compiler, source) =
        (Command::new("c++"), workspace().join("tests/consumers/leak.cpp"));
    stdout_of(compiler.args(flags).arg(source).args(["-lOpenCL", "-o"]).arg(tracer.path("leak")));
    stdout_of(Command::new("sh").args(["-ec", script]).current_dir(tracer.path("")));
    let traced = tracer.run();
    let [live] = &traced.profile.live_at_exit[..] else { panic!("{}", traced.stderr) };
    let site = live.site.clone().unwrap();
    (tracer, traced, site)
}

#[test]
fn the_frames_of_the_cpp_bindings_are_skipped_inlined_or_not() {
    if qemu_lacks("c++") {
        return;
    }
    let apart =
        "objcopy --only-keep-debug leak leak.debug; objcopy -S --add-gnu-debuglink=leak.debug leak";
    for (flags, script) in
        [(&["-g"][..], ""), (&["-g", "-O2", "-no-pie", "-gz"], ""), (&["-g", "-O2"], apart)]
    {
        let (_, traced, site) = trace_cpp(flags, script);
        assert_eq!(
            site.to_string(),
            format!("solver::prepare<float> (leak.cpp:{})", traced.stdout.trim())
        );
    }
}

#[test]
fn without_debug_info_there_is_the_symbol_and_without_that_the_module() {
    if qemu_lacks("c++") {
        return;
    }
    for (script, function) in [("", Some("solver::prepare<float>")), ("strip leak", None)] {
        let (.., site) = trace_cpp(&[], script);
        assert_eq!((site.function.as_deref(), &site.file, site.line), (function, &None, None));
        assert!(site.address.unwrap().starts_with("leak+0x"));
    }
}

#[test]
fn kernels_are_demangled_for_people_and_not_for_programs() {
    if qemu_lacks("c++") {
        return;
    }
    let (tracer, traced, _) = trace_cpp(&[], "");
    let (mangled, read) =
        ("_ZTSN6solver5RelaxIfEE", |name| std::fs::read_to_string(tracer.path(name)).unwrap());
    assert!(traced.stderr.contains("solver::Relax<float>") && !traced.stderr.contains(mangled));
    assert!(read("p.html").contains("solver::Relax") && read("p.csv").contains(mangled));
    assert_eq!(traced.row(mangled).count, 1);
}
