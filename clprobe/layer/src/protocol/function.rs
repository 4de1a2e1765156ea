//! OpenCL's functions, and what each is for.

/// What the layer and the tool need to know of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A query, which a driver may refuse only because it has no answer.
    Query,
    /// Any other function that takes only nanoseconds.
    Quick,
    /// Creates an object of this kind.
    Create(ObjectKind),
    /// Adds a reference to an object.
    Retain,
    /// Gives up a reference to an object of this kind, or frees its memory.
    Release(ObjectKind),
    /// Builds, compiles or links a program.
    Build,
    /// Enqueues a kernel.
    Launch,
    /// Enqueues a command on memory.
    Transfer,
    /// Blocks until commands have ended.
    Wait,
    /// None of the above.
    Other,
}

/// The kinds of object whose creation and release are traced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ObjectKind {
    /// A `cl_context`.
    Context,
    /// A `cl_command_queue`.
    Queue,
    /// A `cl_mem` that is a buffer.
    Buffer,
    /// A `cl_mem` that is an image.
    Image,
    /// A `cl_mem` that is a pipe.
    Pipe,
    /// An allocation of shared virtual memory.
    Svm,
    /// An allocation of Intel's unified shared memory.
    Usm,
    /// A `cl_sampler`.
    Sampler,
    /// A `cl_program`.
    Program,
    /// A `cl_kernel`.
    Kernel,
    /// A `cl_event`.
    Event,
    /// A `cl_command_buffer_khr`.
    CommandBuffer,
}

use ObjectKind::*;
use Role::*;

impl ObjectKind {
    /// Every kind, each at the index of its number.
    pub const ALL: [Self; 12] = [
        Context,
        Queue,
        Buffer,
        Image,
        Pipe,
        Svm,
        Usm,
        Sampler,
        Program,
        Kernel,
        Event,
        CommandBuffer,
    ];

    /// Whether objects of this kind hold memory.
    #[inline]
    pub const fn is_memory(self) -> bool {
        matches!(self, Buffer | Image | Pipe | Svm | Usm)
    }
}

macro_rules! functions {
    ($($($slot:literal:)? $name:ident $arguments:tt -> $result:ty, $role:expr $(, $handler:path)?;)*) => {
        /// A function of OpenCL that the layer has a hook for.
        #[allow(non_camel_case_types, clippy::enum_variant_names)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Function {
            $(#[doc = concat!("`", stringify!($name), "`.")] $name,)*
        }

        impl Function {
            /// Every function, each at the index of its number.
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            /// The function's name in C.
            pub const fn name(self) -> &'static str {
                [$(stringify!($name),)*][self as usize]
            }

            /// What the function is for.
            #[inline]
            pub const fn role(self) -> Role {
                match self {
                    $(Self::$name => $role,)*
                }
            }

            /// The function's index in a dispatch table, or `None` if it can only be looked up.
            #[inline]
            pub const fn slot(self) -> Option<usize> {
                match self {
                    $($(Self::$name => Some($slot),)?)*
                    _ => None,
                }
            }
        }
    };
}

with_calls!(functions);

impl Function {
    /// Whether reading the clock would cost as much as the call. Most such calls are only counted.
    /// `clGetProgramInfo` is not among them, because a driver may compile in it.
    #[inline]
    pub const fn is_quick(self) -> bool {
        matches!(self.role(), Query | Quick | Retain | Release(Event))
            && !matches!(self, Self::clGetProgramInfo)
    }

    /// Whether the function enqueues a command.
    pub const fn is_enqueue(self) -> bool {
        matches!(self.name().as_bytes(), [b'c', b'l', b'E', b'n', b'q', ..])
    }

    /// The function that has this name in C.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|function| function.name() == name)
    }
}
