use std::fmt;

/// A status code from OpenCL. The set is open: drivers return codes of their own.
///
/// ```
/// use cl_runtime::Status;
///
/// assert_eq!(Status::new(-30), Status::INVALID_VALUE);
/// assert_eq!(Status::INVALID_VALUE.to_string(), "CL_INVALID_VALUE");
/// assert_eq!(Status::new(-9999).to_string(), "-9999");
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Status(i32);

impl Status {
    /// The status with this code.
    pub const fn new(code: i32) -> Self {
        Self(code)
    }

    /// The number that the driver returned.
    pub const fn code(self) -> i32 {
        self.0
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => f.pad(name),
            None => self.0.fmt(f),
        }
    }
}

debug_as_display!(Status);

impl std::error::Error for Status {}

macro_rules! statuses {
    ($($name:ident = $code:literal,)*) => {
        impl Status {
            $(
                #[doc = concat!("`CL_", stringify!($name), "`")]
                pub const $name: Self = Self($code);
            )*

            /// The C name, for a code that this crate knows.
            pub const fn name(self) -> Option<&'static str> {
                match self.0 {
                    $($code => Some(concat!("CL_", stringify!($name))),)*
                    _ => None,
                }
            }

            /// The status that is displayed like this.
            pub(crate) fn from_text(text: &str) -> Option<Self> {
                const NAMED: &[(&str, i32)] = &[$((concat!("CL_", stringify!($name)), $code),)*];
                let named = NAMED.iter().find(|(name, _)| *name == text).map(|(_, code)| *code);
                named.or_else(|| text.parse().ok()).map(Self)
            }
        }
    };
}

statuses! {
    SUCCESS = 0,
    DEVICE_NOT_FOUND = -1,
    DEVICE_NOT_AVAILABLE = -2,
    COMPILER_NOT_AVAILABLE = -3,
    MEM_OBJECT_ALLOCATION_FAILURE = -4,
    OUT_OF_RESOURCES = -5,
    OUT_OF_HOST_MEMORY = -6,
    PROFILING_INFO_NOT_AVAILABLE = -7,
    MEM_COPY_OVERLAP = -8,
    IMAGE_FORMAT_MISMATCH = -9,
    IMAGE_FORMAT_NOT_SUPPORTED = -10,
    BUILD_PROGRAM_FAILURE = -11,
    MAP_FAILURE = -12,
    MISALIGNED_SUB_BUFFER_OFFSET = -13,
    EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST = -14,
    COMPILE_PROGRAM_FAILURE = -15,
    LINKER_NOT_AVAILABLE = -16,
    LINK_PROGRAM_FAILURE = -17,
    DEVICE_PARTITION_FAILED = -18,
    KERNEL_ARG_INFO_NOT_AVAILABLE = -19,
    INVALID_VALUE = -30,
    INVALID_DEVICE_TYPE = -31,
    INVALID_PLATFORM = -32,
    INVALID_DEVICE = -33,
    INVALID_CONTEXT = -34,
    INVALID_QUEUE_PROPERTIES = -35,
    INVALID_COMMAND_QUEUE = -36,
    INVALID_HOST_PTR = -37,
    INVALID_MEM_OBJECT = -38,
    INVALID_IMAGE_FORMAT_DESCRIPTOR = -39,
    INVALID_IMAGE_SIZE = -40,
    INVALID_SAMPLER = -41,
    INVALID_BINARY = -42,
    INVALID_BUILD_OPTIONS = -43,
    INVALID_PROGRAM = -44,
    INVALID_PROGRAM_EXECUTABLE = -45,
    INVALID_KERNEL_NAME = -46,
    INVALID_KERNEL_DEFINITION = -47,
    INVALID_KERNEL = -48,
    INVALID_ARG_INDEX = -49,
    INVALID_ARG_VALUE = -50,
    INVALID_ARG_SIZE = -51,
    INVALID_KERNEL_ARGS = -52,
    INVALID_WORK_DIMENSION = -53,
    INVALID_WORK_GROUP_SIZE = -54,
    INVALID_WORK_ITEM_SIZE = -55,
    INVALID_GLOBAL_OFFSET = -56,
    INVALID_EVENT_WAIT_LIST = -57,
    INVALID_EVENT = -58,
    INVALID_OPERATION = -59,
    INVALID_GL_OBJECT = -60,
    INVALID_BUFFER_SIZE = -61,
    INVALID_MIP_LEVEL = -62,
    INVALID_GLOBAL_WORK_SIZE = -63,
    INVALID_PROPERTY = -64,
    INVALID_IMAGE_DESCRIPTOR = -65,
    INVALID_COMPILER_OPTIONS = -66,
    INVALID_LINKER_OPTIONS = -67,
    INVALID_DEVICE_PARTITION_COUNT = -68,
    INVALID_PIPE_SIZE = -69,
    INVALID_DEVICE_QUEUE = -70,
    INVALID_SPEC_ID = -71,
    MAX_SIZE_RESTRICTION_EXCEEDED = -72,
    INVALID_GL_SHAREGROUP_REFERENCE_KHR = -1000,
    PLATFORM_NOT_FOUND_KHR = -1001,
    DEVICE_PARTITION_FAILED_EXT = -1057,
    INVALID_PARTITION_COUNT_EXT = -1058,
    INVALID_PARTITION_NAME_EXT = -1059,
    COMMAND_TERMINATED_ITSELF_WITH_FAILURE_ARM = -1108,
    CONTEXT_TERMINATED_KHR = -1121,
    INVALID_COMMAND_BUFFER_KHR = -1138,
    INVALID_SYNC_POINT_WAIT_LIST_KHR = -1139,
    INCOMPATIBLE_COMMAND_QUEUE_KHR = -1140,
    INVALID_MUTABLE_COMMAND_KHR = -1141,
    INVALID_SEMAPHORE_KHR = -1142,
}
