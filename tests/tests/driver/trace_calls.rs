//! What a trace says of calls: counts, failures, leaks, and where a killed program was.

use std::time::Duration;

use cl_profile::Activity;

use crate::faults::*;
use crate::trace::on_each_device_without;

#[test]
fn failures_and_leaks_have_their_lines_even_after_a_kill() {
    on_each_device_without(&[], |target| {
        let traced = target.trace("fail-and-leak");
        let (profile, report) = (&traced.profile, &traced.stderr);
        let failures = profile
            .failures
            .iter()
            .map(|it| (&*it.call, &*it.status, it.count, traced.name_of(&it.site)));
        let mut failures = Vec::from_iter(failures);
        failures.sort();
        let (build, others) = failures.split_at(failures.len() - 3);
        assert_eq!(
            others,
            [
                ("clCreateBuffer", "CL_INVALID_BUFFER_SIZE", 1, "create"),
                ("clEnqueueReadBuffer", "CL_INVALID_VALUE", 3, "read"),
                ("clSetKernelArg", "CL_INVALID_ARG_INDEX", 1, "argument"),
            ],
            "{report}"
        );
        assert!(
            matches!(build, [("clBuildProgram", "CL_BUILD_PROGRAM_FAILURE", _, "build"), ..]),
            "{report}"
        );
        assert!(profile.failures[0].log.as_ref().unwrap().contains("no_such_name"));
        assert!(
            report.contains("no_such_name") && !report.contains("failed: clGetDeviceInfo"),
            "{report}"
        );
        assert!(
            profile
                .probes
                .iter()
                .any(|it| it.call == "clGetDeviceInfo" && traced.name_of(&it.site) == "probe")
        );

        let live = |name| {
            let found = profile.live_at_exit.iter().find(|it| traced.name_of(&it.site) == name);
            found.map(|it| (&*it.kind, it.count, it.bytes))
        };
        assert_eq!(
            [live("leak"), live("part")],
            [Some(("buffer", 202, 202 << 16)), Some(("buffer", 1, 0))]
        );
        let account = traced.account();
        assert_eq!(account.peak_bytes, (300 << 16) + 1024);
        assert_eq!(account.memory.last().unwrap().1, (202 << 16) + 1024);
    });
}

#[test]
fn every_call_is_counted_and_the_wall_time_is_accounted_for() {
    on_each_device_without(&[], |target| {
        let traced = target.trace("fail-and-leak");
        let counts =
            ["clSetKernelArg", "clCreateBuffer", "clReleaseMemObject", "clEnqueueReadBuffer"];
        assert_eq!(counts.map(|name| traced.calls(name).count), [5002, 302, 100, 3]);
        let quick = traced.calls("clSetKernelArg");
        assert!((1000..2000).contains(&quick.times.timed) && quick.host_time() > quick.times.total);

        let account = traced.account();
        assert_eq!(account.time.iter().map(|it| it.total).sum::<Duration>(), traced.profile.wall);
        let building = account.time.iter().find(|it| it.on == Activity::Building).unwrap().total;
        let builds = ["clBuildProgram", "clCreateProgramWithSource"]
            .map(|name| traced.calls(name).times.total);
        assert_eq!(building, builds.iter().sum());

        let [program] = &traced.profile.programs[..] else { panic!("{}", traced.stderr) };
        assert!(
            program.kernels.len() == 4 && program.kernels.iter().any(|name| name == "increment")
        );
        assert_eq!(program.builds, 1);
        assert!(!program.build_time.is_zero() && program.build_time < builds[0]);
    });
}

#[test]
fn a_killed_program_shows_the_call_that_each_thread_was_in() {
    on_each_device_without(&[GATES_DEADLOCK, NOT_THREAD_SAFE], |target| {
        let traced = target.trace("hang 1");
        let calls = &traced.account().interrupted;
        assert_eq!((traced.status, calls.len()), (137, 2), "{}", traced.stderr);
        for call in calls {
            assert_eq!(traced.name_of(&call.site), call.call);
            assert!(
                traced
                    .stderr
                    .contains(&format!("thread {} was in {} for ", call.thread, call.call))
            );
        }
        assert_eq!(target.trace("launch 5 finish kill").account().interrupted, []);
    });
}
