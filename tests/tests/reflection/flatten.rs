//! `flatten`, in each of the three forms.

use cl_property_tests::recording::{NVIDIA, Recording};
use cl_runtime::{
    ClProperties, InfoSource, Properties, Result, Status, cl_properties, cl_property,
};

#[derive(ClProperties, Debug, PartialEq)]
struct WorkLimits {
    #[cl_property("CL_DEVICE_MAX_COMPUTE_UNITS")]
    cores: u32,
    #[cl_property("CL_DEVICE_WARP_SIZE_NV")]
    warp: Option<u32>,
}

const LIMITS: WorkLimits = WorkLimits { cores: 132, warp: Some(32) };

const MAP: &str =
    "CL_DEVICE_NAME: NVIDIA H200\nCL_DEVICE_MAX_COMPUTE_UNITS: 132\nCL_DEVICE_WARP_SIZE_NV: 32\n";

#[test]
fn snapshots_nest_and_share_one_check_of_support() {
    #[derive(ClProperties)]
    struct Named<T> {
        #[cl_property("CL_DEVICE_NAME")]
        name: String,
        #[cl_property(flatten)]
        limits: T,
    }

    #[derive(ClProperties)]
    struct All(#[cl_property(flatten)] Named<WorkLimits>, #[cl_property(flatten)] WorkLimits);

    let source = Recording::parse(NVIDIA);
    let all = All::query(&source).unwrap();
    assert_eq!((&all.0.limits, &all.1), (&LIMITS, &LIMITS));
    assert_eq!(all.properties().to_string(), MAP);
    assert_eq!(source.times_asked("CL_DEVICE_EXTENSIONS"), 1);
}

#[test]
fn a_wrapper_reads_the_snapshot_and_its_map_survives_a_failure() {
    #[derive(InfoSource)]
    #[cl_property("CL_DEVICE_NAME")]
    #[cl_property(flatten = WorkLimits)]
    struct Gpu<S>(S);

    let gpu = Gpu(Recording::parse(NVIDIA));
    assert_eq!(gpu.work_limits(), Ok(LIMITS));
    assert_eq!(gpu.properties().to_string(), MAP);

    let broken = Gpu(gpu.0.refusing("CL_DEVICE_MAX_COMPUTE_UNITS", Status::OUT_OF_RESOURCES));
    assert!(broken.work_limits().is_err());
    assert_eq!(broken.properties().to_string(), MAP.replace("132", "<error: CL_OUT_OF_RESOURCES>"));
}

#[test]
fn a_method_flattens_a_snapshot_or_what_its_body_returns() {
    #[derive(InfoSource)]
    struct Card(Recording);

    #[cl_properties]
    impl Card {
        #[cl_property("CL_DEVICE_NAME")]
        fn name(&self) -> Result<String>;
        #[cl_property(flatten)]
        fn limits(&self) -> Result<WorkLimits>;
    }

    struct Host(Card);

    #[cl_properties]
    impl Host {
        #[cl_property(flatten)]
        fn card(&self) -> &Card {
            &self.0
        }
    }

    let host = Host(Card(Recording::parse(NVIDIA)));
    assert_eq!(host.card().limits(), Ok(LIMITS));
    assert_eq!(host.properties().to_string(), MAP);
}
