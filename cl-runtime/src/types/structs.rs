use std::fmt;

use super::decode::Fields;
use super::encode::{field, saved_as_value};
use super::strings::text;
use super::{
    ChannelOrder, ChannelType, FixedSize, Handle, QueueCapabilitiesIntel, QueueProperties,
    UnifiedMemoryTypeIntel, Value, Version,
};

const NAME_FIELD_SIZE: usize = 64;

#[inline]
fn name_field(record: &Value) -> Option<Vec<u8>> {
    let mut bytes = Vec::from(&*record.field("name")?.as_text()?);
    bytes.resize(NAME_FIELD_SIZE, 0);
    Some(bytes)
}

/// Declares a struct whose [`Value`] is a record of its fields.
macro_rules! record {
    ($(#[$attr:meta])* $name:ident { $($(#[$doc:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$attr])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        pub struct $name {
            $($(#[$doc])* pub $field: $type,)*
        }

        impl From<$name> for Value {
            #[inline]
            fn from(record: $name) -> Self {
                Self::Record(vec![$((stringify!($field).to_owned(), record.$field.into())),*])
            }
        }

        saved_as_value!($name);
    };
}

/// Declares a record whose C struct has the same fields in the same order, with no padding.
macro_rules! packed_record {
    ($(#[$attr:meta])* $name:ident { $($(#[$doc:meta])* $field:ident: $type:ty,)* }) => {
        record! { $(#[$attr])* #[derive(Copy)] $name { $($(#[$doc])* $field: $type,)* } }

        impl FixedSize for $name {
            const SIZE: usize = 0 $(+ <$type>::SIZE)*;

            #[inline]
            fn from_bytes(bytes: &[u8]) -> Option<Self> {
                let mut fields = Fields(bytes);
                Some(Self { $($field: fields.next()?),* })
            }

            #[inline]
            fn bytes_for(value: &Value) -> Option<Vec<u8>> {
                Some([$(field::<$type>(value, stringify!($field))?),*].concat())
            }
        }
    };
}

record! {
    /// An extension, language or kernel, with its version.
    NameVersion {
        /// The name, such as `cl_khr_fp64`.
        name: String,
        /// The version of the extension, language or kernel.
        version: Version,
    }
}

impl FixedSize for NameVersion {
    const SIZE: usize = Version::SIZE + NAME_FIELD_SIZE;

    #[inline]
    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let mut fields = Fields(bytes);
        Some(Self { version: fields.next()?, name: text(fields.bytes(NAME_FIELD_SIZE)?) })
    }

    #[inline]
    fn bytes_for(value: &Value) -> Option<Vec<u8>> {
        Some([field::<Version>(value, "version")?, name_field(value)?].concat())
    }
}

impl fmt::Display for NameVersion {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.name, self.version)
    }
}

packed_record! {
    /// The layout of an image's pixels.
    ImageFormat {
        /// Which channels a pixel has.
        order: ChannelOrder,
        /// How each channel is stored.
        data_type: ChannelType,
    }
}

impl ImageFormat {
    /// The format with this channel order and type, such as `RGBA` with `UNORM_INT8`.
    pub const fn new(order: ChannelOrder, data_type: ChannelType) -> Self {
        Self { order, data_type }
    }

    /// The size of a pixel in bytes, or `None` if the specification does not fix it for this
    /// format.
    pub fn pixel_size(self) -> Option<usize> {
        use {ChannelOrder as O, ChannelType as T};
        let channels = match self.order {
            O::R | O::A | O::INTENSITY | O::LUMINANCE | O::DEPTH => Some(1),
            O::RG | O::RA => Some(2),
            O::RGBA | O::BGRA | O::ARGB | O::ABGR | O::sRGBA | O::sBGRA => Some(4),
            _ => None,
        };
        match self.data_type {
            T::UNORM_SHORT_565 | T::UNORM_SHORT_555 if self.order == O::RGB => Some(2),
            T::UNORM_INT_101010 if self.order == O::RGB => Some(4),
            T::UNORM_INT_101010_2 if self.order == O::RGBA => Some(4),
            T::SNORM_INT8 | T::UNORM_INT8 | T::SIGNED_INT8 | T::UNSIGNED_INT8 => channels,
            T::SNORM_INT16 | T::UNORM_INT16 | T::SIGNED_INT16 | T::UNSIGNED_INT16 => {
                Some(2 * channels?)
            }
            T::HALF_FLOAT => Some(2 * channels?),
            T::SIGNED_INT32 | T::UNSIGNED_INT32 | T::FLOAT => Some(4 * channels?),
            _ => None,
        }
    }
}

packed_record! {
    /// Which integer dot products the hardware does faster than plain code.
    DotProductAcceleration {
        /// Both operands signed.
        signed: bool,
        /// Both operands unsigned.
        unsigned: bool,
        /// One operand signed, and one unsigned.
        mixed_signedness: bool,
        /// Signed, with a saturating sum.
        accumulating_saturating_signed: bool,
        /// Unsigned, with a saturating sum.
        accumulating_saturating_unsigned: bool,
        /// Mixed, with a saturating sum.
        accumulating_saturating_mixed_signedness: bool,
    }
}

record! {
    /// A family of command queues with the same capabilities, on an Intel device.
    QueueFamilyIntel {
        /// The family's name, such as `ccs` (compute) or `bcs` (copy).
        name: String,
        /// How many queues the family has.
        count: u32,
        /// The properties that its queues accept.
        properties: QueueProperties,
        /// The commands that its queues accept. Empty means all of them.
        capabilities: QueueCapabilitiesIntel,
    }
}

impl FixedSize for QueueFamilyIntel {
    const SIZE: usize = (2 * u64::SIZE + u32::SIZE + NAME_FIELD_SIZE).next_multiple_of(u64::SIZE);

    #[inline]
    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let mut fields = Fields(bytes);
        Some(Self {
            properties: fields.next()?,
            capabilities: fields.next()?,
            count: fields.next()?,
            name: text(fields.bytes(NAME_FIELD_SIZE)?),
        })
    }

    #[inline]
    fn bytes_for(value: &Value) -> Option<Vec<u8>> {
        let mut bytes = [
            field::<QueueProperties>(value, "properties")?,
            field::<QueueCapabilitiesIntel>(value, "capabilities")?,
            field::<u32>(value, "count")?,
            name_field(value)?,
        ]
        .concat();
        bytes.resize(Self::SIZE, 0);
        Some(bytes)
    }
}

packed_record! {
    /// Memory that a kernel uses on an Intel device.
    KernelAllocationIntel {
        /// The device address.
        base: Handle,
        /// The size in bytes.
        size: usize,
        /// Where the memory lives.
        memory_type: UnifiedMemoryTypeIntel,
        /// The index of the kernel argument that the memory belongs to, or -1 if it belongs to
        /// none.
        arg_index: i32,
    }
}
