//! Figures of a trace that would mislead if they were taken as the driver gives them.

use std::collections::BTreeSet;
use std::time::Duration;

use cl_property_tests::tracing::{Traced, Tracer};
use cl_runtime::Profile;
use cl_runtime::profile::{Activity, FindingCode};

/// Runs a scenario on an empty cache. Gives the trace, and the profile of the library.
fn cold(device: &str, scenario: &str) -> (Traced, Profile) {
    let tracer = Tracer::new(&[]).env("POCL_DEVICES", device).of(scenario);
    let cache = tracer.path("cache");
    let mut tracer = tracer.env("POCL_CACHE_DIR", cache);
    (tracer.run(), Profile::open(tracer.path("library.json")).unwrap())
}

fn programs(profile: &Profile) -> BTreeSet<Option<String>> {
    let variants = profile.commands.iter().flat_map(|row| row.variants());
    variants.map(|(variant, _)| variant.program.clone()).collect()
}

/// A launch that holds a compilation ends just as that does. A busy machine can make any launch as
/// long, but hardly one that ends then.
#[track_caller]
fn assert_none_ends_with(profile: &Profile, compilation_ends: &[Duration]) {
    for launch in profile.timeline.spans().filter(|span| span.kind.is_some()) {
        let is_near = |end: &Duration| end.abs_diff(launch.start + launch.duration).as_millis() < 1;
        let is_delayed = launch.duration.as_millis() > 20 && compilation_ends.iter().any(is_near);
        assert!(!is_delayed, "{launch:?}\n{profile}");
    }
}

#[test]
fn compiling_for_binaries_and_first_launches_is_building_and_each_binary_has_its_hash() {
    for device in ["pthread", "basic"] {
        let (traced, library) = cold(device, "cold-binaries");
        let queries = traced.profile.timeline.spans().filter(|it| it.name == "clGetProgramInfo");
        assert_none_ends_with(
            &traced.profile,
            &Vec::from_iter(queries.map(|it| it.start + it.duration)),
        );
        let spent = |on| traced.account().time_on(on).unwrap();
        let [builds, queries] =
            ["clBuildProgram", "clGetProgramInfo"].map(|it| traced.calls(it).host_time());
        let besides_launches = spent(Activity::Building) + spent(Activity::DeviceBusy);
        assert!(besides_launches > builds + queries, "{}", traced.stderr);
        assert!(spent(Activity::DeviceBusy) < queries / 4, "{}", traced.stderr);

        assert_eq!(traced.row("add").count, 10);
        assert_eq!((programs(&traced.profile).len(), programs(&library).len()), (2, 2));
    }
}

#[test]
fn a_first_launch_does_not_lengthen_a_launch_on_another_queue() {
    let (traced, library) = cold("pthread", "cold-queues");
    for profile in [&traced.profile, &library] {
        let launches = profile.timeline.spans().filter(|it| it.kind.is_some());
        let starts = BTreeSet::from_iter(launches.map(|it| it.start));
        assert_none_ends_with(profile, &Vec::from_iter(starts.into_iter().take(2)));
    }
}

#[test]
fn a_build_is_repeated_only_if_its_headers_have_not_changed() {
    let is_repeated = |how| {
        let mut tracer = Tracer::new(&[]).env("POCL_DEVICES", "basic").of(how);
        std::fs::write(tracer.path("step.h"), "#define STEP 0").unwrap();
        tracer.run().profile.findings.iter().any(|it| it.code == FindingCode::RepeatedBuild)
    };
    assert_eq!(["headers kept", "headers edited"].map(is_repeated), [true, false]);
}

#[test]
fn each_failure_is_on_the_timeline_and_memory_is_zero_before_the_first_buffer() {
    let traced = Tracer::new(&[]).env("POCL_DEVICES", "basic").of("fail-and-leak").run();
    let spans = traced.profile.timeline.spans();
    let drawn = BTreeSet::from_iter(spans.filter_map(|span| Some((span.name, span.status?))));
    let failures = &traced.profile.failures;
    assert_eq!(drawn, BTreeSet::from_iter(failures.iter().map(|it| (&*it.call, &*it.status))));
    assert!(drawn.len() == 4 && failures.iter().all(|it| it.start_unix_ns.is_some()), "{drawn:?}");

    // The program builds, and then makes a buffer and a kernel.
    let memory = &traced.account().memory;
    assert!(memory[0] == (0, 0) && memory[1].0 > 1_000_000, "{memory:?}");
}
