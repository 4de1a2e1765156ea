//! The C types that the option `raw` gives.
//!
//! | The specification's type | With `raw` |
//! | --- | --- |
//! | A number, an enum, a bitfield, `cl_bool` or `cl_version` | That integer |
//! | `char[]`, also a separated list | One `String`, cut at the NUL and not trimmed |
//! | A handle or `void*` | `*mut c_void`, which holds no reference |
//! | A UUID or a LUID | An array of bytes |
//! | A struct | The struct of that name in this module |
//! | An array | A `Vec` of the element's C type, with the terminating zero if the driver gave one |
//!
//! A pointer is only what the source said. Whoever dereferences it, or passes it to a driver,
//! vouches for that source.

use std::ffi::c_void;
use std::mem::offset_of;

use super::c_type::CType;
pub use super::c_type::RawFormat;
use super::{
    Decode, DotProductAcceleration, ExecutionStatus, FixedSize, Handle, ImageFormat,
    KernelAllocationIntel, Log, Luid, NameVersion, PartitionExt, PartitionType, PciAddress,
    QueueFamilyIntel, SemicolonSeparated, TopologyAmd, Uuid, Verbatim, Version, ZeroTerminated,
};

/// Gives each format its C type. The formats of flags and enums get theirs where they are declared.
macro_rules! raw_formats {
    ($($($format:ty),+ => $raw:ty;)*) => {$($(
        impl RawFormat for $format {
            type Raw = $raw;
        }
    )+)*};
}

raw_formats! {
    Version => u32;
    ExecutionStatus => i32;
    Handle => *mut c_void;
    Uuid => [u8; 16];
    Luid => [u8; 8];
    [usize; 3] => [usize; 3];
    Vec<u8> => Vec<u8>;
    PartitionType => Vec<isize>;
    PartitionExt => Vec<u64>;
    String, Verbatim, Vec<String>, SemicolonSeparated => String;
}

impl<T: FixedSize + RawFormat<Raw: Copy>> RawFormat for Vec<T> {
    type Raw = Vec<T::Raw>;
}

impl<T: FixedSize + RawFormat<Raw: Copy>> RawFormat for ZeroTerminated<T> {
    type Raw = Vec<T::Raw>;
}

impl RawFormat for bool {
    type Raw = u32;

    /// Some drivers answer with the single byte of a C `bool`.
    #[inline]
    fn decode_raw(reply: &[u8]) -> Option<u32> {
        u32::from_reply(reply).or_else(|| Self::decode(reply).map(u32::from))
    }
}

impl RawFormat for Log {
    type Raw = String;

    /// With `Fault::LogHasNuls`, a cut at the first NUL would lose a part of the log.
    #[inline]
    fn decode_raw(reply: &[u8]) -> Option<String> {
        Self::decode(reply)
    }
}

impl CType for String {
    #[inline]
    fn from_reply(reply: &[u8]) -> Option<Self> {
        Verbatim::decode(reply)
    }

    #[inline]
    fn append_to(&self, reply: &mut Vec<u8>) {
        reply.extend_from_slice(self.as_bytes());
        reply.push(0);
    }
}

impl CType for [usize; 3] {
    #[inline]
    fn from_reply(reply: &[u8]) -> Option<Self> {
        Self::from_bytes(reply)
    }

    #[inline]
    fn append_to(&self, reply: &mut Vec<u8>) {
        self.iter().for_each(|size| size.append_to(reply));
    }
}

/// Declares the C struct of each format, with the layout and the field names of OpenCL's headers.
macro_rules! c_structs {
    ($($format:ident => $name:ident { $($field:ident: $type:ty),* $(,)? })*) => {$(
        #[doc = concat!("The C type of [`", stringify!($format), "`], which describes the fields.")]
        #[expect(missing_docs, reason = "the fields are those of OpenCL's headers")]
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[repr(C)]
        pub struct $name {
            $(pub $field: $type),*
        }

        impl RawFormat for $format {
            type Raw = $name;
        }

        impl CType for $name {
            #[inline]
            fn from_reply(reply: &[u8]) -> Option<Self> {
                Some(Self { $($field: field_at(reply, offset_of!(Self, $field))?),* })
            }

            #[inline]
            fn append_to(&self, reply: &mut Vec<u8>) {
                // None of these structs has padding between its fields, but one has some at its end.
                let end = reply.len() + size_of::<Self>();
                $(self.$field.append_to(reply);)*
                reply.resize(end, 0);
            }
        }
    )*};
}

fn field_at<T: CType>(reply: &[u8], offset: usize) -> Option<T> {
    T::from_reply(reply.get(offset..offset + size_of::<T>())?)
}

c_structs! {
    NameVersion => cl_name_version { version: u32, name: [u8; 64] }

    ImageFormat => cl_image_format { image_channel_order: u32, image_channel_data_type: u32 }

    PciAddress => cl_device_pci_bus_info_khr {
        pci_domain: u32, pci_bus: u32, pci_device: u32, pci_function: u32,
    }

    DotProductAcceleration => cl_device_integer_dot_product_acceleration_properties_khr {
        signed_accelerated: u32,
        unsigned_accelerated: u32,
        mixed_signedness_accelerated: u32,
        accumulating_saturating_signed_accelerated: u32,
        accumulating_saturating_unsigned_accelerated: u32,
        accumulating_saturating_mixed_signedness_accelerated: u32,
    }

    TopologyAmd => cl_device_topology_amd {
        r#type: u32, unused: [u8; 17], bus: u8, device: u8, function: u8,
    }

    QueueFamilyIntel => cl_queue_family_properties_intel {
        properties: u64, capabilities: u64, count: u32, name: [u8; 64],
    }

    KernelAllocationIntel => cl_kernel_allocation_info_intel {
        base: *mut c_void, size: usize, r#type: u32, arg_index: i32,
    }
}
