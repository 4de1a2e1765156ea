//! The phases that a program marks are the scopes of a trace.

use std::collections::BTreeMap;

use cl_property_tests::tracing::Traced;

use crate::trace::on_basic;

fn counts_by_scope<'a>(traced: &'a Traced, name: &str) -> BTreeMap<&'a str, u64> {
    let rows = traced.profile.commands.iter().filter(|row| row.name == name);
    rows.map(|row| (&*row.scope, row.count)).collect()
}

#[test]
fn nvtx_ranges_are_scopes_and_spans() {
    let traced = on_basic(&[]).of("nvtx").run();
    let scopes = ["", "solve", "solve/step", "solve/π", "π", "(unnamed)", "never ended"];
    assert_eq!(counts_by_scope(&traced, "increment"), scopes.into_iter().zip(1..).collect());
    assert_eq!(["load", "solve/step", "never ended"].map(|it| traced.calls(it).count), [1, 3, 1]);

    let span = |name| traced.profile.timeline.spans().find(|it| it.name == name).unwrap();
    let (outer, inner) = (span("solve"), span("solve/step"));
    assert!(outer.track == inner.track && outer.start < inner.start);
    assert!(inner.start + inner.duration < outer.start + outer.duration);
}

#[test]
fn another_tool_for_nvtx_keeps_its_place() {
    let mut tracer = on_basic(&[]).args(["sh", "-c", "echo $NVTX_INJECTION64_PATH"]);
    tracer = tracer.env("NVTX_INJECTION64_PATH", "theirs.so");
    assert_eq!(tracer.run().stdout, "theirs.so\n");
}

#[test]
fn the_librarys_scopes_need_no_profiler() {
    let traced = on_basic(&[]).of("scopes").run();
    assert_eq!(
        counts_by_scope(&traced, "increment"),
        [("solve/step", 1), ("solve", 2), ("", 3)].into()
    );
    assert_eq!(counts_by_scope(&traced, "fill buffer"), [("solve/step", 1)].into());
    assert_eq!(["solve", "solve/step"].map(|it| traced.calls(it).count), [1, 1]);
}

#[test]
fn endless_scopes_share_one_and_the_kernel_keeps_its_name() {
    let traced = on_basic(&[]).of("numbered-scopes 2500").run();
    let counts = counts_by_scope(&traced, "increment");
    assert_eq!((counts["frame 1999"], counts["(other)"], counts.len()), (1, 500, 2001));
}
