//! Listing platforms and their devices.

use std::ptr;

use crate::error::{Error, Result, Status};
use crate::ffi::{self, Raw};
use crate::sync::{Mutex, Rank};
use crate::types::DeviceType;

/// The most platforms, or devices of one platform, that we believe in.
const MAX_COUNT: u32 = 4096;

/// For `Fault::DiscoveryRaces`.
static DISCOVERY: Mutex<()> = Mutex::new(Rank::Leaf, ());

pub(super) fn platforms() -> Result<Vec<Raw>> {
    let _alone = DISCOVERY.lock();
    // SAFETY: `list` passes a buffer with that much room.
    list("platforms", |room, out, count| unsafe { ffi::clGetPlatformIDs(room, out, count) })
}

/// # Safety
/// `platform` is a platform's handle.
pub(super) unsafe fn devices(platform: Raw) -> Result<Vec<Raw>> {
    let _alone = DISCOVERY.lock();
    let of_type = |types: u64| {
        // SAFETY: the caller vouches for the platform, and `list` for the buffer.
        list("devices", |room, out, count| unsafe {
            ffi::clGetDeviceIDs(platform, types, room, out, count)
        })
    };
    // `CL_DEVICE_TYPE_ALL` leaves custom devices out, and there is Fault::AllTypesAreRejected.
    let (mut devices, other_types) = match of_type(opencl_sys::CL_DEVICE_TYPE_ALL) {
        Ok(devices) => (devices, DeviceType::CUSTOM),
        Err(error) if error.status() == Some(Status::INVALID_DEVICE_TYPE) => {
            let types = DeviceType::CPU | DeviceType::GPU | DeviceType::ACCELERATOR;
            (Vec::new(), types | DeviceType::CUSTOM | DeviceType::DEFAULT)
        }
        Err(error) => return Err(error),
    };
    for one_type in other_types {
        let mut found = of_type(one_type.bits()).unwrap_or_default();
        found.retain(|device| !devices.contains(device));
        devices.append(&mut found);
    }
    Ok(devices)
}

/// Asks for a count and then for that many handles.
pub(super) fn list(
    what: &str,
    call: impl Fn(u32, *mut Raw, *mut u32) -> Result<()>,
) -> Result<Vec<Raw>> {
    // A platform without devices may leave the count unwritten.
    let mut count = 0;
    if let Err(error) = call(0, ptr::null_mut(), &mut count) {
        return match error.status() {
            Some(Status::PLATFORM_NOT_FOUND_KHR | Status::DEVICE_NOT_FOUND) => Ok(Vec::new()),
            _ => Err(error),
        };
    }
    if count > MAX_COUNT {
        let message = format!("the driver claims {count} {what}, over the limit of {MAX_COUNT}");
        return Err(Error::Other(message));
    }
    let mut handles = vec![Raw::NULL; count as usize];
    if count > 0 {
        call(count, handles.as_mut_ptr(), &mut count)?;
    }
    handles.retain(|handle| *handle != Raw::NULL);
    Ok(handles)
}
