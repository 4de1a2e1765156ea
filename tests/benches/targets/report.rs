//! The whole report, with crash isolation, beside clinfo.

use cl_property_tests::programs::{clprobe, command, stdout_of};

use crate::table::{Contender, compare};

pub fn run() {
    compare(
        "`clprobe info --json`",
        (41, 1),
        &[("clinfo --raw", 0.6), ("clinfo -l", 1.3)],
        &mut [
            Contender::repeating("clprobe info --json", 1, || {
                stdout_of(&mut clprobe(&["info", "--json"]))
            }),
            Contender::repeating("clinfo --raw", 1, || stdout_of(command("clinfo").arg("--raw"))),
            Contender::repeating("clinfo -l", 1, || stdout_of(command("clinfo").arg("-l"))),
        ],
    );
}
