//! Builds that would crash a driver. Each test runs again as a child, so that a crash fails it alone.

use std::ops::Range;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{env, fs, thread};

use cl_property_tests::odd_builds::OddBuild;
use cl_property_tests::programs::{command, stdout_of};
use cl_runtime::{BuildOptions, Program, Properties, Query, info};

use crate::faults::*;
use crate::programs::{increment_in_spirv, increment_one};
use crate::rig::*;

const IN_CHILD: &str = "BUILD_TEST_CHILD";
const ADDS_STEP: &str = "kernel void increment(global int* x) { *x += STEP; }";

const RECURSION: &str = "int f(int x) { return x < 2 ? 1 : f(x - 1) * f(x - 2); }
    kernel void k(global int* x) { *x = f(*x); }";
const GOTO: &str = "kernel void k(global int* x) {
    if (*x) goto b; a: barrier(1); x[1]++; b: barrier(1); if (x[2]--) goto a; }";

/// Gives `parent` the running test as a command that runs `in_child`, with caches of its own.
fn with_child(in_child: impl FnOnce(&Rig), parent: impl FnOnce(&mut Command)) {
    if env::var_os(IN_CHILD).is_some() {
        return in_child(&Rig::new(crate::devices().remove(0)));
    }
    let folder = tempfile::tempdir().unwrap();
    let mut child = command(env::current_exe().unwrap());
    child.args(["--exact", "--nocapture", thread::current().name().unwrap()]).current_dir(&folder);
    child.env(IN_CHILD, "1").env("CL_RUNTIME_CACHE_DIR", "cache");
    alone(|| parent(child.env("POCL_CACHE_DIR", folder.path().join("pocl/kernels"))));
}

fn in_a_child(test: impl FnOnce(&Rig)) {
    with_child(test, |child| assert!(stdout_of(child).contains("1 passed")));
}

fn platform_has(rig: &Rig, part: &str) -> bool {
    let platform = rig.device.platform();
    [platform.name(), platform.version()].map(Result::unwrap).join(" ").contains(part)
}

fn can_link(rig: &Rig) -> bool {
    rig.is_at_least(1, 2) && !CANNOT_LINK.rules_out(&rig.device)
}

/// Calls `test` with the outcome of each way to make `increment` that takes options.
fn in_each_way(rig: &Rig, options: &str, test: impl Fn(cl_runtime::Result<Program>)) {
    let context = &rig.context;
    test(Program::build(context, INCREMENT, options));
    test(Program::build_cached(context, INCREMENT, options));
    let binaries = Program::build(context, INCREMENT, "").unwrap().binaries().unwrap();
    test(unsafe { Program::from_binaries(context, &binaries, options) });
    let from_spirv =
        |options| unsafe { Program::from_spirv(context, &increment_in_spirv(), options) };
    if from_spirv("").is_ok() {
        test(from_spirv(options));
    }
    if can_link(rig) {
        let object = Program::compile(context, INCREMENT, &[], options);
        test(object.and_then(|object| Program::link(context, &[&object], "")));
    }
}

#[test]
fn an_option_without_its_value_is_refused() {
    in_a_child(|rig| {
        for option in ["-D", "-U", "-x", "-include"] {
            let (options, message) = (format!("-DA=1 {option} "), [option, "needs a value"]);
            in_each_way(rig, &options, |outcome| assert_refused(outcome, &message));
            if can_link(rig) {
                let object = Program::compile(&rig.context, INCREMENT, &[], "").unwrap();
                assert_refused(Program::link(&rig.context, &[&object], &options), &message);
            }
        }
        if platform_has(rig, "PoCL") {
            // A backslash escapes nothing there.
            assert_refused(
                Program::build(&rig.context, INCREMENT, r"-DA=1\ -D"),
                &["needs a value"],
            );
        }
    });
}

#[test]
fn repeated_options_mean_what_they_do_once() {
    in_a_child(|rig| {
        for option in ["-g ", "-cl-denorms-are-zero -cl-no-signed-zeros "] {
            let is_taken_once = Program::build(&rig.context, INCREMENT, option).is_ok();
            in_each_way(rig, &option.repeat(200), |outcome| match outcome {
                Ok(program) => assert_eq!(increment_one(rig, &program), 2),
                // NVIDIA's compiler refuses to be given some options twice.
                Err(error) => assert!(!is_taken_once || platform_has(rig, "NVIDIA"), "{error}"),
            });
        }
        if can_link(rig) {
            let object = Program::compile(&rig.context, INCREMENT, &[], "").unwrap();
            let links = |times| {
                let repeated = "-cl-no-signed-zeros -cl-finite-math-only ".repeat(times);
                let options = format!("-create-library -enable-link-options {repeated}");
                Program::link(&rig.context, &[&object], &options).is_ok()
            };
            assert!(links(100) == links(1) || platform_has(rig, "NVIDIA"));
        }
        assert_refused(Program::build(&rig.context, INCREMENT, &"-w ".repeat(1 << 20)), &["1 MiB"]);
    });
}

#[test]
fn a_quoted_value_is_one_word_and_a_stray_word_crashes_nothing() {
    in_a_child(|rig| {
        let has_stray_words =
            ["rusticl", "Clover", "Oclgrind"].iter().any(|name| platform_has(rig, name));
        for options in [r#"-DSTEP="1 + 2""#, "-D STEP='1 + 2'", r"-DSTEP=1\ +\ 2"] {
            match Program::build(&rig.context, ADDS_STEP, options) {
                Ok(program) => assert_eq!(increment_one(rig, &program), 4, "{options}"),
                Err(error) => assert!(!has_stray_words, "{options}: {error}"),
            }
        }
        for options in ["-w stray", "-", "@more", "--", "-x c", "-fno-such thing", "-E thing"] {
            let outcome = Program::build(&rig.context, INCREMENT, options);
            if has_stray_words && options != "-x c" {
                assert_refused(outcome, &["a file to compile", "start each option with `-`"]);
            }
        }
    });
}

#[test]
fn a_header_of_any_name_is_included_or_refused() {
    in_a_child(|rig| {
        if !can_link(rig) {
            return;
        }
        let step_from = |name: &str, step: i32| {
            let (source, header) =
                (format!("#include \"{name}\"\n{ADDS_STEP}"), format!("#define STEP {step}"));
            let object = Program::compile(&rig.context, &source, &[(name, &header)], "")?;
            Program::link(&rig.context, &[&object], "").map(|it| increment_one(rig, &it) - 1)
        };
        for name in ["", "a/", ".", "a/.."] {
            assert_refused(step_from(name, 1), &["needs a file's name"]);
        }
        let on_disk = env::current_dir().unwrap().join("step.h");
        fs::write(&on_disk, "#define STEP 9").unwrap();
        let long = ["a".repeat(2000), "a/".repeat(2000) + "a.h"];
        if platform_has(rig, "PoCL") {
            assert_refused(step_from(on_disk.to_str().unwrap(), 1), &["relative name"]);
            long.iter().for_each(|name| assert_refused(step_from(name, 1), &["too long"]));
            for name in ["../up.h", "../../up.h", "a/../../b/up.h", "a/../up.h"] {
                assert_eq!([1, 2].map(|step| step_from(name, step)), [Ok(1), Ok(2)], "{name}");
            }
            assert!(!fs::exists("pocl/up.h").unwrap() && !fs::exists("pocl/kernels/up.h").unwrap());
        }
        for name in long.iter().map(String::as_str).chain(["/no/such.h", "../up.h"]) {
            assert_eq!(step_from(name, 3).unwrap_or(3), 3, "{name}");
        }
    });
}

#[test]
fn a_kernel_with_a_long_name_runs_or_is_refused() {
    in_a_child(|rig| {
        for length in [252, 253, 1000, 1001, 5000] {
            let name = "k".repeat(length);
            let source = format!("{INCREMENT} kernel void {name}(global int* x) {{ *x = 7; }}");
            let program = Program::build_cached(&rig.context, &source, "").unwrap();
            assert_eq!(increment_one(rig, &program), 2);
            if rig.is_at_least(1, 2) {
                assert_eq!(program.num_kernels(), Ok(2));
                assert!(program.kernel_names().unwrap().contains(&name));
            }
            match program.kernel(&name) {
                Ok(kernel) => {
                    let x = rig.buffer(&[0]);
                    unsafe { rig.queue.launch(&kernel, 1, (&x,)) }.enqueue().unwrap();
                    assert_eq!(rig.contents(&x), [7]);
                }
                refused if length > 252 => assert_refused(refused, &["too long for PoCL"]),
                Err(error) => panic!("{error}"),
            }
        }
    });
}

#[test]
fn a_program_that_crashes_the_code_generator_is_built_and_has_no_binary() {
    in_a_child(|rig| {
        for source in [RECURSION, GOTO] {
            let built = Program::build(&rig.context, source, "");
            assert_eq!(Program::build_cached(&rig.context, source, "").is_ok(), built.is_ok());
            let Ok(program) = built else { continue };
            let outcomes = [
                info::CL_PROGRAM_BINARY_SIZES::read(&program).map(drop),
                info::CL_PROGRAM_BINARY_SIZES::read(&program.properties()).map(drop),
                program.binary_sizes().map(drop),
                program.binaries().map(drop),
                program.to_bytes().map(drop),
            ];
            for outcome in outcomes {
                match platform_has(rig, "PoCL 3.") {
                    true => assert_refused(outcome, &["no binary", "the driver crashes"]),
                    false => assert_eq!(outcome.is_ok(), program.binaries().is_ok()),
                }
            }
        }
    });
}

#[cfg(target_os = "linux")]
mod trials {
    use std::ffi::c_int;

    use cl_property_tests::tracing::Tracer;

    use super::*;

    /// A trial that crashes where the driver needs any, and one that passes.
    fn run_trials(rig: &Rig, number: i32) {
        let _ = Program::build_cached(&rig.context, RECURSION, "");
        let _ = Program::build_cached(&rig.context, GOTO, "");
        let program = Program::build(&rig.context, ADDS_STEP, &format!("-DSTEP={number}")).unwrap();
        assert!(program.binary_sizes().unwrap()[0] > 0);
    }

    #[test]
    fn run_none_of_the_programs_handlers_and_leave_nothing() {
        extern "C" fn on_signal(_: c_int) {
            on_exit();
            unsafe { libc::_exit(1) }
        }
        extern "C" fn on_exit() {
            unsafe { libc::mkdir(c"handler-ran".as_ptr(), 0o700) };
        }
        let in_child = |rig: &Rig| unsafe {
            // The first build makes LLVM install handlers, which ours then replace.
            run_trials(rig, 1);
            for signal in [libc::SIGSEGV, libc::SIGABRT, libc::SIGALRM] {
                libc::signal(signal, on_signal as extern "C" fn(c_int) as usize);
            }
            libc::atexit(on_exit);
            let mut cores = std::mem::zeroed();
            libc::getrlimit(libc::RLIMIT_CORE, &mut cores);
            libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: cores.rlim_max, ..cores });
            run_trials(rig, 2);
            assert_eq!(libc::waitpid(-1, &mut 0, libc::WNOHANG), -1, "a child is left");
            for file in fs::read_dir(".").unwrap().map(|file| file.unwrap().file_name()) {
                assert!(file == "cache" || file == "pocl", "{file:?}");
            }
        };
        with_child(in_child, |child| {
            let output = child.output().unwrap();
            let said =
                [output.stdout, output.stderr].map(String::from_utf8).map(Result::unwrap).concat();
            assert!(output.status.success() && said.contains("1 passed"), "{said}");
            assert!(!said.contains("Assertion") && !said.contains("postbarrier"), "{said}");
        });
    }

    #[test]
    fn give_their_verdict_where_children_are_ignored() {
        in_a_child(|rig| {
            // Only these drivers have trials. Another may need the status of a linker of its own.
            if ["PoCL", "Clover", "rusticl", "Oclgrind"].iter().any(|name| platform_has(rig, name))
            {
                unsafe { libc::signal(libc::SIGCHLD, libc::SIG_IGN) };
            }
            run_trials(rig, 1);
        });
    }

    #[test]
    fn are_no_part_of_a_trace() {
        with_child(
            |rig| run_trials(rig, 1),
            |child| {
                let mut tracer = Tracer::new(&[]);
                tracer.command.arg(child.get_program()).args(child.get_args());
                tracer
                    .command
                    .envs(child.get_envs().filter_map(|(name, value)| Some((name, value?))));
                let traced = tracer.run();
                assert_eq!(
                    (traced.status, traced.profile.processes.len()),
                    (0, 1),
                    "{}",
                    traced.stderr
                );
            },
        );
    }
}

#[test]
fn binaries_are_given_while_other_threads_build_and_launch() {
    in_a_child(|rig| {
        if NOT_THREAD_SAFE.rules_out(&rig.device) {
            return;
        }
        let build =
            |step: i32| Program::build(&rig.context, ADDS_STEP, &format!("-DSTEP={step}")).unwrap();
        let is_done = &AtomicBool::new(false);
        thread::scope(|scope| {
            for first in [1000, 2000] {
                let (device, context) = (rig.device.clone(), rig.context.clone());
                let own = Rig { device, context, queue: rig.new_queue() };
                scope.spawn(move || {
                    for step in (first..).take_while(|_| !is_done.load(Relaxed)) {
                        assert_eq!(increment_one(&own, &build(step)), step + 1);
                    }
                });
            }
            let asker = scope.spawn(|| [1, 2, 3].map(|step| build(step).to_bytes())).join();
            is_done.store(true, Relaxed);
            for (step, bytes) in (1..).zip(asker.unwrap()) {
                let loaded = unsafe { Program::from_bytes(&rig.context, &bytes.unwrap()) };
                assert_eq!(increment_one(rig, &loaded.unwrap()), step + 1);
            }
        });
    });
}

/// `ODD_BUILDS=100..2000` runs other seeds.
#[test]
fn odd_builds_end_in_a_result_or_an_error() {
    const SEEDS: &str = "ODD_BUILDS";
    let seeds = || -> Range<u64> {
        let text = env::var(SEEDS).unwrap_or("0..40".into());
        let (start, end) = text.split_once("..").unwrap();
        start.parse().unwrap()..end.parse().unwrap()
    };
    let in_child = |rig: &Rig| {
        for seed in seeds() {
            println!("<seed {seed}>");
            if OddBuild::new(seed).run(&rig.context).is_ok() {
                println!("<built>");
            }
        }
    };
    with_child(in_child, |child| {
        let (mut left, mut built, mut crashes) = (seeds(), 0, String::new());
        while !left.is_empty() {
            let output = child.env(SEEDS, format!("{left:?}")).output().unwrap();
            let said = String::from_utf8_lossy(&output.stdout);
            built += said.matches("<built>").count();
            left.start += said.matches("<seed ").count().max(1) as u64;
            if !output.status.success() {
                let (seed, build) =
                    (left.start - 1, format!("{:?}", OddBuild::new(left.start - 1)));
                crashes += &format!("seed {seed}, {}: {build:.400}\n", output.status);
            }
        }
        assert!(crashes.is_empty(), "{crashes}");
        assert!(built > 0, "no build got as far as a binary");
    });
}

#[test]
fn a_defined_value_reaches_the_kernel_exactly() {
    on_each_device(|rig| {
        let source = "#define JOIN(a, b) a##b
            #define VECTOR(n) JOIN(float, n)
            kernel void values(global long* x) {
                EMPTY WORD word = -1;
                long all[] = { 1-NEGATIVE, LEAST, MOST, FLAG, sizeof(VECTOR(WIDTH)), word, QUOTIENT, as_uint(TENTH),
                               as_uint(ONE / 2), as_uint(-SMALL), isinf(ENDLESS) && ENDLESS < 0, isnan(NONE),
                               3 * SEED >> 16, WIDE << 40, SIGNED << 40, sizeof(LEAST_INT), 1 - WIDTH < 0 };
                for (int i = 0; i < 17; i++) x[i] = all[i];
            }";
        let define = || {
            let options = BuildOptions::new()
                .define("NEGATIVE", -3)?
                .define("LEAST", i64::MIN)?
                .define("MOST", u64::MAX)?;
            let options =
                options.define("FLAG", true)?.define("WIDTH", 4usize)?.define("EMPTY", "")?;
            let options = options.define("SEED", 0x9E37_79B9u32)?.define("WIDE", 1u64)?;
            let options = options.define("SIGNED", -1i64)?.define("LEAST_INT", i32::MIN)?;
            let options = options
                .define("WORD", " unsigned\tshort ")?
                .define("QUOTIENT", String::from("(7 - -5) / 2 * 3"))?;
            let options =
                options.define("TENTH", 0.1f32)?.define("ONE", 1f32)?.define("SMALL", -1e-30f32)?;
            options.define("ENDLESS", f32::NEG_INFINITY)?.define("NONE", f32::NAN)
        };
        let (program, out) = (
            Program::build(&rig.context, source, &define().unwrap()).unwrap(),
            rig.buffer(&[0i64; 17]),
        );
        let kernel = program.kernel("values").unwrap();
        unsafe { rig.queue.launch(&kernel, 1, (&out,)) }.enqueue().unwrap();
        let [tenth, half, small] = [0.1f32, 0.5, 1e-30].map(|it| i64::from(it.to_bits()));
        assert_eq!(
            rig.contents(&out),
            [
                4,
                i64::MIN,
                -1,
                1,
                16,
                65535,
                18,
                tenth,
                half,
                small,
                1,
                1,
                55974,
                1 << 40,
                -1 << 40,
                4,
                1
            ]
        );
    });
    for (name, text) in
        [("1A", "1"), ("A B", "1"), ("", "1"), ("A", "'c'"), ("A", "1 // one"), ("A", "a / *p")]
    {
        assert!(BuildOptions::new().define(name, text).is_err(), "{name}={text}");
    }
}
