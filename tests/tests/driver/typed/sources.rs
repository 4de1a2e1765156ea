//! The program carries its sources.

use std::{env, thread};

use cl_property_tests::programs::{Ran, command};
use cl_property_tests::skip;
use cl_runtime::cl_kernels;

use crate::faults::SIMULATES;
use crate::rig::*;

#[cl_kernels("kernels/with space/first.cl", "kernels/with space/second.cl")]
mod both {}

#[cl_kernels(
    concat!(env!("CARGO_MANIFEST_DIR"), "/kernels/with space/first.cl"),
    source = "kernel void third(global pair* x) {
        x->b = THREE;
    }"
)]
mod mixed {}

#[cl_kernels("kernels/faulty.cl", define(FAR = 100))]
mod faulty {}

#[test]
fn several_files_share_their_headers_and_the_driver_takes_its_own_branches() {
    on_each_device(|rig| {
        for (options, a) in [("-Werror", 1), ("-D WITH_EXTRA", 100)] {
            let kernels = both::Kernels::build_with(&rig.context, options).unwrap();
            let x = &rig.buffer(&[both::types::Pair::default()]);
            unsafe { kernels.launch(&rig.queue, 1, both::First { x }) }.enqueue().unwrap();
            unsafe { kernels.launch(&rig.queue, 1, both::Second { x }) }.enqueue().unwrap();
            assert_eq!(rig.contents(x), [both::types::Pair { a, b: 2 }]);
        }
    });
}

#[test]
fn a_build_log_names_the_users_file_and_line() {
    on_each_device(|rig| {
        for (options, parts) in [
            ("-D BREAK_SOURCE", ["kernels/with space/first.cl:10:", "mistake_in_source"]),
            (
                "-D BREAK_SOURCE -D WITH_EXTRA",
                ["kernels/with space/first.cl:10:", "mistake_in_source"],
            ),
            ("-D BREAK_HEADER", ["kernels/with space/guarded.h:8:", "mistake_in_header"]),
        ] {
            assert_refused(both::Kernels::build_with(&rig.context, options), &parts);
        }
    });
}

#[test]
fn text_follows_a_file_and_a_reload_keeps_both_and_the_options() {
    on_each_device(|rig| {
        assert_refused(mixed::Kernels::build(&rig.context), &["<source>:2:", "THREE"]);
        let kernels = mixed::Kernels::build_with(&rig.context, "-D THREE=3").unwrap();
        let (kernels, x) =
            (kernels.reload().unwrap(), &rig.buffer(&[mixed::types::Pair::default()]));
        unsafe { kernels.launch(&rig.queue, 1, mixed::First { x }) }.enqueue().unwrap();
        unsafe { kernels.launch(&rig.queue, 1, mixed::Third { x }) }.enqueue().unwrap();
        assert_eq!(rig.contents(x), [mixed::types::Pair::new(1, 3)]);
    });
}

#[test]
fn oclgrind_quotes_the_line_of_a_fault() {
    const IN_CHILD: &str = "TYPED_TEST_CHILD";
    on_each_device(|rig| {
        if !SIMULATES.affects(&rig.device) {
            return skip("only Oclgrind reports a fault");
        }
        if env::var_os(IN_CHILD).is_some() {
            let (kernels, x) = (faulty::Kernels::build(&rig.context).unwrap(), &rig.buffer(&[0]));
            return unsafe { kernels.launch(&rig.queue, 1, faulty::Overrun { x }) }.wait().unwrap();
        }
        let mut child = command(env::current_exe().unwrap());
        child.args(["--exact", thread::current().name().unwrap()]).env(IN_CHILD, "1");
        let stderr = Ran::of(&mut child).stderr;
        let report = Vec::from_iter(stderr.split_whitespace()).join(" ");
        for quote in [
            "At line 4 (column 12) of kernels/faulty.cl: // x[FAR] = 1;",
            "// x[FAR + 1] = 2; (kernels/lib/faulty.h:2)",
        ] {
            assert!(report.contains(quote), "{report}");
        }
    });
}
