//! The built-in scalars and vectors.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number<'a> {
    /// Such as `uint` or `float4`.
    pub name: &'a str,
    pub class: Class,
    pub scalar_size: u64,
    /// The scalars that it has room for, which is four in a vector of three.
    pub lanes: u64,
}

impl<'a> Number<'a> {
    pub fn named(name: &'a str) -> Option<Self> {
        let scalar = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let lanes = match &name[scalar.len()..] {
            "" => 1,
            "2" => 2,
            "3" | "4" => 4,
            "8" => 8,
            "16" => 16,
            _ => return None,
        };
        let (class, scalar_size) = match scalar {
            "bool" if lanes == 1 => (Class::Unsigned, 1),
            "char" | "signed char" => (Class::Signed, 1),
            "uchar" => (Class::Unsigned, 1),
            "short" => (Class::Signed, 2),
            "ushort" => (Class::Unsigned, 2),
            "int" | "atomic_int" | "atomic_flag" => (Class::Signed, 4),
            "uint" | "atomic_uint" => (Class::Unsigned, 4),
            "long" | "atomic_long" => (Class::Signed, 8),
            "ulong" | "atomic_ulong" => (Class::Unsigned, 8),
            "half" => (Class::Float, 2),
            "float" | "atomic_float" => (Class::Float, 4),
            "double" | "atomic_double" => (Class::Float, 8),
            _ => return None,
        };
        Some(Self { name, class, scalar_size, lanes })
    }

    pub fn size(self) -> u64 {
        self.scalar_size * self.lanes
    }

    pub fn scalar_name(self) -> &'a str {
        self.name.trim_end_matches(|letter: char| letter.is_ascii_digit())
    }
}
