//! The kinds of OpenCL object: one for each `clGet*Info` function.

/// Implemented by each type in [`kind`](self), and by no other.
pub trait Kind: sealed::Sealed + 'static {
    /// The kind whose handle is asked. It differs where one object answers two functions, as an
    /// image answers both `Mem` and `Image` queries.
    type Object: Kind;

    /// The queries for the version and extension strings, on the two kinds that have their own.
    #[doc(hidden)]
    const PROMISE_IDS: Option<[u32; 2]>;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! kinds {
    ($($function:ident: $kind:ident of $object:ident, $promise_ids:expr;)*) => {$(
        #[doc = concat!("What `", stringify!($function), "` asks about.")]
        #[derive(Debug)]
        pub enum $kind {}

        impl sealed::Sealed for $kind {}

        impl Kind for $kind {
            type Object = $object;
            const PROMISE_IDS: Option<[u32; 2]> = $promise_ids;
        }
    )*};
}

kinds! {
    clGetPlatformInfo: Platform of Platform, Some([0x0901, 0x0904]);
    clGetDeviceInfo: Device of Device, Some([0x102F, 0x1030]);
    clGetContextInfo: Context of Context, None;
    clGetCommandQueueInfo: Queue of Queue, None;
    clGetMemObjectInfo: Mem of Mem, None;
    clGetImageInfo: Image of Mem, None;
    clGetPipeInfo: Pipe of Mem, None;
    clGetSamplerInfo: Sampler of Sampler, None;
    clGetProgramInfo: Program of Program, None;
    clGetProgramBuildInfo: ProgramBuild of ProgramBuild, None;
    clGetKernelInfo: Kernel of Kernel, None;
    clGetKernelArgInfo: KernelArg of KernelArg, None;
    clGetKernelWorkGroupInfo: KernelWorkGroup of KernelWorkGroup, None;
    clGetKernelSubGroupInfo: KernelSubGroup of KernelWorkGroup, None;
    clGetEventInfo: Event of Event, None;
    clGetEventProfilingInfo: Profiling of Event, None;
}
