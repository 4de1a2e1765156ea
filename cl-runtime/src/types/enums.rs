use std::fmt;

use super::c_type::RawFormat;
use super::encode::{number, saved_as_value};
use super::{FixedSize, Value};
use crate::error::Status;

/// Each constant's C name is the prefix, the constant's name and the suffix. The C type is the
/// representation, unless `as` names another.
///
/// `#[inline]` leaves the code to the programs that use it, which shortens this crate's build.
macro_rules! enums {
    (@c_type $repr:ty) => { $repr };
    (@c_type $repr:ty, $c_type:ty) => { $c_type };
    ($(
        $(#[$doc:meta])*
        $name:ident($repr:ty $(as $c_type:ty)?) = $prefix:literal _ $suffix:literal {
            $($constant:ident = $code:literal),* $(,)?
        }
    )*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name($repr);

        #[allow(non_upper_case_globals)]
        impl $name {
            $(
                #[doc = concat!("`", $prefix, stringify!($constant), $suffix, "`")]
                pub const $constant: Self = Self($code);
            )*

            /// The constant with this numeric value, whether or not this crate has a name for it.
            pub const fn from_code(code: $repr) -> Self {
                Self(code)
            }

            /// The number that OpenCL uses.
            pub const fn code(self) -> $repr {
                self.0
            }

            /// The constant's C name, or `None` if this crate does not know the value.
            #[inline]
            pub const fn name(self) -> Option<&'static str> {
                match self.0 {
                    $($code => Some(concat!($prefix, stringify!($constant), $suffix)),)*
                    _ => None,
                }
            }
        }

        impl FixedSize for $name {
            const SIZE: usize = <$repr>::SIZE;

            #[inline]
            fn from_bytes(bytes: &[u8]) -> Option<Self> {
                <$repr>::from_bytes(bytes).map(Self)
            }

            #[inline]
            fn bytes_for(value: &Value) -> Option<Vec<u8>> {
                const NAMED: &[(&str, u64)] =
                    &[$((concat!($prefix, stringify!($constant), $suffix), $code as $repr as u64),)*];
                Some((saved_code(value, NAMED)? as $repr).to_ne_bytes().into())
            }
        }

        saved_as_value!($name);

        impl RawFormat for $name {
            type Raw = enums!(@c_type $repr $(, $c_type)?);
        }

        impl From<$name> for Value {
            #[inline]
            fn from(constant: $name) -> Self {
                Self::Enum { code: constant.0 as i64, name: constant.to_string() }
            }
        }

        impl fmt::Display for $name {
            #[inline]
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                show(f, self.name(), &self.0)
            }
        }

        debug_as_display!($name);
    )*};
}

/// The code of a saved constant. An unknown negative one is saved in hex, as its two's complement.
#[inline]
fn saved_code(value: &Value, named: &[(&str, u64)]) -> Option<u64> {
    let text = value.as_text();
    let known = named.iter().find(|(name, _)| Some(*name) == text.as_deref());
    known.map(|(_, code)| *code).or_else(|| number(value))
}

#[inline]
fn show(f: &mut fmt::Formatter<'_>, name: Option<&str>, code: &dyn fmt::LowerHex) -> fmt::Result {
    match name {
        Some(name) => f.pad(name),
        None => f.pad(&format!("{code:#x}")),
    }
}

enums! {
    /// The type of a device's global memory cache.
    CacheType(u32) = "CL_" _ "" { NONE = 0, READ_ONLY_CACHE = 1, READ_WRITE_CACHE = 2 }

    /// Whether local memory is dedicated storage, or a part of global memory.
    LocalMemType(u32) = "CL_" _ "" { NONE = 0, LOCAL = 1, GLOBAL = 2 }

    /// A way to partition a device into sub-devices.
    PartitionScheme(usize as isize) = "CL_DEVICE_PARTITION_" _ "" {
        EQUALLY = 0x1086, BY_COUNTS = 0x1087, BY_AFFINITY_DOMAIN = 0x1088, EQUALLY_EXT = 0x4050,
        BY_COUNTS_EXT = 0x4051, BY_NAMES_INTEL = 0x4052, BY_AFFINITY_DOMAIN_EXT = 0x4053,
    }

    /// A way to partition a device under `cl_ext_device_fission`.
    PartitionSchemeExt(u64) = "CL_DEVICE_PARTITION_" _ "_EXT" {
        EQUALLY = 0x4050, BY_COUNTS = 0x4051, BY_NAMES = 0x4052, BY_AFFINITY_DOMAIN = 0x4053,
    }

    /// A level of the memory hierarchy under `cl_ext_device_fission`.
    AffinityDomainExt(u64) = "CL_AFFINITY_DOMAIN_" _ "_EXT" {
        L1_CACHE = 0x1, L2_CACHE = 0x2, L3_CACHE = 0x3, L4_CACHE = 0x4, NUMA = 0x10,
        NEXT_FISSIONABLE = 0x100,
    }

    /// A kind of semaphore.
    SemaphoreType(u32) = "CL_SEMAPHORE_TYPE_" _ "_KHR" { BINARY = 1 }

    /// A kind of handle through which another API shares a semaphore.
    SemaphoreHandleType(u32) = "CL_SEMAPHORE_HANDLE_" _ "_KHR" {
        OPAQUE_FD = 0x2055, OPAQUE_WIN32 = 0x2056, OPAQUE_WIN32_KMT = 0x2057, SYNC_FD = 0x2058,
        D3D12_FENCE = 0x2059, OPAQUE_WIN32_NAME = 0x2068,
    }

    /// A kind of handle through which another API shares memory.
    MemoryHandleType(u32) = "CL_EXTERNAL_MEMORY_HANDLE_" _ "_KHR" {
        OPAQUE_FD = 0x2060, OPAQUE_WIN32 = 0x2061, OPAQUE_WIN32_KMT = 0x2062, DMA_BUF = 0x2067,
        OPAQUE_WIN32_NAME = 0x2069, ANDROID_HARDWARE_BUFFER = 0x2070,
    }

    /// The type of a memory object: a buffer, a pipe or a kind of image.
    MemObjectType(u32) = "CL_MEM_OBJECT_" _ "" {
        BUFFER = 0x10F0, IMAGE2D = 0x10F1, IMAGE3D = 0x10F2, IMAGE2D_ARRAY = 0x10F3,
        IMAGE1D = 0x10F4, IMAGE1D_ARRAY = 0x10F5, IMAGE1D_BUFFER = 0x10F6, PIPE = 0x10F7,
    }

    /// The channels of a pixel, in memory order.
    ChannelOrder(u32) = "CL_" _ "" {
        R = 0x10B0, A = 0x10B1, RG = 0x10B2, RA = 0x10B3, RGB = 0x10B4, RGBA = 0x10B5,
        BGRA = 0x10B6, ARGB = 0x10B7, INTENSITY = 0x10B8, LUMINANCE = 0x10B9, Rx = 0x10BA,
        RGx = 0x10BB, RGBx = 0x10BC, DEPTH = 0x10BD, DEPTH_STENCIL = 0x10BE, sRGB = 0x10BF,
        sRGBx = 0x10C0, sRGBA = 0x10C1, sBGRA = 0x10C2, ABGR = 0x10C3,
    }

    /// How one channel of a pixel is stored.
    ChannelType(u32) = "CL_" _ "" {
        SNORM_INT8 = 0x10D0, SNORM_INT16 = 0x10D1, UNORM_INT8 = 0x10D2, UNORM_INT16 = 0x10D3,
        UNORM_SHORT_565 = 0x10D4, UNORM_SHORT_555 = 0x10D5, UNORM_INT_101010 = 0x10D6,
        SIGNED_INT8 = 0x10D7, SIGNED_INT16 = 0x10D8, SIGNED_INT32 = 0x10D9,
        UNSIGNED_INT8 = 0x10DA, UNSIGNED_INT16 = 0x10DB, UNSIGNED_INT32 = 0x10DC,
        HALF_FLOAT = 0x10DD, FLOAT = 0x10DE, UNORM_INT24 = 0x10DF, UNORM_INT_101010_2 = 0x10E0,
    }

    /// What a sampler returns for coordinates outside the image.
    AddressingMode(u32) = "CL_ADDRESS_" _ "" {
        NONE = 0x1130, CLAMP_TO_EDGE = 0x1131, CLAMP = 0x1132, REPEAT = 0x1133,
        MIRRORED_REPEAT = 0x1134,
    }

    /// How a sampler interpolates between pixels.
    FilterMode(u32) = "CL_FILTER_" _ "" { NEAREST = 0x1140, LINEAR = 0x1141 }

    /// The status of a program's build on one device.
    BuildStatus(i32) = "CL_BUILD_" _ "" { SUCCESS = 0, NONE = -1, ERROR = -2, IN_PROGRESS = -3 }

    /// The type of a program's binary for one device, such as a library or an executable.
    BinaryType(u32) = "CL_PROGRAM_BINARY_TYPE_" _ "" {
        NONE = 0, COMPILED_OBJECT = 1, LIBRARY = 2, EXECUTABLE = 4, INTERMEDIATE = 0x40E1,
    }

    /// The address space of a kernel argument.
    AddressQualifier(u32) = "CL_KERNEL_ARG_ADDRESS_" _ "" {
        GLOBAL = 0x119B, LOCAL = 0x119C, CONSTANT = 0x119D, PRIVATE = 0x119E,
    }

    /// Whether a kernel may read an image or a pipe, write it, or both.
    AccessQualifier(u32) = "CL_KERNEL_ARG_ACCESS_" _ "" {
        READ_ONLY = 0x11A0, WRITE_ONLY = 0x11A1, READ_WRITE = 0x11A2, NONE = 0x11A3,
    }

    /// The type of the command that an event belongs to.
    CommandType(u32) = "CL_COMMAND_" _ "" {
        NDRANGE_KERNEL = 0x11F0, TASK = 0x11F1, NATIVE_KERNEL = 0x11F2, READ_BUFFER = 0x11F3,
        WRITE_BUFFER = 0x11F4, COPY_BUFFER = 0x11F5, READ_IMAGE = 0x11F6, WRITE_IMAGE = 0x11F7,
        COPY_IMAGE = 0x11F8, COPY_IMAGE_TO_BUFFER = 0x11F9, COPY_BUFFER_TO_IMAGE = 0x11FA,
        MAP_BUFFER = 0x11FB, MAP_IMAGE = 0x11FC, UNMAP_MEM_OBJECT = 0x11FD, MARKER = 0x11FE,
        ACQUIRE_GL_OBJECTS = 0x11FF, RELEASE_GL_OBJECTS = 0x1200, READ_BUFFER_RECT = 0x1201,
        WRITE_BUFFER_RECT = 0x1202, COPY_BUFFER_RECT = 0x1203, USER = 0x1204, BARRIER = 0x1205,
        MIGRATE_MEM_OBJECTS = 0x1206, FILL_BUFFER = 0x1207, FILL_IMAGE = 0x1208,
        SVM_FREE = 0x1209, SVM_MEMCPY = 0x120A, SVM_MEMFILL = 0x120B, SVM_MAP = 0x120C,
        SVM_UNMAP = 0x120D, SVM_MIGRATE_MEM = 0x120E, COMMAND_BUFFER_KHR = 0x12A8,
    }

    /// Why a command on an Arm device ended.
    TerminationReasonArm(u32) = "CL_COMMAND_TERMINATION_" _ "_ARM" {
        COMPLETION = 0, CONTROLLED_SUCCESS = 1, CONTROLLED_FAILURE = 2, ERROR = 3,
    }

    /// Where an allocation of Intel's unified shared memory lives.
    UnifiedMemoryTypeIntel(u32) = "CL_MEM_TYPE_" _ "_INTEL" {
        UNKNOWN = 0x4196, HOST = 0x4197, DEVICE = 0x4198, SHARED = 0x4199,
    }
}

/// The execution status of a command, as its event reports it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ExecutionStatus {
    /// Enqueued, and not yet submitted to the device.
    Queued,
    /// Submitted to the device, and not yet running.
    Submitted,
    /// Running on the device.
    Running,
    /// Completed without an error.
    Complete,
    /// Terminated with this error.
    Failed(Status),
    /// Not ended, in a stage that OpenCL does not name.
    Unknown(i32),
}

impl ExecutionStatus {
    /// The status with this value of `CL_EVENT_COMMAND_EXECUTION_STATUS`.
    pub const fn from_code(code: i32) -> Self {
        match code {
            ..0 => Self::Failed(Status::new(code)),
            0 => Self::Complete,
            1 => Self::Running,
            2 => Self::Submitted,
            3 => Self::Queued,
            _ => Self::Unknown(code),
        }
    }

    /// The number that OpenCL uses.
    pub const fn code(self) -> i32 {
        match self {
            Self::Complete => 0,
            Self::Running => 1,
            Self::Submitted => 2,
            Self::Queued => 3,
            Self::Failed(status) => status.code(),
            Self::Unknown(code) => code,
        }
    }

    /// Whether the command completed or failed.
    #[inline]
    pub const fn has_ended(self) -> bool {
        self.code() <= 0
    }
}

impl FixedSize for ExecutionStatus {
    const SIZE: usize = i32::SIZE;

    #[inline]
    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        i32::from_bytes(bytes).map(Self::from_code)
    }

    #[inline]
    fn bytes_for(value: &Value) -> Option<Vec<u8>> {
        let text = &*value.as_text()?;
        let stage = (0..=3).find(|code| Self::from_code(*code).to_string() == text);
        let code = stage.or_else(|| Some(Status::from_text(text)?.code()));
        Some(code.or_else(|| number(value)?.try_into().ok())?.to_ne_bytes().into())
    }
}

saved_as_value!(ExecutionStatus);

impl From<ExecutionStatus> for Value {
    #[inline]
    fn from(status: ExecutionStatus) -> Self {
        Self::Enum { code: status.code().into(), name: status.to_string() }
    }
}

impl fmt::Display for ExecutionStatus {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Queued => f.pad("CL_QUEUED"),
            Self::Submitted => f.pad("CL_SUBMITTED"),
            Self::Running => f.pad("CL_RUNNING"),
            Self::Complete => f.pad("CL_COMPLETE"),
            Self::Failed(status) => fmt::Display::fmt(status, f),
            Self::Unknown(code) => f.pad(&format!("{code:#x}")),
        }
    }
}
