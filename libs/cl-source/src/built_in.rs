//! The number types that Rust and OpenCL C share.

#![allow(missing_docs, reason = "only clprobe sees these")]

use std::any::TypeId;

/// A built-in scalar or vector type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Numeric {
    pub scalar: Scalar,
    pub lanes: u8,
}

macro_rules! scalars {
    ($($scalar:ident = $rust:ty, $c:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Scalar {
            $($scalar,)*
            /// Rust has no such type. A `u16` or any other two bytes stand for it.
            Half,
        }

        impl Scalar {
            fn named(name: &str) -> Option<Self> {
                match name {
                    $($c => Some(Self::$scalar),)*
                    "half" => Some(Self::Half),
                    _ => None,
                }
            }

            pub fn rust_name(self) -> &'static str {
                match self {
                    $(Self::$scalar => stringify!($rust),)*
                    Self::Half => "u16",
                }
            }

            pub fn size(self) -> usize {
                match self {
                    $(Self::$scalar => size_of::<$rust>(),)*
                    Self::Half => 2,
                }
            }
        }

        impl Numeric {
            /// What `T` is in OpenCL C. This folds to a constant, and works for any `Pod` without
            /// a trait that other crates' types would lack.
            pub fn of<T: 'static>() -> Option<Self> {
                None $(.or_else(|| Some(Self { scalar: Scalar::$scalar, lanes: lanes::<T, $rust>()? })))*
            }
        }
    };
}

scalars! {
    Char = i8, "char";
    Uchar = u8, "uchar";
    Short = i16, "short";
    Ushort = u16, "ushort";
    Int = i32, "int";
    Uint = u32, "uint";
    Long = i64, "long";
    Ulong = u64, "ulong";
    Float = f32, "float";
    Double = f64, "double";
}

/// How many `S` make a `T`, if `T` is `S` or an array of a vector's length.
fn lanes<T: 'static, S: 'static>() -> Option<u8> {
    macro_rules! match_types {
        ($($type:ty => $lanes:literal),*) => {
            $(if TypeId::of::<T>() == TypeId::of::<$type>() { Some($lanes) } else)* { None }
        };
    }
    match_types!(S => 1, [S; 2] => 2, [S; 3] => 3, [S; 4] => 4, [S; 8] => 8, [S; 16] => 16)
}

impl Numeric {
    /// Parses a name such as `float4` or `unsigned int`. A typedef or a struct gives `None`.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.trim().replace("unsigned ", "u");
        let scalar = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let lanes = match &name[scalar.len()..] {
            "" => 1,
            // `int32` and `float64` are somebody's typedefs.
            digits => digits.parse().ok().filter(|lanes| [2, 3, 4, 8, 16].contains(lanes))?,
        };
        Some(Self { scalar: Scalar::named(scalar)?, lanes })
    }

    /// The Rust type that has its size.
    pub fn rust_name(self) -> String {
        match (self.scalar.rust_name(), self.lanes.next_power_of_two()) {
            (scalar, 1) => scalar.to_owned(),
            (scalar, lanes) => format!("[{scalar}; {lanes}]"),
        }
    }

    pub fn is_byte(self) -> bool {
        self.lanes == 1 && matches!(self.scalar, Scalar::Char | Scalar::Uchar)
    }

    /// A vector of three takes the room of four.
    pub fn size(self) -> usize {
        self.scalar.size() * usize::from(self.lanes).next_power_of_two()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_languages_name_the_same_types() {
        assert_eq!(Numeric::of::<[f32; 4]>(), Some(Numeric { scalar: Scalar::Float, lanes: 4 }));
        assert_eq!(Numeric::named("float4"), Numeric::of::<[f32; 4]>());
        assert_eq!(Numeric::named("unsigned int"), Numeric::of::<u32>());
        assert_eq!(Numeric::named("double3").map(Numeric::size), Some(32));
        for name in ["real", "int32", "struct pair", ""] {
            assert_eq!(Numeric::named(name), None, "{name}");
        }
        assert_eq!(Numeric::of::<[f32; 5]>(), None);
    }
}
