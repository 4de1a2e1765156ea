//! Makes every raw handle an [`InfoSource`](trait@InfoSource).

use std::ffi::{CStr, c_char, c_void};
use std::ptr;

use super::lone_driver::can_pass_on;
use super::{GetInfo, Raw, ensure_ours, fill, function, functions, turn_for};
use crate::error::{Error, MAX_REPLY_SIZE, Result, Status};
use crate::info::{self, QueryInfo};
use crate::kind;
use crate::query::{InfoSource, Query, Support, read};
use crate::types::Decode;

/// A type that holds a live OpenCL handle of one [`kind`]. It then answers that kind's queries
/// through the loader, and an event's handle answers [`kind::Profiling`] too.
///
/// # Safety
///
/// `raw_handle` must return a handle of kind `K` that stays valid for as long as `self` is
/// borrowed, and that comes from the loader which this crate uses. That is the one that the process
/// has loaded already, or else the system's, unless `CL_RUNTIME_LIBRARY` names another. Where that
/// is a single driver, as under `oclgrind`, another driver's handle gives [`Error::TwoLoaders`].
pub unsafe trait RawHandle<K> {
    /// The `cl_device_id`, `cl_event` or other handle. Ownership stays with `self`.
    fn raw_handle(&self) -> *mut c_void;

    /// The same handle, for a query of ours, which lends it to nobody.
    #[doc(hidden)]
    #[inline(always)]
    fn handle_to_query(&self) -> *mut c_void {
        self.raw_handle()
    }

    /// Whether the object has the query, for one that knows its device.
    #[doc(hidden)]
    fn query_support(&self, _query: &QueryInfo) -> Option<Support> {
        None
    }

    /// The reply or the error to give in the driver's place, if this query would crash the driver or mislead.
    #[doc(hidden)]
    #[inline(always)]
    fn own_reply(&self, _id: u32) -> Option<Result<Vec<u8>>> {
        None
    }
}

// One impl for each kind: a generic one would forbid other crates' impls once `runtime` is on.
macro_rules! sources {
    ($($kind:ident from $handle:ident by $function:ident;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: RawHandle<kind::$handle> + ?Sized> InfoSource<kind::$kind> for T {
            #[inline(always)]
            fn read_info(&self, id: u32, out: &mut [u8]) -> Result<usize, Status> {
                if let Some(reply) = self.own_reply(id) {
                    return copy_reply(reply, out);
                }
                let handle = Raw(self.handle_to_query());
                // SAFETY: `RawHandle` vouches for the handle, and the function is its kind's.
                unsafe { ask(functions().$function.filter(|_| can_pass_on(handle)), handle, id, out) }
            }

            fn read_strings(&self, query: &'static QueryInfo) -> Option<Result<Vec<u8>>> {
                let function = function!($function);
                let handle = Raw(self.handle_to_query());
                // SAFETY: as above.
                unsafe { read_strings(ensure_ours(handle).and(function), handle, query) }
            }

            fn read_saved(&self, query: &'static QueryInfo) -> Option<Result<Vec<u8>>> {
                self.own_reply(query.id)
            }

            fn support(&self, query: &QueryInfo) -> Option<Support> {
                self.query_support(query)
            }

            fn obstacle(&self) -> Option<Error> {
                let function = function!($function);
                // SAFETY: as above.
                unsafe { ensure_ours(Raw(self.handle_to_query())) }.and(function).err()
            }
        }
    )*};
}

sources! {
    Platform from Platform by clGetPlatformInfo;
    Device from Device by clGetDeviceInfo;
    Context from Context by clGetContextInfo;
    Queue from Queue by clGetCommandQueueInfo;
    Mem from Mem by clGetMemObjectInfo;
    Image from Image by clGetImageInfo;
    Pipe from Pipe by clGetPipeInfo;
    Sampler from Sampler by clGetSamplerInfo;
    Program from Program by clGetProgramInfo;
    Kernel from Kernel by clGetKernelInfo;
    Event from Event by clGetEventInfo;
    Profiling from Event by clGetEventProfilingInfo;
}

/// Answers as a `clGet*Info` function does.
#[cold]
fn copy_reply(reply: Result<Vec<u8>>, out: &mut [u8]) -> Result<usize, Status> {
    read::answer(&reply.map_err(|_| Status::INVALID_OPERATION)?, out)
}

/// For these the driver takes the buffer's bytes as pointers, and writes through them.
const WRITES_THROUGH_POINTERS: [u32; 2] = {
    const CL_PROGRAM_DEBUG_INFO_INTEL: u32 = 0x4100;
    [info::CL_PROGRAM_BINARIES::INFO.id, CL_PROGRAM_DEBUG_INFO_INTEL]
};

const RETURNS_STRING_POINTERS: [u32; 2] = [
    info::CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS::INFO.id,
    info::CL_DEVICE_SPIRV_EXTENSIONS::INFO.id,
];

/// # Safety
/// `handle` is a valid first argument for `function`.
#[inline(always)]
unsafe fn ask(
    function: Option<GetInfo>,
    handle: Raw,
    id: u32,
    out: &mut [u8],
) -> Result<usize, Status> {
    let function = function.filter(|_| !WRITES_THROUGH_POINTERS.contains(&id));
    let function = function.ok_or(Status::INVALID_OPERATION)?;
    // SAFETY: the caller vouches for the handle, and `fill` for the buffer.
    fill(out, |room, value, size| unsafe {
        let _turn = turn_for(handle);
        function(handle, id, room, value, size)
    })
}

/// # Safety
/// As for [`ask`].
unsafe fn read_strings(
    function: Result<GetInfo>,
    handle: Raw,
    query: &'static QueryInfo,
) -> Option<Result<Vec<u8>>> {
    // Anyone can declare a marker with this format, so the id decides what is followed.
    RETURNS_STRING_POINTERS.contains(&query.id).then(|| {
        let function = Some(function?);
        // SAFETY: the caller vouches for the handle.
        let reply = read::bytes(&|out| unsafe { ask(function, handle, query.id, out) })
            .map_err(|failure| failure.explain(query, None))?;
        let malformed = Error::MalformedReply { key: query.key, size: reply.len() };
        let mut strings = Vec::new();
        for address in Vec::<usize>::decode(&reply).ok_or(malformed)? {
            let string: *const c_char = ptr::with_exposed_provenance(address);
            if !string.is_null() {
                // SAFETY: for these ids the driver returns C strings that live as long as the device.
                strings.extend(unsafe { CStr::from_ptr(string) }.to_bytes_with_nul());
            }
            if strings.len() > MAX_REPLY_SIZE {
                return Err(Error::ReplyTooLarge { key: query.key, size: strings.len() });
            }
        }
        Ok(strings)
    })
}
