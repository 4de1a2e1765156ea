//! `clprobe trace`, on each device.

use std::collections::BTreeMap;

use cl_property_tests::programs::{built, command, example, stdout_of};
use cl_property_tests::tracing::{Traced, Tracer};
use cl_runtime::{Device, Profile};

use crate::faults::*;
use crate::rig::{alone, each_device_without};

pub struct Target {
    pub device: Device,
    index: String,
}

impl Target {
    pub fn tracer(&self, flags: &[&str]) -> Tracer {
        Tracer::new(flags).env("DEVICE", &self.index)
    }

    pub fn trace(&self, scenario: &str) -> Traced {
        self.tracer(&[]).of(scenario).run()
    }

    #[track_caller]
    pub fn untraced(&self, scenario: &str) -> String {
        stdout_of(command(built("traced")).args(scenario.split(' ')).env("DEVICE", &self.index))
    }

    /// Asserts the status, and that all launches were counted and timed.
    #[track_caller]
    fn assert_whole(&self, traced: &Traced, status: i32, count: u64) {
        let timed = if CONSTANT_TIMESTAMPS.affects(&self.device) { 0 } else { count };
        assert_eq!(traced.counts(), (status, count, timed), "{}", traced.stderr);
        assert_eq!(traced.row("increment").unfinished, 0, "{}", traced.stderr);
    }
}

pub fn on_each_device_without(faults: &[Fault], test: impl Fn(&Target)) {
    each_device_without(faults, |index, device| test(&Target { device, index: index.to_string() }));
}

pub const RECORD_ALL: &[&str] = &["--config", "all.cfg"];

/// For a tracer with [`RECORD_ALL`], of a program that prints each command's kind, name and bytes.
pub fn assert_prints_its_rows(mut tracer: Tracer) -> Profile {
    std::fs::write(tracer.path("all.cfg"), "record = all").unwrap();
    let Traced { status, stdout, stderr, profile } = tracer.run();
    assert_eq!(status, 0, "{stderr}");
    let mut expected = BTreeMap::<String, (u64, u64)>::new();
    for (row, bytes) in stdout.lines().map(|line| line.rsplit_once(',').unwrap()) {
        let sums = expected.entry(row.into()).or_default();
        *sums = (sums.0 + 1, sums.1 + bytes.parse::<u64>().unwrap());
    }
    let found = profile
        .commands
        .iter()
        .map(|row| (format!("{},{}", row.kind, row.name), (row.count, row.bytes)));
    assert_eq!(BTreeMap::from_iter(found), expected);
    assert!(profile.commands.iter().all(|row| row.unfinished + row.failed == 0), "{stderr}");
    profile
}

#[test]
fn nothing_is_lost_however_the_program_ends() {
    on_each_device_without(&[], |target| {
        for (ending, status) in
            [("return", 0), ("exit", 3), ("_exit", 4), ("abort", 134), ("kill", 137)]
        {
            let traced = target.trace(&format!("launch 50 finish {ending}"));
            target.assert_whole(&traced, status, 50);
            assert_eq!(traced.row("increment").device, target.device.name().unwrap());
        }
    });
}

#[test]
fn what_was_waited_for_is_timed_whatever_the_way_of_waiting() {
    on_each_device_without(&[CONSTANT_TIMESTAMPS], |target| {
        for way in ["event", "read", "other-queue", "poll", "callback"] {
            println!("waiting by {way}");
            target.assert_whole(&target.trace(&format!("launch 50 {way} kill")), 137, 50);
        }
    });
}

#[test]
fn callbacks_may_enqueue_and_may_wait_for_the_programs_locks() {
    on_each_device_without(&[NOT_THREAD_SAFE, GATES_DEADLOCK], |target| {
        let timed = if CONSTANT_TIMESTAMPS.affects(&target.device) { 0 } else { 10 };
        assert_eq!(target.trace("callback-chain").counts(), (4, 10, timed));
        let traced = target.trace("callback-under-lock");
        assert_eq!((traced.status, traced.row("increment").count), (0, 2), "{}", traced.stderr);
    });
}

#[test]
fn a_program_that_flushes_and_sleeps_is_timed() {
    on_each_device_without(&[], |target| {
        target.assert_whole(&target.trace("flush-and-sleep"), 4, 21)
    });
}

#[test]
fn a_gate_holds_commands_and_nothing_else() {
    on_each_device_without(&[GATES_DEADLOCK], |target| {
        let opened = target.trace("gate open");
        target.assert_whole(&opened, 0, 8);
        assert_eq!(opened.stdout, target.untraced("gate open"));

        let killed = target.trace("gate kill");
        assert_eq!((killed.row("increment").count, killed.row("increment").unfinished), (8, 5));
        killed.assert_warns("had not ended, and are not timed");
    });
}

#[test]
fn commands_behind_a_failed_gate_are_counted_and_not_timed() {
    on_each_device_without(&[GATES_DEADLOCK, CONSTANT_TIMESTAMPS], |target| {
        let traced = target.trace("gate fail");
        assert_eq!(traced.counts(), (0, 8, 3), "{}", traced.stderr);
        assert_eq!(traced.stdout, target.untraced("gate fail"));
        // Intel calls them complete, with no timestamps.
        let has_failed = traced.stdout.contains("the last has failed: true");
        assert_eq!(traced.row("increment").failed, if has_failed { 5 } else { 0 });
    });
}

#[test]
fn many_threads_on_shared_and_out_of_order_queues_are_exact() {
    on_each_device_without(
        &[NOT_THREAD_SAFE, THREADS_DEADLOCK, THREADS_REPEAT_COMMANDS, FINISH_DEADLOCKS],
        |target| {
            target.assert_whole(&target.trace("threads"), 4, 24_000);
        },
    );
}

#[test]
fn two_children_at_once_are_covered_and_kept_apart() {
    // The parent's loader may hide all drivers but the first from its children.
    alone(|| {
        let traced = Tracer::new(&[]).env("DEVICE", "0").of("children").run();
        assert_eq!((traced.status, traced.row("increment").count), (0, 321), "{}", traced.stderr);
        let mut counts: Vec<_> = traced.profile.processes.iter().map(|it| it.count).collect();
        counts.sort();
        assert_eq!(counts, [1, 20, 300]);
    });
}

#[test]
fn the_program_sees_no_difference() {
    on_each_device_without(&[], |target| {
        let traced = target.trace("observe");
        let unstable = [(STAMPS_UNASKED, "  end"), (KEEPS_OLD_EVENTS, "  queue")];
        let unstable = unstable.iter().find(|(fault, _)| fault.rules_out(&target.device));
        let is_stable = |line: &&str| unstable.is_none_or(|(_, start)| !line.starts_with(start));
        let stable = |text: &str| text.lines().filter(is_stable).collect::<Vec<_>>().join("\n");
        assert_eq!(stable(&traced.stdout), stable(&target.untraced("observe")));
        // Two launches on each queue that was made. Those that the driver refused do not count.
        target.assert_whole(&traced, 0, 2 * traced.stdout.matches("status 0").count() as u64);
        assert_eq!(traced.profile.commands.len(), 1, "{}", traced.stderr);
    });
}

#[test]
fn every_command_is_recorded_with_its_size_and_its_call_with_its_time() {
    on_each_device_without(&[], |target| {
        let profile = assert_prints_its_rows(target.tracer(RECORD_ALL).of("every-command"));
        assert!(profile.commands.len() >= 5);

        let calls =
            |name| profile.host.iter().find(|row| row.name == name).map(|row| row.times.timed);
        let names = [
            "clBuildProgram",
            "clFinish",
            "clEnqueueReadBuffer",
            "clEnqueueMapBuffer",
            "clEnqueueWriteBuffer",
        ];
        assert_eq!(names.map(calls), [Some(1); 5]);
    });
}

#[test]
fn commands_lie_on_the_hosts_timeline_between_the_build_and_the_wait() {
    on_each_device_without(&[CONSTANT_TIMESTAMPS], |target| {
        let timeline = target.trace("launch 50 finish return").profile.timeline;
        let end_of = |name| {
            let spans = timeline.spans().filter(|span| span.name == name);
            spans.map(|span| span.start + span.duration).max().unwrap()
        };
        // NVIDIA's timestamps are estimates of the host's clock themselves.
        let slack = std::time::Duration::from_millis(1);
        assert!(end_of("increment") <= end_of("clFinish") + slack);
        let launches: Vec<_> = timeline.spans().filter(|span| span.name == "increment").collect();
        assert_eq!(launches.len(), 50);
        assert!(launches.iter().all(|it| it.size == 16 && it.start >= end_of("clBuildProgram")));
    });
}

#[test]
fn variants_are_those_of_the_librarys_profiler_also_when_sampled_and_past_their_limit() {
    let variants = |profile: &Profile, name| {
        let row = profile.commands.iter().find(|row| row.name == name).unwrap();
        BTreeMap::from_iter(
            row.variants().map(|(it, stats)| (it.clone(), (stats.count, stats.bytes))),
        )
    };
    on_each_device_without(&[], |target| {
        for (more, kept) in [(0, 3), (70, 65)] {
            let mut tracer = target.tracer(&["--sample", "50"]).of(&format!("variants {more}"));
            let (traced, library) =
                (tracer.run(), Profile::open(tracer.path("library.json")).unwrap());
            for (name, count) in [("add", kept), ("read buffer", 2)] {
                assert_eq!(variants(&traced.profile, name), variants(&library, name));
                assert_eq!(traced.row(name).variants().len(), count);
            }
            assert!(traced.row("add").skipped > 0);
            assert!(traced.row("add").variants().all(|(_, stats)| stats.skipped < stats.count));
        }
    });
}

#[test]
fn a_new_kernel_at_an_old_address_has_its_own_name() {
    on_each_device_without(&[], |target| {
        let traced = target.trace("renamed-kernels");
        assert_eq!(["increment", "decrement"].map(|name| traced.row(name).count), [10, 20]);
    });
}

#[test]
fn a_program_that_opens_the_loader_itself_is_traced() {
    alone(|| {
        let traced = Tracer::new(&[]).args([example("vector_add").get_program()]).run();
        let kernels = traced.profile.commands.iter().filter(|row| row.kind.name() == "kernel");
        assert_eq!(
            (traced.status, kernels.map(|row| row.count).sum()),
            (0, 1u64),
            "{}",
            traced.stderr
        );
    });
}
