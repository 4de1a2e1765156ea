//! Hands a buffer for a query's reply to the driver.

use std::ffi::c_void;
use std::ptr;

use opencl_sys::cl_int;

use crate::error::Status;

/// Calls `get_info` with the last three arguments of a `clGet*Info` function.
#[inline(always)]
pub(crate) fn fill(
    out: &mut [u8],
    get_info: impl Fn(usize, *mut c_void, *mut usize) -> cl_int,
) -> Result<usize, Status> {
    let mut size = 0;
    let code = if out.is_empty() {
        get_info(0, ptr::null_mut(), &mut size)
    } else if out.as_ptr().cast::<u64>().is_aligned() {
        get_info(out.len(), out.as_mut_ptr().cast(), &mut size)
    } else {
        fill_unaligned(out, &mut |room, value| get_info(room, value, &mut size))
    };
    if code == 0 { Ok(size) } else { Err(Status::new(code)) }
}

/// Drivers store whole words through the pointer.
#[cold]
fn fill_unaligned(
    out: &mut [u8],
    get_info: &mut dyn FnMut(usize, *mut c_void) -> cl_int,
) -> cl_int {
    let mut words = vec![0u64; out.len().div_ceil(size_of::<u64>())];
    let code = get_info(out.len(), words.as_mut_ptr().cast());
    out.copy_from_slice(&bytemuck::cast_slice(&words)[..out.len()]);
    code
}
