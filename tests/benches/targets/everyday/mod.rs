//! Everyday operations as a newcomer writes them, beside opencl3, ocl and pyopencl.

// Each peer's call stays inside its own memory and the host's, and ends before either is dropped.
#![allow(clippy::undocumented_unsafe_blocks)]

mod awaited;
mod bindings;
mod images;
mod maps;
mod profiles;
mod properties;
mod python;
mod race;
mod rects;
mod sub_buffers;
mod svm;

use self::bindings::Bindings;
use self::race::{LARGE, Race, SMALL};

/// Limits the part to the jobs whose names contain this variable's value.
const ONLY_JOB: &str = "BENCH_JOB";

type SizedJob = fn(&Race<'_>);

const SIZED_JOBS: [(&str, SizedJob); 6] = [
    ("maps", maps::run),
    ("images", images::run),
    ("rects", rects::run),
    ("svm", svm::run),
    ("awaited", awaited::run),
    ("sub-buffers", sub_buffers::run),
];

pub fn run() {
    let only = std::env::var(ONLY_JOB).unwrap_or_default();
    let bindings = Bindings::new();
    for (_, job) in SIZED_JOBS.iter().filter(|(name, _)| name.contains(&only)) {
        for size in [SMALL, LARGE] {
            job(&Race::new(&bindings, size));
        }
    }
    if "properties".contains(&only) {
        properties::run(&bindings);
    }
    if "profiles".contains(&only) {
        profiles::run();
    }
}
