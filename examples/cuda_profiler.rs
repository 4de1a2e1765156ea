//! Launches four CUDA kernels, two of them inside a profiled region. To see only those two:
//!
//! ```sh
//! ncu --clock-control none --profile-from-start off target/debug/examples/cuda_profiler
//! ```

use std::error::Error;
use std::ffi::{CString, c_char, c_void};
use std::ptr::null_mut;

use cl_runtime::cuda::{self, OutputMode, Region};
use libloading::Library;

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Handle = *mut c_void;

fn main() -> Result<()> {
    // There is no CUDA context yet, so this call only tells whether there is a driver.
    if let Err(error @ cuda::Error::NoDriver { .. }) = cuda::stop() {
        println!("This example cannot run here, because {error}.");
        return Ok(());
    }
    let gpu = Gpu::open()?;
    if let Err(error) = cuda::initialize("profiler.cfg", "profile.csv", OutputMode::Csv) {
        println!("As expected, {error}.");
    }

    gpu.run("before_the_region")?;
    {
        let _outer = Region::enter()?;
        {
            let _inner = Region::enter()?;
            gpu.run("in_the_inner_region")?;
        }
        gpu.run("in_the_outer_region")?;
    }
    gpu.run("after_the_region")
}

/// Just enough of CUDA to run an empty kernel. A real program would use a crate such as cudarc.
struct Gpu(Library);

/// Calls a function of the driver, and returns its error.
macro_rules! call {
    ($gpu:expr, $name:ident($($argument:expr => $type:ty),*)) => {{
        // SAFETY: the types are those of CUDA's header, and each pointer outlives the call.
        let status = unsafe {
            $gpu.0.get::<unsafe extern "system" fn($($type),*) -> i32>(stringify!($name))?($($argument),*)
        };
        if status != 0 {
            return Err(format!("{} failed with CUDA error {status}", stringify!($name)).into());
        }
    }};
}

impl Gpu {
    fn open() -> Result<Self> {
        // SAFETY: this is NVIDIA's driver.
        let gpu = Self(unsafe {
            Library::new(if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" })
        }?);
        let mut context = null_mut();
        call!(gpu, cuInit(0 => u32));
        call!(gpu, cuDevicePrimaryCtxRetain(&mut context => *mut Handle, 0 => i32));
        call!(gpu, cuCtxSetCurrent(context => Handle));
        Ok(gpu)
    }

    fn run(&self, name: &str) -> Result<()> {
        let ptx = format!(
            ".version 7.0\n.target sm_50\n.address_size 64\n.visible .entry {name}() {{ ret; }}"
        );
        let (ptx, c_name) = (CString::new(ptx)?, CString::new(name)?);
        let (mut module, mut kernel) = (null_mut(), null_mut());
        call!(self, cuModuleLoadData(&mut module => *mut Handle, ptx.as_ptr() => *const c_char));
        call!(self, cuModuleGetFunction(&mut kernel => *mut Handle, module => Handle, c_name.as_ptr() => *const c_char));
        call!(self, cuLaunchKernel(
            kernel => Handle, 1 => u32, 1 => u32, 1 => u32, 1 => u32, 1 => u32, 1 => u32, 0 => u32,
            null_mut() => Handle, null_mut() => Handle, null_mut() => Handle
        ));
        call!(self, cuCtxSynchronize());
        println!("Ran {name}");
        Ok(())
    }
}
