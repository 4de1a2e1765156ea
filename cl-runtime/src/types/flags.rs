use std::fmt;

use super::c_type::RawFormat;
use super::encode::{number, saved_as_value};
use super::{FixedSize, Value};

/// Each bit's C name is the prefix, the constant's name and the suffix.
///
/// `#[inline]` leaves the code to the programs that use it, which shortens this crate's build.
macro_rules! flags {
    ($(
        $(#[$doc:meta])*
        $name:ident = $prefix:literal _ $suffix:literal { $($flag:ident = $bit:literal),* $(,)? }
    )*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
        pub struct $name(u64);

        bitflags::bitflags! {
            impl $name: u64 {
                $(
                    #[doc = concat!("`", $prefix, stringify!($flag), $suffix, "`")]
                    const $flag = 1 << $bit;
                )*
                const _ = !0;
            }
        }

        impl $name {
            /// The C name of each known bit that is set, followed by one hex string for any unknown
            /// bits.
            #[inline]
            pub fn names(self) -> Vec<String> {
                names(self.0, Self::KNOWN)
            }

            const KNOWN: &[(u32, &str)] = &[$(($bit, concat!($prefix, stringify!($flag), $suffix))),*];
        }

        saved_as_value!($name);

        impl RawFormat for $name {
            type Raw = u64;
        }

        impl FixedSize for $name {
            const SIZE: usize = u64::SIZE;

            #[inline]
            fn from_bytes(bytes: &[u8]) -> Option<Self> {
                u64::from_bytes(bytes).map(Self)
            }

            #[inline]
            fn bytes_for(value: &Value) -> Option<Vec<u8>> {
                saved_bytes(value, Self::KNOWN)
            }
        }

        impl From<$name> for Value {
            #[inline]
            fn from(flags: $name) -> Self {
                Self::Flags { bits: flags.0, names: flags.names() }
            }
        }

        impl fmt::Display for $name {
            #[inline]
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                show(f, self.0, Self::KNOWN)
            }
        }

        debug_as_display!($name);
    )*};
}

#[inline]
fn names(bits: u64, known: &[(u32, &str)]) -> Vec<String> {
    let set = known.iter().filter(|(bit, _)| bits >> bit & 1 == 1);
    let unknown = known.iter().fold(bits, |rest, (bit, _)| rest & !(1 << bit));
    let unknown = (unknown != 0).then(|| format!("{unknown:#x}"));
    set.map(|(_, name)| (*name).to_owned()).chain(unknown).collect()
}

#[inline]
fn show(f: &mut fmt::Formatter<'_>, bits: u64, known: &[(u32, &str)]) -> fmt::Result {
    f.pad(&if bits == 0 { "0".to_owned() } else { names(bits, known).join(" | ") })
}

/// The reply for a saved value, which is a list of names or the number itself.
#[inline]
fn saved_bytes(value: &Value, known: &[(u32, &str)]) -> Option<Vec<u8>> {
    let with_bit = |bits: u64, name: &Value| {
        let bit = known.iter().find(|(_, known)| name.as_text().as_deref() == Some(known));
        Some(bits | bit.map(|(bit, _)| 1 << bit).or_else(|| number(name))?)
    };
    let bits = match value.as_list() {
        Some(names) => names.iter().try_fold(0, with_bit),
        None => number(value),
    };
    Some(bits?.to_ne_bytes().into())
}

flags! {
    /// The type of a device, such as CPU or GPU. Some drivers set several bits.
    DeviceType = "CL_DEVICE_TYPE_" _ "" {
        DEFAULT = 0, CPU = 1, GPU = 2, ACCELERATOR = 3, CUSTOM = 4,
    }

    /// The rounding modes and other capabilities of a device's arithmetic at one floating-point
    /// precision.
    FpConfig = "CL_FP_" _ "" {
        DENORM = 0, INF_NAN = 1, ROUND_TO_NEAREST = 2, ROUND_TO_ZERO = 3, ROUND_TO_INF = 4,
        FMA = 5, SOFT_FLOAT = 6, CORRECTLY_ROUNDED_DIVIDE_SQRT = 7,
    }

    /// Whether a device runs OpenCL kernels, native functions or both.
    ExecCapabilities = "CL_EXEC_" _ "" { KERNEL = 0, NATIVE_KERNEL = 1 }

    /// The properties of a command queue, such as out-of-order execution and profiling.
    QueueProperties = "CL_QUEUE_" _ "" {
        OUT_OF_ORDER_EXEC_MODE_ENABLE = 0, PROFILING_ENABLE = 1, ON_DEVICE = 2,
        ON_DEVICE_DEFAULT = 3, NO_SYNC_OPERATIONS_INTEL = 29, THREAD_LOCAL_EXEC_ENABLE_INTEL = 31,
    }

    /// The levels of the memory hierarchy along which a device can be partitioned.
    AffinityDomain = "CL_DEVICE_AFFINITY_DOMAIN_" _ "" {
        NUMA = 0, L4_CACHE = 1, L3_CACHE = 2, L2_CACHE = 3, L1_CACHE = 4, NEXT_PARTITIONABLE = 5,
    }

    /// The kinds of shared virtual memory that a device has.
    SvmCapabilities = "CL_DEVICE_SVM_" _ "" {
        COARSE_GRAIN_BUFFER = 0, FINE_GRAIN_BUFFER = 1, FINE_GRAIN_SYSTEM = 2, ATOMICS = 3,
    }

    /// How one type of unified shared virtual memory can be used.
    SvmTypeCapabilities = "CL_SVM_CAPABILITY_" _ "_KHR" {
        SINGLE_ADDRESS_SPACE = 0, SYSTEM_ALLOCATED = 1, DEVICE_OWNED = 2, DEVICE_UNASSOCIATED = 3,
        CONTEXT_ACCESS = 4, HOST_OWNED = 5, HOST_READ = 6, HOST_WRITE = 7, HOST_MAP = 8,
        DEVICE_READ = 9, DEVICE_WRITE = 10, DEVICE_ATOMIC_ACCESS = 11, CONCURRENT_ACCESS = 12,
        CONCURRENT_ATOMIC_ACCESS = 13, INDIRECT_ACCESS = 14,
    }

    /// The orderings and scopes of a device's atomics or fences.
    AtomicCapabilities = "CL_DEVICE_ATOMIC_" _ "" {
        ORDER_RELAXED = 0, ORDER_ACQ_REL = 1, ORDER_SEQ_CST = 2, SCOPE_WORK_ITEM = 3,
        SCOPE_WORK_GROUP = 4, SCOPE_DEVICE = 5, SCOPE_ALL_DEVICES = 6,
    }

    /// Whether kernels can enqueue kernels.
    DeviceEnqueueCapabilities = "CL_DEVICE_QUEUE_" _ "" { SUPPORTED = 0, REPLACEABLE_DEFAULT = 1 }

    /// The flags of a memory object: whether kernels and the host may read and write it, and where
    /// its storage comes from.
    MemFlags = "CL_MEM_" _ "" {
        READ_WRITE = 0, WRITE_ONLY = 1, READ_ONLY = 2, USE_HOST_PTR = 3, ALLOC_HOST_PTR = 4,
        COPY_HOST_PTR = 5, IMMUTABLE_EXT = 6, HOST_WRITE_ONLY = 7, HOST_READ_ONLY = 8,
        HOST_NO_ACCESS = 9, SVM_FINE_GRAIN_BUFFER = 10, SVM_ATOMICS = 11,
        KERNEL_READ_AND_WRITE = 12,
    }

    /// The qualifiers on a kernel argument's type.
    TypeQualifier = "CL_KERNEL_ARG_TYPE_" _ "" { CONST = 0, RESTRICT = 1, VOLATILE = 2, PIPE = 3 }

    /// The operand types of a device's integer dot products.
    DotProductCapabilities = "CL_DEVICE_INTEGER_DOT_PRODUCT_" _ "_KHR" {
        INPUT_4x8BIT_PACKED = 0, INPUT_4x8BIT = 1,
    }

    /// The clocks that a kernel can read.
    KernelClockCapabilities = "CL_DEVICE_KERNEL_CLOCK_" _ "_KHR" {
        SCOPE_DEVICE = 0, SCOPE_WORK_GROUP = 1, SCOPE_SUB_GROUP = 2,
    }

    /// What a device's command buffers can hold. `OUT_OF_ORDER` is from the extension's drafts.
    CommandBufferCapabilities = "CL_COMMAND_BUFFER_CAPABILITY_" _ "_KHR" {
        KERNEL_PRINTF = 0, DEVICE_SIDE_ENQUEUE = 1, SIMULTANEOUS_USE = 2, OUT_OF_ORDER = 3,
        MULTIPLE_QUEUE = 4,
    }

    /// How a platform's command buffers work across devices.
    PlatformCommandBufferCapabilities = "CL_COMMAND_BUFFER_PLATFORM_" _ "_KHR" {
        UNIVERSAL_SYNC = 0, REMAP_QUEUES = 1, AUTOMATIC_REMAP = 2,
    }

    /// The parts of a launch in a command buffer that can be changed after it is recorded.
    MutableDispatchFields = "CL_MUTABLE_DISPATCH_" _ "_KHR" {
        GLOBAL_OFFSET = 0, GLOBAL_SIZE = 1, LOCAL_SIZE = 2, ARGUMENTS = 3, EXEC_INFO = 4,
    }

    /// What a device can terminate.
    TerminateCapability = "CL_DEVICE_TERMINATE_CAPABILITY_" _ "_KHR" { CONTEXT = 0 }

    /// The floating-point atomics that a device has at one precision.
    FpAtomicCapabilities = "CL_DEVICE_" _ "_EXT" {
        GLOBAL_FP_ATOMIC_LOAD_STORE = 0, GLOBAL_FP_ATOMIC_ADD = 1, GLOBAL_FP_ATOMIC_MIN_MAX = 2,
        LOCAL_FP_ATOMIC_LOAD_STORE = 16, LOCAL_FP_ATOMIC_ADD = 17, LOCAL_FP_ATOMIC_MIN_MAX = 18,
    }

    /// The kinds of shared virtual memory that an Arm device has before OpenCL 2.0.
    SvmCapabilitiesArm = "CL_DEVICE_SVM_" _ "_ARM" {
        COARSE_GRAIN_BUFFER = 0, FINE_GRAIN_BUFFER = 1, FINE_GRAIN_SYSTEM = 2, ATOMICS = 3,
    }

    /// The scheduling controls of an Arm device.
    SchedulingControlsArm = "CL_DEVICE_SCHEDULING_" _ "_ARM" {
        KERNEL_BATCHING = 0, WORKGROUP_BATCH_SIZE = 1, WORKGROUP_BATCH_SIZE_MODIFIER = 2,
        DEFERRED_FLUSH = 3, REGISTER_ALLOCATION = 4, WARP_THROTTLING = 5,
        COMPUTE_UNIT_BATCH_QUEUE_SIZE = 6, COMPUTE_UNIT_LIMIT = 7,
    }

    /// How a kernel on an Arm device can end itself early.
    ControlledTerminationArm = "CL_DEVICE_CONTROLLED_TERMINATION_" _ "_ARM" {
        SUCCESS = 0, FAILURE = 1, QUERY = 2,
    }

    /// The allocation flags that an Imagination device accepts.
    MemAllocFlagsImg = "CL_MEM_ALLOC_" _ "_IMG" {
        RELAX_REQUIREMENTS = 0, GPU_WRITE_COMBINE = 1, GPU_CACHED = 2, CPU_LOCAL = 3,
        GPU_LOCAL = 4, GPU_PRIVATE = 5,
    }

    /// The scheduling controls of an Imagination device.
    SchedulingControlsImg = "CL_DEVICE_WORK_GROUP_" _ "_IMG" {
        SCHEDULING_ALGORITHM_LINEAR_ORDER = 0, SCHEDULING_ALGORITHM_MORTON_ORDER = 1,
        SCHEDULING_ALGORITHM_TWOD_MORTON_ORDER = 2, SCHEDULING_ALGORITHM_THREED_MORTON_ORDER = 3,
        ARBITRATION_ALGORITHM_TASK_DEMAND = 8, ARBITRATION_ALGORITHM_ROUND_ROBIN = 9,
        EXECUTE_COUNT = 10,
    }

    /// How an Intel device can use one kind of unified shared memory.
    UnifiedMemoryCapabilitiesIntel = "CL_UNIFIED_SHARED_MEMORY_" _ "_INTEL" {
        ACCESS = 0, ATOMIC_ACCESS = 1, CONCURRENT_ACCESS = 2, CONCURRENT_ATOMIC_ACCESS = 3,
    }

    /// The special instructions of an Intel device.
    FeatureCapabilitiesIntel = "CL_DEVICE_FEATURE_FLAG_" _ "_INTEL" { DP4A = 0, DPAS = 1 }

    /// The commands that a family of queues on an Intel device accepts.
    QueueCapabilitiesIntel = "CL_QUEUE_CAPABILITY_" _ "_INTEL" {
        CREATE_SINGLE_QUEUE_EVENTS = 0, CREATE_CROSS_QUEUE_EVENTS = 1,
        SINGLE_QUEUE_EVENT_WAIT_LIST = 2, CROSS_QUEUE_EVENT_WAIT_LIST = 3, TRANSFER_BUFFER = 8,
        TRANSFER_BUFFER_RECT = 9, MAP_BUFFER = 10, FILL_BUFFER = 11, TRANSFER_IMAGE = 12,
        MAP_IMAGE = 13, FILL_IMAGE = 14, TRANSFER_BUFFER_IMAGE = 15, TRANSFER_IMAGE_BUFFER = 16,
        MARKER = 24, BARRIER = 25, KERNEL = 26,
    }
}
