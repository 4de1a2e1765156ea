use std::time::Duration;

use cl_property_tests::memory::resident_bytes;
use cl_runtime::profile::{CommandKind, CommandStats, Format, Settings, scope};
use cl_runtime::{Event, Profile, Profiler, Queue, RawHandle, UserEvent, kind};

use crate::faults::*;
use crate::rig::*;

fn attached(queue: &Queue, settings: Settings) -> Profiler {
    let profiler = Profiler::with_settings(settings);
    profiler.attach(queue).unwrap();
    profiler
}

/// Launches `increment` that many times on each call.
fn launcher<'a>(rig: &Rig, queue: &'a Queue) -> impl Fn(usize) + use<'a> {
    let (kernel, x) = (rig.kernel(INCREMENT, "increment"), rig.buffer(&[0]));
    move |count| {
        (0..count).for_each(|_| unsafe { queue.launch(&kernel, 1, (&x,)) }.enqueue().unwrap())
    }
}

#[track_caller]
fn row<'a>(profile: &'a Profile, scope: &str, name: &str) -> &'a CommandStats {
    let found = profile.commands.iter().find(|row| row.scope == scope && row.name == name);
    found.unwrap_or_else(|| panic!("no {scope}/{name} in\n{profile}"))
}

#[test]
fn totals_equal_the_same_events_read_by_hand() {
    on_each_device_without(&[CONSTANT_TIMESTAMPS], |rig| {
        let (kernel, x) = (rig.kernel(INCREMENT, "increment"), rig.buffer(&[0; 64]));
        let profiler = attached(&rig.queue, Settings::default());
        let launch = |_| unsafe { rig.queue.launch(&kernel, 64, (&x,)) }.event().unwrap();
        let events: Vec<Event> = (0..300).map(launch).collect();
        let profile = profiler.finish().unwrap();

        let by_hand = events.iter().map(|event| {
            let stamps = event.timestamps().unwrap();
            Duration::from_nanos(stamps.command_end().unwrap() - stamps.command_start().unwrap())
        });
        let times = &row(&profile, "", "increment").times;
        assert_eq!((times.timed, times.total), (300, by_hand.clone().sum()));
        assert_eq!((Some(times.min), Some(times.max)), (by_hand.clone().min(), by_hand.max()));
        assert_eq!((profile.devices[0].busy, &profile.warnings[..]), (times.total, &[][..]));
    });
}

#[test]
fn a_driver_without_a_clock_gives_a_warning_and_no_time() {
    on_each_device(|rig| {
        let profiler = attached(&rig.queue, Settings::default());
        launcher(rig, &rig.queue)(3);
        let table = profiler.finish().unwrap().to_string();
        let warning = format!(
            "on {} were not timed: the driver's timestamps are constants",
            rig.device.name().unwrap()
        );
        assert_eq!(table.contains(&warning), CONSTANT_TIMESTAMPS.affects(&rig.device), "{table}");
        assert!(!table.contains(" 1 ns"), "{table}");
    });
}

#[test]
fn every_kind_of_command_is_recorded_under_its_scope() {
    on_each_device(|rig| {
        let (queue, [a, b]) = (&rig.queue, [(); 2].map(|()| rig.buffer(&[0u32; 256])));
        let profiler = attached(queue, Settings::default());
        let outer = scope("solve");
        queue.write(&a, vec![1; 256]).wait().unwrap();
        let inner = scope("step");
        launcher(rig, queue)(2);
        queue.copy(a.slice(..8), b.slice(..8)).enqueue().unwrap();
        // Guards may end in any order.
        drop(outer);
        drop((queue.map(&b).wait().unwrap(), inner));
        queue.marker().enqueue().unwrap();
        rig.contents(&b);
        let has_fill = rig.is_at_least(1, 2);
        if has_fill {
            queue.fill(&a, 0).enqueue().unwrap();
        }

        let profile = profiler.finish().unwrap();
        let rows = profile.commands.iter().map(|row| (row.kind, &*row.scope, row.count, row.bytes));
        let mut rows: Vec<_> = rows.collect();
        rows.sort();
        let mut wanted = vec![
            (CommandKind::Kernel, "solve/step", 2, 0),
            (CommandKind::Read, "", 1, 1024),
            (CommandKind::Write, "solve", 1, 1024),
            (CommandKind::Copy, "solve/step", 1, 32),
            (CommandKind::Fill, "", 1, 1024),
            (CommandKind::Map, "solve/step", 1, 1024),
            (CommandKind::Unmap, "solve/step", 1, 1024),
        ];
        wanted.retain(|(kind, ..)| has_fill || *kind != CommandKind::Fill);
        assert_eq!(rows, wanted);
    });
}

#[test]
fn counts_are_exact_with_threads_snapshots_and_out_of_order_queues() {
    on_each_device(|rig| {
        let queues: Vec<_> =
            [rig.queue.clone()].into_iter().chain(rig.out_of_order_queue()).collect();
        let profiler = Profiler::new();
        queues.iter().for_each(|queue| profiler.attach(queue).unwrap());
        std::thread::scope(|threads| {
            for (thread, queue) in queues.iter().cycle().take(4).enumerate() {
                threads.spawn(move || {
                    // Launches on an out-of-order queue may overlap, so this kernel touches nothing.
                    let kernel = rig.kernel("kernel void nothing(int unused) {}", "nothing");
                    let _scope = scope(&format!("thread {thread}"));
                    (0..1000)
                        .for_each(|_| unsafe { queue.launch(&kernel, 1, (0,)) }.enqueue().unwrap());
                });
            }
            for _ in 0..50 {
                assert!(
                    profiler
                        .snapshot()
                        .commands
                        .iter()
                        .all(|row| row.count <= 1000 && row.failed == 0)
                );
                std::thread::sleep(Duration::from_millis(5));
            }
        });
        let profile = profiler.finish().unwrap();
        let timed = if CONSTANT_TIMESTAMPS.affects(&rig.device) { 0 } else { 1000 };
        for thread in 0..4 {
            let row = row(&profile, &format!("thread {thread}"), "nothing");
            assert_eq!((row.count, row.times.timed, row.unfinished), (1000, timed, 0), "{profile}");
        }
        assert!(timed == 0 || profile.devices[0].busy <= profile.device_time());
    });
}

#[test]
fn threads_that_share_a_queue_and_wait_often_lose_no_timing() {
    let faults = [SIMULATES, CONSTANT_TIMESTAMPS];
    on_each_device_without(&faults, |rig| {
        let profiler = attached(&rig.queue, Settings::default());
        std::thread::scope(|threads| {
            for _ in 0..8 {
                threads.spawn(|| {
                    let launch = launcher(rig, &rig.queue);
                    for _ in 0..1000 {
                        launch(20);
                        rig.queue.finish().unwrap();
                    }
                });
            }
        });
        let profile = profiler.finish().unwrap();
        let timed = row(&profile, "", "increment").times.timed;
        assert_eq!((timed, &profile.warnings[..]), (160_000, &[][..]));
    });
}

#[test]
fn queues_that_come_and_go_leave_memory_flat() {
    on_each_device(|rig| {
        let (profiler, data) =
            (Profiler::with_settings(Settings::default().timeline(100)), rig.buffer(&[0]));
        let count = 10_000;
        let sizes = [(); 4].map(|()| {
            for _ in 0..count {
                let queue = Queue::with_profiling(&rig.context, &rig.device).unwrap();
                profiler.attach(&queue).unwrap();
                queue.read_to_vec(&data).unwrap();
            }
            settled(resident_bytes)
        });
        // A leak shows in every round, and a step of the allocator in one. The device's busy time
        // takes 24 of these bytes for each command, until its list is full.
        let is_flat = |round: &[usize]| round[1] < round[0] + 30 * count as usize;
        assert!(sizes.windows(2).any(is_flat), "{sizes:?}");
        assert_eq!(profiler.finish().unwrap().commands[0].count, 4 * count);
    });
}

#[test]
fn an_idle_gate_changes_no_time() {
    on_each_device_without(&[CONSTANT_TIMESTAMPS], |rig| {
        let (_idle, kernel) = (rig.gate(), rig.slow_kernel());
        let [data, other] = [(); 2].map(|()| rig.buffer(&[1, 0]));
        let profiler = attached(&rig.queue, Settings::default());
        // With the handle lent, the guard's drop waits for its unmap, and so for the kernel.
        RawHandle::<kind::Mem>::raw_handle(&data);
        {
            let (_scope, _guard) = (scope("frame"), rig.queue.map_mut(&data).wait().unwrap());
            kernel.write(&rig.queue, &other, 20, LONG);
        }
        kernel.write(&rig.queue, &other, 20, LONG);
        let profile = profiler.finish().unwrap();
        assert!(profile.host[0].times.total >= row(&profile, "frame", "slow").times.total);
        assert_eq!(row(&profile, "", "slow").times.timed, 1);
    });
}

#[test]
fn attaching_needs_profiling_and_detaching_leaves_the_queue_as_it_was() {
    on_each_device(|rig| {
        assert_refused(Profiler::new().attach(&rig.new_queue()), &["Queue::with_profiling"]);
        let launch = launcher(rig, &rig.queue);
        let [first, second] = [(); 2].map(|()| attached(&rig.queue, Settings::default()));
        first.attach(&rig.queue).unwrap();
        launch(1);
        first.detach(&rig.queue);
        launch(10);
        first.attach(&rig.queue).unwrap();
        launch(100);
        assert_eq!(
            [first, second].map(|profiler| profiler.finish().unwrap().commands[0].count),
            [101, 111]
        );

        let profiler = attached(
            &Queue::with_profiling(&rig.context, &rig.device).unwrap(),
            Settings::default(),
        );
        assert_eq!(profiler.finish().unwrap().commands, []);
    });
}

#[test]
fn start_stop_and_nested_guards_limit_the_recording() {
    on_each_device(|rig| {
        let (profiler, launch) =
            (attached(&rig.queue, Settings::default().paused(true)), launcher(rig, &rig.queue));
        launch(1);
        let (outer, inner) = (profiler.recording(), profiler.recording());
        launch(2);
        drop(inner);
        launch(4);
        drop(outer);
        launch(8);
        profiler.start();
        drop(profiler.recording());
        launch(16);
        profiler.stop();
        launch(32);
        assert_eq!(profiler.finish().unwrap().commands[0].count, 2 + 4 + 16);
    });
}

#[test]
fn gated_commands_are_unfinished_and_then_timed_or_failed() {
    on_each_device_without(&[GATES_DEADLOCK], |rig| {
        let (kernel, x) = (rig.kernel(INCREMENT, "increment"), rig.buffer(&[0]));
        let [early, late] = [(); 2].map(|()| attached(&rig.queue, Settings::default()));
        let gate = UserEvent::new(&rig.context).unwrap();
        let event = unsafe { rig.queue.launch(&kernel, 1, (&x,)) }.after(&gate).event().unwrap();
        assert_eq!(late.snapshot().commands[0].unfinished, 1);
        assert_eq!(early.finish().unwrap().commands[0].unfinished, 1);

        gate.fail().unwrap();
        assert!(event.wait().is_err());
        let profile = late.finish().unwrap();
        let row = &profile.commands[0];
        assert_eq!((row.count, row.unfinished, row.failed), (1, 0, 1), "{profile}");
        assert!(profile.warnings[0].contains("failed"));
    });
}

#[test]
fn sampling_keeps_counts_exact_and_does_not_lock_onto_a_loop() {
    on_each_device_without(&[CONSTANT_TIMESTAMPS], |rig| {
        let (profiler, launch) =
            (attached(&rig.queue, Settings::default().sample(4)), launcher(rig, &rig.queue));
        for name in ["a", "b", "c", "d"].iter().cycle().take(4000).chain(&["once"]) {
            let _scope = scope(name);
            launch(1);
        }
        let profile = profiler.finish().unwrap();
        for name in ["a", "b", "c", "d"] {
            let row = row(&profile, name, "increment");
            assert_eq!((row.count, row.times.timed + row.skipped), (1000, 1000));
            // Seven standard deviations.
            assert!(row.times.timed.abs_diff(250) < 96, "{profile}");
            assert!(row.device_time() > row.times.total);
        }
        assert_eq!(row(&profile, "once", "increment").times.timed, 1);
        assert!(profile.to_string().contains('~') && profile.devices[0].is_estimate);
    });
}

#[test]
fn every_device_and_the_hosts_scopes_share_one_timeline() {
    alone(|| {
        let profiler = Profiler::new();
        let devices =
            crate::devices().into_iter().filter(|device| !CONSTANT_TIMESTAMPS.rules_out(device));
        let mut launches = 0;
        for (index, device) in devices.enumerate() {
            let rig = Rig::new(device);
            let launch = launcher(&rig, &rig.queue);
            launch(1);
            rig.queue.finish().unwrap();
            profiler.attach(&rig.queue).unwrap();
            for round in 0..5 {
                std::thread::sleep(Duration::from_millis(5));
                let _scope = scope(&format!("{index}.{round}"));
                launch(1);
                rig.queue.finish().unwrap();
                launches += 1;
            }
        }
        let timeline = profiler.finish().unwrap().timeline;
        assert_eq!(timeline.spans().len(), 2 * launches);
        for command in timeline.spans().filter(|span| span.device.is_some()) {
            let host = timeline.spans().find(|span| span.name == command.scope).unwrap();
            let is_inside = host.start <= command.start
                && command.start + command.duration <= host.start + host.duration;
            assert!(is_inside, "{command:?} is outside {host:?}");
        }
    });
}

#[test]
fn one_call_sets_up_the_config_and_the_output() {
    on_each_device(|rig| {
        let folder = tempfile::tempdir().unwrap();
        let [config, output] = ["profiler.cfg", "out"].map(|name| folder.path().join(name));
        std::fs::write(&config, "record = kernel\nunit = ms\n").unwrap();
        assert_refused(
            Profiler::initialize(Some(&config), folder.path().join("no/out"), Format::Csv),
            &["no/out"],
        );
        assert_refused(
            Profiler::initialize(Some(&output), &output, Format::Csv),
            &["out: cannot read"],
        );

        for (format, part) in
            [(Format::Csv, ",total_ms,"), (Format::KeyValue, r#"name="increment" kind="kernel""#)]
        {
            let profiler = Profiler::initialize(Some(&config), &output, format).unwrap();
            profiler.attach(&rig.queue).unwrap();
            launcher(rig, &rig.queue)(1);
            rig.contents(&rig.buffer(&[0]));
            drop(profiler);
            let saved = std::fs::read_to_string(&output).unwrap();
            assert!(saved.contains(part) && !saved.contains("read buffer"), "{saved}");
        }
    });
}

#[test]
fn each_command_is_handed_over_once_when_it_has_ended() {
    on_each_device_without(&[GATES_DEADLOCK], |rig| {
        let (queue, data, profiler) = (&rig.queue, rig.buffer(&[0u8; 64]), Profiler::new());
        profiler.attach(queue).unwrap();
        let figures = |profile: Profile| {
            let spans = profile.timeline.spans().filter(|span| span.kind.is_some()).count() as u64;
            assert_eq!(spans, profile.commands.iter().map(|row| row.times.timed).sum::<u64>());
            let rows = profile
                .commands
                .iter()
                .map(|row| (row.name.clone(), row.count, row.bytes, row.unfinished));
            (Vec::from_iter(rows), profile.host.len())
        };
        let writes = |count, bytes| vec![("write buffer".to_owned(), count, bytes, 0)];

        let (scope, gate) = (cl_runtime::profile::scope("frame"), rig.gate());
        queue.write(&data, [1; 64]).wait().unwrap();
        let held = queue.write(data.slice(..60), vec![2; 60]).after(&gate).start().unwrap();
        drop(scope);
        assert_eq!(figures(profiler.take()), (writes(1, 64), 1));
        assert_eq!(figures(profiler.take()), (vec![], 0));
        gate.complete().and_then(|()| held.wait()).unwrap();
        assert_eq!(figures(profiler.take()), (writes(1, 60), 0));
        queue.write(data.slice(..3), [3; 3]).wait().unwrap();
        assert_eq!(figures(profiler.finish().unwrap()), (writes(1, 3), 0));
    });
}
