//! One live test for each finding: the habit is found at its line, and its cured twin is clean.
//! `profile/thresholds.rs` tests the thresholds, on made-up ledgers.

use cl_property_tests::skip;
use cl_property_tests::tracing::Traced;
use cl_runtime::profile::FindingCode::{self, *};
use cl_runtime::types::{DeviceType, QueueProperties};
use cl_runtime::{Buffer, Device, Pinned, Profile, Profiler, Queue};

use crate::faults::*;
use crate::rig::{self, INCREMENT};
use crate::trace::{Target, on_each_device_without};

/// The habits cost too little where a command runs inside its enqueue, or drown in a simulator's time.
fn runs_commands_aside(device: &Device) -> bool {
    let name = device.name().unwrap();
    !name.starts_with("basic") && !name.contains("Oclgrind")
}

fn on_each_real_device(test: impl Fn(&Target)) {
    on_each_device_without(&[CONSTANT_TIMESTAMPS], |target| {
        if runs_commands_aside(&target.device) {
            test(target);
        }
    });
}

fn has_own_memory(device: &Device) -> bool {
    device.device_type().unwrap().contains(DeviceType::GPU)
        && device.host_unified_memory() == Ok(false)
}

fn trace(target: &Target, flags: &[&str], scenario: &str) -> Traced {
    let traced = target.tracer(flags).of(scenario).run();
    assert_eq!(traced.status, 0, "{}", traced.stderr);
    traced
}

#[track_caller]
fn assert_not_found(
    target: &Target,
    flags: &[&str],
    scenario: &str,
    code: &FindingCode,
) -> Profile {
    let Traced { profile, stderr, .. } = trace(target, flags, scenario);
    assert!(profile.findings.iter().all(|finding| finding.code != *code), "{stderr}");
    profile
}

#[track_caller]
fn assert_found_and_cured(target: &Target, flags: &[&str], code: FindingCode) {
    assert_found(target, flags, code.name(), &code);
    assert_not_found(target, flags, &format!("cured {code}"), &code);
}

#[track_caller]
fn assert_found(target: &Target, flags: &[&str], habit: &str, code: &FindingCode) -> Profile {
    let Traced { stdout, stderr, profile, .. } = trace(target, flags, &format!("habit {habit}"));
    let finding = profile.findings.iter().find(|it| it.code == *code).expect(&stderr);
    let site = finding.site.as_ref().expect(&stderr);
    assert!(site.file.as_ref().is_some_and(|file| file.ends_with("traced/habits.rs")), "{site:?}");
    assert_eq!(site.line, stdout.split(' ').next().unwrap().parse().ok(), "{stderr}");
    assert!(finding.cost >= profile.wall / 50 && finding.cost <= profile.wall, "{stderr}");
    assert!(
        stderr.contains(&format!("to be won at {site}")) && stderr.contains(finding.cure()),
        "{stderr}"
    );
    profile
}

#[test]
fn small_transfers() {
    on_each_real_device(|target| assert_found_and_cured(target, &[], SmallTransfers));
}

#[test]
fn a_row_of_commands_has_the_line_that_enqueued_them() {
    on_each_real_device(|target| {
        let traced = trace(target, &[], "habit small-transfers");
        let (row, line) = (traced.row("write buffer"), traced.stdout.split(' ').next().unwrap());
        let sites = Vec::from_iter(row.sites.iter().map(|it| (it.site.line, it.count)));
        assert_eq!(sites, [(line.parse().ok(), row.count)]);
        assert!(traced.stderr.contains(&format!("  habits.rs:{line}\n")), "{}", traced.stderr);
    });
}

#[test]
fn pageable_transfers_only_where_the_device_has_its_own_memory() {
    on_each_real_device(|target| match has_own_memory(&target.device) {
        true => assert_found_and_cured(target, &[], PageableTransfer),
        false => drop(assert_not_found(target, &[], "habit pageable-transfer", &PageableTransfer)),
    });
}

#[test]
fn repeated_uploads_only_with_deep_and_if_no_kernel_has_changed_the_memory() {
    on_each_real_device(|target| {
        assert_found_and_cured(target, &["--deep"], RepeatedUpload);
        for (flags, scenario) in
            [(&[][..], "habit repeated-upload"), (&["--deep"], "habit needed-upload")]
        {
            let profile = assert_not_found(target, flags, scenario, &RepeatedUpload);
            assert_eq!(profile.warnings, [""; 0]);
        }
    });
}

#[test]
fn a_wait_after_each_launch_unless_it_is_needed() {
    on_each_real_device(|target| {
        assert_found_and_cured(target, &[], SyncAfterEachLaunch);
        let flags = target.device.queue_on_host_properties().unwrap();
        let unordered = flags
            .contains(QueueProperties::OUT_OF_ORDER_EXEC_MODE_ENABLE)
            .then_some("wait-out-of-order");
        for needed in ["finished-readback", "wait-between-queues"].into_iter().chain(unordered) {
            assert_not_found(target, &[], &format!("habit {needed}"), &SyncAfterEachLaunch);
        }
    });
}

#[test]
fn a_readback_after_each_launch_however_it_blocks_unless_it_is_a_step_late() {
    on_each_real_device(|target| {
        if LAUNCHES_BLOCK.rules_out(&target.device) {
            return;
        }
        let code = &ReadbackAfterEachLaunch;
        assert_found_and_cured(target, &[], code.clone());
        for habit in ["awaited-readback", "finished-readback"] {
            assert_found(target, &[], habit, code);
        }
        assert_not_found(target, &[], "habit overlapped-readback", code);
    });
}

#[test]
fn a_round_trip_by_any_way_back_unless_the_host_has_changed_or_may_have_cleared_the_bytes() {
    on_each_real_device(|target| {
        for habit in ["round-trip", "round-trip-without-blocking", "round-trip-to-new-buffer"] {
            let Profile { findings, commands, .. } =
                assert_found(target, &["--deep"], habit, &RoundTrip);
            assert!(findings.iter().all(|it| it.code != RepeatedUpload), "{findings:?}");
            let finding = findings.iter().find(|it| it.code == RoundTrip).unwrap();
            let evidence = finding.evidence.as_ref().unwrap();
            let reads = commands.iter().find(|row| row.name == "read buffer").unwrap();
            assert_eq!((evidence.count, evidence.bytes), (reads.count, reads.bytes));
            assert_eq!(evidence.download_site.as_ref(), Some(&reads.sites[0].site));
        }
        for clean in ["cured round-trip", "habit changed-on-the-host", "habit round-trip-of-zeros"]
        {
            assert_not_found(target, &["--deep"], clean, &RoundTrip);
        }
    });
}

#[test]
fn repeated_builds() {
    on_each_real_device(|target| {
        assert_found_and_cured(target, &[], RepeatedBuild);
        let profile = assert_found(target, &[], "repeated-build-of-pyopencl", &RepeatedBuild);
        assert_eq!(profile.programs.iter().filter(|it| it.kernels == ["twice"]).count(), 1);
    });
}

#[test]
fn rebuilds_for_a_constant_unless_the_compiler_needs_it() {
    on_each_real_device(|target| {
        assert_found_and_cured(target, &[], RebuildForAConstant);
        assert_found(target, &[], "rebuild-for-an-option", &RebuildForAConstant);
        for habit in ["habit specialised-builds", "habit repeated-build-of-pyopencl"] {
            assert_not_found(target, &[], habit, &RebuildForAConstant);
        }
    });
}

#[test]
fn allocation_churn() {
    on_each_real_device(|target| assert_found_and_cured(target, &[], AllocationChurn));
}

#[test]
fn underfilled_launches() {
    on_each_real_device(|target| match target.device.max_compute_units().unwrap() {
        1 => skip("any launch fills a device with one compute unit"),
        _ => assert_found_and_cured(target, &[], UnderfilledLaunch),
    });
}

#[test]
fn the_librarys_profiler_finds_what_needs_no_layer() {
    rig::on_each_device_without(&[CONSTANT_TIMESTAMPS], |rig| {
        if !runs_commands_aside(&rig.device) {
            return;
        }
        let (queue, kernel) = (&rig.queue, rig.kernel(INCREMENT, "increment"));
        let [small, large] =
            [256, 8 << 20].map(|len| Buffer::<i32>::zeroed(&rig.context, len).unwrap());
        let launch = || unsafe { queue.launch(&kernel, 256, (&small,)) };
        launch().wait().unwrap();
        let finds_on = |queues: &[&Queue], code: FindingCode, rounds, work: &dyn Fn()| {
            let profiler = Profiler::new();
            queues.iter().for_each(|queue| profiler.attach(queue).unwrap());
            (0..rounds).for_each(|_| work());
            let profile = profiler.finish().unwrap();
            let finding = profile.findings.iter().find(|it| it.code == code);
            finding
                .inspect(|it| assert!(it.site.is_none() && profile.to_string().contains(it.cure())))
                .is_some()
        };
        let finds =
            |code: FindingCode, rounds, work: &dyn Fn()| finds_on(&[queue], code, rounds, work);
        // On a busy machine a blocking write waits for a core, and no finding blames it for that.
        let writes = |between: &dyn Fn()| {
            let write = |_| {
                between();
                queue.write(&small, vec![7; 256]).start().unwrap()
            };
            let pending = Vec::from_iter((0..1000).map(write));
            queue.finish().unwrap();
            drop(pending);
        };
        assert!(finds(SyncAfterEachLaunch, 500, &|| launch().wait().unwrap()));
        assert!(!finds(SyncAfterEachLaunch, 500, &|| launch().enqueue().unwrap()));
        let step = || {
            launch().enqueue().unwrap();
            queue.read_to_vec(&small).unwrap();
        };
        assert!(finds(ReadbackAfterEachLaunch, 500, &step));
        let other = Queue::with_profiling(&rig.context, &rig.device).unwrap();
        let in_turns = || {
            [queue, &other].map(|it| unsafe { it.launch(&kernel, 256, (&small,)) }.wait().unwrap())
                [0]
        };
        assert!(!finds_on(&[queue, &other], SyncAfterEachLaunch, 200, &in_turns));
        assert!(finds(SmallTransfers, 1, &|| writes(&|| ())));
        assert!(!finds(SmallTransfers, 1, &|| writes(&|| launch().enqueue().unwrap())));

        let (ordinary, pinned) = (vec![7; 8 << 20], Pinned::<i32>::zeroed(queue, 8 << 20).unwrap());
        // Fewer writes over a fast bus would not pay for the pinning.
        let is_pageable = |host: &[i32]| {
            finds(PageableTransfer, 50, &|| queue.write(&large, host).wait().map(drop).unwrap())
        };
        assert!(!is_pageable(&ordinary), "a staged transfer needs no advice");
        rig.context.set_frugal(true);
        assert_eq!([&ordinary[..], &pinned].map(is_pageable), [has_own_memory(&rig.device), false]);
    });
}
