//! `build_cached` takes its folder from the environment, so each test runs again as a child.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, SystemTime};
use std::{env, thread};

use cl_property_tests::emulation::WineLacks;
use cl_property_tests::programs::{command, stdout_of};
use cl_runtime::{Context, Profiler, Program, Queue, cl_kernels};

use self::Start::{Cold, Warm};
use crate::programs::{assert_checked, increment_one};
use crate::rig::*;

const CACHE: &str = "cache";
const USERS_CACHE: &str = if cfg!(windows) { "LOCALAPPDATA" } else { "XDG_CACHE_HOME" };
const IN_CHILD: &str = "CACHE_TEST_CHILD";
const ADDS_STEP: &str = "kernel void increment(global int* x) { *x += STEP; }";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Start {
    Cold,
    Warm,
}

impl Start {
    fn of(program: &Program) -> Self {
        if program.source().unwrap_or_default().is_empty() { Warm } else { Cold }
    }
}

/// The running test again, with `folder` as its current one and the cache in there.
fn child(folder: &Path) -> Command {
    let mut child = command(env::current_exe().unwrap());
    child.args(["--exact", "--nocapture", thread::current().name().unwrap()]).current_dir(folder);
    child.env(IN_CHILD, "1").env("CL_RUNTIME_CACHE_DIR", CACHE);
    child
}

/// Runs `parent`, which is given an empty folder and starts children that run `in_child`.
fn with_children(in_child: impl FnOnce(), parent: impl FnOnce(&Path)) {
    match env::var_os(IN_CHILD) {
        Some(_) => in_child(),
        None => alone(|| parent(tempfile::tempdir().unwrap().path())),
    }
}

/// The cache treats all devices alike, so the first will do.
fn first_rig() -> Rig {
    Rig::new(crate::devices().remove(0))
}

fn in_an_empty_folder(test: impl FnOnce(&Rig)) {
    with_children(
        || test(&first_rig()),
        |folder| assert!(stdout_of(&mut child(folder)).contains("1 passed")),
    );
}

/// How `ADDS_STEP` starts after these lines, and the `STEP` that it was built with.
fn step(rig: &Rig, lines: &str, options: &str) -> (Start, i32) {
    let source = format!("{lines}\n{ADDS_STEP}");
    let program = Program::build_cached(&rig.context, &source, options).unwrap();
    (Start::of(&program), increment_one(rig, &program) - 1)
}

fn start(rig: &Rig) -> Start {
    Start::of(&Program::build_cached(&rig.context, INCREMENT, "").unwrap())
}

/// What a child does for `start_of`.
fn print_start() {
    let rig = first_rig();
    let program = Program::build_cached(&rig.context, INCREMENT, "").unwrap();
    assert_checked(&rig, &program);
    println!("<{:?}>", Start::of(&program));
}

fn start_of(child: &mut Command) -> Start {
    if stdout_of(child).contains("<Warm>") { Warm } else { Cold }
}

fn write(file: &str, text: &str) {
    fs::create_dir_all(Path::new(".").join(file).parent().unwrap()).unwrap();
    fs::write(file, text).unwrap();
}

fn files_in(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect()
}

fn only_entry() -> PathBuf {
    let [entry] = files_in(CACHE).try_into().unwrap();
    entry
}

#[cfg(unix)]
fn make_pipe(path: impl AsRef<Path>) {
    stdout_of(Command::new("mkfifo").arg(path.as_ref()));
}

#[cfg(unix)]
fn set_mode(path: impl AsRef<Path>, mode: u32) {
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode)).unwrap();
}

#[test]
fn another_process_loads_the_build_with_its_checks() {
    with_children(print_start, |folder| {
        assert_eq!([(); 2].map(|()| start_of(&mut child(folder))), [Cold, Warm]);
        let in_users_cache =
            || start_of(child(folder).env("CL_RUNTIME_CACHE_DIR", "").env(USERS_CACHE, folder));
        assert_eq!([in_users_cache(), in_users_cache()], [Cold, Warm]);
        let _made = fs::metadata(folder.join("cl-runtime")).unwrap();
        #[cfg(unix)]
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&_made) & 0o777, 0o700);
    });
}

#[test]
fn a_program_that_is_never_dropped_is_kept_however_the_process_ends() {
    let in_child = || {
        let rig = first_rig();
        let program = Program::build_cached(&rig.context, INCREMENT, "").unwrap();
        println!("<{:?}>", Start::of(&program));
        std::mem::forget(program);
        if env::var("ENDING").unwrap() == "exit" {
            std::process::exit(0);
        }
    };
    with_children(in_child, |folder| {
        for ending in ["return", "exit"] {
            let start = || start_of(child(folder).env("ENDING", ending));
            assert_eq!([start(), start()], [Cold, Warm], "{ending}");
            let [entry] = files_in(folder.join(CACHE)).try_into().unwrap();
            fs::remove_file(entry).unwrap();
        }
    });
}

#[test]
fn a_program_runs_and_is_built_again_while_it_is_being_saved() {
    let in_child = || {
        let rig = &first_rig();
        let build = || Program::build_cached(&rig.context, INCREMENT, "").unwrap();
        let programs = [build(), build()];
        assert_eq!(programs.each_ref().map(|it| increment_one(rig, it)), [2, 2]);
        drop(programs);
        assert_eq!(only_entry().extension().unwrap(), "clprogram");
        let loaded = build();
        assert_eq!((Start::of(&loaded), increment_one(rig, &loaded)), (Warm, 2));
    };
    with_children(in_child, |folder| {
        // PoCL then has every kernel to compile, and removes a program's files at its release.
        assert!(stdout_of(child(folder).env("POCL_KERNEL_CACHE", "0")).contains("1 passed"));
    });
}

#[test]
fn a_drivers_extra_options_are_part_of_the_key() {
    if WineLacks::ENVIRONMENT.rules_out() {
        return;
    }
    with_children(print_start, |folder| {
        let with = |name, value| start_of(child(folder).env(name, value));
        assert_eq!(with("POCL_EXTRA_BUILD_FLAGS", "-DA=1"), Cold);
        assert_eq!(with("POCL_EXTRA_BUILD_FLAGS", "-DA=2"), Cold);
        assert_eq!(with("POCL_EXTRA_BUILD_FLAGS", "-DA=1"), Warm);
    });
}

const POCL_OPTIONS: &str = "POCL_EXTRA_BUILD_FLAGS";
const STEP_IS_1_UNLESS_DEFINED: &str = "#ifndef STEP\n#define STEP 1\n#endif";

/// Only for a child, which runs one test.
fn set_pocls_options(options: Option<&str>) {
    match options {
        Some(options) => unsafe { env::set_var(POCL_OPTIONS, options) },
        None => unsafe { env::remove_var(POCL_OPTIONS) },
    }
}

/// Starts the drivers, and makes one read its settings, without a call of the runtime.
fn build_with_another_binding() {
    let device = opencl3::platform::get_platforms().unwrap().into_iter().find_map(|platform| {
        platform.get_devices(opencl3::device::CL_DEVICE_TYPE_ALL).ok()?.first().copied()
    });
    let context = opencl3::context::Context::from_device(&device.unwrap().into()).unwrap();
    opencl3::program::Program::create_and_build_from_source(&context, INCREMENT, "").unwrap();
}

#[test]
fn a_setting_that_changes_in_the_process_gives_and_leaves_no_stale_entry() {
    if WineLacks::ENVIRONMENT.rules_out() {
        return;
    }
    let in_child = || {
        let story = env::var("STORY").unwrap();
        for event in story.split(", ") {
            match event {
                "they build" => build_with_another_binding(),
                "we build" => drop(first_rig().kernel(INCREMENT, "increment")),
                "unset" => set_pocls_options(None),
                options => set_pocls_options(Some(options)),
            }
        }
        let rig = &first_rig();
        let (start, cached) = step(rig, STEP_IS_1_UNLESS_DEFINED, "");
        let source = format!("{STEP_IS_1_UNLESS_DEFINED}\n{ADDS_STEP}");
        let built = Program::build(&rig.context, &source, "").unwrap();
        assert_eq!(cached, increment_one(rig, &built) - 1, "after {story}");
        println!("<{start:?}>");
    };
    with_children(in_child, |folder| {
        let start = |first: Option<&str>, story: &str| {
            let first = first.map(|options| (POCL_OPTIONS, options));
            start_of(child(folder).envs(first).env("STORY", story))
        };
        let changing_stories = || {
            assert_eq!(start(Some("-DSTEP=2"), "we build, -DSTEP=3"), Cold);
            assert_eq!(start(Some("-DSTEP=2"), "they build, -DSTEP=3"), Cold);
            assert_eq!(start(None, "we build, -DSTEP=2, we build, unset"), Cold);
            // Only a driver that keeps the setting is stale here, which the child checks.
            start(None, "-DSTEP=2, they build, unset");
        };
        changing_stories();
        let steady_stories = || [None, Some("-DSTEP=3")].map(|first| start(first, "they build"));
        steady_stories();
        assert_eq!(steady_stories(), [Warm; 2]);
        changing_stories();
    });
}

#[test]
fn options_that_a_driver_rewrites_are_cached() {
    in_an_empty_folder(|rig| {
        for options in
            ["-g", "-cl-denorms-are-zero  -w", "-cl-fast-relaxed-math\t", "-DA=\"1 + 2\""]
        {
            let options = format!("-D STEP=2 {options}");
            if Program::build(&rig.context, ADDS_STEP, &options).is_ok() {
                assert_eq!(
                    [(); 2].map(|()| step(rig, "", &options)),
                    [(Cold, 2), (Warm, 2)],
                    "{options}"
                );
            }
        }
    });
}

#[test]
fn a_folder_that_only_the_driver_sees_in_the_options_leaves_no_stale_entry() {
    in_an_empty_folder(|rig| {
        let source = format!(
            "#if __has_include(<step.h>)\n#include <step.h>\n#endif\n{STEP_IS_1_UNLESS_DEFINED}\n{ADDS_STEP}"
        );
        let (options, context) = ("-DX='1 -I a -DY=1'", &rig.context);
        for step in [2, 3] {
            write("a/step.h", &format!("#define STEP {step}"));
            let [cached, built] = [Program::build_cached, Program::build].map(|build| {
                build(context, &source, options).ok().map(|it| increment_one(rig, &it))
            });
            assert_eq!(cached, built);
        }
        assert_eq!(files_in(CACHE), [""; 0].map(PathBuf::from));
    });
}

#[test]
fn the_source_and_the_options_are_part_of_the_key() {
    in_an_empty_folder(|rig| {
        for start in [Cold, Warm] {
            assert_eq!(step(rig, "", "-D STEP=1"), (start, 1));
            assert_eq!(step(rig, "", "-D STEP=2"), (start, 2));
            assert_eq!(step(rig, "#undef STEP\n#define STEP 3", "-D STEP=2"), (start, 3));
        }
        assert_refused(Program::build_cached(&rig.context, ADDS_STEP, ""), &["STEP"]);
        assert_eq!(files_in(CACHE).len(), 3);
    });
}

#[test]
fn a_profile_shows_a_built_and_a_loaded_program_as_one_variant() {
    in_an_empty_folder(|rig| {
        write("step.h", "");
        let profiler = Profiler::new();
        profiler.attach(&rig.queue).unwrap();
        let starts = [(); 2].map(|()| step(rig, "#include \"step.h\"", "-I . -DSTEP=2").0);
        assert_eq!(starts, [Cold, Warm]);
        let profile = profiler.finish().unwrap();
        let row = profile.commands.iter().find(|row| row.name == "increment").unwrap();
        let variants = row.variants().map(|it| (it.0.options.clone().unwrap(), it.1.count));
        assert_eq!(Vec::from_iter(variants), [("-I . -DSTEP=2".to_owned(), 2)]);
    });
}

#[test]
fn a_header_that_changes_or_is_shadowed_is_built_again() {
    if WineLacks::SPACES.rules_out() {
        return;
    }
    in_an_empty_folder(|rig| {
        let lines = "#ifndef __OPENCL_VERSION__\n#include <stdint.h>\n#endif\n#include <outer.h>";
        let step = || step(rig, lines, "-I first -I \"my lib\"");
        write("my lib/outer.h", "#if 1\n#inc\\\nlude /* nested */ \"deep/middle.h\"\n#endif");
        write("my lib/deep/middle.h", "#include \"inner.h\"");
        write("my lib/deep/inner.h", "#define STEP 1");
        assert_eq!([step(), step()], [(Cold, 1), (Warm, 1)]);
        write("my lib/deep/inner.h", "#define STEP 2");
        assert_eq!(step(), (Cold, 2));
        write("first/outer.h", "#define STEP 3");
        assert_eq!(step(), (Cold, 3));
        fs::remove_file("first/outer.h").unwrap();
        write("my lib/unused.h", "");
        assert_eq!(step(), (Warm, 2));
    });
}

#[test]
fn a_header_that_appears_in_the_current_folder_is_noticed() {
    in_an_empty_folder(|rig| {
        let lines = "#if __has_include(\"extra.h\")\n#define STEP 2\n#else\n#define STEP 1\n#endif";
        assert_eq!([(); 2].map(|()| step(rig, lines, "-I .")), [(Cold, 1), (Warm, 1)]);
        write("extra.h", "");
        assert_eq!(step(rig, lines, "-I ."), (Cold, 2));
    });
}

#[test]
fn a_build_whose_inputs_are_unknown_is_not_kept() {
    in_an_empty_folder(|rig| {
        write("step.h", "#define STEP 1");
        #[cfg(unix)]
        make_pipe("pipe.h");
        for lines in [
            "#define NAME \"step.h\"\n#include NAME",
            "#define STEP (sizeof(__TIME__) / 9)",
            #[cfg(unix)]
            "#if 0\n#include \"pipe.h\"\n#endif\n#define STEP 1",
        ] {
            assert_eq!(step(rig, lines, "-I ."), (Cold, 1));
            assert_eq!(files_in(CACHE), [""; 0].map(PathBuf::from), "{lines}");
        }
    });
}

#[test]
fn a_header_that_changes_during_a_build_leaves_no_stale_entry() {
    in_an_empty_folder(|rig| {
        let set_step = |step: i32| {
            write("next.h", &format!("#define STEP {step}"));
            // Windows refuses while the header is being read.
            while let Err(error) = fs::rename("next.h", "step.h") {
                assert!(cfg!(windows) && error.kind() == ErrorKind::PermissionDenied, "{error}");
            }
        };
        let step = || step(rig, "#include \"step.h\"", "-I .").1;
        let is_done = AtomicBool::new(false);
        set_step(1);
        thread::scope(|scope| {
            let steps = [1, 2].into_iter().cycle().take_while(|_| !is_done.load(Relaxed));
            scope.spawn(|| steps.for_each(set_step));
            let outcome = std::panic::catch_unwind(AssertUnwindSafe(|| [(); 6].map(|()| step())));
            is_done.store(true, Relaxed);
            outcome.unwrap();
        });
        for wanted in [1, 2] {
            set_step(wanted);
            assert_eq!(step(), wanted);
        }
    });
}

#[test]
fn a_damaged_entry_is_replaced() {
    in_an_empty_folder(|rig| {
        step(rig, "", "-D STEP=5");
        let of_another_program = fs::read(only_entry()).unwrap();
        fs::remove_file(only_entry()).unwrap();
        start(rig);
        let (entry, whole) = (&only_entry(), fs::read(only_entry()).unwrap());
        let mut flipped = whole.clone();
        flipped[whole.len() - 9] ^= 1;
        let resize = |len| File::options().write(true).open(entry).unwrap().set_len(len).unwrap();
        let damages: &[&dyn Fn()] = &[
            &|| resize(0),
            &|| resize(whole.len() as u64 / 2),
            &|| resize(1 << 33),
            &|| fs::write(entry, &flipped).unwrap(),
            &|| fs::write(entry, &of_another_program).unwrap(),
            #[cfg(unix)]
            &|| set_mode(entry, 0o666),
            #[cfg(unix)]
            &|| fs::remove_file(entry).map(|()| make_pipe(entry)).unwrap(),
        ];
        for (index, damage) in damages.iter().enumerate() {
            damage();
            assert_eq!([start(rig), start(rig)], [Cold, Warm], "damage {index}");
        }
    });
}

#[cfg(unix)]
#[test]
fn a_folder_that_is_unusable_or_shared_costs_a_build() {
    in_an_empty_folder(|rig| {
        make_pipe(CACHE);
        assert_eq!(start(rig), Cold);
        fs::remove_file(CACHE).unwrap();
        assert_eq!([start(rig), start(rig)], [Cold, Warm]);

        set_mode(CACHE, 0o770);
        assert_eq!([start(rig), step(rig, "", "-D STEP=1").0], [Cold, Cold]);
        set_mode(CACHE, 0o700);

        let entry = only_entry();
        fs::remove_file(&entry).and_then(|()| fs::create_dir(&entry)).unwrap();
        assert_eq!(start(rig), Cold);
        assert_eq!(only_entry(), entry);
    });
}

#[test]
fn the_oldest_entries_and_orphans_go_and_other_files_stay() {
    in_an_empty_folder(|rig| {
        let days_ago = |days: u64| SystemTime::now() - Duration::from_secs(days * 24 * 60 * 60);
        start(rig);
        let used_again = only_entry();
        let entry = File::options().append(true).open(&used_again);
        entry.and_then(|entry| entry.set_modified(days_ago(9))).unwrap();
        assert_eq!(start(rig), Warm);

        let named = |digit: &str, suffix| digit.repeat(64) + suffix;
        let files = [
            (named("0", ".clprogram"), 100, 1, true),
            (named("1", ".clprogram"), 100, 2, true),
            (named("2", ".clprogram"), 100, 3, false),
            (named("3", ".abcdef.clpartial"), 1, 0, true),
            (named("4", ".abcdef.clpartial"), 1, 1, false),
            (named("5", ".bin"), 300, 5, true),
            ("mine.clprogram".into(), 300, 5, true),
        ];
        for (name, mib, days, _) in &files {
            let file = File::create(Path::new(CACHE).join(name)).unwrap();
            file.set_len(mib << 20).and_then(|()| file.set_modified(days_ago(*days))).unwrap();
        }
        assert_eq!([(); 2].map(|()| step(rig, "", "-D STEP=1").0), [Cold, Warm]);
        for (name, _, _, stays) in files {
            assert_eq!(Path::new(CACHE).join(&name).exists(), stays, "{name}");
        }
        assert!(used_again.exists());
    });
}

#[test]
fn processes_fill_and_use_one_cache_at_once() {
    let build_often = || {
        let rig = first_rig();
        let starts = [(); 8].map(|()| step(&rig, "", "-D STEP=4"));
        assert_eq!(starts[1..], [(Warm, 4); 7]);
    };
    with_children(build_often, |folder| {
        let mut children = [(); 4].map(|()| child(folder));
        thread::scope(|scope| {
            for child in &mut children {
                // PoCL then removes a binary's folder when it releases the program.
                scope.spawn(|| stdout_of(child.env("POCL_KERNEL_CACHE", "0")));
            }
        });
        assert_eq!(files_in(folder.join(CACHE)).len(), 1);
    });
}

#[test]
fn each_set_of_devices_has_its_own_entry() {
    in_an_empty_folder(|rig| {
        start(rig);
        let devices = rig.device.platform().devices().unwrap();
        let context = Context::with_devices(&devices).unwrap();
        let build = || Program::build_cached(&context, INCREMENT, "").unwrap();
        assert_eq!(Start::of(&build()), if devices.len() > 1 { Cold } else { Warm });
        let program = build();
        assert_eq!(Start::of(&program), Warm);
        for device in devices {
            let queue = Queue::new(&context, &device).unwrap();
            assert_checked(&Rig { device, context: context.clone(), queue }, &program);
        }
    });
}

#[test]
fn a_saved_program_keeps_its_checks_in_another_process() {
    let load = || {
        let (rig, bytes) = (first_rig(), fs::read("saved").unwrap());
        assert_checked(&rig, &unsafe { Program::from_bytes(&rig.context, &bytes) }.unwrap());
    };
    with_children(load, |folder| {
        let program = Program::build(&first_rig().context, ADDS_STEP, "-D STEP=1").unwrap();
        fs::write(folder.join("saved"), program.to_bytes().unwrap()).unwrap();
        assert!(stdout_of(&mut child(folder)).contains("1 passed"));
    });
}

#[test]
fn saved_bytes_that_are_damaged_or_for_another_device_are_refused() {
    on_each_device(|rig| {
        let bytes = Program::build(&rig.context, INCREMENT, "").unwrap().to_bytes().unwrap();
        let load = |bytes: &[u8]| unsafe { Program::from_bytes(&rig.context, bytes) };
        assert_refused(load(INCREMENT.as_bytes()), &["not a program"]);
        assert_refused(load(&bytes[..bytes.len() - 1]), &["damaged or cut off"]);
        for index in (0..100).chain((100..bytes.len()).step_by(997)) {
            let mut flipped = bytes.clone();
            flipped[index] ^= 0x10;
            assert!(load(&flipped).is_err() && load(&bytes[..index]).is_err(), "{index}");
        }
        for other in crate::devices().iter().filter(|other| other.name() != rig.device.name()) {
            let loaded = unsafe { Program::from_bytes(&Context::new(other).unwrap(), &bytes) };
            assert_refused(loaded, &["other devices", &rig.device.name().unwrap()]);
        }
    });
}

#[cl_kernels("kernels/variants.cl", define(SPEED = 2, AGES = 2, SPACE = global, ELEMENT = int, BONUS = 0))]
mod typed {}

#[test]
fn typed_kernels_are_cached_and_still_checked() {
    in_an_empty_folder(|rig| {
        for start in [Cold, Warm] {
            let kernels = typed::Kernels::build_cached(&rig.context, "-D BONUS=100").unwrap();
            let (input, output) = (&rig.buffer(&[10]), &rig.buffer(&[0]));
            let offset = typed::Offset { input, output, first: 3, second: 1 };
            unsafe { kernels.launch(&rig.queue, 1, offset) }.enqueue().unwrap();
            assert_eq!((Start::of(kernels.program()), rig.contents(output)), (start, vec![112]));

            let build = |options| typed::Kernels::build_cached(&rig.context, options);
            assert_refused(build("-D INTEGERS"), &["kernel `weigh`", "field `mass`"]);
            if !crate::faults::NO_ARGUMENT_INFO.rules_out(&rig.device) {
                assert_refused(build("-D SWAPPED"), &["kernel `offset`", "argument `first`"]);
            }
        }
    });
}
