//! As much of a type as it takes to tell an access to memory from a computation. The compiler knows
//! the rest, and the rewritten source asks it with `sizeof` and `__typeof__`.

use std::fmt;
use std::rc::Rc;

use crate::built_in::Numeric;

/// An address space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Space {
    /// `global`.
    Global,
    /// `constant`.
    Constant,
    /// `local`.
    Local,
    /// `private`, or the generic space.
    #[default]
    Plain,
}

impl Space {
    pub(super) fn named(word: &str) -> Option<Self> {
        match word.strip_prefix("__").unwrap_or(word) {
            "global" => Some(Self::Global),
            "constant" => Some(Self::Constant),
            "local" => Some(Self::Local),
            "private" => Some(Self::Plain),
            _ => None,
        }
    }
}

/// Writes the word that the hooks take.
impl fmt::Display for Space {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Global => "GLOBAL",
            Self::Constant => "CONSTANT",
            Self::Local => "LOCAL",
            Self::Plain => "PLAIN",
        })
    }
}

#[derive(Clone, Default)]
pub enum Type {
    /// Any type that holds no pointer and no floating-point number that we know of, such as the
    /// result of a computation.
    #[default]
    Other,
    Void,
    Number(Numeric),
    Image,
    /// A pointer into this space.
    Pointer(Space, Rc<Type>),
    /// An array, with its length if that is written as a number.
    Array(Rc<Type>, Option<u64>),
    /// A struct or a union, by its index in the scope's list.
    Record(usize),
}

impl Type {
    pub fn is_pointer(&self) -> bool {
        matches!(self, Self::Pointer(..))
    }

    /// The size of each floating-point number in a value of this type, or 0 if it is made of none.
    pub fn float_bytes(&self) -> u32 {
        match self {
            Self::Number(number) if number.scalar.is_float() => number.scalar.size() as u32,
            _ => 0,
        }
    }

    /// The type without its arrays, and how many there were.
    pub fn innermost(&self) -> (&Self, usize) {
        let (mut ty, mut depth) = (self, 0);
        while let Self::Array(element, _) = ty {
            (ty, depth) = (element, depth + 1);
        }
        (ty, depth)
    }
}

/// A type with the qualifiers that matter here.
#[derive(Clone, Default)]
pub struct Qualified {
    pub ty: Type,
    pub space: Option<Space>,
    pub is_const: bool,
}

#[derive(Default)]
pub struct Record<'a> {
    /// The fields, with those of unnamed members among them. There are none until the body is read.
    pub fields: Vec<(&'a str, Type)>,
    /// Whether a field may lie at an address that its own type would not allow.
    pub is_packed: bool,
    pub has_pointers: bool,
}
