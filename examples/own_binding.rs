//! A tiny binding that loads OpenCL itself, and gets its accessors from the macros. It needs only
//! `InfoSource`, so it would also build with `default-features = false`.

use std::error::Error;
use std::ffi::c_void;
use std::ptr::null_mut;

use cl_runtime::{InfoSource, Properties, Status, cl_property, cl_query, kind};
use libloading::{Library, Symbol};

type Handle = *mut c_void;
type GetPlatformIds = unsafe extern "system" fn(u32, *mut Handle, *mut u32) -> i32;
type GetDeviceIds = unsafe extern "system" fn(Handle, u64, u32, *mut Handle, *mut u32) -> i32;
type GetDeviceInfo = unsafe extern "system" fn(Handle, u32, usize, *mut u8, *mut usize) -> i32;

// A vendor's query that the binding declares for itself.
cl_query!(CL_DEVICE_LANES_NV: kind::Device = 0x4003, u32, needs "cl_nv_device_attribute_query");

#[cl_property("CL_DEVICE_NAME")]
#[cl_property("CL_DEVICE_MAX_WORK_ITEM_SIZES")]
#[cl_property(self::CL_DEVICE_LANES_NV, name = lanes)]
struct Device<'library> {
    handle: Handle,
    get_info: Symbol<'library, GetDeviceInfo>,
}

impl InfoSource<kind::Device> for Device<'_> {
    fn read_info(&self, id: u32, out: &mut [u8]) -> Result<usize, Status> {
        let (mut size, value) = (0, if out.is_empty() { null_mut() } else { out.as_mut_ptr() });
        // SAFETY: the handle came from this library, and `value` has that much room.
        match unsafe { (self.get_info)(self.handle, id, out.len(), value, &mut size) } {
            0 => Ok(size),
            code => Err(Status::new(code)),
        }
    }
}

fn first_device(library: &Library) -> Result<Device<'_>, Box<dyn Error>> {
    const ALL_TYPES: u64 = 0xFFFF_FFFF;
    let (mut platforms, mut handle) = ([null_mut(); 16], null_mut());
    // SAFETY: the types are those of OpenCL's header, and each call passes its buffer's length.
    unsafe {
        library.get::<GetPlatformIds>("clGetPlatformIDs")?(16, platforms.as_mut_ptr(), null_mut());
        let get_devices = library.get::<GetDeviceIds>("clGetDeviceIDs")?;
        let mut listed = platforms.into_iter().filter(|platform| !platform.is_null());
        listed
            .find(|platform| get_devices(*platform, ALL_TYPES, 1, &mut handle, null_mut()) == 0)
            .ok_or("no device")?;
        Ok(Device { handle, get_info: library.get("clGetDeviceInfo")? })
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let name = if cfg!(windows) { "OpenCL.dll" } else { "libOpenCL.so.1" };
    // SAFETY: this is the system's OpenCL loader. It is never unloaded, which drivers do not survive.
    let device = first_device(Box::leak(Box::new(unsafe { Library::new(name) }?)))?;
    let map = device.properties();
    print!("{map}");
    match map.get("CL_DEVICE_LANES_NV") {
        Some(_) => println!("A warp has {} lanes.", device.lanes()?),
        None => println!("{} does not have NVIDIA's query.", device.name()?),
    }
    assert_eq!(map.errors().count(), 0);
    Ok(())
}
