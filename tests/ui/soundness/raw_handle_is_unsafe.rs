use cl_runtime::{RawHandle, kind};

struct Wild;

impl RawHandle<kind::Device> for Wild {
    fn raw_handle(&self) -> *mut std::ffi::c_void {
        8 as _
    }
}

fn main() {}
