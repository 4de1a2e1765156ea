//! The runtime's objects on `stand_ins/framework.rs`, which answers as drivers that cannot run here.

use std::process::Command;

use cl_property_tests::programs::{compile_library, stdout_of};
use cl_property_tests::recording::{Recording, revisions};
use cl_runtime::types::{ControlledTerminationArm, SchedulingControlsArm};
use cl_runtime::{Context, Device, Entry, Error, Kernel, Program, Properties, Queue, UserEvent};

/// Runs the calling test again for each case, in a process whose driver gives the case's replies.
fn on_stand_in<T>(cases: &[(Recording, T)], test: impl Fn(&Device, &T)) {
    if let Ok(index) = std::env::var("CASE") {
        return test(&Device::all().unwrap()[0], &cases[index.parse::<usize>().unwrap()].1);
    }
    let folder = tempfile::tempdir().unwrap();
    let library = folder.path().join("libframework.so");
    compile_library("framework.rs", &library);
    for (index, (recording, _)) in cases.iter().enumerate() {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["--exact", std::thread::current().name().unwrap()]);
        child.env("CASE", index.to_string()).env("REPLIES", replies(recording));
        assert!(stdout_of(child.env("CL_RUNTIME_LIBRARY", &library)).contains("1 passed"));
    }
}

/// The value of the stand-in's `REPLIES`.
pub fn replies(recording: &Recording) -> String {
    String::from_iter(recording.replies.iter().map(|(id, reply)| {
        let hex = String::from_iter(reply.iter().flatten().map(|byte| format!("{byte:02x}")));
        format!("{id}={hex} ")
    }))
}

fn device(version: &str, extensions: &str) -> Recording {
    Recording::default()
        .with("CL_DEVICE_VERSION", version)
        .with("CL_DEVICE_EXTENSIONS", extensions)
        .with("CL_KERNEL_NUM_ARGS", 0u32.to_ne_bytes())
}

fn kernel_on(device: &Device) -> Kernel {
    Program::build(&Context::new(device).unwrap(), "", "").unwrap().kernel("any").unwrap()
}

fn outcome(object: &impl Properties, key: &str) -> String {
    match object.properties().entry(key).unwrap() {
        Entry::Value(value) => value.to_string(),
        Entry::Unsupported => "unsupported".into(),
        Entry::Error(_) => "error".into(),
    }
}

#[test]
fn amd_answers_sub_group_queries_by_its_platforms_version() {
    let amd = |platform, extensions| {
        device("OpenCL 2.0 ", extensions)
            .with("CL_PLATFORM_VERSION", platform)
            .with("CL_DEVICE_MAX_NUM_SUB_GROUPS", 4u32.to_ne_bytes())
            .with("CL_KERNEL_MAX_NUM_SUB_GROUPS", 4usize.to_ne_bytes())
            .with("CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE", 64usize.to_ne_bytes())
    };
    let cases = [
        (amd("OpenCL 2.1 AMD-APP", "cl_khr_subgroups"), (Some(64), "4")),
        (amd("OpenCL 2.0 AMD-APP", "cl_khr_subgroups"), (None, "unsupported")),
        (amd("OpenCL 2.1 AMD-APP", ""), (None, "unsupported")),
    ];
    on_stand_in(&cases, |device, (size, count)| {
        let kernel = kernel_on(device);
        let group = kernel.work_group_info(device).unwrap();
        assert_eq!(group.max_sub_group_size_for_ndrange(&[256]).ok(), *size);
        assert_eq!(outcome(&group, "CL_KERNEL_MAX_NUM_SUB_GROUPS"), *count);
        // The device itself promised nothing.
        assert_eq!(outcome(&group, "CL_KERNEL_COMPILE_NUM_SUB_GROUPS"), "unsupported");
        assert_eq!(outcome(device, "CL_DEVICE_MAX_NUM_SUB_GROUPS"), "unsupported");
    });
}

#[test]
fn a_kernels_query_follows_its_devices_revision_and_capability() {
    const KEY: &str = "CL_KERNEL_MAX_WARP_COUNT_ARM";
    let mali = |revision, controls: SchedulingControlsArm| {
        device("OpenCL 3.0", "cl_arm_scheduling_controls")
            .with(
                "CL_DEVICE_EXTENSIONS_WITH_VERSION",
                revisions("cl_arm_scheduling_controls", revision),
            )
            .with("CL_DEVICE_SCHEDULING_CONTROLS_CAPABILITIES_ARM", controls.bits().to_ne_bytes())
    };
    let throttling = SchedulingControlsArm::WARP_THROTTLING;
    let cases = [
        (mali([0, 3, 0], throttling), "unsupported"),
        (mali([0, 4, 0], !throttling), "unsupported"),
        (mali([0, 4, 0], throttling), "error"),
        (mali([0, 4, 0], throttling).with(KEY, 16u32.to_ne_bytes()), "16"),
    ];
    on_stand_in(&cases, |device, expected| assert_eq!(outcome(&kernel_on(device), KEY), *expected));
}

#[test]
fn an_events_query_follows_its_devices_capability() {
    let mali = |bits: ControlledTerminationArm| {
        device("OpenCL 3.0", "cl_arm_controlled_kernel_termination")
            .with("CL_DEVICE_CONTROLLED_TERMINATION_CAPABILITIES_ARM", bits.bits().to_ne_bytes())
    };
    let query = ControlledTerminationArm::QUERY;
    on_stand_in(&[(mali(!query), "unsupported"), (mali(query), "error")], |device, expected| {
        let gate = UserEvent::new(&Context::new(device).unwrap()).unwrap();
        assert_eq!(outcome(&*gate, "CL_EVENT_COMMAND_TERMINATION_REASON_ARM"), *expected);
    });
}

#[test]
fn an_intel_gpus_queue_and_context_have_their_extensions_queries() {
    let arc = device("OpenCL 3.0 NEO", "cl_intel_command_queue_families cl_khr_d3d11_sharing")
        .with("CL_QUEUE_FAMILY_INTEL", 2u32.to_ne_bytes())
        .with("CL_QUEUE_INDEX_INTEL", 1u32.to_ne_bytes())
        .with("CL_CONTEXT_D3D10_PREFER_SHARED_RESOURCES_KHR", 1u32.to_ne_bytes())
        .with("CL_CONTEXT_D3D11_PREFER_SHARED_RESOURCES_KHR", 1u32.to_ne_bytes());
    on_stand_in(&[(arc, ())], |device, ()| {
        let context = Context::new(device).unwrap();
        let queue = Queue::new(&context, device).unwrap();
        assert_eq!(
            ["CL_QUEUE_FAMILY_INTEL", "CL_QUEUE_INDEX_INTEL"].map(|key| outcome(&queue, key)),
            ["2", "1"]
        );
        assert_eq!(
            outcome(&context, "CL_CONTEXT_D3D10_PREFER_SHARED_RESOURCES_KHR"),
            "unsupported"
        );
        assert_eq!(outcome(&context, "CL_CONTEXT_D3D11_PREFER_SHARED_RESOURCES_KHR"), "true");
    });
}

#[test]
fn intels_ip_version_is_decoded_in_both_of_its_layouts() {
    let intel =
        |packed: u32| Recording::default().with("CL_DEVICE_IP_VERSION_INTEL", packed.to_ne_bytes());
    let cases = [
        (intel(0x030D_C008), Some("12.55.8")),
        (intel(0x0500_4004), Some("20.1.4")),
        (intel(0x000C_0701), Some("12.7.1")),
        (intel(0x0009_0000), Some("9.0.0")),
        (intel(3), None),
    ];
    on_stand_in(&cases, |device, expected| match device.architecture_intel() {
        Ok(architecture) => assert_eq!(Some(&*architecture.to_string()), *expected),
        Err(error) => {
            assert!(matches!((&error, expected), (Error::Unsupported { .. }, None)), "{error}")
        }
    });
}

#[test]
fn a_handle_is_not_looked_into_without_cl_khr_icd() {
    let apple =
        |extensions| (device("OpenCL 1.2", "").with("CL_PLATFORM_EXTENSIONS", extensions), ());
    on_stand_in(&[apple("cl_APPLE_gl_sharing"), apple("cl_khr_icd_unloadable")], |device, ()| {
        assert_eq!(device.platform().driver_file(), None);
        assert_eq!(device.version().unwrap(), "OpenCL 1.2");
    });
}
