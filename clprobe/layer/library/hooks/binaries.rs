//! Follows a binary from the build that gave it to the program that is made from it.

use std::ptr::null_mut;

use cl_profile::collect::digest;

use super::argument::list;
use super::arguments::*;
use super::call::Call;
use super::capture;
use crate::binaries::{BinaryId, Loaded};
use crate::driver::{self, Handle, SUCCESS, Table};
use crate::objects::objects;

/// Notes the binaries that the driver has just written for a query of `CL_PROGRAM_BINARIES`.
pub unsafe fn note_given(it: clGetProgramInfo, call: &Call) {
    let program = it.program;
    // SAFETY: the driver has accepted the program and the list of places. It has filled each place
    // that is not null with a binary of the size that it reports.
    unsafe {
        let Some(places) = list(it.value.cast::<*const u8>(), it.size / size_of::<usize>()) else {
            return;
        };
        let driver = driver::of(program);
        let (devices, sizes) = (driver.devices_of(program), driver.binary_sizes(program));
        // With lists of different lengths, nothing tells which device a binary is for.
        let sizes = sizes.filter(|sizes| sizes.len() == devices.len()).unwrap_or_default();
        for ((device, size), place) in devices.into_iter().zip(sizes).zip(places) {
            let binary =
                list(*place, size).filter(|_| size > 0 && is_built(driver, program, device));
            let Some(binary) = binary.map(BinaryId::of) else { continue };
            objects().note_binary(program, device, binary);
            if call.keeps_inventory() {
                capture::note_binary(program, device, binary);
            }
        }
    }
}

/// Whether the latest build has ended well. Until then a binary may be that of an earlier build.
unsafe fn is_built(driver: &Table, program: Handle, device: Handle) -> bool {
    const BUILD_STATUS: u32 = 0x1181;
    const BUILD_SUCCESS: i32 = 0;
    let mut status = !BUILD_SUCCESS;
    let (size, value, size_out) = (size_of_val(&status), (&raw mut status).cast(), null_mut());
    let ask = clGetProgramBuildInfo { program, device, query: BUILD_STATUS, size, value, size_out };
    // SAFETY: the caller vouches for the objects, and the status has the size that is passed.
    unsafe { ask.send_to(driver) == Some(SUCCESS) && status == BUILD_SUCCESS }
}

/// Notes where the binaries came from that the driver has just made `program` of.
pub unsafe fn note_loaded(it: clCreateProgramWithBinary, program: Handle, call: &Call) {
    let count = it.count as usize;
    // SAFETY: the driver has accepted the lists, and read each binary.
    let (devices, binaries) = unsafe {
        let starts = list(it.binaries.cast::<*const u8>(), count).unwrap_or_default();
        let lengths = list(it.lengths.cast::<usize>(), count).unwrap_or_default();
        let binary = |(start, len): (&*const u8, &usize)| list(*start, *len).unwrap_or_default();
        let binaries = Vec::from_iter(starts.iter().zip(lengths).map(binary));
        (list(it.devices, count).unwrap_or_default(), binaries)
    };
    let ids = Vec::from_iter(binaries.iter().copied().map(BinaryId::of));
    let captured = devices.iter().zip(&ids).filter(|_| call.keeps_inventory());
    let recipes = captured.map(|(device, id)| (*device, capture::noted_recipe(*id))).collect();
    let digest = digest(binaries);
    let mut objects = objects();
    let original_build = objects.recent_builds.that_gave(&ids);
    objects.binaries.insert(program, Loaded { digest, original_build, recipes });
    objects.built_devices.remove(&program);
}
