use std::fmt;

use super::decode::Fields;
use super::strings::text;
use super::{
    ChannelOrder, ChannelType, FixedSize, Handle, QueueCapabilitiesIntel, QueueProperties,
    UnifiedMemoryTypeIntel, Value, Version,
};

const NAME_FIELD_SIZE: usize = 64;

/// Declares a struct whose [`Value`] is a record of its fields.
macro_rules! record {
    ($(#[$attr:meta])* $name:ident { $($(#[$doc:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$attr])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        pub struct $name {
            $($(#[$doc])* pub $field: $type,)*
        }

        impl From<$name> for Value {
            fn from(record: $name) -> Self {
                Self::Record(vec![$((stringify!($field).to_owned(), record.$field.into())),*])
            }
        }
    };
}

record! {
    /// An extension, language or kernel, with its version.
    NameVersion {
        /// Such as `cl_khr_fp64`.
        name: String,
        /// The version of that name.
        version: Version,
    }
}

impl FixedSize for NameVersion {
    const SIZE: usize = Version::SIZE + NAME_FIELD_SIZE;

    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let mut fields = Fields(bytes);
        Some(Self { version: fields.next()?, name: text(fields.bytes(NAME_FIELD_SIZE)?) })
    }
}

impl fmt::Display for NameVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.name, self.version)
    }
}

record! {
    /// The layout of an image's pixels.
    #[derive(Copy)]
    ImageFormat {
        /// Which channels a pixel has.
        order: ChannelOrder,
        /// How each channel is stored.
        data_type: ChannelType,
    }
}

impl FixedSize for ImageFormat {
    const SIZE: usize = ChannelOrder::SIZE + ChannelType::SIZE;

    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let mut fields = Fields(bytes);
        Some(Self { order: fields.next()?, data_type: fields.next()? })
    }
}

record! {
    /// Which integer dot products the hardware does faster than plain code.
    #[derive(Copy)]
    DotProductAcceleration {
        /// Both operands signed.
        signed: bool,
        /// Both operands unsigned.
        unsigned: bool,
        /// One operand of each kind.
        mixed_signedness: bool,
        /// Signed, with a saturating sum.
        accumulating_saturating_signed: bool,
        /// Unsigned, with a saturating sum.
        accumulating_saturating_unsigned: bool,
        /// Mixed, with a saturating sum.
        accumulating_saturating_mixed_signedness: bool,
    }
}

impl FixedSize for DotProductAcceleration {
    const SIZE: usize = 6 * bool::SIZE;

    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let mut fields = Fields(bytes);
        Some(Self {
            signed: fields.next()?,
            unsigned: fields.next()?,
            mixed_signedness: fields.next()?,
            accumulating_saturating_signed: fields.next()?,
            accumulating_saturating_unsigned: fields.next()?,
            accumulating_saturating_mixed_signedness: fields.next()?,
        })
    }
}

record! {
    /// A group of like queues on an Intel device.
    QueueFamilyIntel {
        /// Such as `ccs` or `bcs`.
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

    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let mut fields = Fields(bytes);
        Some(Self {
            properties: fields.next()?,
            capabilities: fields.next()?,
            count: fields.next()?,
            name: text(fields.bytes(NAME_FIELD_SIZE)?),
        })
    }
}

record! {
    /// Memory that a kernel uses on an Intel device.
    #[derive(Copy)]
    KernelAllocationIntel {
        /// The device address.
        base: Handle,
        /// The size in bytes.
        size: usize,
        /// Where the memory lives.
        memory_type: UnifiedMemoryTypeIntel,
        /// The argument that it belongs to, or -1.
        arg_index: i32,
    }
}

impl FixedSize for KernelAllocationIntel {
    const SIZE: usize = 2 * usize::SIZE + 2 * u32::SIZE;

    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let mut fields = Fields(bytes);
        Some(Self {
            base: fields.next()?,
            size: fields.next()?,
            memory_type: fields.next()?,
            arg_index: fields.next()?,
        })
    }
}
