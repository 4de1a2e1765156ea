//! The type of a value or of a pointer's elements, and which Rust types can stand for it.

use std::alloc::Layout;

use cl_source::built_in::{Numeric, Scalar};

use crate::object::program::Meaning;

/// A type of OpenCL C that holds data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum DataType {
    /// Neither the driver nor the compiler has told, so everything passes.
    Unknown,
    /// `void`, or a struct that is never defined.
    Sizeless,
    Bool,
    Numeric(Numeric),
    Enum,
    /// A type of which only the size is known, such as a struct.
    Sized(usize),
}

/// The Rust type of a value or of a buffer's elements.
#[derive(Clone, Copy, Debug)]
pub(super) struct RustType {
    /// The same type in OpenCL C, if that has one.
    pub numeric: Option<Numeric>,
    pub layout: Layout,
}

impl RustType {
    #[inline(always)]
    pub fn of<T: 'static>() -> Self {
        Self { numeric: Numeric::of::<T>(), layout: Layout::new::<T>() }
    }

    /// Whether it is bytes of no type, such as `[u8; 1]`, which suit any pointer.
    #[inline(always)]
    pub fn is_untyped(self) -> bool {
        self.numeric.is_none() && self.layout.size() == 1
    }
}

impl DataType {
    pub fn new(meaning: Option<&Meaning>) -> Self {
        match meaning {
            None => Self::Unknown,
            Some(Meaning::BuiltIn(name)) => match &**name {
                "void" => Self::Sizeless,
                "bool" => Self::Bool,
                name => Numeric::named(name).map_or(Self::Unknown, Self::Numeric),
            },
            Some(Meaning::Enum) => Self::Enum,
            Some(Meaning::Sized(size)) => Self::Sized(*size),
            Some(Meaning::Incomplete) => Self::Sizeless,
        }
    }

    #[inline(always)]
    pub fn takes_value(self, given: RustType) -> bool {
        let size = given.layout.size();
        match (self, given.numeric) {
            _ if self.is_exactly(given) => true,
            (Self::Numeric(wanted), Some(given)) => {
                is_scalar(wanted.scalar, given.scalar)
                    && given.size() == wanted.size()
                    && (given.lanes != 3 || wanted.lanes == 3)
            }
            (Self::Numeric(wanted), None) => size == wanted.size(),
            (Self::Enum, numeric) => size == size_of::<i32>() && numeric.is_none_or(is_int),
            (Self::Sized(wanted), _) => size == wanted,
            (Self::Bool, _) => size == 1,
            (Self::Unknown | Self::Sizeless, _) => size > 0,
        }
    }

    /// The common case, which takes one comparison. A vector of three is longer in OpenCL C.
    #[inline(always)]
    fn is_exactly(self, given: RustType) -> bool {
        given.numeric.is_some_and(|given| given.lanes != 3 && self == Self::Numeric(given))
    }

    /// Memory may be read in vectors of any width, and as bytes whatever it holds. Where a struct is
    /// on either side, one side's element must be a whole number of the other's.
    #[inline(always)]
    pub fn takes_elements(self, given: RustType) -> bool {
        let size = given.layout.size();
        let nests_with = |wanted: usize| size.is_multiple_of(wanted) || wanted.is_multiple_of(size);
        match (self, given.numeric) {
            _ if self.is_exactly(given) || given.is_untyped() => true,
            (Self::Numeric(wanted), Some(given)) => {
                (is_scalar(wanted.scalar, given.scalar) && (wanted.lanes, given.lanes) != (3, 3))
                    || wanted.is_byte()
            }
            (Self::Numeric(wanted), None) => {
                size.is_multiple_of(wanted.scalar.size()) && nests_with(wanted.size())
            }
            (Self::Enum, numeric) => {
                size.is_multiple_of(size_of::<i32>()) && numeric.is_none_or(is_int)
            }
            (Self::Sized(wanted), _) => nests_with(wanted),
            (Self::Bool, _) => given.layout.align() == 1,
            (Self::Unknown | Self::Sizeless, _) => true,
        }
    }
}

fn is_scalar(wanted: Scalar, given: Scalar) -> bool {
    wanted == given || (wanted, given) == (Scalar::Half, Scalar::Ushort)
}

/// Compilers differ in the sign that they give an enumeration.
fn is_int(given: Numeric) -> bool {
    matches!(given.scalar, Scalar::Int | Scalar::Uint)
}
