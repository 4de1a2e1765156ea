//! OpenCL's functions, and what each is for.

/// What the layer and the tool need to know of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It may be refused only because the driver has no answer.
    Query,
    /// Any other that takes nanoseconds.
    Quick,
    Create(ObjectKind),
    Retain,
    Release(ObjectKind),
    Build,
    Launch,
    Transfer,
    Wait,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ObjectKind {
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
}

use ObjectKind::*;
use Role::*;

impl Role {
    /// Reading the clock would cost as much as such a call, so most are only counted.
    #[inline]
    pub const fn is_quick(self) -> bool {
        matches!(self, Query | Quick | Retain | Release(Event))
    }
}

impl ObjectKind {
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

    #[inline]
    pub const fn is_memory(self) -> bool {
        matches!(self, Buffer | Image | Pipe | Svm | Usm)
    }
}

macro_rules! functions {
    ($($($slot:literal:)? $name:ident $arguments:tt -> $result:ty, $role:expr $(, $handler:path)?;)*) => {
        #[allow(non_camel_case_types, clippy::enum_variant_names)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Function {
            $($name,)*
        }

        impl Function {
            /// Each is at its own number.
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            pub const fn name(self) -> &'static str {
                [$(stringify!($name),)*][self as usize]
            }

            #[inline]
            pub const fn role(self) -> Role {
                match self {
                    $(Self::$name => $role,)*
                }
            }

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
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|function| function.name() == name)
    }
}
