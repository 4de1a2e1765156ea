//! The kinds of query: one marker type for each `clGet*Info` function. A kind ties a query to the
//! objects that can answer it, as in `InfoSource<kind::Device>`.

/// Implemented by each type in [`kind`](self), and by no other.
pub trait Kind: sealed::Sealed + 'static {
    /// `Some` for platforms and devices, which report their own version and extensions.
    #[doc(hidden)]
    const PROMISE_IDS: Option<PromiseIds>;
}

/// The ids of the queries that tell what a platform or device supports: its version, its
/// extensions, and their revisions.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PromiseIds {
    pub(crate) version: u32,
    pub(crate) extensions: u32,
    pub(crate) revisions: u32,
}

impl PromiseIds {
    const PLATFORM: Self = Self { version: 0x0901, extensions: 0x0904, revisions: 0x0907 };
    pub(crate) const DEVICE: Self = Self { version: 0x102F, extensions: 0x1030, revisions: 0x1060 };
}

pub(crate) mod sealed {
    pub trait Sealed {}
}

macro_rules! kinds {
    ($($function:ident: $kind:ident, $promise_ids:expr;)*) => {$(
        #[doc = concat!("The kind of the queries of `", stringify!($function), "`.")]
        #[derive(Debug)]
        pub enum $kind {}

        impl sealed::Sealed for $kind {}

        impl Kind for $kind {
            const PROMISE_IDS: Option<PromiseIds> = $promise_ids;
        }
    )*};
}

kinds! {
    clGetPlatformInfo: Platform, Some(PromiseIds::PLATFORM);
    clGetDeviceInfo: Device, Some(PromiseIds::DEVICE);
    clGetContextInfo: Context, None;
    clGetCommandQueueInfo: Queue, None;
    clGetMemObjectInfo: Mem, None;
    clGetImageInfo: Image, None;
    clGetPipeInfo: Pipe, None;
    clGetSamplerInfo: Sampler, None;
    clGetProgramInfo: Program, None;
    clGetProgramBuildInfo: ProgramBuild, None;
    clGetKernelInfo: Kernel, None;
    clGetKernelArgInfo: KernelArg, None;
    clGetKernelWorkGroupInfo: KernelWorkGroup, None;
    clGetKernelSubGroupInfo: KernelSubGroup, None;
    clGetEventInfo: Event, None;
    clGetEventProfilingInfo: Profiling, None;
}
