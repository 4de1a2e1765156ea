//! Whatever a process does to itself or its children, it runs on, and no loss is silent.

use std::io::{BufRead, BufReader, Read};
use std::process::Command;
use std::time::Duration;

use cl_profile::Activity;
use cl_property_tests::emulation::qemu_rules_out;
use cl_property_tests::programs::built;
use cl_property_tests::skip;
use cl_property_tests::tracing::{Tracer, resume, until_waiting};

use crate::Ran;
use crate::trace::on_basic;

#[test]
fn a_fork_during_another_threads_call_does_not_deadlock_the_child() {
    let traced = on_basic(&[]).of("fork-during-calls").run();
    assert_eq!(traced.status, 0, "{}", traced.stderr);
}

/// A shell in which `$0` is the program `traced`.
fn script(flags: &[&str], text: &str) -> Tracer {
    on_basic(flags).args(["sh", "-c", text]).args([built("traced")])
}

#[test]
fn a_small_file_size_limit_kills_neither_the_program_nor_the_tool() {
    let text = "$0 launch 5 finish return; ulimit -f 4000; $0 launch 7 finish exit";
    let traced = script(&[], text).run();
    assert_eq!(traced.counts(), (3, 5, 5), "{}", traced.stderr);
    traced.assert_warns("are left out: that memory is a file of");

    let mut limited = Command::new("sh");
    limited.args(["-c", "ulimit -f 100; exec $0 trace -- true"]).arg(built("clprobe"));
    Ran::of(&mut limited).is(2, &["cannot unpack the layer", "too large"]);
}

#[test]
fn processes_that_outrun_the_tool_wait_for_their_turn_and_lose_no_record() {
    if qemu_rules_out("two million launches take too long") {
        return;
    }
    // Each fills its segment, and reading them all takes longer than a stopped tool is waited for.
    let text = "for _ in $(seq 32); do $0 launch 70000 finish return & done; wait";
    let traced = script(&[], text).run();
    assert_eq!(traced.counts(), (0, 32 * 70_000, 32 * 70_000), "{}", traced.stderr);
}

#[test]
fn a_long_pass_over_one_process_costs_no_record_of_it_or_of_one_that_starts_meanwhile() {
    // Each fills its segment. The log is read slowly, so the tool takes seconds for the first one's.
    let text = "$0 launch 70000 finish return & read _; $0 launch 70000 finish return; wait";
    let mut tracer = script(&["--log", "/dev/stderr"], text);
    let mut tool = tracer.spawn();
    let mut log = BufReader::new(tool.stderr.take().unwrap());
    for step in 0..200 {
        assert_eq!(log.by_ref().lines().take(100).count(), 100);
        std::thread::sleep(Duration::from_millis(20));
        if step == 30 {
            resume(&mut tool);
        }
    }
    std::io::copy(&mut log, &mut std::io::sink()).unwrap();
    let traced = tracer.outcome(tool);
    assert_eq!(traced.counts(), (0, 140_000, 140_000), "{:?}", traced.profile.warnings);
}

#[test]
fn a_process_that_ends_while_the_tool_reads_another_is_accounted_for_to_its_end() {
    // Nobody reads the log yet, so the tool stalls among the calls of the first. The second goes on after those.
    let text = "$0 pause 10000 | { read _; $0 pause 100; }; echo waiting 0 ended";
    let mut tracer = script(&["--log", "/dev/stderr"], text);
    let mut tool = tracer.spawn();
    for _ in 0..2 {
        until_waiting(&mut tool);
        resume(&mut tool);
    }
    until_waiting(&mut tool);

    let processes = tracer.outcome(tool).profile.processes;
    let second = processes.iter().find(|process| process.count == 101).unwrap();
    let time = &second.account.as_ref().unwrap().time;
    let busy = time.iter().find(|it| it.on == Activity::DeviceBusy).unwrap();
    assert_eq!(busy.total, second.device_time);
}

/// The names of the files that start so.
fn files(tracer: &Tracer, start: &str) -> Vec<String> {
    let entries = std::fs::read_dir(tracer.path("")).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name.starts_with(start)).collect()
}

#[test]
fn crays_launchers_give_the_rank_also_in_a_batch_script() {
    for variable in ["PALS_RANKID", "ALPS_APP_PE"] {
        let tracer = on_basic(&["--csv", "rank-{rank}"]).of("launch 5 finish return");
        let mut tracer = tracer.env(variable, "6").env("SLURM_PROCID", "0");
        assert!(tracer.spawn().wait_with_output().unwrap().status.success());
        let profile = cl_runtime::Profile::open(tracer.path("profile.rank-6.json")).unwrap();
        assert_eq!(profile.warnings, [""; 0]);
        assert_eq!(files(&tracer, "rank-"), ["rank-6"]);
    }
}

#[test]
fn processes_without_a_rank_are_not_taken_for_rank_0() {
    let mut tracer = on_basic(&["--csv", "rank-{rank}"]).of("fork");
    tracer.run().assert_warns("a process has no rank");
    assert_eq!((files(&tracer, "rank-").len(), files(&tracer, "rank-pid").len()), (2, 2));
}

#[test]
fn with_pid_each_file_has_a_timeline_of_its_own() {
    let flags = ["--config", "short.cfg", "--timeline", "pid-{pid}"];
    let mut tracer = script(&flags, "$0 launch 90 finish return; $0 launch 90 finish return");
    std::fs::write(tracer.path("short.cfg"), "timeline = 40").unwrap();
    assert_eq!(tracer.run().profile.timeline.spans().len(), 40);
    let spans = |name: &String| {
        std::fs::read_to_string(tracer.path(name)).unwrap().matches(r#""ph":"X""#).count()
    };
    assert_eq!(Vec::from_iter(files(&tracer, "pid-").iter().map(spans)), [40, 40]);
}

#[test]
fn a_child_that_cleared_its_environment_is_named_if_it_loads_opencl() {
    if qemu_rules_out("no program starts without the emulator's variables") {
        return;
    }
    let text = "$0 launch 5 finish return; env -i sleep 1 &
        env -i PATH=/usr/bin POCL_DEVICES=basic OCL_ICD_VENDORS=pocl.icd $0 flush-and-sleep; wait";
    let traced = script(&[], text).run();
    assert_eq!(traced.counts(), (0, 5, 5));
    let pid = traced.stdout.split(' ').nth(1).unwrap();
    traced.assert_warns(&format!("not traced: traced (pid {pid}), which loaded OpenCL without"));
    assert_eq!(traced.profile.warnings.len(), 1, "{}", traced.stderr);
}

#[test]
fn a_child_that_changed_its_user_is_named_unless_it_had_begun_to_call() {
    // SAFETY: this only reads our own id.
    if unsafe { libc::geteuid() } != 0 {
        return skip("only root can change its user");
    }
    let trace =
        |when| script(&[], &format!("$0 launch 5 finish return; $0 as-nobody {when}")).run();
    let [before, after] = ["before", "after"].map(trace);
    before.assert_warns("not traced: traced (pid");
    before.assert_warns("as another user");
    assert_eq!(after.calls("clGetPlatformIDs").count, before.calls("clGetPlatformIDs").count + 2);
    assert_eq!((before.counts(), after.profile.warnings.len()), ((0, 5, 5), 0));
}
