//! The built-in types of OpenCL C: numbers, with the Rust types that stand for them, and images.

use std::any::TypeId;

/// The name of each type of image.
pub const IMAGE_TYPES: [&str; 12] = [
    "image1d_t",
    "image1d_array_t",
    "image1d_buffer_t",
    "image2d_t",
    "image2d_array_t",
    "image2d_depth_t",
    "image2d_array_depth_t",
    "image2d_msaa_t",
    "image2d_array_msaa_t",
    "image2d_msaa_depth_t",
    "image2d_array_msaa_depth_t",
    "image3d_t",
];

macro_rules! scalars {
    ($($scalar:ident = $c:literal, $rust:ty;)*) => {
        /// A number type of which OpenCL C has vectors.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Scalar {
            $(#[doc = concat!("`", $c, "`, which Rust holds in `", stringify!($rust), "`.")] $scalar,)*
        }

        impl Scalar {
            /// Every scalar: the integers from narrow to wide, and then the floating-point types.
            pub const ALL: [Self; 11] = [$(Self::$scalar),*];

            /// The name in OpenCL C, such as `uint`.
            pub fn name(self) -> &'static str {
                match self { $(Self::$scalar => $c,)* }
            }

            /// The name of the Rust type, such as `u32`. Rust has no `half`, so `u16` holds its bits.
            pub fn rust_name(self) -> &'static str {
                match self { $(Self::$scalar => stringify!($rust),)* }
            }

            /// The size in bytes.
            pub fn size(self) -> usize {
                match self { $(Self::$scalar => size_of::<$rust>(),)* }
            }
        }

        impl Numeric {
            /// What the Rust type `T` is in OpenCL C: `[f32; 4]` is `float4`, and `u16` is `ushort`.
            // This folds to a constant, and needs no trait that other crates' types would lack.
            #[inline(always)]
            pub fn of<T: 'static>() -> Option<Self> {
                $(if let Some(lanes) = lanes::<T, $rust>() {
                    return Some(Self { scalar: Scalar::$scalar, lanes });
                })*
                None
            }
        }
    };
}

scalars! {
    Char = "char", i8;
    Uchar = "uchar", u8;
    Short = "short", i16;
    Ushort = "ushort", u16;
    Int = "int", i32;
    Uint = "uint", u32;
    Long = "long", i64;
    Ulong = "ulong", u64;
    Float = "float", f32;
    Double = "double", f64;
    Half = "half", u16;
}

impl Scalar {
    /// Whether the type is `half`, `float` or `double`.
    pub fn is_float(self) -> bool {
        matches!(self, Self::Half | Self::Float | Self::Double)
    }

    /// Whether the type is an integer that can be negative.
    pub fn is_signed_integer(self) -> bool {
        matches!(self, Self::Char | Self::Short | Self::Int | Self::Long)
    }
}

/// How many `S` make a `T`, if `T` is `S` or an array of a vector's length.
#[inline(always)]
fn lanes<T: 'static, S: 'static>() -> Option<u8> {
    macro_rules! match_types {
        ($($type:ty => $lanes:literal),*) => {
            $(if TypeId::of::<T>() == TypeId::of::<$type>() { Some($lanes) } else)* { None }
        };
    }
    match_types!(S => 1, [S; 2] => 2, [S; 3] => 3, [S; 4] => 4, [S; 8] => 8, [S; 16] => 16)
}

/// A built-in scalar or vector type, such as `int` or `float4`.
///
/// ```
/// use cl_source::built_in::Numeric;
///
/// let vector = Numeric::named("float3").unwrap();
/// assert_eq!((vector.size(), &*vector.rust_name()), (16, "[f32; 4]"));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Numeric {
    /// The type of each component.
    pub scalar: Scalar,
    /// The number of components, which is 1 for a scalar.
    pub lanes: u8,
}

impl Numeric {
    /// What follows a scalar's name in the name of a type, with that type's number of components.
    pub const SUFFIXES: [(&str, u8); 6] =
        [("", 1), ("2", 2), ("3", 3), ("4", 4), ("8", 8), ("16", 16)];

    /// Parses a name such as `float4` or `unsigned int`. A typedef or a struct gives `None`.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.trim_ascii();
        let (sign, name) = name.strip_prefix("unsigned ").map_or(("", name), |rest| ("u", rest));
        Scalar::ALL.iter().find_map(|&scalar| {
            let rest = name.strip_prefix(scalar.name().strip_prefix(sign)?)?;
            let &(_, lanes) = Self::SUFFIXES.iter().find(|(suffix, _)| *suffix == rest)?;
            Some(Self { scalar, lanes })
        })
    }

    /// How many scalars the type has room for. A vector of three takes the room of four.
    pub fn stored_lanes(self) -> usize {
        usize::from(self.lanes).next_power_of_two()
    }

    /// The size in bytes, which is also the alignment.
    pub fn size(self) -> usize {
        self.scalar.size() * self.stored_lanes()
    }

    /// The name of the Rust type that has the same size, such as `[f32; 4]`.
    pub fn rust_name(self) -> String {
        match (self.scalar.rust_name(), self.stored_lanes()) {
            (scalar, 1) => scalar.to_owned(),
            (scalar, lanes) => format!("[{scalar}; {lanes}]"),
        }
    }

    /// Whether the type is `char` or `uchar`.
    pub fn is_byte(self) -> bool {
        self.lanes == 1 && matches!(self.scalar, Scalar::Char | Scalar::Uchar)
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
        assert_eq!(Numeric::named("ushort"), Numeric::of::<u16>());
        assert_eq!(Numeric::named("double3").map(Numeric::size), Some(32));
        for name in ["real", "int32", "struct pair", "float04", "unsigned float", ""] {
            assert_eq!(Numeric::named(name), None, "{name}");
        }
        assert_eq!(Numeric::of::<[f32; 5]>(), None);
    }
}
