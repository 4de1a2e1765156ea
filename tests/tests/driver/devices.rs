use std::collections::HashSet;
use std::ffi::c_void;

use cl_property_tests::emulation::WineLacks;
use cl_property_tests::raw::{GetInfo, Raw};
use cl_runtime::{
    Device, Entry, InfoSource, Platform, Properties, PropertyMap, RawHandle, Status, Value,
    cl_property, info, kind,
};

use crate::devices;
use crate::faults::REFUSES_SEMAPHORE_TYPES;

/// The usual two calls.
fn raw_read(get_info: GetInfo, handle: *mut c_void, id: u32) -> Result<Vec<u8>, Status> {
    let check = |code| if code == 0 { Ok(()) } else { Err(Status::new(code)) };
    let (mut size, mut words) = (0, vec![0u64; 8192]);
    // SAFETY: the handle is alive, and the buffer is as large as stated.
    unsafe {
        check(get_info(handle, id, 0, std::ptr::null_mut(), &mut size))?;
        assert!(size <= 8 * words.len());
        if size > 0 {
            check(get_info(handle, id, size, words.as_mut_ptr().cast(), std::ptr::null_mut()))?;
        }
    }
    Ok(words.iter().flat_map(|word| word.to_ne_bytes()).take(size).collect())
}

fn assert_matches_raw_reads(map: &PropertyMap, get_info: GetInfo, handle: *mut c_void) {
    assert!(map.values().count() >= 5, "{map:?}");
    for (key, entry) in map.iter().filter(|(_, entry)| **entry != Entry::Unsupported) {
        if key == "CL_DEVICE_EXECUTION_CAPABILITIES" && WineLacks::SIZE_QUERY.rules_out() {
            continue;
        }
        match (entry, raw_read(get_info, handle, info::find(key).unwrap().id)) {
            (Entry::Error(error), Err(status)) => assert_eq!(error.status(), Some(status), "{key}"),
            (Entry::Value(Value::Unsigned(bits) | Value::Flags { bits, .. }), Ok(mut reply)) => {
                reply.resize(8, 0);
                assert!(reply == bits.to_le_bytes() || key.contains("CLOCK_FREQ"), "{key}");
            }
            (Entry::Value(Value::Text(text)), Ok(reply)) => {
                assert_eq!(
                    String::from_utf8_lossy(&reply).trim_matches([' ', '\0']),
                    text,
                    "{key}"
                );
            }
            (Entry::Value(_), Ok(_)) => {}
            (entry, raw) => panic!("{key}: we have {entry:?}, and a raw read {raw:?}"),
        }
    }
}

#[test]
fn values_and_errors_are_the_drivers_own() {
    let raw = Raw::load();
    for device in devices() {
        let platform = device.platform();
        assert_matches_raw_reads(
            &platform.properties(),
            raw.get_platform_info,
            platform.raw_handle(),
        );
        assert_matches_raw_reads(&device.properties(), raw.get_device_info, device.raw_handle());
    }
}

#[test]
fn a_healthy_device_and_its_platform_show_no_error() {
    for device in devices() {
        let maps = [device.properties(), device.platform().properties()];
        let is_ours = |(key, _): &(&str, _)| {
            !key.ends_with("_SEMAPHORE_TYPES_KHR") || !REFUSES_SEMAPHORE_TYPES.rules_out(&device)
        };
        assert_eq!(Vec::from_iter(maps.iter().flat_map(PropertyMap::errors).filter(is_ours)), []);
    }
}

#[test]
fn a_platform_behind_the_loader_names_its_drivers_file() {
    if WineLacks::DRIVER_FILES.rules_out() {
        return;
    }
    for device in devices() {
        let file = device.platform().driver_file().unwrap();
        assert!(std::path::Path::new(&file).is_file() && !file.contains("libOpenCL.so"), "{file}");
    }
}

#[test]
fn platform_and_device_declare_every_query_of_theirs() {
    let device = devices().remove(0);
    let (of_device, of_platform) = (device.properties(), device.platform().properties());
    let is_theirs = |key: &&str| {
        ["CL_PLATFORM_", "CL_DEVICE_", "CL_DRIVER_"].iter().any(|p| key.starts_with(p))
    };
    let expected: HashSet<_> = info::all().map(|query| query.key).filter(is_theirs).collect();
    assert_eq!(of_device.keys().chain(of_platform.keys()).collect::<HashSet<_>>(), expected);
}

#[test]
fn a_wrapper_reads_what_the_device_does() {
    #[cl_property("CL_DEVICE_NAME")]
    #[cl_property("CL_DEVICE_MAX_WORK_ITEM_SIZES")]
    struct Gpu(opencl3::device::Device);

    // SAFETY: root devices live as long as the process.
    unsafe impl RawHandle<kind::Device> for Gpu {
        fn raw_handle(&self) -> *mut c_void {
            self.0.id()
        }
    }

    for device in devices() {
        let gpu = Gpu(opencl3::device::Device::new(device.raw_handle()));
        assert_eq!(gpu.name().unwrap(), gpu.0.name().unwrap().trim());
        assert_eq!(gpu.max_work_item_sizes().unwrap(), gpu.0.max_work_item_sizes().unwrap());
    }
}

#[test]
fn a_misaligned_buffer_is_filled_too() {
    for device in devices() {
        let mut buffer = [0u8; 16];
        let start = buffer.as_ptr().align_offset(8) + 1;
        let out = &mut buffer[start..start + 4];
        assert_eq!(device.read_info(info::find("CL_DEVICE_ADDRESS_BITS").unwrap().id, out), Ok(4));
        assert_eq!(out, device.address_bits().unwrap().to_ne_bytes());
    }
}

#[test]
fn threads_that_enumerate_at_once_find_the_same_devices() {
    let threads: Vec<_> = (0..8).map(|_| std::thread::spawn(Device::all)).collect();
    for thread in threads {
        assert_eq!(thread.join().unwrap().unwrap(), devices());
    }
    let listed = Platform::all().unwrap();
    assert!(devices().iter().all(|device| listed.contains(&device.platform())));
}
