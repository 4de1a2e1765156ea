//! Trials of builds, for the drivers whose compilers crash on programs that others refuse.

use std::ffi::{c_char, c_void};
use std::ptr::{null, null_mut};

use super::{is_possible, survives};
use crate::error::{BuildLog, Error, Result, Status};
use crate::fault::Fault;
use crate::ffi::{Raw, Slot, drivers_own};
use crate::object::Program;

/// A callback and its data, which we never pass.
type Unused = *const c_void;
type Text = *const c_char;

type CreateContext =
    unsafe extern "system" fn(Unused, u32, *const Raw, Unused, Unused, *mut i32) -> Raw;
type Build = unsafe extern "system" fn(Raw, u32, *const Raw, Text, Unused, Unused) -> i32;
type Compile = unsafe extern "system" fn(
    Raw,
    u32,
    *const Raw,
    Text,
    u32,
    *const Raw,
    *const Text,
    Unused,
    Unused,
) -> i32;
type CreateKernels = unsafe extern "system" fn(Raw, u32, *mut Raw, *mut u32) -> i32;

impl Program {
    /// Fails as a build does if building the new program would crash the driver. rusticl finishes
    /// a kernel only when that is made, so the trial makes them all.
    pub(in crate::object::program) fn tried(self) -> Result<Self> {
        if !self.needs_trial() {
            return Ok(self);
        }
        let (raw, options) = (self.raw(), self.0.options.for_driver(self.context())?);
        // SAFETY: the types are those of the functions, and the program is alive.
        unsafe {
            let build: Build = self.function(Slot::BUILD_PROGRAM)?;
            let create_kernels = self.function(Slot::CREATE_KERNELS)?;
            self.require_survival(Slot::BUILD_PROGRAM.name, &|| {
                if build(raw, 0, null(), options.as_ptr(), null(), null()) == 0 {
                    make_each_kernel(create_kernels, raw);
                }
            })?;
        }
        Ok(self)
    }

    /// Fails as a link does if making the kernels of the linked program would crash the driver.
    pub(in crate::object::program) fn with_kernels_tried(self) -> Result<Self> {
        if self.needs_trial() {
            // SAFETY: the type is that of the function, and the program is alive.
            unsafe {
                let create_kernels = self.function(Slot::CREATE_KERNELS)?;
                self.require_survival("clLinkProgram", &|| {
                    make_each_kernel(create_kernels, self.raw())
                })?;
            }
        }
        Ok(self)
    }

    /// Fails as a build does if compiling the new program would crash the driver.
    ///
    /// # Safety
    /// The arguments are valid for `clCompileProgram`, which the driver has.
    pub(in crate::object::program) unsafe fn try_compile(
        &self,
        options: Text,
        count: u32,
        headers: *const Raw,
        names: *const Text,
    ) -> Result<()> {
        if !self.needs_trial() {
            return Ok(());
        }
        // SAFETY: the type is that of the function, and the caller vouches for the rest.
        unsafe {
            let compile: Compile = self.function(Slot::COMPILE_PROGRAM)?;
            self.require_survival(Slot::COMPILE_PROGRAM.name, &|| {
                compile(self.raw(), 0, null(), options, count, headers, names, null(), null());
            })
        }
    }

    fn needs_trial(&self) -> bool {
        self.context().order().faults().has(Fault::CompilerCrashes) && is_possible(self.context())
    }

    /// # Safety
    /// The driver has the function, and `F` is its type.
    unsafe fn function<F: Copy>(&self, slot: Slot) -> Result<F> {
        // SAFETY: the platform is the loader's, and the caller vouches for the rest.
        unsafe { drivers_own(self.context().platform().raw, slot) }
    }

    /// # Safety
    /// `call` does not panic.
    unsafe fn require_survival(&self, function: &'static str, call: &dyn Fn()) -> Result<()> {
        const MAX_FORKS: u32 = 6;

        let needs_context = self.context().order().faults().has(Fault::CheckerNeedsOwnContext);
        // SAFETY: the type is that of the function.
        let create =
            needs_context.then(|| unsafe { self.function::<CreateContext>(Slot::CREATE_CONTEXT) });
        let (create, device) = (create.transpose()?, self.context().devices()[0].raw);
        let call = &|| {
            if let Some(create) = create {
                // SAFETY: the device is alive, and the context ends with the child.
                unsafe { create(null(), 1, &device, null(), null(), null_mut()) };
            }
            call()
        };
        // A program cannot do without its build, so that goes ahead where no child can tell, as in
        // a sandbox that forbids forks.
        // SAFETY: as the caller promises.
        if unsafe { survives(self.raw(), MAX_FORKS, call) }.unwrap_or(true) {
            return Ok(());
        }
        let logs = self.context().devices().iter().map(|device| BuildLog {
            device: device.label(),
            log: "the driver's compiler crashes or hangs on this program: look for recursion, \
                  inline assembly, or an unusual option"
                .into(),
        });
        let status = Status::BUILD_PROGRAM_FAILURE;
        Err(Error::Build { function, status, logs: logs.collect() })
    }
}

/// # Safety
/// `program` is alive, and of the function's driver. The kernels are leaked, so this is for a child.
unsafe fn make_each_kernel(create_kernels: CreateKernels, program: Raw) {
    let mut count = 0;
    // SAFETY: as the caller promises, and `kernels` has room for `count`.
    unsafe {
        if create_kernels(program, 0, null_mut(), &mut count) == 0 {
            let mut kernels = vec![Raw::NULL; count as usize];
            create_kernels(program, count, kernels.as_mut_ptr(), null_mut());
        }
    }
}
