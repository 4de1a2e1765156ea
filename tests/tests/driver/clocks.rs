//! Real drivers whose timestamps a layer falsifies, under the profiler, the tracer and `doctor`.

use std::process::Command;
use std::time::{Duration, Instant};

use cl_property_tests::emulation::WineLacks;
use cl_property_tests::programs::{clprobe, command, faulty_layer};
#[cfg(target_os = "linux")]
use cl_property_tests::tracing::Tracer;
use cl_runtime::{Profile, Profiler};

use crate::bad_driver::run_with_fault;
use crate::faults::*;
use crate::rig::*;

const LAUNCHES: u64 = 30;

/// Each fault of the layer, the words of its warning, and how many launches may still be timed.
const FAULTS: [(&str, &str, std::ops::RangeInclusive<u64>); 6] = [
    ("hour", "after the host saw it", 26..=28),
    ("start", "zero or unwritten", 0..=0),
    ("fast", "times too fast", 0..=0),
    ("slow", "times too slow", 0..=0),
    ("jump", "jumped", 30..=30),
    ("wrap", "wrapped", 1..=30),
];

/// Only a child does anything. It launches, and saves its own profile if it is given a file.
#[test]
fn launches_for_a_parent() {
    let Ok(index) = std::env::var("DEVICE") else { return assert!(!crate::devices().is_empty()) };
    let (rig, profiler) =
        (Rig::new(crate::devices().remove(index.parse().unwrap())), Profiler::new());
    let (kernel, x) = (rig.kernel(INCREMENT, "increment"), rig.buffer(&[0]));
    let file = std::env::var_os("PROFILE").inspect(|_| profiler.attach(&rig.queue).unwrap());
    let waits_once = std::env::var("FAULT").unwrap().starts_with("third");
    for _ in 0..LAUNCHES {
        let launch = unsafe { rig.queue.launch(&kernel, 1, (&x,)) };
        if waits_once {
            launch.enqueue().unwrap();
        } else {
            launch.wait().unwrap();
            std::thread::sleep(Duration::from_millis(3));
        }
    }
    rig.queue.finish().unwrap();
    file.inspect(|file| {
        profiler.finish().unwrap().save(file, cl_runtime::profile::Format::Json).unwrap()
    });
}

fn launching<'a>(program: &'a mut Command, index: &str) -> &'a mut Command {
    program.args(["--exact", "clocks::launches_for_a_parent", "--nocapture"]).env("DEVICE", index)
}

/// Gives the test each `DEVICE` whose clock the faulty layer can falsify.
fn on_each_clock(test: impl Fn(&str)) {
    if !WineLacks::LAYERS.rules_out() {
        on_each_device_in_a_child(&[CONSTANT_TIMESTAMPS], test);
    }
}

fn check_each_fault(profile_with: impl Fn(&str, &str) -> Profile) {
    on_each_clock(|index| {
        for (fault, words, timed) in FAULTS {
            let began = Instant::now();
            let profile = profile_with(fault, index);
            let row = profile.commands.iter().find(|row| row.name == "increment").unwrap();
            assert!(profile.warnings.iter().any(|it| it.contains(words)), "{fault}:\n{profile}");
            assert!(
                row.count == LAUNCHES && timed.contains(&row.times.timed),
                "{fault}:\n{profile}"
            );
            let claimed = profile.devices.iter().map(|device| device.busy + device.idle);
            assert!(
                claimed.chain([row.times.total]).all(|it| it < began.elapsed()),
                "{fault}:\n{profile}"
            );
        }
    });
}

fn check_a_failure_before_complete_commands(profile_with: impl Fn(&str, &str) -> Profile) {
    on_each_clock(|index| {
        for fault in ["third", "third-zeros"] {
            let profile = profile_with(fault, index);
            let row = profile.commands.iter().find(|row| row.name == "increment").unwrap();
            assert_eq!((row.failed, row.times.timed), (1, LAUNCHES - 1), "{fault}:\n{profile}");
        }
    });
}

fn profiled(fault: &str, index: &str) -> Profile {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut child = command(std::env::current_exe().unwrap());
    run_with_fault(launching(&mut child, index).env("PROFILE", file.path()), fault);
    Profile::open(file.path()).unwrap()
}

#[cfg(target_os = "linux")]
fn traced(fault: &str, index: &str) -> Profile {
    let tracer = Tracer::new(&[]).args([std::env::current_exe().unwrap()]);
    let mut tracer = tracer.env("OPENCL_LAYERS", faulty_layer()).env("FAULT", fault);
    launching(&mut tracer.command, index);
    tracer.run().profile
}

#[test]
fn the_profiler_believes_no_false_time() {
    check_each_fault(profiled);
}

#[cfg(target_os = "linux")]
#[test]
fn the_tracer_believes_no_false_time() {
    check_each_fault(traced);
}

#[test]
fn the_profiler_finds_a_failure_before_complete_commands() {
    check_a_failure_before_complete_commands(profiled);
}

#[cfg(target_os = "linux")]
#[test]
fn the_tracer_finds_a_failure_before_complete_commands() {
    check_a_failure_before_complete_commands(traced);
}

#[test]
fn doctor_names_each_false_clock() {
    if WineLacks::LAYERS.rules_out() {
        return;
    }
    if crate::devices().iter().any(|device| CONSTANT_TIMESTAMPS.rules_out(device)) {
        return;
    }
    for (fault, words, _) in FAULTS {
        let mut doctor = clprobe(&["doctor", "--json"]);
        doctor.env("OPENCL_LAYERS", faulty_layer()).env("FAULT", fault);
        let findings = String::from_utf8(doctor.output().unwrap().stdout).unwrap();
        assert!(
            findings.contains("bad-timestamps") && findings.contains(words),
            "{fault}:\n{findings}"
        );
    }
}
