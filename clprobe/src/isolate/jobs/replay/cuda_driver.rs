//! The few calls of NVIDIA's CUDA driver that one launch needs. Nothing is freed: the worker ends.

use std::error::Error as _;
use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::ptr::{null, null_mut};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use libloading::Library;

use crate::replay::{Grid, Module};

const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

type Object = *mut c_void;

/// A place in the device's memory.
#[derive(Clone, Copy)]
pub struct Address(pub u64);

#[derive(Clone, Copy)]
pub struct Function(Object);

/// The CUDA driver, with a context that is current on this thread.
pub struct Cuda(&'static Library);

/// Each argument has the type that `cuda.h` gives it.
macro_rules! call {
    ($cuda:expr, $name:ident($($argument:expr => $type:ty),*)) => {
        $cuda.0.get::<unsafe extern "system" fn($($type),*) -> c_int>(stringify!($name))
            .map_err(|_| anyhow!("this CUDA driver has no {}", stringify!($name)))
            .and_then(|function| $cuda.check(stringify!($name), function($($argument),*)))
    };
}

impl Cuda {
    /// Starts on the device with this id. A device that has told no id must be the first.
    pub fn open(uuid: Option<[u8; 16]>) -> Result<Self> {
        // SAFETY: this is NVIDIA's driver, and each pointer is to a variable of its type.
        unsafe {
            let library = Library::new(LIBRARY);
            let library = library.map_err(|error| {
                anyhow!("there is no CUDA driver: {}", error.source().unwrap_or(&error))
            })?;
            let (cuda, mut count, mut context) =
                (Self(Box::leak(Box::new(library))), 0, null_mut());
            call!(cuda, cuInit(0 => c_uint))?;
            call!(cuda, cuDeviceGetCount(&mut count => *mut c_int))?;
            let fitting = |ordinal| {
                let (mut device, mut own) = (0, [0; 16]);
                call!(cuda, cuDeviceGet(&mut device => *mut c_int, ordinal => c_int)).ok()?;
                call!(cuda, cuDeviceGetUuid(&mut own => *mut [u8; 16], device => c_int)).ok()?;
                (count == 1 || uuid.is_none_or(|uuid| uuid == own)).then_some(device)
            };
            let device =
                (0..count).find_map(fitting).context("CUDA does not have OpenCL's device")?;
            call!(cuda, cuDevicePrimaryCtxRetain(&mut context => *mut Object, device => c_int))?;
            call!(cuda, cuCtxSetCurrent(context => Object))?;
            Ok(cuda)
        }
    }

    fn check(&self, function: &str, code: c_int) -> Result<()> {
        if code == 0 {
            return Ok(());
        }
        type Describe = unsafe extern "system" fn(c_int, *mut *const c_char) -> c_int;
        let mut text = null();
        // SAFETY: that is the function's type, and it gives a static string or none.
        unsafe {
            let describe = self.0.get::<Describe>("cuGetErrorString");
            match describe.map(|describe| describe(code, &mut text)) {
                Ok(0) if !text.is_null() => {
                    bail!("{function} failed: {}", CStr::from_ptr(text).to_string_lossy())
                }
                _ => bail!("{function} failed with CUDA error {code}"),
            }
        }
    }

    pub fn load(&self, module: &Module, kernel: &str) -> Result<Function> {
        const ERROR_LOG: c_int = 5;
        const ERROR_LOG_SIZE: c_int = 6;
        const KEEP_LINES: c_int = 13;
        let (text, kernel, mut log) =
            (CString::new(&*module.text)?, CString::new(kernel)?, [0u8; 2048]);
        let (mut loaded, mut function) = (null_mut(), null_mut());
        let options = [ERROR_LOG, ERROR_LOG_SIZE, KEEP_LINES];
        let mut values = [log.as_mut_ptr().expose_provenance(), log.len() - 1, 1];
        // SAFETY: the strings end in a NUL, and there is a value for each option.
        unsafe {
            call!(self, cuModuleLoadDataEx(
                &mut loaded => *mut Object, text.as_ptr() => *const c_char, options.len() as c_uint => c_uint,
                options.as_ptr() => *const c_int, values.as_mut_ptr() => *mut usize
            ))
            .map_err(|error| anyhow!("{error}: {}", CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy().trim()))?;
            call!(self, cuModuleGetFunction(&mut function => *mut Object, loaded => Object, kernel.as_ptr() => *const c_char))?;
        }
        Ok(Function(function))
    }

    pub fn allocate(&self, bytes: usize) -> Result<Address> {
        let mut address = 0;
        // SAFETY: it writes one address.
        unsafe { call!(self, cuMemAlloc_v2(&mut address => *mut u64, bytes => usize)) }?;
        Ok(Address(address))
    }

    pub fn write(&self, to: Address, bytes: &[u8]) -> Result<()> {
        // SAFETY: the driver reads that many bytes before it returns, and checks its own side.
        unsafe {
            call!(self, cuMemcpyHtoD_v2(to.0 => u64, bytes.as_ptr() => *const u8, bytes.len() => usize))?;
            call!(self, cuCtxSynchronize())
        }
    }

    pub fn read(&self, from: Address, len: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; len];
        // SAFETY: the driver writes that many bytes before it returns, and checks its own side.
        unsafe {
            call!(self, cuMemcpyDtoH_v2(bytes.as_mut_ptr() => *mut u8, from.0 => u64, len => usize))
        }?;
        Ok(bytes)
    }

    /// Waits for the kernel, and gives its time.
    ///
    /// # Safety
    /// There is a value for each of the kernel's parameters, at least as large as that.
    pub unsafe fn launch(
        &self,
        function: Function,
        grid: &Grid,
        local_bytes: c_uint,
        values: &[Vec<u8>],
    ) -> Result<Duration> {
        let (values, [x, y, z], [lx, ly, lz]) =
            (Vec::from_iter(values.iter().map(Vec::as_ptr)), grid.groups, grid.local);
        let (mut events, mut milliseconds) = ([null_mut(); 2], 0.0);
        // SAFETY: the caller vouches for the values, and the null stream is the default one.
        unsafe {
            for event in &mut events {
                call!(self, cuEventCreate(event => *mut Object, 0 => c_uint))?;
            }
            call!(self, cuEventRecord(events[0] => Object, null_mut() => Object))?;
            call!(self, cuLaunchKernel(
                function.0 => Object, x => c_uint, y => c_uint, z => c_uint, lx => c_uint, ly => c_uint, lz => c_uint,
                local_bytes => c_uint, null_mut() => Object, values.as_ptr() => *const *const u8, null_mut() => Object
            ))?;
            call!(self, cuEventRecord(events[1] => Object, null_mut() => Object))?;
            call!(self, cuCtxSynchronize())?;
            call!(self, cuEventElapsedTime(&mut milliseconds => *mut f32, events[0] => Object, events[1] => Object))?;
        }
        Ok(Duration::try_from_secs_f32(milliseconds / 1e3)?)
    }
}
