use cl_property_tests::programs::{example, stdout_of};
use cl_runtime::types::{DeviceType, Version};
use cl_runtime::{Device, Platform, info};

use crate::devices;
use crate::rig::assert_refused;

#[test]
fn each_device_can_be_chosen_by_what_it_is() {
    for device in devices() {
        let units = device.max_compute_units().unwrap();
        let chosen = Device::select()
            .of_type(device.device_type().unwrap())
            .vendor(&device.vendor().unwrap().to_uppercase())
            .name(&device.name().unwrap().to_lowercase())
            .min_version(Version::new(1, 1))
            .extension(&device.extensions().unwrap()[0])
            .property(info::CL_DEVICE_MAX_COMPUTE_UNITS, move |own| *own == units);
        assert!(chosen.all().unwrap().contains(&device));
    }
}

#[test]
fn the_best_device_is_a_gpu_or_else_has_the_most_compute_units() {
    let rank = |device: &Device| {
        (
            device.device_type().unwrap().contains(DeviceType::GPU),
            device.max_compute_units().unwrap(),
        )
    };
    assert_eq!(Some(rank(&Device::best().unwrap())), devices().iter().map(rank).max());
}

#[test]
fn when_nothing_matches_each_device_is_listed_with_its_reasons() {
    let selector = || Device::select().extension("cl_acme_none").min_version(Version::new(9, 0));
    for device in devices() {
        let line = format!(
            "{}: it lacks cl_acme_none; CL_DEVICE_VERSION is OpenCL",
            device.name().unwrap()
        );
        assert_refused(selector().best(), &[&line, "not OpenCL 9.0 or later"]);
    }
}

#[test]
fn the_environment_overrides_the_choice() {
    let mut chosen = Vec::new();
    for (p, platform) in Platform::all().unwrap().iter().enumerate() {
        for (d, device) in platform.devices().unwrap().iter().enumerate() {
            let name = device.name().unwrap();
            for words in [format!("{p}.{d}"), name.to_uppercase()] {
                let output = stdout_of(example("vector_add").env("CL_RUNTIME_DEVICE", words));
                assert!(output.contains(&format!("On {name}\n")), "{output}");
            }
            chosen.push(device.clone());
        }
    }
    assert_eq!(chosen, devices());
    let output = example("vector_add").env("CL_RUNTIME_DEVICE", "abacus").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("CL_RUNTIME_DEVICE is \"abacus\""));
}
