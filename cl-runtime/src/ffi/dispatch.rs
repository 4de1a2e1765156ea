//! A driver's own functions, which neither the loader nor any layer stands in front of.

use std::ffi::c_void;

use super::library::symbol;
use super::{Raw, loader};
use crate::error::{Error, Result};

/// A function's place in the table that `cl_khr_icd` prescribes.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    pub name: &'static str,
    index: usize,
}

impl Slot {
    pub const CREATE_CONTEXT: Self = Self { name: "clCreateContext", index: 4 };
    pub const BUILD_PROGRAM: Self = Self { name: "clBuildProgram", index: 30 };
    pub const GET_PROGRAM_INFO: Self = Self { name: "clGetProgramInfo", index: 32 };
    pub const CREATE_KERNELS: Self = Self { name: "clCreateKernelsInProgram", index: 35 };
    pub const COMPILE_PROGRAM: Self = Self { name: "clCompileProgram", index: 98 };
}

/// The function of the platform's driver. A driver without a table is the library itself.
///
/// # Safety
/// `platform` came from the loader and is new enough to have the function, whose type is `F`.
pub(crate) unsafe fn drivers_own<F: Copy>(platform: Raw, slot: Slot) -> Result<F> {
    let loader = loader().map_err(Error::clone)?;
    // SAFETY: as the caller promises.
    unsafe {
        let address = match loader.table_of_platform(platform) {
            Some(table) => Some(table.0.cast::<*mut c_void>().add(slot.index).read()),
            None => symbol(&loader.library, slot.name),
        };
        let address = address.filter(|address| !address.is_null());
        let address =
            address.ok_or_else(|| Error::Other(format!("the driver lacks {}", slot.name)))?;
        Ok(std::mem::transmute_copy(&address))
    }
}
