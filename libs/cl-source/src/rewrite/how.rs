//! The bits that tell a hook how memory is accessed.

/// The access reads.
pub const READS: u32 = 1;
/// The access writes. With [`READS`], it reads first.
pub const WRITES: u32 = 2;
/// The bytes include some that the program may not mean, such as a struct's padding.
pub const IS_LOOSE: u32 = 4;
/// The bytes are floating-point numbers, and the bits from this one up are the size of each.
pub const FLOAT_BYTES: u32 = 8;
