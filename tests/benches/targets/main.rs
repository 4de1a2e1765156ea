//! Prints one table, with each figure beside its peers and its target. An argument chooses parts.

mod build;
mod cache;
mod commands;
mod cures;
mod everyday;
mod memory;
mod merge;
mod obvious;
mod page;
mod profiler;
mod queries;
mod report;
mod table;
mod trace;
mod typed;
mod typedefs;

use cl_property_tests::by_hand;
use cl_property_tests::programs::command;
use cl_runtime::Device;

const PARTS: [(&str, fn()); 18] = [
    ("obvious", obvious::run),
    ("queries", queries::run),
    ("commands", commands::run),
    ("memory", memory::run),
    ("everyday", everyday::run),
    ("cache", cache::run),
    ("typed", typed::run),
    ("typedefs", typedefs::run),
    ("profiler", profiler::run),
    ("trace", trace::run),
    ("trace-growth", trace::growth),
    ("cures", cures::run),
    ("merge", merge::run),
    ("page", page::run),
    ("report", report::run),
    ("profiler-memory", profiler::memory),
    ("trace-memory", trace::memory),
    ("build", build::run),
];

const ONLY_PART: &str = "BENCH_PART";

fn main() {
    if let Ok(name) = std::env::var(ONLY_PART) {
        return PARTS.iter().find(|(part, _)| *part == name).unwrap().1();
    }
    let names: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let known = PARTS.map(|(name, _)| name);
    assert!(names.iter().all(|name| known.contains(&&**name)), "the parts are {known:?}");

    let [best, launcher] =
        [Device::best().unwrap(), by_hand::device()].map(|it| it.name().unwrap());
    println!("On {best}. Profiled and traced launches are on {launcher}.\n");
    table::print_headings();
    // Each gets a process, so that no part's heap or threads touch another's figures.
    for part in
        known.iter().filter(|part| names.is_empty() || names.iter().any(|name| name == *part))
    {
        let mut child = command(std::env::current_exe().unwrap());
        // `build_cached` keeps nothing in a process that has changed a driver's variable itself.
        child.envs(cache::DRIVER_CACHES_OFF.into_iter().filter(|_| *part == "cache"));
        let status = child.env(ONLY_PART, part).status();
        assert!(status.unwrap().success(), "{part} failed");
    }
}
