//! What `clprobe trace` does whatever the driver. `driver/trace.rs` has the rest.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;

use cl_property_tests::emulation::{qemu_lacks, qemu_rules_out};
use cl_property_tests::programs::{as_people_save_it, built};
use cl_property_tests::tracing::{Tracer, resume, signal, until_waiting};
use cl_runtime::Profile;

use crate::clprobe;
use crate::survival::{eventually, is_gone};

/// PoCL's device that runs commands inside the enqueue.
pub fn on_basic(flags: &[&str]) -> Tracer {
    Tracer::new(flags).env("POCL_DEVICES", "basic")
}

#[test]
fn the_program_keeps_its_streams_and_status_and_silence_is_explained() {
    let mut tracer = Tracer::new(&[]).args(["sh", "-c", "cat; echo \"$0\" >&2; exit 7", "--help"]);
    let mut tool = tracer.spawn();
    tool.stdin.take().unwrap().write_all(b"through").unwrap();
    let traced = tracer.outcome(tool);
    assert_eq!((traced.status, &*traced.stdout), (7, "through"));
    assert!(traced.stderr.starts_with("--help\n") && !traced.stderr.contains("median"));
    traced.assert_warns("the layer never loaded: the program made no OpenCL call");
}

#[test]
fn a_program_that_enqueues_nothing_is_told_from_one_that_was_not_traced() {
    Tracer::new(&[])
        .args(["clinfo", "-l"])
        .run()
        .assert_warns("used OpenCL, but enqueued no command");
    let cleared = Tracer::new(&[])
        .args(["env", "-u", "OPENCL_LAYERS", "-u", "OCL_ICD_FILENAMES"])
        .of("flush-and-sleep")
        .run();
    assert_eq!(cleared.status, 4);
    cleared.assert_warns("never loaded: the program was started without OPENCL_LAYERS");
    if qemu_lacks("oclgrind") {
        return;
    }
    let simulated = Tracer::new(&[]).args(["oclgrind"]).of("flush-and-sleep").run();
    simulated.assert_warns("never loaded: the program has /");
}

#[test]
fn every_form_is_written_after_a_kill() {
    let flags = ["--timeline", "t.json", "--html", "p.html", "--csv", "p.csv"];
    let mut tracer = Tracer::new(&flags).of("launch 30 finish kill");
    assert!(tracer.run().stderr.contains("increment"));
    let read = |name| fs::read_to_string(tracer.path(name)).unwrap();
    let timeline: serde_json::Value = serde_json::from_str(&read("t.json")).unwrap();
    let launches =
        timeline["traceEvents"].as_array().unwrap().iter().filter(|it| it["name"] == "increment");
    assert_eq!(launches.filter(|it| it["args"]["work_items"] == 16).count(), 30);
    assert!(read("p.html").contains("increment") && read("p.csv").contains("increment,kernel"));
}

#[test]
fn what_cannot_work_is_refused_before_the_program_starts() {
    for (flags, cause) in [
        (&["--json", "no/such/folder.json"][..], "its folder does not exist"),
        (&["--html", "."], "is a directory"),
        (&["--json", "same", "--csv", "./same"], "named twice"),
        (&["--config", "README.md"], "line 3"),
        (&["--sample", "0"], "--sample"),
    ] {
        let ran = clprobe(&[&["trace"], flags, &["--", "echo", "started"]].concat());
        assert_eq!(ran.is(2, &[cause]).stdout, "");
    }
    let program = tempfile::NamedTempFile::new().unwrap();
    fs::write(&program, "#!/bin/sh").unwrap();
    clprobe(&["trace", "--json", program.path().to_str().unwrap(), "true"])
        .is(2, &["is a program"]);
    if !qemu_rules_out("`posix_spawn` does not tell that a program is missing") {
        clprobe(&["trace", "--", "no-such-program"]).is(2, &["cannot run no-such-program"]);
    }
}

#[test]
fn a_file_that_fails_at_the_end_still_leaves_the_table() {
    let traced = Tracer::new(&["--csv", "/dev/full"]).of("launch 5 finish return").run();
    assert_eq!(traced.counts(), (2, 5, 5));
    assert!(traced.stderr.contains("/dev/full: cannot write it"));
}

#[test]
fn a_signal_to_the_group_or_to_the_tool_ends_the_program_and_gives_the_report() {
    for (number, sign) in [(libc::SIGINT, -1), (libc::SIGINT, 1), (libc::SIGTERM, 1)] {
        let mut tracer = Tracer::new(&[]).of("pause 0");
        tracer.command.process_group(0);
        let mut tool = tracer.spawn();
        until_waiting(&mut tool);
        let _kept_open = tool.stdin.take();
        signal(number, sign * i64::from(tool.id()));
        assert_eq!(tracer.outcome(tool).counts(), (128 + number, 1, 1));
    }
}

#[test]
fn a_signal_arrives_once_whoever_it_was_sent_to() {
    let mut tracer = Tracer::new(&[]).of("count-signals");
    tracer.command.process_group(0);
    let mut tool = tracer.spawn();
    until_waiting(&mut tool);
    for sign in [-1, 1, -1] {
        signal(libc::SIGTERM, sign * i64::from(tool.id()));
        std::thread::sleep(std::time::Duration::from_millis(500));
    }
    assert_eq!(tracer.outcome(tool).status, 3);
}

#[test]
fn the_status_survives_a_launcher_that_ignores_children() {
    let mut tracer = on_basic(&[]).args(["sh", "-c", "exit 5"]);
    // SAFETY: `signal` may be called after a fork.
    unsafe {
        tracer.command.pre_exec(|| {
            libc::signal(libc::SIGCHLD, libc::SIG_IGN);
            Ok(())
        })
    };
    assert_eq!(tracer.run().status, 5);
}

#[test]
fn our_thread_does_not_keep_a_program_alive() {
    assert_eq!(on_basic(&[]).of("launch 5 finish thread-exit").run().counts(), (0, 5, 5));
}

#[test]
fn callbacks_that_run_inside_each_other_are_timed() {
    assert_eq!(on_basic(&[]).of("callback-chain").run().counts(), (4, 10, 10));
}

#[test]
fn a_kernel_that_crashes_the_program_is_counted() {
    for device in ["basic", "pthread"] {
        let traced = Tracer::new(&[]).env("POCL_DEVICES", device).of("crash-in-kernel").run();
        assert_eq!(traced.counts(), (128 + libc::SIGSEGV, 3, 3));
        assert_eq!((traced.row("stray").count, traced.row("stray").unfinished), (1, 1));
    }
}

#[test]
fn a_forked_child_has_its_own_records_and_with_pid_its_own_file() {
    if qemu_rules_out("a forked child aborts when it starts a thread") {
        return;
    }
    let mut tracer = on_basic(&["--csv", "{pid}.csv"]).of("fork");
    let traced = tracer.run();
    assert_eq!(traced.counts(), (0, 321, 321));
    assert_eq!(traced.profile.processes.len(), 2);
    for process in traced.profile.processes {
        let pid = process.name.split(['d', ' ', ')']).rfind(|word| !word.is_empty()).unwrap();
        let table = fs::read_to_string(tracer.path(&format!("{pid}.csv"))).unwrap();
        assert!(
            [21, 300].contains(&process.count)
                && table.contains(&format!(",{0},{0},", process.count))
        );
    }
}

#[test]
fn a_child_that_outlives_the_program_is_named_and_goes_on() {
    let script = r#"exec 3<&0; "$0" pause 100000 <&3 >said 2>&1 &
        until grep -s waiting said; do sleep 0.1; done"#;
    let mut tracer = on_basic(&[]).args(["sh", "-c", script]).args([built("traced")]);
    let mut tool = tracer.spawn();
    let (child, stdin) = (until_waiting(&mut tool).0, tool.stdin.take());
    let traced = tracer.outcome(tool);
    assert_eq!(traced.counts(), (0, 1, 1));
    traced.assert_warns(&format!("process {child} or a fork of it outlived the program"));
    drop(stdin);
    eventually("the child ends", || is_gone(child));
}

#[test]
fn sampling_and_the_config_file_apply() {
    let sampled = on_basic(&["--sample", "10"]).of("launch 5000 read return").run();
    let row = sampled.row("increment");
    assert!(row.count == 5000 && (350..700).contains(&row.times.timed), "{row:?}");
    assert_eq!((row.skipped + row.times.timed, sampled.row("read buffer").times.timed), (5000, 1));

    for config in as_people_save_it("record = kernel\ntimeline = 7\nunit = ms\n") {
        let mut tracer =
            on_basic(&[]).env("CL_RUNTIME_PROFILE_CONFIG", "my.cfg").of("launch 50 read return");
        fs::write(tracer.path("my.cfg"), config).unwrap();
        let traced = tracer.run();
        assert_eq!((traced.counts(), traced.profile.commands.len()), ((0, 50, 50), 1));
        assert_eq!(traced.profile.timeline.spans().len(), 7);
        assert!(
            traced.stderr.contains("the latest spans, 7 in all") && !traced.stderr.contains("µs")
        );
    }
}

#[test]
fn a_stopped_tool_costs_records_but_no_count_and_says_how_many() {
    let mut tracer = on_basic(&[]).of("pause 100000");
    let mut tool = tracer.spawn();
    until_waiting(&mut tool);
    signal(libc::SIGSTOP, tool.id().into());
    resume(&mut tool);
    until_waiting(&mut tool);
    signal(libc::SIGCONT, tool.id().into());
    let traced = tracer.outcome(tool);
    let row = traced.row("increment");
    assert!(row.count == 100_001 && row.unfinished > 0 && row.times.timed > 0, "{row:?}");
    assert_eq!(traced.calls("clEnqueueNDRangeKernel").count, 100_001);
    let warning =
        traced.profile.warnings.iter().find_map(|it| it.split_once(" records of process"));
    assert!(warning.unwrap().0.parse::<u64>().unwrap() > row.unfinished);
}

#[test]
fn the_folder_is_private_and_goes_even_if_the_tool_is_killed() {
    let mut tracer = on_basic(&[]).of("pause 100000");
    let mut tool = tracer.spawn();
    until_waiting(&mut tool);
    assert_eq!(fs::metadata(&tracer.leftovers()[0]).unwrap().permissions().mode() & 0o777, 0o700);
    tool.kill().unwrap();
    eventually("the folder goes", || tracer.leftovers().is_empty());
    resume(&mut tool);
    until_waiting(&mut tool);
    tool.wait().unwrap();
    assert!(Profile::open(tracer.path("profile.json")).is_err());
}

#[test]
fn a_temporary_folder_that_no_loader_could_name_is_passed_over() {
    let tracer = Tracer::new(&[]).of("launch 5 finish return");
    let folder = tracer.path("a:b");
    fs::create_dir(&folder).unwrap();
    assert_eq!(tracer.env("TMPDIR", folder).run().counts(), (0, 5, 5));
}

fn on_pthread() -> Tracer {
    Tracer::new(&[]).env("POCL_DEVICES", "pthread")
}

#[test]
fn a_callback_does_not_make_the_layer_ask_about_every_command_in_flight() {
    let traced = on_pthread().over("counting_layer.rs").of("many-callbacks 5000").run();
    assert_eq!(traced.counts(), (0, 5001, 5001));
    let questions: u64 = traced.stdout.lines().last().unwrap().parse().unwrap();
    // Asking about all of them each time makes twelve million.
    assert!(questions < 2_000_000, "{questions}");
}

#[test]
fn among_many_commands_out_of_order_those_that_were_waited_for_are_timed() {
    assert_eq!(on_pthread().of("wait-for-a-few 3000").run().counts(), (137, 3001, 11));
}
