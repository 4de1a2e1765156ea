//! What memory holds, so that it can be compared as numbers.

use cl_runtime::types::ChannelType;
use cl_source::built_in::{Numeric, Scalar};

use crate::capture::Image;

/// A number, a vector or a pixel.
#[derive(Clone, Debug)]
pub struct Element {
    pub name: String,
    numeric: Numeric,
    /// Whether the element's whole numbers stand for fractions, as most pixels' do.
    is_normalized: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Whole(i128),
    Real(f64),
}

const BYTE: Numeric = Numeric { scalar: Scalar::Uchar, lanes: 1 };

impl Element {
    /// The element for a type of OpenCL C, such as `float4`.
    pub fn named(name: &str) -> Option<Self> {
        Some(Self { name: name.to_owned(), numeric: Numeric::named(name)?, is_normalized: false })
    }

    /// The element for a struct, or a type that is not known.
    pub fn byte() -> Self {
        Self { name: "byte".to_owned(), numeric: BYTE, is_normalized: false }
    }

    /// Channels that are packed into bits count as bytes.
    pub fn pixel_of(image: &Image) -> Self {
        use {ChannelType as T, Scalar::*};
        let scalar = match image.channel_type {
            T::SNORM_INT8 | T::SIGNED_INT8 => Char,
            T::UNORM_INT8 | T::UNSIGNED_INT8 => Uchar,
            T::SNORM_INT16 | T::SIGNED_INT16 => Short,
            T::UNORM_INT16 | T::UNSIGNED_INT16 => Ushort,
            T::SIGNED_INT32 => Int,
            T::UNSIGNED_INT32 => Uint,
            T::HALF_FLOAT => Half,
            T::FLOAT => Float,
            _ => return Self::byte(),
        };
        let normalized = [T::SNORM_INT8, T::UNORM_INT8, T::SNORM_INT16, T::UNORM_INT16];
        let lanes = image.pixel_size().map_or(1, |size| (size / scalar.size()) as u8);
        let (numeric, is_normalized) =
            (Numeric { scalar, lanes }, normalized.contains(&image.channel_type));
        Self { name: "pixel".to_owned(), numeric, is_normalized }
    }

    pub fn size(&self) -> usize {
        self.numeric.size()
    }

    /// A tolerance that allows for sums in another order, but not for a narrower type.
    pub fn usual_tolerance(&self) -> f64 {
        match self.numeric.scalar {
            Scalar::Half => 1e-2,
            Scalar::Double => 1e-12,
            _ => 1e-5,
        }
    }

    /// The size that errors are measured against, if that does not depend on the values.
    pub fn full_scale(&self) -> Option<f64> {
        self.is_normalized.then_some(1.0)
    }

    /// The numbers of one element, without the padding of a vector of three.
    pub fn lanes<'a>(&'a self, bytes: &'a [u8]) -> impl Iterator<Item = Number> + 'a {
        let Numeric { scalar, lanes } = self.numeric;
        bytes.chunks(scalar.size()).take(lanes.into()).map(move |lane| self.read(lane))
    }

    fn read(&self, lane: &[u8]) -> Number {
        fn first<const N: usize>(lane: &[u8]) -> [u8; N] {
            // A buffer may end inside a number.
            std::array::from_fn(|index| lane.get(index).copied().unwrap_or(0))
        }
        let whole = |number: i128, most: i128| match self.is_normalized {
            true => Number::Real(number as f64 / most as f64),
            false => Number::Whole(number),
        };
        macro_rules! whole {
            ($type:ty) => {
                whole(<$type>::from_ne_bytes(first(lane)).into(), <$type>::MAX.into())
            };
        }
        match self.numeric.scalar {
            Scalar::Char => whole!(i8),
            Scalar::Uchar => whole!(u8),
            Scalar::Short => whole!(i16),
            Scalar::Ushort => whole!(u16),
            Scalar::Int => whole!(i32),
            Scalar::Uint => whole!(u32),
            Scalar::Long => whole!(i64),
            Scalar::Ulong => whole!(u64),
            Scalar::Half => Number::Real(half::f16::from_ne_bytes(first(lane)).into()),
            Scalar::Float => Number::Real(f32::from_ne_bytes(first(lane)).into()),
            Scalar::Double => Number::Real(f64::from_ne_bytes(first(lane))),
        }
    }

    /// Writes a number with no more digits than its type has.
    pub fn show(&self, number: Number) -> String {
        match (number, self.numeric.scalar) {
            (Number::Whole(whole), _) => whole.to_string(),
            (Number::Real(real), Scalar::Double) => format!("{real:?}"),
            (Number::Real(real), _) => format!("{:?}", real as f32),
        }
    }
}
