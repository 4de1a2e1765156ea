//! What the crate's root exports.

pub use super::command;
pub use super::command::pinned::Pinned;
pub use super::context::Context;
pub use super::device::Device;
pub use super::event::{Event, Timestamps, UserEvent};
pub use super::kernel::{ArgList, Kernel, Local, Nullable, RawArg, WorkSize};
pub use super::memory::{Buffer, Image, ImageShape, Pipe, Svm};
pub use super::platform::Platform;
pub use super::program::{BuildOptions, MacroValue, Program};
pub use super::queue::Queue;
pub use super::sampler::Sampler;

/// The traits of a launch's arguments, and the views that programs and kernels return. Most
/// programs use these without naming them.
pub mod kernel {
    pub use crate::object::kernel::{
        KernelArg, KernelArgInfo, KernelArgs, LaunchLimits, ListedArg, WorkGroupInfo,
    };
    pub use crate::object::program::BuildInfo;
    #[cfg(feature = "kernels")]
    pub use crate::object::typed::{
        AnyBuffer, AnyImage, BufferOf, KernelOf, KernelSource, TypedKernels,
    };
}
