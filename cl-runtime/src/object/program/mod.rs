// Each module imports only from those above it.
mod plain_path;

mod build_options;
mod dialect;
mod names;
mod trial;

mod options;
mod type_name;

mod unit;

mod signatures;

mod known_binaries;

mod build;

mod binary_query;

mod binary;
mod kernel_names;
mod link;

#[cfg(feature = "cache")]
mod saved;

#[cfg(feature = "cache")]
mod cache;

mod probe;

use std::ffi::c_void;
use std::fmt;
use std::sync::{Arc, OnceLock};

pub use self::build::BuildInfo;
pub use self::build_options::{BuildOptions, MacroValue};
use self::options::Options;
use self::signatures::Signatures;
pub(super) use self::signatures::{Declaration, ImageAccess, MAX_PARAMETERS};
pub(super) use self::type_name::{Meaning, Named};
use self::unit::Units;
#[cfg(feature = "profiler")]
use super::action::HasFingerprint;
use super::handle::Owned;
use super::order::Reference;
use super::{Context, Shown};
use crate::ffi::{self, Raw};
use crate::info::{self, QueryInfo};
use crate::query::Support;
use crate::query::read::once;
use crate::types::Handle;
use crate::{Query, RawHandle, Result, cl_properties, cl_property, kind};
#[cfg(feature = "profiler")]
use cl_profile::Fingerprint;

/// Kernels that are built for every device of a context.
///
/// Each constructor builds the program, which never changes afterwards. Clones refer to the same
/// program. Take a kernel from it with [`kernel`](Self::kernel).
///
/// ```no_run
/// use cl_runtime::{Context, Program};
///
/// # fn example(context: &Context) -> cl_runtime::Result<()> {
/// let source = "kernel void scale(global float* x) { x[get_global_id(0)] *= FACTOR; }";
/// let program = Program::build(context, source, "-D FACTOR=2.0f")?;
/// assert_eq!(program.kernel_names()?, ["scale"]);
/// let scale = program.kernel("scale")?;
/// # Ok(())
/// # }
/// ```
///
/// An accessor of a query, such as [`kernel_names`](Self::kernel_names), fails if the driver does not
/// support that query or refuses it.
#[derive(Clone)]
pub struct Program(Arc<Shared>);

struct Shared {
    /// For a program from `build_cached`, the entry that also keeps what its typedefs stand for.
    /// Dropping the entry waits for a save that also owns the context, so this field comes before `context`.
    #[cfg(feature = "cache")]
    cache_entry: OnceLock<cache::Entry>,
    handle: Reference,
    context: Context,
    options: Options,
    signatures: OnceLock<Arc<Signatures>>,
    units: OnceLock<Units>,
    /// For a library, the compiled programs in it.
    objects: OnceLock<Vec<Program>>,
    #[cfg(feature = "profiler")]
    fingerprint: OnceLock<Fingerprint>,
    /// What the fingerprint covers in the place of a source, for a program that was loaded or linked.
    #[cfg(feature = "profiler")]
    origin: OnceLock<Vec<u8>>,
    /// Whether the driver survives being asked for the binaries.
    binary_trial: OnceLock<Result<()>>,
}

impl Program {
    /// # Safety
    /// The caller gives up one reference to `raw`, a program of `context`.
    pub(super) unsafe fn from_parts(raw: Raw, context: &Context) -> Self {
        // SAFETY: as the caller promises.
        unsafe { Self::with_options(raw, context, Options::default()) }
    }

    /// # Safety
    /// As for `from_parts`.
    unsafe fn with_options(raw: Raw, context: &Context, options: Options) -> Self {
        // SAFETY: as the caller promises.
        let handle = context.reference(unsafe { Owned::new(raw, ffi::clReleaseProgram) });
        Self(Arc::new(Shared {
            handle,
            context: context.clone(),
            options,
            signatures: OnceLock::new(),
            units: OnceLock::new(),
            #[cfg(feature = "cache")]
            cache_entry: OnceLock::new(),
            objects: OnceLock::new(),
            #[cfg(feature = "profiler")]
            fingerprint: OnceLock::new(),
            #[cfg(feature = "profiler")]
            origin: OnceLock::new(),
            binary_trial: OnceLock::new(),
        }))
    }

    /// The context that the program was built for.
    pub fn context(&self) -> &Context {
        &self.0.context
    }

    pub(super) fn raw(&self) -> Raw {
        self.0.handle.raw()
    }
}

#[cl_properties]
impl Program {
    /// The number of kernels in the program.
    #[cl_property("CL_PROGRAM_NUM_KERNELS")]
    pub fn num_kernels(&self) -> Result<usize>;

    /// The names of the program's kernels.
    #[cl_property("CL_PROGRAM_KERNEL_NAMES")]
    pub fn kernel_names(&self) -> Result<Vec<String>>;

    /// The OpenCL C source. It is empty if the program was not made from source.
    #[cl_property("CL_PROGRAM_SOURCE")]
    pub fn source(&self) -> Result<String>;

    /// The SPIR-V module. It is empty if the program was not made from SPIR-V.
    #[cl_property("CL_PROGRAM_IL")]
    pub fn il(&self) -> Result<Vec<u8>>;

    /// The size of each device's binary, in bytes.
    ///
    /// PoCL compiles every kernel to answer this query. A kernel that would crash PoCL gives an error.
    #[cl_property("CL_PROGRAM_BINARY_SIZES")]
    pub fn binary_sizes(&self) -> Result<Vec<usize>>;

    /// Whether the program has global constructors.
    #[cl_property("CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT")]
    pub fn scope_global_ctors_present(&self) -> Result<bool>;

    /// Whether the program has global destructors.
    #[cl_property("CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT")]
    pub fn scope_global_dtors_present(&self) -> Result<bool>;

    /// The number of host pipes that the program declares.
    #[cl_property("CL_PROGRAM_NUM_HOST_PIPES_INTEL")]
    pub fn num_host_pipes_intel(&self) -> Result<usize>;

    /// The names of the host pipes that the program declares.
    #[cl_property("CL_PROGRAM_HOST_PIPE_NAMES_INTEL")]
    pub fn host_pipe_names_intel(&self) -> Result<Vec<String>>;

    /// The number of devices that the program was built for.
    #[cl_property("CL_PROGRAM_NUM_DEVICES")]
    pub fn num_devices(&self) -> Result<u32>;

    /// The raw handles of the devices that the program was built for.
    #[cl_property("CL_PROGRAM_DEVICES")]
    pub fn devices_handle(&self) -> Result<Vec<Handle>>;

    /// The raw handle of the program's context.
    #[cl_property("CL_PROGRAM_CONTEXT")]
    pub fn context_handle(&self) -> Result<Handle>;

    /// The driver's count of references to the program, which is good only for finding leaks.
    #[cl_property("CL_PROGRAM_REFERENCE_COUNT")]
    pub fn reference_count(&self) -> Result<u32>;
}

// SAFETY: the program holds a reference to the handle, which came from our loader.
unsafe impl RawHandle<kind::Program> for Program {
    #[inline]
    fn raw_handle(&self) -> *mut c_void {
        self.raw().0
    }

    fn query_support(&self, query: &QueryInfo) -> Option<Support> {
        Some(self.context().support(query))
    }

    fn own_reply(&self, id: u32) -> Option<Result<Vec<u8>>> {
        match id == info::CL_PROGRAM_BINARY_SIZES::INFO.id {
            true => self.require_binaries().err().map(Err),
            false => self.reply_about_names(id),
        }
    }
}

#[cfg(feature = "profiler")]
impl HasFingerprint for Program {
    fn fingerprint(&self) -> &Fingerprint {
        self.0.fingerprint.get_or_init(|| {
            let options =
                self.build_info(&self.context().devices()[0]).and_then(|it| it.build_options());
            let source = || self.source().ok().filter(|it| !it.is_empty()).map(String::into_bytes);
            let code = self.0.origin.get().cloned().or_else(source);
            let code = code.or_else(|| self.context().is_at_least(2, 1).then(|| self.il().ok())?);
            Fingerprint::new(&code.unwrap_or_default(), &options.unwrap_or_default())
        })
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program")
            .field("kernels", &Shown(once(info::CL_PROGRAM_KERNEL_NAMES, self)))
            .finish()
    }
}
