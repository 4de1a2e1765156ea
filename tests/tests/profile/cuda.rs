//! CUDA's profiler control against a stand-in for the driver, which logs each call to stdout.

use cl_property_tests::programs::{LIBRARY_PATH, compile_library, example, stdout_of};
use cl_runtime::cuda::{self, Error, OutputMode, Region};

const DRIVER: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
const INSIDE: &str = "WITH_CUDA_STAND_IN";

fn with_stand_in(test: &str, statuses: &str) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    compile_library("cuda.rs", &folder.path().join(DRIVER));
    let mut this = std::process::Command::new(std::env::current_exe().unwrap());
    this.args(["--exact", test]).env(INSIDE, statuses).env(LIBRARY_PATH, folder.path());
    let output = stdout_of(&mut this);
    output.lines().filter_map(|line| Some(line.split_once("called ")?.1.to_owned())).collect()
}

#[test]
fn regions_nest_and_both_modes_reach_the_driver() {
    if std::env::var_os(INSIDE).is_none() {
        let calls = with_stand_in("cuda::regions_nest_and_both_modes_reach_the_driver", "");
        return assert_eq!(
            calls,
            ["start", "start", "initialize a b 0", "stop", "initialize c d 1"]
        );
    }
    let (outer, inner) = (Region::enter().unwrap(), Region::enter().unwrap());
    drop(outer);
    cuda::initialize("a", "b", OutputMode::KeyValue).unwrap();
    drop(inner);
    cuda::initialize("c", "d", OutputMode::Csv).unwrap();
}

#[test]
fn each_context_is_stopped_by_its_own_last_region() {
    if std::env::var_os(INSIDE).is_none() {
        let calls = with_stand_in("cuda::each_context_is_stopped_by_its_own_last_region", "");
        return assert_eq!(calls, ["start", "start", "start", "stop", "stop"]);
    }
    let _outer = Region::enter().unwrap();
    for name in ["same", "other"] {
        let thread = std::thread::Builder::new().name(name.into());
        thread.spawn(|| drop(Region::enter().unwrap())).unwrap().join().unwrap();
    }
}

#[test]
fn each_failure_has_its_own_error() {
    if std::env::var_os(INSIDE).is_none() {
        let calls = with_stand_in("cuda::each_failure_has_its_own_error", "3 201 801 34 999");
        return assert_eq!(calls, ["start", "stop", "initialize a b 1", "start", "start"]);
    }
    assert!(matches!(Region::enter(), Err(Error::NoContext { function: "cuProfilerStart", .. })));
    assert!(matches!(cuda::stop(), Err(Error::NoContext { function: "cuProfilerStop", .. })));
    let initialized = cuda::initialize("a", "b", OutputMode::Csv);
    assert!(matches!(
        initialized,
        Err(Error::NotSupported { function: "cuProfilerInitialize", .. })
    ));
    assert!(matches!(cuda::start(), Err(Error::NoDriver { .. })));
    assert!(matches!(
        cuda::start(),
        Err(Error::Call { function: "cuProfilerStart", code: 999, .. })
    ));
}

#[test]
fn without_cuda_the_example_explains_why_it_cannot_run() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(DRIVER), "not a library").unwrap();
    let output = stdout_of(example("cuda_profiler").env(LIBRARY_PATH, folder.path()));
    assert!(output.contains("no CUDA driver") && output.contains("NVIDIA GPU"), "{output}");
}
