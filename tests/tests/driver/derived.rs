//! `#[derive(InfoSource)]` on the objects of three bindings, and a report in the place of a device.

#![forbid(unsafe_code)]

use cl_runtime::{ClProperties, Device, InfoSource, Properties, Query, RawHandle, Report};
use cl_runtime::{cl_property, info, kind};

use crate::rig::on_each_device;

#[derive(InfoSource)]
#[cl_property("CL_DEVICE_NAME")]
struct Gpu(Device);

#[cl_property("CL_DEVICE_NAME")]
#[derive(InfoSource)]
struct Card {
    _label: String,
    #[cl_source]
    device: opencl3::device::Device,
}

#[derive(InfoSource)]
#[cl_property("CL_DEVICE_NAME")]
#[cl_property("CL_DEVICE_SPIRV_EXTENSIONS_KHR")]
struct Any<S: Clone, const N: usize = 0>(S);

#[derive(InfoSource)]
#[cl_property("CL_EVENT_COMMAND_TYPE")]
#[cl_property("CL_PROFILING_COMMAND_END")]
#[cl_property("CL_PROFILING_COMMAND_COMPLETE")]
struct Step<'a>(&'a cl_runtime::Event);

#[derive(ClProperties, Debug, PartialEq)]
struct Limits {
    #[cl_property("CL_DEVICE_LOCAL_MEM_SIZE")]
    local: u64,
    #[cl_property("CL_DEVICE_WARP_SIZE_NV")]
    warp: Option<u32>,
    #[cl_property("CL_DEVICE_SPIRV_EXTENSIONS_KHR")]
    spirv: Option<Vec<String>>,
}

#[test]
fn a_wrapper_answers_as_its_field_does() {
    on_each_device(|rig| {
        let (device, name) = (&rig.device, rig.device.name());
        let theirs = opencl3::device::Device::new(RawHandle::<kind::Device>::raw_handle(device));
        assert_eq!(Gpu(device.clone()).name(), name);
        assert_eq!(Card { _label: String::new(), device: theirs }.name(), name);
        assert_eq!(Limits::query(&Any::<_>(theirs)), Limits::query(device));

        // Only the event knows its device, and so which of its queries exist.
        let event = rig.event();
        let (all, wrapped) =
            (event.timestamps().map(|it| it.properties()), Step(&event).properties());
        assert_eq!(Step(&event).command_type(), event.command_type());
        for key in ["CL_PROFILING_COMMAND_END", "CL_PROFILING_COMMAND_COMPLETE"] {
            assert!(
                all.as_ref().is_err() || all.as_ref().unwrap().entry(key) == wrapped.entry(key),
                "{key}"
            );
        }
        assert_eq!(wrapped.errors().count(), 0);
    });
    let platforms = ocl::Platform::list().into_iter();
    let theirs = platforms.flat_map(|platform| ocl::Device::list_all(platform).unwrap_or_default());
    let names = Vec::from_iter(theirs.map(|device| Any::<_>(device).name()));
    assert_eq!(names, Vec::from_iter(crate::devices().iter().map(Device::name)));
}

#[test]
fn a_saved_device_answers_as_the_live_one() {
    let file = tempfile::NamedTempFile::new().unwrap();
    serde_json::to_writer(&file, &Report::collect()).unwrap();
    let report = Report::open(&file).unwrap();
    let (live, saved) =
        (Device::select().all().unwrap(), Device::select().all_in(&report).unwrap());
    assert_eq!(live.len(), saved.len());
    for (live, saved) in live.iter().zip(saved) {
        assert_eq!(info::CL_DEVICE_NAME::read(saved), live.name());
        assert_eq!(Limits::query(saved), Limits::query(live));
    }
}
