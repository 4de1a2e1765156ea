use cl_property_tests::recording::{CLOVER, NVIDIA, Recording};
use cl_runtime::{Entry, Properties, PropertyMap, info};
use serde_json::json;

use crate::every_query::EveryQuery;

/// Clover promises this through `cl_khr_fp64`, but its recording lacks the reply.
const NOT_RECORDED: &str = "CL_DEVICE_DOUBLE_FP_CONFIG";

/// The platform's and the device's part of the map.
pub fn read(recording: Recording) -> PropertyMap {
    let mut map = EveryQuery(recording).properties();
    map.retain(|key, _| {
        ["CL_PLATFORM_", "CL_DEVICE_", "CL_DRIVER_"].iter().any(|p| key.starts_with(p))
    });
    map
}

#[test]
fn every_recorded_reply_decodes_and_nothing_else_is_asked() {
    for table in [NVIDIA, CLOVER] {
        let recording = Recording::parse(table);
        let map = read(recording.clone());
        for (key, entry) in &map {
            match (recording.replies.get(&info::find(key).unwrap().id), entry) {
                (Some(Ok(_)), Entry::Value(_)) | (None, Entry::Unsupported) => {}
                (Some(Err(status)), Entry::Error(error)) => {
                    assert_eq!(error.status(), Some(*status))
                }
                (None, Entry::Error(_)) if table == CLOVER && key == NOT_RECORDED => {}
                (reply, entry) => panic!("{key}: {reply:?} became {entry:?}"),
            }
        }
        assert_eq!(map.values().count(), recording.replies.values().flatten().count());
    }
}

#[track_caller]
fn assert_includes(map: &PropertyMap, expected: serde_json::Value) {
    for (key, expected) in expected.as_object().unwrap() {
        assert_eq!(&json!(map.get(key).expect(key)), expected, "{key}");
    }
}

#[test]
fn nvidia_has_the_expected_values() {
    let map = read(Recording::parse(NVIDIA));
    assert_includes(
        &map,
        json!({
            "CL_PLATFORM_NAME": "NVIDIA CUDA",
            "CL_PLATFORM_NUMERIC_VERSION": "3.0.0",
            "CL_PLATFORM_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR": ["CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR"],
            "CL_PLATFORM_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR": [],
            "CL_DEVICE_NAME": "NVIDIA H200",
            "CL_DRIVER_VERSION": "580.178.04",
            "CL_DEVICE_TYPE": ["CL_DEVICE_TYPE_GPU"],
            "CL_DEVICE_MAX_COMPUTE_UNITS": 132,
            "CL_DEVICE_MAX_WORK_ITEM_SIZES": [1024, 1024, 64],
            "CL_DEVICE_GLOBAL_MEM_SIZE": 150_109_880_320u64,
            "CL_DEVICE_GLOBAL_MEM_CACHE_TYPE": "CL_READ_WRITE_CACHE",
            "CL_DEVICE_IMAGE_SUPPORT": true,
            "CL_DEVICE_OPENCL_C_VERSION": "OpenCL C 1.2",
            "CL_DEVICE_OPENCL_C_ALL_VERSIONS": [
                { "name": "OpenCL C", "version": "1.0.0" },
                { "name": "OpenCL C", "version": "1.1.0" },
                { "name": "OpenCL C", "version": "1.2.0" },
                { "name": "OpenCL C", "version": "3.0.0" },
            ],
            "CL_DEVICE_BUILT_IN_KERNELS": [],
            "CL_DEVICE_PARTITION_PROPERTIES": [],
            "CL_DEVICE_PARTITION_TYPE": [],
            "CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES": [],
            "CL_DEVICE_PARENT_DEVICE": null,
            "CL_DEVICE_UUID": "000102030405060708090a0b0c0d0e0f",
            "CL_DEVICE_PCI_BUS_INFO_KHR": "0000:00:06.0",
            "CL_DEVICE_WARP_SIZE_NV": 32,
        }),
    );
    let errors = json!({
        "CL_PLATFORM_SEMAPHORE_TYPES_KHR": "CL_INVALID_VALUE",
        "CL_DEVICE_SEMAPHORE_TYPES_KHR": "CL_INVALID_VALUE",
    });
    assert_eq!(json!(map)["errors"], errors);
}

#[test]
fn clover_has_the_expected_values() {
    let map = read(Recording::parse(CLOVER));
    assert_includes(
        &map,
        json!({
            "CL_PLATFORM_EXTENSIONS": ["cl_khr_icd"],
            "CL_DEVICE_NAME": "llvmpipe (LLVM 15.0.6, 256 bits)",
            "CL_DEVICE_TYPE": ["CL_DEVICE_TYPE_CPU"],
            "CL_DEVICE_SINGLE_FP_CONFIG": ["CL_FP_INF_NAN", "CL_FP_ROUND_TO_NEAREST"],
            "CL_DEVICE_GLOBAL_MEM_CACHE_TYPE": "CL_NONE",
            "CL_DEVICE_QUEUE_PROPERTIES": ["CL_QUEUE_PROFILING_ENABLE"],
            "CL_DEVICE_OPENCL_C_VERSION": "OpenCL C 1.1",
            "CL_DEVICE_NUMERIC_VERSION_KHR": "1.1.0",
            "CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR": "1.1.0",
        }),
    );
    assert!(map.errors().map(|(key, _)| key).eq([NOT_RECORDED]));
    assert_eq!(map.entry("CL_DEVICE_LINKER_AVAILABLE"), Some(&Entry::Unsupported));
}
