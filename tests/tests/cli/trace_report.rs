//! Windows of time, the log of calls, the report's length, and what survives `show` and `merge`.

use std::fs;
use std::time::{Duration, Instant};

use cl_property_tests::emulation::is_qemu;
use cl_property_tests::programs::{built, clprobe, command, stdout_of, workspace};
use cl_property_tests::tracing::{Traced, Tracer, resume, until_waiting};
use cl_runtime::Profile;
use cl_runtime::profile::Format;

use crate::trace::on_basic;

/// Runs one phase before the window, one inside and one after it. `None` if the machine was too slow
/// for a window that starts after `unit`, and lasts as long.
fn three_phases(unit: Duration) -> Option<Traced> {
    let [since, until] = [1, 2].map(|units| format!("{}ms", (units * unit).as_millis()));
    let mut tracer = on_basic(&["--since", &since, "--until", &until]).of("three-phases");
    let (earliest_start, mut tool) = (Instant::now(), tracer.spawn());
    until_waiting(&mut tool);
    // The tool's clock started between these two moments.
    let (latest_start, mut is_in_time) = (Instant::now(), true);
    for units in [1, 2] {
        is_in_time &= earliest_start.elapsed() < units * unit;
        std::thread::sleep((units * unit).saturating_sub(latest_start.elapsed()));
        resume(&mut tool);
        until_waiting(&mut tool);
    }
    resume(&mut tool);
    let traced = tracer.outcome(tool);
    is_in_time.then_some(traced)
}

#[test]
fn a_window_leaves_out_what_begins_before_it_and_after_it() {
    let mut units = [400, 800, 3000, 12_000].map(Duration::from_millis).into_iter();
    let (unit, traced) = units.find_map(|unit| Some((unit, three_phases(unit)?))).unwrap();
    assert_eq!((traced.counts(), traced.profile.wall), ((0, 50, 50), unit));
    let calls = Vec::from_iter(traced.profile.host.iter().map(|row| (&*row.name, row.count)));
    assert_eq!(calls, [("clEnqueueNDRangeKernel", 50), ("clFinish", 1)]);
    // What was made before it is still known.
    assert_eq!(traced.account().memory, [(0, 1024)]);
    assert!(
        traced
            .row("increment")
            .variants()
            .all(|(it, _)| it.program.as_deref() != Some("0000000000000000"))
    );

    on_basic(&["--since", "1h"])
        .of("launch 5 finish return")
        .run()
        .assert_warns("between --since and --until");
    for (flags, cause) in [
        (["--since=2s", "--until=1"], "must be later"),
        (["--since=soon", "--deep"], "such as 500ms"),
    ] {
        crate::clprobe(&[&["trace"], &flags[..], &["true"]].concat()).is(2, &[cause]);
    }
}

#[test]
fn the_log_has_a_line_for_each_call_with_its_arguments() {
    let log_of = |scenario| {
        let mut tracer = on_basic(&["--log", "calls.txt"]).of(scenario);
        (tracer.run().profile, fs::read_to_string(tracer.path("calls.txt")).unwrap())
    };
    let (profile, log) = log_of("fail-and-leak");
    assert_eq!(log.lines().count() as u64, profile.host.iter().map(|row| row.count).sum::<u64>());
    let has = |log: &str, parts: &[&str]| {
        log.lines().any(|line| parts.iter().all(|it| line.contains(it)))
    };
    assert!(has(
        &log,
        &[
            "clEnqueueReadBuffer(queue=0x",
            "blocking=1, offset=0, size=2048",
            ") = CL_INVALID_VALUE in "
        ]
    ));
    assert!(has(&log, &["clBuildProgram(", "-DTRIED", "= CL_BUILD_PROGRAM_FAILURE"]));
    assert!(has(&log, &["clCreateKernel(", "name=\"increment\") = 0x"]));
    assert!(has(&log, &["clGetDeviceInfo(", "query=CL_DEVICE_TYPE,"]));

    let (_, log) = log_of("crash-in-kernel");
    assert!(has(
        &log,
        &["dimensions=2, offset=0, global=[8, 2], local=0", ") increment = CL_SUCCESS"]
    ));
    assert!(log.ends_with("clEnqueueNDRangeKernel(...) did not return\n"), "{log}");

    let full = on_basic(&["--log", "/dev/full"]).of("launch 5 finish return").run();
    assert!(full.counts() == (2, 5, 5) && full.stderr.contains("/dev/full: cannot write it"));
}

#[test]
fn only_a_terminal_has_rows_of_commands_left_out() {
    let mut trace = Profile::open(workspace().join("tests/data/trace.json")).unwrap();
    trace.commands = vec![trace.commands[0].clone(); 60];
    trace.commands.iter_mut().zip(0..).for_each(|(row, number)| row.name = format!("row_{number}"));
    let file = tempfile::NamedTempFile::new().unwrap();
    trace.save(&file, Format::Json).unwrap();
    let rows_in = |text: &str| text.lines().filter(|line| line.starts_with("row_")).count();

    assert_eq!(rows_in(&trace.to_string()), 60);
    assert_eq!(rows_in(&stdout_of(clprobe(&["show"]).arg(file.path()))), 60);
    let line = format!("'{}' show '{}'", built("clprobe").display(), file.path().display());
    let on_terminal = stdout_of(command("script").args(["-qec", &line, "/dev/null"]));
    assert!(rows_in(&on_terminal) == 10 && on_terminal.contains("50 more rows"), "{on_terminal}");
}

#[test]
fn the_report_fits_a_screen_and_all_of_it_survives_show_and_merge() {
    let mut tracer = on_basic(&[]).of("fail-and-leak");
    let traced = tracer.run();
    let run = |args: &[&str]| stdout_of(clprobe(args).current_dir(tracer.path("")));
    let (brief, whole) = (run(&["show", "profile.json"]), run(&["show", "profile.json", "--all"]));
    assert!(traced.stderr.ends_with(&brief) && brief.lines().count() <= 40, "{brief}");
    for words in ["clSetKernelArg gave", "clGetDeviceInfo", "increment", "-cl-kernel-arg-info"] {
        assert!(whole.contains(words) && !brief.contains(words), "{words}:\n{whole}\n{brief}");
    }
    assert!(
        run(&["show", "profile.json", "--raw"])
            .contains("table=failures failed=\"clEnqueueReadBuffer\"")
    );

    let mut twin = traced.profile.clone();
    twin.processes[0].name = "twin".to_owned();
    twin.save(tracer.path("twin.json"), cl_profile::Format::Json).unwrap();
    run(&["merge", "profile.json", "twin.json", "--json", "both.json"]);
    let (both, mut doubled) =
        (Profile::open(tracer.path("both.json")).unwrap(), traced.profile.clone());
    doubled.failures.iter_mut().chain(&mut doubled.probes).for_each(|it| it.count *= 2);
    doubled
        .live_at_exit
        .iter_mut()
        .for_each(|it| (it.count, it.bytes) = (2 * it.count, 2 * it.bytes));
    doubled.programs.iter_mut().for_each(|it| (it.builds, it.build_time) = (2, 2 * it.build_time));
    assert_eq!((&both.failures, &both.probes), (&doubled.failures, &doubled.probes));
    assert_eq!((&both.live_at_exit, &both.programs), (&doubled.live_at_exit, &doubled.programs));
    assert_eq!(both.wall, traced.profile.wall);
    assert!(both.processes.iter().all(|it| it.account.as_ref() == Some(traced.account())));
}

#[test]
fn diff_shows_what_a_cure_has_won() {
    let [before, after] = ["habit", "cured"].map(|twin| {
        let mut tracer = on_basic(&[]).of(&format!("{twin} repeated-build"));
        (tracer.run().profile, tracer)
    });
    let text =
        stdout_of(clprobe(&["diff"]).args([&before, &after].map(|it| it.1.path("profile.json"))));
    let (walls, cost) = ([before.0.wall, after.0.wall], before.0.findings[0].cost);
    assert!(text.contains(&format!("wall time: {:.2?} -> {:.2?} (", walls[0], walls[1])), "{text}");
    assert!(text.ends_with(&format!("repeated-build: {cost:.2?} -> none\n")), "{text}");
}

#[test]
fn the_three_lists_are_written_when_they_are_empty() {
    let mut tracer = Tracer::new(&[]).args(["true"]);
    tracer.run();
    let json: serde_json::Value =
        serde_json::from_slice(&fs::read(tracer.path("profile.json")).unwrap()).unwrap();
    assert!(
        ["failures", "live_at_exit", "findings"]
            .iter()
            .all(|list| json[list] == serde_json::json!([]))
    );
    assert!(json["wall_ns"].as_u64() > Some(0));
}

#[test]
fn a_program_that_found_no_device_is_told_why() {
    let traced = on_basic(&[]).of("want-accelerator").run();
    traced.assert_warns("found no device of the type that it asked for: there is only basic");

    let tracer = Tracer::new(&[]).of("want-accelerator");
    let vendors = tracer.path("vendors");
    fs::create_dir(&vendors).unwrap();
    fs::write(vendors.join("gone.icd"), "libgone.so").unwrap();
    let traced = tracer.env("OCL_ICD_VENDORS", vendors).run();
    traced.assert_warns("doctor says: ");
    traced.assert_warns("libgone.so");
}

#[test]
fn threads_may_be_many_and_short_and_their_calls_are_still_exact() {
    // With more threads than chunks it is a race whether some must wait, so that case is repeated.
    for at_once in [10, 3000, 3000, 3000, 3000] {
        let traced = on_basic(&[]).of(&format!("short-threads 3000 {at_once}")).run();
        assert_eq!(
            ["clCreateUserEvent", "clReleaseEvent"].map(|name| traced.calls(name).count),
            [3000; 2]
        );
        assert!(
            traced.profile.live_at_exit.iter().all(|it| it.kind != "event"),
            "{}",
            traced.stderr
        );
    }
}

#[test]
fn a_builds_callback_may_release_its_program() {
    let traced = on_basic(&[]).of("release-in-callback").run();
    assert!(traced.status == 0 && traced.profile.programs.iter().any(|it| it.kernels == ["brief"]));
}

#[test]
fn a_wait_from_before_the_window_explains_its_idle_time() {
    // The program must have started to wait by then.
    let seconds = if is_qemu() { 30 } else { 4 };
    let [since, until] = [seconds, seconds + 1].map(|seconds| format!("{seconds}s"));
    let mut tracer = Tracer::new(&["--since", &since, "--until", &until])
        .env("POCL_DEVICES", "pthread")
        .of(&format!("hang {}", seconds + 2));
    let traced = tracer.run();
    assert!(
        traced.stderr.contains("idle: waiting on a launch 100%") && traced.profile.host.is_empty(),
        "{}",
        traced.stderr
    );
}

#[test]
fn deep_does_not_wait_behind_a_gate() {
    let traced = Tracer::new(&["--deep"]).env("POCL_DEVICES", "pthread").of("gated-uploads").run();
    assert_eq!((traced.status, traced.row("write buffer").count), (0, 2));
    traced.assert_warns("--deep could not compare some writes");
}
