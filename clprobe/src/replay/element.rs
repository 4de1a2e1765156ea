//! What memory holds, so that it can be compared as numbers.

use cl_runtime::types::ChannelType;
use cl_source::built_in::{Numeric, Scalar};
use serde::{Deserialize, Serialize};

use crate::capture::{Given, Image};

/// A number, a vector, a pixel or a struct. Bytes that are in none of its fields are padding.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Element {
    pub name: String,
    pub size: usize,
    pub fields: Vec<Field>,
}

/// A lane of a vector or a field of a struct, which is judged by itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    /// The way from the element to the field, such as `.velocity.x`. Empty for a plain number.
    pub path: String,
    #[serde(with = "ScalarByName")]
    pub scalar: Scalar,
    pub meaning: Meaning,
    /// Where the field is in its element. One that is in an array has an offset for each item.
    pub offsets: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Meaning {
    Number,
    /// A whole number that stands for a fraction of its largest value, as in most pixels.
    Fraction,
    /// Bits that are not known to be a quantity, so that no tolerance applies to them.
    Bits,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Scalar")]
enum ScalarByName {
    Char,
    Uchar,
    Short,
    Ushort,
    Int,
    Uint,
    Long,
    Ulong,
    Float,
    Double,
    Half,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Number {
    Whole(i128),
    Real(f64),
}

impl Element {
    /// The element for a type of OpenCL C, such as `float4`.
    pub fn named(name: &str) -> Option<Self> {
        Some(Self::vector(name, Numeric::named(name)?, Meaning::Number))
    }

    /// The element of an image, or of a buffer whose parameter has a type such as `float4*`.
    pub fn of_argument(given: &Given, type_name: Option<&str>) -> Option<Self> {
        match given {
            Given::Image { image, .. } => Some(Self::pixel_of(image)),
            Given::Buffer { .. } => Self::named(type_name?.strip_suffix('*')?.trim()),
            _ => None,
        }
    }

    /// The element for a type that is not known.
    pub fn byte() -> Self {
        Self::vector("byte", Numeric { scalar: Scalar::Uchar, lanes: 1 }, Meaning::Bits)
    }

    /// Channels that are packed into bits count as bytes.
    fn pixel_of(image: &Image) -> Self {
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
        let meaning = match image.channel_type {
            T::SNORM_INT8 | T::UNORM_INT8 | T::SNORM_INT16 | T::UNORM_INT16 => Meaning::Fraction,
            _ => Meaning::Number,
        };
        let lanes = image.pixel_size().map_or(1, |size| (size / scalar.size()) as u8);
        Self::vector("pixel", Numeric { scalar, lanes }, meaning)
    }

    pub fn vector(name: &str, numeric: Numeric, meaning: Meaning) -> Self {
        let Numeric { scalar, lanes } = numeric;
        let field = |lane: usize| {
            let path = match lanes {
                1 => String::new(),
                ..=4 => format!(".{}", ["x", "y", "z", "w"][lane]),
                _ => format!(".s{lane:x}"),
            };
            Field { path, scalar, meaning, offsets: vec![lane * scalar.size()] }
        };
        let fields = (0..lanes.into()).map(field).collect();
        Self { name: name.to_owned(), size: numeric.size(), fields }
    }

    /// How much memory is worth handing to another thread, in whole elements.
    pub fn piece_bytes(&self) -> usize {
        (1usize << 18).next_multiple_of(self.size)
    }

    /// The offset of each of the field's numbers in memory of `length` bytes.
    pub fn places(&self, field: &Field, length: usize) -> impl Iterator<Item = usize> + Clone {
        let of_element = |start: usize| field.offsets.iter().map(move |offset| start + offset);
        (0..length).step_by(self.size).flat_map(of_element).filter(move |at| *at < length)
    }
}

impl Field {
    /// The bytes of the number at `at`. They are too few if the memory ends inside the number.
    pub fn bytes<'a>(&self, memory: &'a [u8], at: usize) -> &'a [u8] {
        &memory[at..memory.len().min(at + self.scalar.size())]
    }

    /// A NaN that no arithmetic gives counts as a whole number, because kernels keep indices in floats.
    pub fn read(&self, memory: &[u8], at: usize) -> Number {
        let number = self.read_as(self.scalar, memory, at);
        let (as_bits, fraction_bits) = match (number, self.scalar.size()) {
            (Number::Real(real), 2) if real.is_nan() => (Scalar::Ushort, 10),
            (Number::Real(real), 4) if real.is_nan() => (Scalar::Uint, 23),
            (Number::Real(real), _) if real.is_nan() => (Scalar::Ulong, 52),
            _ => return number,
        };
        // A computed NaN has only its quiet bit set, or on NVIDIA every bit but the sign.
        let is_computed = |bits: i128| {
            bits % (1 << fraction_bits) == 1 << (fraction_bits - 1)
                || bits == self.largest_whole() / 2
        };
        match self.read_as(as_bits, memory, at) {
            Number::Whole(bits) if is_computed(bits) => number,
            bits => bits,
        }
    }

    fn read_as(&self, scalar: Scalar, memory: &[u8], at: usize) -> Number {
        fn padded<const N: usize>(bytes: &[u8]) -> [u8; N] {
            bytes.try_into().unwrap_or_else(|_| {
                std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(0))
            })
        }
        let bytes = self.bytes(memory, at);
        let whole = match scalar {
            Scalar::Half => return Number::Real(half::f16::from_ne_bytes(padded(bytes)).into()),
            Scalar::Float => return Number::Real(f32::from_ne_bytes(padded(bytes)).into()),
            Scalar::Double => return Number::Real(f64::from_ne_bytes(padded(bytes))),
            Scalar::Char => i8::from_ne_bytes(padded(bytes)).into(),
            Scalar::Uchar => u8::from_ne_bytes(padded(bytes)).into(),
            Scalar::Short => i16::from_ne_bytes(padded(bytes)).into(),
            Scalar::Ushort => u16::from_ne_bytes(padded(bytes)).into(),
            Scalar::Int => i32::from_ne_bytes(padded(bytes)).into(),
            Scalar::Uint => u32::from_ne_bytes(padded(bytes)).into(),
            Scalar::Long => i64::from_ne_bytes(padded(bytes)).into(),
            Scalar::Ulong => u64::from_ne_bytes(padded(bytes)).into(),
        };
        Number::Whole(whole)
    }

    /// Stores a number of the kind that [`read`](Self::read) gives.
    pub fn write(&self, memory: &mut [u8], at: usize, number: Number) {
        let mut store =
            |bytes: &[u8]| memory[at..].iter_mut().zip(bytes).for_each(|it| *it.0 = *it.1);
        match (number, self.scalar.size()) {
            (Number::Real(real), 2) => store(&half::f16::from_f64(real).to_ne_bytes()),
            (Number::Real(real), 4) => store(&(real as f32).to_ne_bytes()),
            (Number::Real(real), _) => store(&real.to_ne_bytes()),
            (Number::Whole(whole), 1) => store(&[whole as u8]),
            (Number::Whole(whole), 2) => store(&(whole as u16).to_ne_bytes()),
            (Number::Whole(whole), 4) => store(&(whole as u32).to_ne_bytes()),
            (Number::Whole(whole), _) => store(&(whole as u64).to_ne_bytes()),
        }
    }

    /// The largest value of a field of whole numbers.
    pub fn largest_whole(&self) -> i128 {
        (1 << (8 * self.scalar.size() - usize::from(self.scalar.is_signed_integer()))) - 1
    }

    /// Writes a number with no more digits than its type has.
    pub fn show(&self, number: Number) -> String {
        match (number, self.scalar) {
            (Number::Whole(bits), scalar) if scalar.is_float() => format!("NaN {bits:#x}"),
            (Number::Whole(whole), _) => whole.to_string(),
            (Number::Real(real), Scalar::Double) => format!("{real:?}"),
            (Number::Real(real), _) => format!("{:?}", real as f32),
        }
    }
}

impl Number {
    /// How far apart two numbers are. Any two NaNs are equal, and so are the two zeros.
    pub fn distance(self, other: Self) -> f64 {
        match (self, other) {
            (Self::Whole(a), Self::Whole(b)) => a.abs_diff(b) as f64,
            (Self::Real(a), Self::Real(b)) if a == b || a.is_nan() && b.is_nan() => 0.0,
            (Self::Real(a), Self::Real(b)) if a.is_finite() && b.is_finite() => (a - b).abs(),
            _ => f64::INFINITY,
        }
    }
}
