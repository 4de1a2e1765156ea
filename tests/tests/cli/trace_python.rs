//! The sites of a Python program are its own lines.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;

use cl_property_tests::emulation::qemu_lacks;
use cl_property_tests::programs::{compile_library, stdout_of, workspace};
use cl_property_tests::tracing::Traced;

use crate::trace::on_basic;

/// Makes a context with ctypes, for a script that goes on from there.
const PRELUDE: &str = "\
import ctypes as c; cl = c.CDLL('libOpenCL.so.1'); cl.clCreateContextFromType.restype = c.c_void_p; \
context = c.c_void_p(cl.clCreateContextFromType(None, c.c_uint64(1), None, None, None)); \
create = c.CFUNCTYPE(*[c.c_size_t] * 6)(('clCreateBuffer', cl))\n";

/// `./dev programs versions` lists every supported version in `PYTHONS`.
fn pythons() -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os("PYTHONS").unwrap_or("python3".into())).collect()
}

fn site_of_buffer(traced: &Traced) -> String {
    let buffer = traced.profile.live_at_exit.iter().find(|it| it.kind == "buffer");
    buffer.and_then(|it| it.site.as_ref()).expect(&traced.stderr).to_string()
}

#[test]
fn each_site_is_the_place_that_python_itself_gives() {
    if qemu_lacks("Python") {
        return;
    }
    for python in pythons() {
        let script = workspace().join("tests/python/sites.py");
        let traced = on_basic(&[]).args([&python, &script]).run();
        let expected: BTreeSet<(u64, String, String, u32)> =
            serde_json::from_str(&traced.stdout).expect(&traced.stderr);
        let buffers = traced.profile.live_at_exit.iter().filter(|it| it.kind == "buffer");
        let found = BTreeSet::from_iter(buffers.map(|it| {
            let site = it.site.clone().unwrap();
            let (file, function) =
                (site.file.unwrap_or_default(), site.function.unwrap_or_default());
            (it.bytes / it.count, file, function, site.line.unwrap_or(0))
        }));
        let wrong = Vec::from_iter(found.symmetric_difference(&expected));
        assert!(expected.len() > 200 && wrong.is_empty(), "{python:?}: {wrong:?}");
    }
}

#[test]
fn a_command_line_is_the_users_and_so_is_an_installed_program() {
    if qemu_lacks("Python") {
        return;
    }
    let script = format!("{PRELUDE}def main():\n create(context.value, 0, 8, 0, 0)\nmain()");
    let typed = on_basic(&[]).args(["python3", "-c", &script]).run();
    assert_eq!(site_of_buffer(&typed), "main (<string>:3)");

    let mut tracer =
        on_basic(&[]).args(["python3", "-m", "tool"]).env("PYTHONPATH", "site-packages");
    std::fs::create_dir(tracer.path("site-packages")).unwrap();
    std::fs::write(tracer.path("site-packages/tool.py"), script).unwrap();
    assert_eq!(site_of_buffer(&tracer.run()), "main (tool.py:3)");
}

#[test]
fn the_users_own_extension_has_its_line_if_it_has_debug_info() {
    if qemu_lacks("Python") {
        return;
    }
    let source = "#include <CL/cl.h>\nvoid make(cl_context it) { clCreateBuffer(it, 0, 8, 0, 0); }";
    let script = format!("{PRELUDE}c.CDLL('./own.so').make(context)");
    for (flag, site) in [("-g", "make (own.c:2)"), ("-g0", "<module> (<string>:2)")] {
        let mut tracer = on_basic(&[]).args(["python3", "-c", &script]);
        std::fs::write(tracer.path("own.c"), source).unwrap();
        let flags = [flag, "-shared", "-fPIC", "own.c", "-o", "own.so", "-lOpenCL"];
        stdout_of(Command::new("cc").args(flags).current_dir(tracer.path("")));
        assert_eq!(site_of_buffer(&tracer.run()), site);
    }
}

#[test]
fn an_unknown_python_has_native_sites() {
    if qemu_lacks("Python") {
        return;
    }
    let script = format!("{PRELUDE}create(context.value, 0, 8, 0, 0)");
    for python in pythons()
        .iter()
        .filter(|it| !stdout_of(Command::new(it).arg("-VV")).contains("free-threading"))
    {
        let tracer = on_basic(&[]).args([python]).args(["-c", &script]);
        let stand_in = tracer.path("unknown.so");
        compile_library("unknown_python.rs", &stand_in);
        let traced = tracer.env("LD_PRELOAD", stand_in).run();
        assert!(traced.status == 0 && !site_of_buffer(&traced).contains("<string>"), "{python:?}");
    }
}

#[test]
fn daemon_threads_that_call_while_python_ends_do_no_harm() {
    if qemu_lacks("Python") {
        return;
    }
    let script = format!(
        "{PRELUDE}import threading, time\ndef work():\n while True: create(context.value, 0, 0, 0, 0)\n\
         for _ in range(4): threading.Thread(target=work, daemon=True).start()\ntime.sleep(0.1)"
    );
    let traced = on_basic(&[]).args(["python3", "-c", &script]).run();
    let site = traced.profile.failures[0].site.as_ref().unwrap();
    assert_eq!((traced.status, site.to_string().as_str()), (0, "work (<string>:4)"));
}
