use std::fmt;
use std::marker::PhantomData;

use super::check::{Compile, checked};
use super::description::KernelSource;
use super::reread;
use super::text::Text;
use crate::error::Result;
use crate::object::command::{Command, Operation};
use crate::object::kernel::{Argument, KernelArgs};
use crate::object::{Context, Kernel, Program, Queue, WorkSize};

/// The kernels of one [`#[cl_kernels]`](macro@crate::cl_kernels) module, which calls this `Kernels`.
///
/// Threads may share it, and clones refer to the same kernels. A function can serve any module:
///
/// ```
/// use cl_runtime::kernel::{KernelOf, TypedKernels};
/// use cl_runtime::{Queue, Result};
///
/// /// Runs one work-group that is as large as the kernel allows.
/// unsafe fn one_group<S, A: KernelOf<S>>(kernels: &TypedKernels<S>, queue: &Queue, args: A) -> Result<()> {
///     let size = kernels.kernel::<A>().work_group_info(queue.device())?.work_group_size()?;
///     unsafe { kernels.launch(queue, size, args) }.enqueue()
/// }
/// ```
pub struct TypedKernels<S> {
    program: Program,
    /// In the order of `NAMES`.
    kernels: Vec<Kernel>,
    /// The options of the build, for a reload.
    options: String,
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

impl<S: KernelSource> TypedKernels<S> {
    /// The kernels' names, as in the source and in its order.
    pub const NAMES: &'static [&'static str] = S::DESCRIPTION.names;

    /// Builds the source that the program carries.
    ///
    /// # Errors
    /// [`Error::Build`](crate::Error::Build) if the source does not compile, and
    /// [`Error::KernelsDiffer`](crate::Error::KernelsDiffer) if the device's compiler sees a signature,
    /// a type or a constant differently from the macro.
    pub fn build(context: &Context) -> Result<Self> {
        Self::build_with(context, "")
    }

    /// As [`build`](Self::build), with further options. A `-D` here wins over `define(...)`.
    ///
    /// # Errors
    /// As for [`build`](Self::build), and [`Error::InvalidInput`](crate::Error::InvalidInput) if the source
    /// overrides a `-D` with a `#define` of its own.
    pub fn build_with(context: &Context, options: &str) -> Result<Self> {
        Self::new(Program::build, context, options)
    }

    /// As [`build_with`](Self::build_with), through the cache of [`Program::build_cached`].
    ///
    /// # Errors
    /// As for [`build_with`](Self::build_with).
    #[cfg(feature = "cache")]
    pub fn build_cached(context: &Context, options: &str) -> Result<Self> {
        Self::new(Program::build_cached, context, options)
    }

    /// Builds the files as they are on disk now, with the same context, options and checks.
    ///
    /// The files are read from where they were when the crate was compiled. `self` is unchanged, so
    /// a program can go on with it after a failure.
    ///
    /// # Errors
    /// [`Error::KernelsDiffer`](crate::Error::KernelsDiffer) if an edit has changed a signature, a type or a
    /// constant that Rust has, and [`Error::InvalidInput`](crate::Error::InvalidInput) if a file cannot be read.
    /// Otherwise as for [`build_with`](Self::build_with).
    pub fn reload(&self) -> Result<Self> {
        let (bundle, undefines) = &reread::from_disk(S::ORIGIN, S::DESCRIPTION)?;
        let text = Text { description: S::DESCRIPTION, bundle, undefines };
        Self::of(text, Program::build, self.program.context(), self.options.clone())
    }

    fn new(compile: Compile, context: &Context, options: &str) -> Result<Self> {
        let description = S::DESCRIPTION;
        let text =
            Text { description, bundle: description.bundle, undefines: description.undefines };
        Self::of(text, compile, context, format!("{} {options}", description.options))
    }

    fn of(text: Text<'_>, compile: Compile, context: &Context, options: String) -> Result<Self> {
        let (program, kernels) = checked(text, compile, context, options.trim())?;
        Ok(Self { program, kernels, options, source: PhantomData })
    }
}

impl<S> TypedKernels<S> {
    /// The kernel that the struct `A` is for, whose [limits](Kernel::work_group_info) can then be read.
    pub fn kernel<A: KernelOf<S>>(&self) -> &Kernel {
        &self.kernels[A::INDEX]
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
        unsafe { queue.launch(self.kernel::<A>(), size, Typed(args)) }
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
        let Self { program, kernels, options, source } = self;
        Self {
            program: program.clone(),
            kernels: kernels.clone(),
            options: options.clone(),
            source: *source,
        }
    }
}

impl<S: KernelSource> fmt::Debug for TypedKernels<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Kernels").field(&Self::NAMES).finish()
    }
}
