//! Starts and stops the recording of an NVIDIA profiler, such as Nsight Compute, that the program
//! runs under.
//!
//! These calls time nothing themselves, and NVIDIA's profilers do not see OpenCL kernels, so this
//! module is for a program that also uses CUDA. The CUDA driver's library is loaded at run time.
//!
//! ```no_run
//! // Run under: ncu --profile-from-start off PROGRAM
//! let _profiled = cl_runtime::cuda::Region::enter()?;
//! // The CUDA kernels that are launched here are profiled.
//! # Ok::<(), cl_runtime::cuda::Error>(())
//! ```

use std::error::Error as _;
use std::ffi::{CString, c_char, c_int};
use std::marker::PhantomData;
use std::path::Path;
use std::sync::LazyLock;

use libloading::Library;

use crate::sync::{Mutex, Rank};

const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

/// Why CUDA's profiler control failed.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum Error {
    /// The driver's library cannot be loaded, or is only the toolkit's stub.
    #[error("there is no CUDA driver ({reason}): these calls need an NVIDIA GPU and its driver")]
    #[non_exhaustive]
    NoDriver { reason: String },

    /// CUDA is not initialised, or the thread has no current context.
    #[error(
        "{function} needs a CUDA context: call `cuInit`, and make a context current on this thread"
    )]
    #[non_exhaustive]
    NoContext { function: &'static str },

    /// The driver does not have the function. Since CUDA 12 that is so for `cuProfilerInitialize`.
    #[error(
        "this CUDA driver does not support {function}: configure the tool by its own options instead"
    )]
    #[non_exhaustive]
    NotSupported { function: &'static str },

    /// A path contains a NUL, so it cannot be passed to C.
    #[error("a path for CUDA's profiler has a NUL in it")]
    InvalidPath,

    /// Any other failure, with its `CUresult`.
    #[error("{function} failed with CUDA error {code}")]
    #[non_exhaustive]
    Call { function: &'static str, code: i32 },
}

debug_as_display! {
    /// The message, because `unwrap` and a `main` that returns an error show this form.
    Error
}

/// The format of the output file that [`initialize`] names: CUDA's `CUoutput_mode`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputMode {
    /// `CU_OUT_KEY_VALUE_PAIR`.
    KeyValue = 0,
    /// `CU_OUT_CSV`.
    Csv = 1,
}

/// Calls `cuProfilerInitialize`, which gives the profiler a configuration file and an output file.
///
/// # Errors
///
/// [`Error::NotSupported`] on drivers since CUDA 12, and [`Error::InvalidPath`] if a path contains
/// a NUL. Otherwise as for [`start`].
pub fn initialize(
    config: impl AsRef<Path>,
    output: impl AsRef<Path>,
    mode: OutputMode,
) -> Result<(), Error> {
    type Initialize = unsafe extern "system" fn(*const c_char, *const c_char, c_int) -> c_int;

    let for_c =
        |path: &Path| CString::new(path.as_os_str().as_encoded_bytes()).or(Err(Error::InvalidPath));
    let (config, output) = (for_c(config.as_ref())?, for_c(output.as_ref())?);
    // SAFETY: that is the function's type, and both strings outlive the call.
    unsafe {
        call("cuProfilerInitialize", |function: Initialize| {
            function(config.as_ptr(), output.as_ptr(), mode as c_int)
        })
    }
}

/// Starts the profiler's recording for the current CUDA context, with `cuProfilerStart`. Calls do
/// not nest: use a [`Region`] for that.
///
/// # Errors
///
/// [`Error::NoDriver`] without NVIDIA's driver, [`Error::NoContext`] if this thread has no current
/// CUDA context, and [`Error::NotSupported`] or [`Error::Call`] if the driver refuses the call.
pub fn start() -> Result<(), Error> {
    switch("cuProfilerStart")
}

/// Stops the profiler's recording for the current CUDA context, with `cuProfilerStop`.
///
/// # Errors
///
/// As for [`start`].
pub fn stop() -> Result<(), Error> {
    switch("cuProfilerStop")
}

/// Keeps the profiler recording the current CUDA context for as long as this value lives. Regions
/// of one context nest, also across threads: the first starts the recording, and the last to end
/// stops it. The same context must be current when a region is dropped.
#[derive(Debug)]
#[must_use = "the region ends when this is dropped"]
pub struct Region {
    context: usize,
    /// Keeps the region on its thread, because stopping needs the context that is current there.
    not_send: PhantomData<*const ()>,
}

/// The CUDA context of each open region.
static OPEN_REGIONS: Mutex<Vec<usize>> = Mutex::new(Rank::Leaf, Vec::new());

impl Region {
    /// Opens a region, and starts the recording unless the current context has an open region
    /// already.
    ///
    /// # Errors
    ///
    /// As for [`start`].
    pub fn enter() -> Result<Self, Error> {
        let mut open = OPEN_REGIONS.lock();
        // Starting again inside another region is harmless, and fails if this thread has no
        // context.
        start()?;
        let mut context = 0;
        type GetCurrent = unsafe extern "system" fn(*mut usize) -> c_int;
        // SAFETY: that is the function's type, and it writes one pointer.
        unsafe { call("cuCtxGetCurrent", |function: GetCurrent| function(&mut context)) }?;
        open.push(context);
        Ok(Self { context, not_send: PhantomData })
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        let mut open = OPEN_REGIONS.lock();
        open.extract_if(.., |context| *context == self.context).next();
        if !open.contains(&self.context) {
            let _ = stop();
        }
    }
}

fn switch(name: &'static str) -> Result<(), Error> {
    // SAFETY: both functions take nothing and return a `CUresult`.
    unsafe { call(name, |function: unsafe extern "system" fn() -> c_int| function()) }
}

/// # Safety
/// `F` is the pointer type of the function `name`.
unsafe fn call<F: Copy>(name: &'static str, invoke: impl FnOnce(F) -> c_int) -> Result<(), Error> {
    const NOT_INITIALIZED: c_int = 3;
    const STUB_LIBRARY: c_int = 34;
    const INVALID_CONTEXT: c_int = 201;
    const CONTEXT_IS_DESTROYED: c_int = 709;
    const NOT_SUPPORTED: c_int = 801;

    static DRIVER: LazyLock<Result<Library, Error>> = LazyLock::new(|| {
        // SAFETY: this is NVIDIA's driver, and it stays loaded.
        let library = unsafe { Library::new(LIBRARY) };
        library.map_err(|error| Error::NoDriver {
            reason: error.source().unwrap_or(&error).to_string(),
        })
    });

    let driver = DRIVER.as_ref().map_err(Error::clone)?;
    // SAFETY: as the caller promises.
    let function =
        unsafe { driver.get::<F>(name) }.or(Err(Error::NotSupported { function: name }))?;
    match invoke(*function) {
        0 => Ok(()),
        NOT_INITIALIZED | INVALID_CONTEXT | CONTEXT_IS_DESTROYED => {
            Err(Error::NoContext { function: name })
        }
        STUB_LIBRARY => Err(Error::NoDriver { reason: format!("{LIBRARY} is the toolkit's stub") }),
        NOT_SUPPORTED => Err(Error::NotSupported { function: name }),
        code => Err(Error::Call { function: name, code }),
    }
}
