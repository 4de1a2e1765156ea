//! The number types that a declaration can name.

use crate::built_in::{Numeric, Scalar};

/// A scalar, a vector, an atomic or `bool`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number<'a> {
    /// The name in OpenCL C, such as `float4` or `atomic_int`.
    pub name: &'a str,
    /// The scalar or vector type that holds its value.
    pub numeric: Numeric,
}

impl<'a> Number<'a> {
    /// The type of that name, or `None` if no built-in number has it.
    pub fn named(name: &'a str) -> Option<Self> {
        let scalar = |scalar| Numeric { scalar, lanes: 1 };
        let numeric = match (name, name.strip_prefix("atomic_")) {
            ("bool", _) => scalar(Scalar::Uchar),
            ("signed char", _) => scalar(Scalar::Char),
            (_, Some("flag")) => scalar(Scalar::Int),
            (_, Some(value)) => {
                Numeric::named(value).filter(|it| it.lanes == 1 && it.size() >= 4)?
            }
            (_, None) => Numeric::named(name)?,
        };
        Some(Self { name, numeric })
    }

    /// The size in bytes, which is also the alignment.
    pub fn size(self) -> u64 {
        self.numeric.size() as u64
    }

    /// The name without a vector's length.
    pub fn scalar_name(self) -> &'a str {
        self.name.trim_end_matches(|letter: char| letter.is_ascii_digit())
    }
}
