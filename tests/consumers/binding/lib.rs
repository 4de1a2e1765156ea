//! A binding that re-exports the macros.

pub use cl_runtime as reflect;
pub use cl_runtime::{ClProperties, Properties, cl_properties, cl_property, cl_query};

pub fn tiny(out: &mut [u8]) -> Result<usize, reflect::Status> {
    out.get_mut(..5).ok_or(reflect::Status::INVALID_VALUE)?.copy_from_slice(b"Tiny\0");
    Ok(5)
}
