//! A program of our own, and its kernels.

use std::ffi::CString;
use std::ptr::null_mut;
use std::sync::Mutex;

use clprobe_layer::protocol::Function;

use super::device::{Device, Owned};
use crate::driver::{self, Handle};
use crate::hooks::arguments::*;
use crate::hooks::capture::{Refusal, ask};
use crate::inventory::Setting;
use crate::system::lock;

pub struct Built {
    program: Owned,
    /// The kernels that no thread is setting arguments of, with their names.
    idle: Mutex<Vec<(String, Owned)>>,
}

/// A kernel's argument.
pub enum Given {
    Bytes(Vec<u8>),
    /// A size without a value, as for local memory.
    Room(usize),
}

impl Given {
    /// An address in SVM or USM cannot be passed on, and becomes null.
    pub fn of(setting: &Setting) -> Self {
        match setting {
            Setting::Value(bytes) => Self::Bytes(bytes.clone()),
            Setting::Room(size) => Self::Room(*size),
            Setting::Object(_, object) => Self::object(*object),
            Setting::Address(_) => Self::object(Handle::NULL),
        }
    }

    pub fn object(handle: Handle) -> Self {
        Self::Bytes(handle.address().to_ne_bytes().into())
    }

    pub fn numbers(numbers: &[u64]) -> Self {
        Self::Bytes(numbers.iter().flat_map(|number| number.to_ne_bytes()).collect())
    }
}

fn c_string(text: &str) -> Result<CString, Refusal> {
    CString::new(text).map_err(|_| "a text for the compiler holds a NUL".into())
}

impl Built {
    pub fn new(device: &Device, source: &str, options: &str) -> Result<Self, Refusal> {
        let (Device { driver, context, id, .. }, source, options) =
            (device, c_string(source)?, c_string(options)?);
        let (mut start, lengths, status) = (source.as_ptr(), null_mut(), null_mut());
        let sources = (&raw mut start).cast();
        // SAFETY: the context and the device are alive, and the texts outlive the calls.
        unsafe {
            let made =
                clCreateProgramWithSource { context: *context, count: 1, sources, lengths, status };
            let program = Owned::new(driver, ask(driver, made)?, Function::clReleaseProgram);
            let (options, notify, data) = (options.as_ptr(), null_mut(), null_mut());
            let build = clBuildProgram {
                program: program.handle,
                count: 1,
                devices: id,
                options,
                notify,
                data,
            };
            if let Err(Refusal(failure)) = ask(driver, build) {
                let log = driver.build_log(program.handle, *id).unwrap_or_default();
                let log = String::from_utf8_lossy(&log);
                let line = log.lines().find(|line| line.contains("error")).unwrap_or(&failure);
                return Err(Refusal(format!("its substitute does not build: {}", line.trim())));
            }
            Ok(Self { program, idle: Mutex::default() })
        }
    }

    pub fn program(&self) -> Handle {
        self.program.handle
    }

    pub fn kernel_names(&self, device: &Device) -> Option<String> {
        // SAFETY: the program is ours.
        let names =
            unsafe { device.driver.bytes(self.program.handle, driver::PROGRAM_KERNEL_NAMES) }?;
        Some(String::from_utf8_lossy(&names).trim_end_matches('\0').to_owned())
    }

    /// Calls `launch` with the kernel of this name, which has these arguments until that call returns. Each
    /// object among the arguments must be alive.
    pub unsafe fn with_kernel<T>(
        &self,
        device: &Device,
        (name, arguments): (&str, &[Given]),
        launch: impl FnOnce(Handle) -> T,
    ) -> Result<T, Refusal> {
        let taken = lock(&self.idle).extract_if(.., |(own, _)| own == name).next();
        // SAFETY: the program and the kernel are ours, and the caller vouches for the arguments.
        unsafe {
            let kernel = match taken {
                Some((_, kernel)) => kernel,
                None => {
                    let (program, name) = (self.program.handle, c_string(name)?);
                    let create =
                        clCreateKernel { program, name: name.as_ptr(), status: null_mut() };
                    Owned::new(
                        device.driver,
                        ask(device.driver, create)?,
                        Function::clReleaseKernel,
                    )
                }
            };
            for (given, index) in arguments.iter().zip(0..) {
                let (size, argument) = match given {
                    Given::Bytes(bytes) => (bytes.len(), bytes.as_ptr().cast_mut().cast()),
                    Given::Room(size) => (*size, null_mut()),
                };
                ask(
                    device.driver,
                    clSetKernelArg { kernel: kernel.handle, index, size, argument },
                )?;
            }
            let outcome = launch(kernel.handle);
            lock(&self.idle).push((name.to_owned(), kernel));
            Ok(outcome)
        }
    }
}

impl Drop for Built {
    fn drop(&mut self) {
        // A kernel of the program's may get the address of one of these.
        let session = crate::session::started();
        lock(&self.idle)
            .iter()
            .for_each(|(_, it)| _ = session.map(|own| own.catalogue.forget_kernel(it.handle)));
    }
}
