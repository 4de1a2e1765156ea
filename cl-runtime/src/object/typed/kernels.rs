use std::fmt;
use std::marker::PhantomData;

use super::check::checked;
use super::description::Source;
use crate::error::Result;
use crate::object::command::{Command, Operation};
use crate::object::kernel::{Argument, KernelArgs};
use crate::object::{Context, Kernel, Program, Queue, WorkSize};

/// The kernels of one [`#[cl_kernels]`](macro@crate::cl_kernels) module, which calls this `Kernels`.
///
/// Threads may share it, and clones refer to the same kernels.
pub struct TypedKernels<S> {
    program: Program,
    /// In the order of `NAMES`.
    kernels: Vec<Kernel>,
    source: PhantomData<fn() -> S>,
}

/// The struct of arguments that [`#[cl_kernels]`](macro@crate::cl_kernels) made for a kernel.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not one of this module's kernels",
    label = "pass a struct from the module that these `Kernels` come from"
)]
pub trait KernelOf<S>: KernelArgs {
    #[doc(hidden)]
    const INDEX: usize;
}

type Build = fn(&Context, &str, &str) -> Result<Program>;

impl<S: Source> TypedKernels<S> {
    /// The kernels' names, as in the source and in its order.
    pub const NAMES: &'static [&'static str] = S::DESCRIPTION.names;

    /// Builds the source that the program carries.
    ///
    /// # Errors
    /// [`Error::Build`](crate::Error::Build) if the source does not compile, and
    /// [`Error::KernelsDiffer`](crate::Error::KernelsDiffer) if the device's compiler sees a signature
    /// or a type differently from the macro.
    pub fn build(context: &Context) -> Result<Self> {
        Self::build_with(context, "")
    }

    /// As [`build`](Self::build), with further options. A `-D` here wins over `define(...)`.
    ///
    /// # Errors
    /// As for [`build`](Self::build).
    pub fn build_with(context: &Context, options: &str) -> Result<Self> {
        Self::new(Program::build, context, options)
    }

    /// As [`build_with`](Self::build_with), through the cache of [`Program::build_cached`].
    ///
    /// # Errors
    /// As for [`build`](Self::build).
    #[cfg(feature = "cache")]
    pub fn build_cached(context: &Context, options: &str) -> Result<Self> {
        Self::new(Program::build_cached, context, options)
    }

    fn new(build: Build, context: &Context, options: &str) -> Result<Self> {
        let options = format!("{} {options}", S::DESCRIPTION.options);
        let (program, kernels) =
            checked(S::DESCRIPTION, &|text| build(context, text, options.trim()))?;
        Ok(Self { program, kernels, source: PhantomData })
    }

    /// The program, which has the kernels that were skipped too.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// Runs the kernel that `args` is for, once for each work-item of `size`.
    ///
    /// # Safety
    ///
    /// Kernel code can read and write anywhere, on a CPU device even in this process. The kernel
    /// must stay inside its arguments' memory at this size, and be free of data races.
    #[inline]
    pub unsafe fn launch<'a, A: KernelOf<S>>(
        &'a self,
        queue: &'a Queue,
        size: impl Into<WorkSize>,
        args: A,
    ) -> Command<'a, impl Operation> {
        // SAFETY: as the caller promises, and `build` has checked the arguments' types.
        unsafe { queue.launch(&self.kernels[A::INDEX], size, Typed(args)) }
    }
}

/// Arguments whose types are known to be the kernel's.
struct Typed<A>(A);

impl<A: KernelArgs> KernelArgs for Typed<A> {
    const IS_TYPED: bool = true;

    #[inline(always)]
    fn count(&self) -> usize {
        self.0.count()
    }

    #[inline(always)]
    fn try_each<'a>(&'a self, visit: impl FnMut(usize, Argument<'a>) -> Result<()>) -> Result<()> {
        self.0.try_each(visit)
    }
}

impl<S> Clone for TypedKernels<S> {
    fn clone(&self) -> Self {
        Self { program: self.program.clone(), kernels: self.kernels.clone(), source: PhantomData }
    }
}

impl<S: Source> fmt::Debug for TypedKernels<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Kernels").field(&Self::NAMES).finish()
    }
}
