//! The program carries its sources.

use cl_runtime::cl_kernels;

use crate::rig::*;

#[cl_kernels("kernels/with space/first.cl", "kernels/with space/second.cl")]
mod both {}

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
