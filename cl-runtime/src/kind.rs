//! The kinds of OpenCL object: one for each `clGet*Info` function.

/// Implemented by each type in [`kind`](self), and by no other.
pub trait Kind: sealed::Sealed + 'static {
    /// The queries for the version and extension strings, on the two kinds that have their own.
    #[doc(hidden)]
    const PROMISE_IDS: Option<[u32; 2]>;
}

pub(crate) mod sealed {
    pub trait Sealed {}
}

macro_rules! kinds {
    ($($function:ident: $kind:ident, $promise_ids:expr;)*) => {$(
        #[doc = concat!("What `", stringify!($function), "` asks about.")]
        #[derive(Debug)]
        pub enum $kind {}

        impl sealed::Sealed for $kind {}

        impl Kind for $kind {
            const PROMISE_IDS: Option<[u32; 2]> = $promise_ids;
        }
    )*};
}

kinds! {
    clGetPlatformInfo: Platform, Some([0x0901, 0x0904]);
    clGetDeviceInfo: Device, Some([0x102F, 0x1030]);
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
