//! How the layer calls the driver: through a dispatch table, in the order of `CL/cl_icd.h`.

use std::collections::BTreeSet;
use std::ffi::{CStr, c_void};
use std::ptr::null_mut;
use std::sync::OnceLock;

use clprobe_layer::protocol::Function::{self, *};

use crate::system::{self, Library};

pub type Status = i32;
pub const SUCCESS: Status = 0;
pub const INVALID_VALUE: Status = -30;

/// The status of a command that has ended well. Those of failed commands are lower.
pub const COMPLETE: i32 = 0;

/// Any OpenCL object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Handle(*mut c_void);

// SAFETY: OpenCL's objects may be used from any thread.
unsafe impl Send for Handle {}

impl Handle {
    pub const NULL: Self = Self(null_mut());

    #[inline]
    pub fn at(address: usize) -> Self {
        Self(std::ptr::with_exposed_provenance_mut(address))
    }

    #[inline]
    pub fn address(self) -> usize {
        self.0.expose_provenance()
    }

    /// The table that loaders call through, which is the first field of every object.
    ///
    /// # Safety
    /// The handle is null, or an object of a driver.
    pub unsafe fn dispatch(self) -> *mut Entry {
        // SAFETY: the caller vouches for the object.
        unsafe { self.0.cast::<*mut Entry>().as_ref().copied().unwrap_or_default() }
    }
}

/// An entry of a table, whose real type its slot decides.
pub type Entry = Option<unsafe extern "system" fn()>;

#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Table(pub [Entry; 150]);

/// The next layer, or the loader's own way to the drivers.
static BELOW: OnceLock<Table> = OnceLock::new();

/// The drivers' tables that we wrote our hooks into: the address of each, and its original entries.
pub static PATCHED: OnceLock<Vec<(usize, Table)>> = OnceLock::new();

/// Remembers the loader's table, and says whether it has the functions that the layer calls. A
/// second loader's table leads to the same drivers, so the first table is kept.
pub fn set_below(table: Table) -> bool {
    if table.entry(clGetEventProfilingInfo).is_none() {
        return false;
    }
    // We call into the loader and the layers below, even after the program has closed the loader.
    let functions = table.0.iter().flatten().map(|function| *function as *const c_void);
    let files: BTreeSet<_> = functions.filter_map(system::file_of).collect();
    files.iter().for_each(|file| _ = Library::if_loaded(file));
    BELOW.get_or_init(|| table);
    true
}

/// The functions to pass a call about `object` on to.
///
/// # Safety
/// `object` is null, or one that the loader took for an object. A hook is running.
#[inline]
pub unsafe fn of(object: Handle) -> &'static Table {
    let patched = PATCHED.get().map_or(&[][..], Vec::as_slice);
    // SAFETY: the loader has read the same field.
    let own = patched.iter().find(|(table, _)| *table == unsafe { object.dispatch() }.addr());
    let table = own.map(|(_, table)| table).or(BELOW.get());
    // SAFETY: no hook is installed before one of the two is set.
    unsafe { table.or(patched.first().map(|(_, table)| table)).unwrap_unchecked() }
}

/// A `clGet*Info` function and one of its queries, whose value is a `T`.
#[derive(Debug)]
pub struct Query<T>(Function, pub u32, std::marker::PhantomData<T>);

const fn query<T>(function: Function, name: u32) -> Query<T> {
    Query(function, name, std::marker::PhantomData)
}

#[inline]
pub const fn timestamp(name: u32) -> Query<u64> {
    query(clGetEventProfilingInfo, name)
}

pub const PLATFORM_VERSION: Query<String> = query(clGetPlatformInfo, 0x0901);
pub const DEVICE_TYPE: Query<u64> = query(clGetDeviceInfo, 0x1000);
pub const DEVICE_COMPUTE_UNITS: Query<u32> = query(clGetDeviceInfo, 0x1002);
pub const DEVICE_MAX_GROUP_SIZE: Query<usize> = query(clGetDeviceInfo, 0x1004);
pub const DEVICE_MAX_ITEM_SIZES: Query<[usize; 3]> = query(clGetDeviceInfo, 0x1005);
pub const DEVICE_ADDRESS_BITS: Query<u32> = query(clGetDeviceInfo, 0x100d);
pub const DEVICE_MAX_ALLOCATION: Query<u64> = query(clGetDeviceInfo, 0x1010);
/// The most width and height of a 2D image, and the most width, height and depth of a 3D one.
pub const DEVICE_MAX_IMAGE_SIDES: [Query<usize>; 5] = [
    query(clGetDeviceInfo, 0x1011),
    query(clGetDeviceInfo, 0x1012),
    query(clGetDeviceInfo, 0x1013),
    query(clGetDeviceInfo, 0x1014),
    query(clGetDeviceInfo, 0x1015),
];
pub const DEVICE_ALIGNMENT_BITS: Query<u32> = query(clGetDeviceInfo, 0x1019);
pub const DEVICE_GLOBAL_BYTES: Query<u64> = query(clGetDeviceInfo, 0x101f);
pub const DEVICE_LOCAL_BYTES: Query<u64> = query(clGetDeviceInfo, 0x1023);
pub const DEVICE_SHARES_MEMORY: Query<u32> = query(clGetDeviceInfo, 0x1035);
pub const DEVICE_NAME: Query<String> = query(clGetDeviceInfo, 0x102b);
pub const DRIVER_VERSION: Query<String> = query(clGetDeviceInfo, 0x102d);
pub const DEVICE_VERSION: Query<String> = query(clGetDeviceInfo, 0x102f);
const DEVICE_EXTENSIONS_WITH_VERSION: Query<Vec<u8>> = query(clGetDeviceInfo, 0x1060);
pub const CONTEXT_DEVICES: Query<Vec<u8>> = query(clGetContextInfo, 0x1081);
pub const QUEUE_CONTEXT: Query<usize> = query(clGetCommandQueueInfo, 0x1090);
pub const QUEUE_DEVICE: Query<usize> = query(clGetCommandQueueInfo, 0x1091);
pub const QUEUE_PROPERTIES: Query<u64> = query(clGetCommandQueueInfo, 0x1093);
pub const QUEUE_PROPERTIES_ARRAY: Query<Vec<u64>> = query(clGetCommandQueueInfo, 0x1098);
pub const MEM_TYPE: Query<u32> = query(clGetMemObjectInfo, 0x1100);
pub const MEM_FLAGS: Query<u64> = query(clGetMemObjectInfo, 0x1101);
pub const MEM_SIZE: Query<usize> = query(clGetMemObjectInfo, 0x1102);
pub const MEM_PARENT: Query<usize> = query(clGetMemObjectInfo, 0x1107);
pub const MEM_OFFSET: Query<usize> = query(clGetMemObjectInfo, 0x1108);
pub const IMAGE_FORMAT: Query<[u32; 2]> = query(clGetImageInfo, 0x1110);
pub const IMAGE_ELEMENT_SIZE: Query<usize> = query(clGetImageInfo, 0x1111);
pub const IMAGE_ROW_PITCH: Query<usize> = query(clGetImageInfo, 0x1112);
pub const IMAGE_WIDTH: Query<usize> = query(clGetImageInfo, 0x1114);
pub const IMAGE_HEIGHT: Query<usize> = query(clGetImageInfo, 0x1115);
pub const IMAGE_DEPTH: Query<usize> = query(clGetImageInfo, 0x1116);
pub const IMAGE_LAYERS: Query<usize> = query(clGetImageInfo, 0x1117);
pub const IMAGE_BUFFER: Query<usize> = query(clGetImageInfo, 0x1118);
pub const IMAGE_MIP_LEVELS: Query<u32> = query(clGetImageInfo, 0x1119);
pub const IMAGE_SAMPLES: Query<u32> = query(clGetImageInfo, 0x111a);
pub const SAMPLER_NORMALIZED: Query<u32> = query(clGetSamplerInfo, 0x1152);
pub const SAMPLER_ADDRESSING: Query<u32> = query(clGetSamplerInfo, 0x1153);
pub const SAMPLER_FILTER: Query<u32> = query(clGetSamplerInfo, 0x1154);
const PROGRAM_DEVICES: Query<Vec<u8>> = query(clGetProgramInfo, 0x1163);
pub const PROGRAM_NUM_KERNELS: Query<usize> = query(clGetProgramInfo, 0x1167);
pub const PROGRAM_KERNEL_NAMES: Query<Vec<u8>> = query(clGetProgramInfo, 0x1168);
const PROGRAM_SOURCE: Query<Vec<u8>> = query(clGetProgramInfo, 0x1164);
const PROGRAM_BINARY_SIZES: Query<Vec<u8>> = query(clGetProgramInfo, 0x1165);
pub const PROGRAM_IL: Query<Vec<u8>> = query(clGetProgramInfo, 0x1169);
pub const KERNEL_NAME: Query<String> = query(clGetKernelInfo, 0x1190);
pub const KERNEL_NUM_ARGS: Query<u32> = query(clGetKernelInfo, 0x1191);
pub const KERNEL_PROGRAM: Query<usize> = query(clGetKernelInfo, 0x1194);
pub const EVENT_QUEUE: Query<usize> = query(clGetEventInfo, 0x11d0);
pub const EVENT_STATUS: Query<i32> = query(clGetEventInfo, 0x11d3);

/// A driver that names a larger size is not believed.
const MAX_REPLY: usize = 256 << 20;
const MAX_BINARY: usize = i32::MAX as usize;

type GetInfo = unsafe extern "system" fn(Handle, u32, usize, *mut c_void, *mut usize) -> Status;

/// Each method needs objects that are alive, and a function that the table has.
impl Table {
    pub unsafe fn copy_of(functions: *const Entry, len: usize) -> Self {
        // SAFETY: the caller vouches for `len` entries.
        Self(std::array::from_fn(|slot| (slot < len).then(|| unsafe { *functions.add(slot) })?))
    }

    #[inline(always)]
    pub fn entry(&self, function: Function) -> Entry {
        *self.0.get(function.slot()?)?
    }

    /// `F` must be the function's type.
    #[inline(always)]
    unsafe fn get<F>(&self, function: Function) -> F {
        // SAFETY: the caller vouches for the type.
        unsafe { std::mem::transmute_copy(&self.entry(function)) }
    }

    #[inline(always)]
    pub unsafe fn number<T: Default>(&self, object: Handle, query: Query<T>) -> Option<T> {
        let mut value = T::default();
        let (size, out) = (size_of::<T>(), (&raw mut value).cast());
        // SAFETY: the query's value is a `T`, and the caller vouches for the object.
        let status =
            unsafe { self.get::<GetInfo>(query.0)(object, query.1, size, out, null_mut()) };
        (status == SUCCESS).then_some(value)
    }

    pub unsafe fn size_of<T>(&self, object: Handle, query: Query<T>) -> Option<usize> {
        let mut size = 0;
        // SAFETY: the caller vouches for the object.
        let status =
            unsafe { self.get::<GetInfo>(query.0)(object, query.1, 0, null_mut(), &mut size) };
        (status == SUCCESS).then_some(size)
    }

    pub unsafe fn handle(&self, object: Handle, of: Query<usize>) -> Option<Handle> {
        // SAFETY: the caller vouches for the object.
        unsafe { self.number(object, of) }.map(Handle::at)
    }

    pub unsafe fn text(&self, object: Handle, query: Query<String>) -> Option<String> {
        [256, 1 << 16].into_iter().find_map(|size| {
            let mut bytes = vec![0u8; size];
            let out = bytes.as_mut_ptr().cast();
            // SAFETY: there is room for `size` bytes, and the caller vouches for the object.
            let status =
                unsafe { self.get::<GetInfo>(query.0)(object, query.1, size, out, null_mut()) };
            let text = CStr::from_bytes_until_nul(&bytes).ok()?;
            (status == SUCCESS).then(|| text.to_string_lossy().trim().to_owned())
        })
    }

    pub unsafe fn bytes(&self, object: Handle, of: Query<Vec<u8>>) -> Option<Vec<u8>> {
        // SAFETY: there is room for the size that is passed, and the caller vouches for the object.
        unsafe {
            let (get, name) = (self.get::<GetInfo>(of.0), of.1);
            let mut bytes = vec![0; self.size_of(object, of).filter(|size| *size <= MAX_REPLY)?];
            let status = get(object, name, bytes.len(), bytes.as_mut_ptr().cast(), null_mut());
            (status == SUCCESS).then_some(bytes)
        }
    }

    /// The version of a device's extension, as a `cl_version`.
    pub unsafe fn revision(&self, device: Handle, extension: &CStr) -> Option<u32> {
        const NAME_VERSION_SIZE: usize = 4 + 64;
        // SAFETY: the caller vouches for the device.
        let list = unsafe { self.bytes(device, DEVICE_EXTENSIONS_WITH_VERSION) }?;
        list.chunks_exact(NAME_VERSION_SIZE).find_map(|entry| {
            let (version, name) = entry.split_first_chunk()?;
            name.starts_with(extension.to_bytes_with_nul()).then(|| u32::from_ne_bytes(*version))
        })
    }

    pub unsafe fn devices_of(&self, program: Handle) -> Vec<Handle> {
        // SAFETY: the caller vouches for the program.
        let bytes = unsafe { self.bytes(program, PROGRAM_DEVICES) }.unwrap_or_default();
        bytes.as_chunks().0.iter().map(|bytes| Handle::at(usize::from_ne_bytes(*bytes))).collect()
    }

    pub unsafe fn source_of(&self, program: Handle) -> Option<Vec<u8>> {
        // SAFETY: the caller vouches for the program.
        let mut source = unsafe { self.bytes(program, PROGRAM_SOURCE) }?;
        source.truncate(source.iter().position(|byte| *byte == 0).unwrap_or(source.len()));
        Some(source)
    }

    pub unsafe fn binary_sizes(&self, program: Handle) -> Option<Vec<usize>> {
        // SAFETY: the caller vouches for the program.
        let bytes = unsafe { self.bytes(program, PROGRAM_BINARY_SIZES) }?;
        let sizes = bytes.as_chunks().0.iter().map(|bytes| usize::from_ne_bytes(*bytes));
        sizes.map(|size| (size <= MAX_BINARY).then_some(size)).collect()
    }

    /// Asks `clGetProgramBuildInfo`, and gives the size of the answer.
    unsafe fn build_info(
        &self,
        (program, device): (Handle, Handle),
        name: u32,
        value: &mut [u8],
    ) -> Option<usize> {
        type Get =
            unsafe extern "system" fn(Handle, Handle, u32, usize, *mut u8, &mut usize) -> Status;
        let (mut size, out) = (0, if value.is_empty() { null_mut() } else { value.as_mut_ptr() });
        // SAFETY: there is room for the size that is passed, and the caller vouches for the objects.
        let status = unsafe {
            let get = self.get::<Get>(clGetProgramBuildInfo);
            get(program, device, name, value.len(), out, &mut size)
        };
        (status == SUCCESS).then_some(size)
    }

    pub unsafe fn has_failed_build(&self, program: Handle, device: Handle) -> bool {
        const BUILD_STATUS: u32 = 0x1181;
        const BUILD_ERROR: i32 = -2;
        let mut status = [0; 4];
        // SAFETY: the caller vouches for the objects.
        unsafe { self.build_info((program, device), BUILD_STATUS, &mut status) };
        i32::from_ne_bytes(status) == BUILD_ERROR
    }

    pub unsafe fn has_global_variables(&self, program: Handle, device: Handle) -> bool {
        const GLOBAL_VARIABLE_BYTES: u32 = 0x1185;
        let mut bytes = [0; size_of::<usize>()];
        // SAFETY: the caller vouches for the objects.
        unsafe {
            // A driver may crash on a query that is newer than its device.
            if self.text(device, DEVICE_VERSION).is_some_and(|it| *it >= *"OpenCL 2.0") {
                self.build_info((program, device), GLOBAL_VARIABLE_BYTES, &mut bytes);
            }
        }
        usize::from_ne_bytes(bytes) > 0
    }

    pub unsafe fn build_log(&self, program: Handle, device: Handle) -> Option<Vec<u8>> {
        const BUILD_LOG: u32 = 0x1183;
        // SAFETY: the caller vouches for the objects.
        let ask = |log: &mut [u8]| unsafe { self.build_info((program, device), BUILD_LOG, log) };
        let mut log = vec![0; ask(&mut []).filter(|size| *size <= MAX_REPLY)?];
        ask(&mut log).map(|_| log)
    }

    pub unsafe fn wait_for_event(&self, event: Handle) -> Status {
        type Wait = unsafe extern "system" fn(u32, &Handle) -> Status;
        // SAFETY: the caller vouches for the event.
        unsafe { self.get::<Wait>(clWaitForEvents)(1, &event) }
    }

    #[inline]
    pub unsafe fn retain_event(&self, event: Handle) -> Status {
        // SAFETY: the caller vouches for the event.
        unsafe { self.get::<unsafe extern "system" fn(Handle) -> Status>(clRetainEvent)(event) }
    }

    #[inline]
    pub unsafe fn release_event(&self, event: Handle) -> Status {
        // SAFETY: the caller gives up a reference.
        unsafe { self.get::<unsafe extern "system" fn(Handle) -> Status>(clReleaseEvent)(event) }
    }
}

/// Answers as a `clGet*Info` function does.
///
/// # Safety
/// `value` is null or has room for `size` bytes, and `size_out` is null or writable.
pub unsafe fn reply<T>(
    answer: &[T],
    size: usize,
    value: *mut c_void,
    size_out: *mut usize,
) -> Status {
    let needed = size_of_val(answer);
    if !value.is_null() && size < needed {
        return INVALID_VALUE;
    }
    // SAFETY: the caller vouches for both pointers.
    unsafe {
        if !value.is_null() {
            value.copy_from(answer.as_ptr().cast(), needed);
        }
        if !size_out.is_null() {
            size_out.write_unaligned(needed);
        }
    }
    SUCCESS
}
