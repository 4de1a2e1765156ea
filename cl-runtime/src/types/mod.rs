//! The types of queries' values, and how each is decoded from a driver's bytes.
//!
//! Flags and enums are open: a bit or a number that this crate does not know is kept, and shown
//! in hex.

mod c_type;
mod decode;
mod encode;
mod enums;
mod flags;
mod identifier_replies;
mod identifiers;
mod lists;
mod numbers;
pub mod raw;
mod strings;
mod structs;
mod value;
mod version;

pub(crate) use c_type::CType;
pub use decode::{Decode, FixedSize, Shape};
#[doc(hidden)]
pub use encode::Codec;
pub(crate) use encode::decode_to_value;
pub use enums::*;
pub use flags::*;
pub use identifier_replies::TopologyAmd;
pub use identifiers::{Handle, Luid, PciAddress, Uuid};
pub use lists::{Partition, PartitionExt, PartitionType, ProgramBinaries, ZeroTerminated};
pub use strings::{Log, SemicolonSeparated, StringPointers, Verbatim};
pub use structs::{
    DotProductAcceleration, ImageFormat, KernelAllocationIntel, NameVersion, QueueFamilyIntel,
};
#[cfg(feature = "serde")]
pub(crate) use value::Plain;
pub use value::Value;
pub use version::Version;
