//! What `#[cl_kernels]` has read, as constant data.

/// The source of a [`#[cl_kernels]`](macro@crate::cl_kernels) module, which the macro implements for
/// a marker type. Use it as a bound, in a function that builds any module's kernels.
///
/// ```
/// use cl_runtime::kernel::{KernelSource, TypedKernels};
/// use cl_runtime::{Context, Result};
///
/// fn build_fast<S: KernelSource>(context: &Context) -> Result<TypedKernels<S>> {
///     TypedKernels::build_with(context, "-cl-fast-relaxed-math")
/// }
/// ```
pub trait KernelSource {
    #[doc(hidden)]
    const DESCRIPTION: &'static Description;

    /// Apart from the description, so that only a program that reloads has its author's paths in it.
    #[doc(hidden)]
    const ORIGIN: &'static Origin;
}

/// One module of kernels, with one type for each name in `generic(...)`.
#[derive(Debug)]
pub struct Description {
    /// The user's files with their headers.
    pub bundle: &'static str,
    /// The macros that the bundle starts with, each as it would follow `-D`.
    pub defines: &'static [&'static str],
    /// The options for every build.
    pub options: &'static str,
    /// The kernels that were not skipped.
    pub names: &'static [&'static str],
    /// The signature of each kernel in `names`.
    pub signatures: &'static [Signature],
    /// The type, name and value of each constant that Rust has.
    pub constants: &'static [&'static str],
    /// The checks that need the source's macros.
    pub macro_checks: &'static [Check],
    /// The `#undef`s of the macros that would get in the way of `checks`.
    pub undefines: &'static str,
    /// The other checks.
    pub checks: &'static [Check],
}

/// Where a module's source came from.
#[derive(Debug)]
pub struct Origin {
    /// The folder at which paths start.
    pub root: &'static str,
    /// The name of each source, with its text if it is not a file.
    pub sources: &'static [(&'static str, Option<&'static str>)],
    /// The folders of headers.
    pub include: &'static [&'static str],
    /// The predefined macros that were removed.
    pub undefines: &'static [&'static str],
}

/// What the macro has read of one kernel.
#[derive(Debug)]
pub struct Signature {
    /// Each parameter's address space if it is a pointer, its type and its name.
    pub parameters: &'static [Declared],
    /// The `reqd_work_group_size`, if Rust has it as a constant.
    pub group_size: Option<[usize; 3]>,
}

pub type Declared = (&'static str, &'static str, &'static str);

/// OpenCL C that must compile after the source.
#[derive(Debug)]
pub struct Check {
    /// The kernel that the check is about. Empty for a constant or an enum.
    pub kernel: &'static str,
    /// One or more lines.
    pub code: &'static str,
    /// What is wrong if the code does not compile. Empty for the kernel's prototype.
    pub failure: &'static str,
    /// For a struct with padding, code whose errors name its fields, and the fields that Rust has.
    pub inquiry: Option<(&'static str, &'static [&'static str])>,
}
