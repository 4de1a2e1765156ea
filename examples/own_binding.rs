//! A tiny binding that loads OpenCL itself, and gets its accessors from the macros. It needs only
//! `InfoSource`, so it would also build with `default-features = false`. The accessors of `Device` have
//! the binding's own types, and that struct implements no trait of cl-runtime.

use std::error::Error;
use std::ffi::c_void;
use std::fmt;
use std::ptr::null_mut;

use cl_runtime::{InfoSource, Status, cl_properties, cl_property, cl_query, kind};
use libloading::{Library, Symbol};

type Handle = *mut c_void;
type GetPlatformIds = unsafe extern "system" fn(u32, *mut Handle, *mut u32) -> i32;
type GetDeviceIds = unsafe extern "system" fn(Handle, u64, u32, *mut Handle, *mut u32) -> i32;
type GetDeviceInfo = unsafe extern "system" fn(Handle, u32, usize, *mut u8, *mut usize) -> i32;

// A vendor's query that the binding declares for itself.
cl_query!(CL_DEVICE_LANES_NV: kind::Device = 0x4003, u32, needs "cl_nv_device_attribute_query");

struct Device<'library> {
    handle: Handle,
    get_info: Symbol<'library, GetDeviceInfo>,
}

#[cl_properties(source = Info(self), map_err = ClError::new, no_map)]
impl Device<'_> {
    #[cl_property("CL_DEVICE_NAME")]
    fn name(&self) -> Result<String, ClError>;

    #[cl_property("CL_DEVICE_TYPE", raw)]
    fn type_bits(&self) -> Result<u64, ClError>;

    #[cl_property("CL_DEVICE_LOCAL_MEM_SIZE", into)]
    fn local_memory(&self) -> Result<Kibibytes, ClError>;

    #[cl_property(self::CL_DEVICE_LANES_NV)]
    fn lanes(&self) -> Result<Option<u32>, ClError>;
}

struct Kibibytes(u64);

impl From<u64> for Kibibytes {
    fn from(bytes: u64) -> Self {
        Self(bytes / 1024)
    }
}

#[derive(Debug)]
struct ClError(i32);

impl ClError {
    fn new(error: cl_runtime::Error) -> Self {
        Self(error.status().unwrap_or(Status::INVALID_VALUE).code())
    }
}

impl fmt::Display for ClError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "OpenCL error {}", self.0)
    }
}

impl Error for ClError {}

/// What the accessors read from.
struct Info<'a>(&'a Device<'a>);

impl InfoSource<kind::Device> for Info<'_> {
    fn read_info(&self, id: u32, out: &mut [u8]) -> Result<usize, Status> {
        let (mut size, value) = (0, if out.is_empty() { null_mut() } else { out.as_mut_ptr() });
        // SAFETY: the handle came from this library, and `value` has that much room.
        match unsafe { (self.0.get_info)(self.0.handle, id, out.len(), value, &mut size) } {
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
    println!("CL_DEVICE_NAME: {}", device.name()?);
    println!("CL_DEVICE_TYPE: {:#x}", device.type_bits()?);
    println!("A work-group has {} KiB of local memory.", device.local_memory()?.0);
    match device.lanes()? {
        Some(lanes) => println!("A warp has {lanes} lanes."),
        None => println!("The device does not have NVIDIA's query."),
    }
    Ok(())
}
