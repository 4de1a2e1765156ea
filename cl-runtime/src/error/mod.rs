//! [`Error`], and the details that its variants carry.

mod busy;
mod cures;
mod status;

use std::fmt;

pub use busy::Busy;
pub use cl_profile::Untimed;
pub use status::Status;

use cl_profile::text::Printable;

/// The result of any fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The most bytes that one query may return: 64 MiB.
pub const MAX_REPLY_SIZE: usize = 64 << 20;

const INSTALL_A_LOADER: &str = if cfg!(windows) {
    "install your GPU's driver, which brings OpenCL.dll"
} else if cfg!(target_os = "macos") {
    "install one with `brew install opencl-icd-loader pocl`, and name its libOpenCL.dylib in \
     CL_RUNTIME_LIBRARY, or unset that to use macOS's own OpenCL.framework"
} else {
    "install an ICD loader and a driver, on Debian or Ubuntu with \
     `apt install ocl-icd-libopencl1 pocl-opencl-icd`"
};

pub(crate) const INSTALL_A_DRIVER: &str = if cfg!(windows) {
    "install your GPU vendor's driver, or Intel's CPU Runtime for OpenCL"
} else if cfg!(target_os = "macos") {
    "use macOS's own OpenCL.framework, or install PoCL for the CPU (`brew install pocl`)"
} else {
    "install your GPU vendor's driver, or PoCL for the CPU \
     (`apt install pocl-opencl-icd` on Debian or Ubuntu)"
};

/// Any failure in this crate. Its message names the cause, and what to do where that is known.
///
/// ```
/// # #[cfg(feature = "runtime")] {
/// use cl_runtime::{Buffer, Context, Device, Error, Queue};
///
/// let device = Device::best()?;
/// let context = Context::new(&device)?;
/// let queue = Queue::new(&context, &device)?;
/// let buffer = Buffer::from_slice(&context, &[1, 2, 3])?;
///
/// let mapping = queue.map(&buffer).wait()?;
/// assert!(matches!(queue.read_to_vec(&buffer), Err(Error::Busy { .. })));
/// drop(mapping);
/// assert_eq!(queue.read_to_vec(&buffer)?, [1, 2, 3]);
/// # }
/// # Ok::<(), cl_runtime::Error>(())
/// ```
#[derive(Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The driver refused a query.
    #[error("{key}: the driver answered {status}{}", in_brackets("the query needs", .needs))]
    #[non_exhaustive]
    Query {
        /// The query's C name.
        key: &'static str,
        /// The driver's answer.
        status: Status,
        /// The version or extension that brings the query, where lacking it may be the cause.
        needs: Option<String>,
    },

    /// A reply does not hold a value of the query's type.
    #[error("{key}: the driver's reply of {size} bytes is not a value of this query's type")]
    #[non_exhaustive]
    MalformedReply {
        /// The query's C name.
        key: &'static str,
        /// The reply's size in bytes.
        size: usize,
    },

    /// A reply is larger than [`MAX_REPLY_SIZE`].
    #[error("{key}: the driver's reply of {size} bytes is over the limit of {} MiB", MAX_REPLY_SIZE >> 20)]
    #[non_exhaustive]
    ReplyTooLarge {
        /// The query's C name.
        key: &'static str,
        /// The size that the driver claims, in bytes.
        size: usize,
    },

    /// The device or the source lacks a capability, so the driver was not asked.
    #[error("{what} needs {needs}")]
    #[non_exhaustive]
    Unsupported {
        /// What was attempted.
        what: &'static str,
        /// The version, extension or feature that is missing.
        needs: String,
    },

    /// A [partial](crate::PropertyMap::is_partial) map lacks the key, so nobody knows its value.
    #[error("{key}: the dump does not show it")]
    #[non_exhaustive]
    NotRecorded {
        /// The query.
        key: &'static str,
    },

    /// No OpenCL library could be loaded.
    #[error("cannot load OpenCL ({reason}): {INSTALL_A_LOADER}")]
    #[non_exhaustive]
    NoLoader {
        /// The library that was tried, and why it failed.
        reason: String,
    },

    /// The OpenCL library does not export a function.
    #[error("{loader} lacks {function}, so it is too old or not a loader: {INSTALL_A_LOADER}")]
    #[non_exhaustive]
    MissingFunction {
        /// The function's C name.
        function: &'static str,
        /// The library's path.
        loader: String,
    },

    /// A handle comes from another OpenCL library than the one that this crate uses.
    #[error(
        "two OpenCL libraries are loaded: the handle is from {theirs}, and cl-runtime uses {ours}. \
         Make the other binding load that one too; for opencl3, set OPENCL_DYLIB_PATH={ours}"
    )]
    #[non_exhaustive]
    TwoLoaders {
        /// The path of the library that this crate uses.
        ours: String,
        /// The path of the driver that made the handle.
        theirs: String,
    },

    /// An OpenCL call failed.
    #[error("{function} failed with {status}{}", then_cure(*.status))]
    #[non_exhaustive]
    Call {
        /// The function's C name.
        function: &'static str,
        /// The driver's answer.
        status: Status,
    },

    /// A command was accepted, and failed later.
    #[error("{command} failed with {}", failure_of_command(*.status))]
    #[non_exhaustive]
    CommandFailed {
        /// The command's type, such as `CL_COMMAND_NDRANGE_KERNEL`.
        command: String,
        /// The status of its event.
        status: Status,
    },

    /// The call was refused for a state that will pass, such as memory that is mapped. The call did
    /// nothing, and may succeed later.
    #[error("{cause}")]
    #[non_exhaustive]
    Busy {
        /// The state that is in the way.
        cause: Busy,
    },

    /// The context refuses all work, as it does after a kernel has crashed on a GPU.
    #[error("the context is lost, so make a new one: {cause}")]
    #[non_exhaustive]
    ContextLost {
        /// The error that showed the loss.
        cause: Box<Error>,
    },

    /// A program did not build.
    #[error("{function} failed with {status}{}{}", then_cure(*.status), lines(.logs))]
    #[non_exhaustive]
    Build {
        /// The step that failed.
        function: &'static str,
        /// The driver's answer.
        status: Status,
        /// What the compiler said on each device.
        logs: Vec<BuildLog>,
    },

    /// A program has no kernel of this name.
    #[error("the program has no kernel `{}`: it has {}", Printable(.name), listed(.available))]
    #[non_exhaustive]
    UnknownKernel {
        /// The name that was asked for.
        name: String,
        /// The names that exist.
        available: Vec<String>,
    },

    /// A launch's arguments or sizes do not fit its kernel or device, so it was not enqueued.
    #[error("cannot launch `{}`: {}", Printable(.kernel), Printable(.problem))]
    #[non_exhaustive]
    Launch {
        /// The kernel's name.
        kernel: String,
        /// The argument or the limit, and how it is missed.
        problem: String,
    },

    /// A device's compiler sees other signatures, types or constants than `#[cl_kernels]` did.
    #[error("the device sees other kernels than `#[cl_kernels]` did, so give both the same declarations and macros:{}", indented(.differences))]
    #[non_exhaustive]
    KernelsDiffer {
        /// A sentence for each constant or kernel that differs, with the argument and the field.
        differences: Vec<String>,
    },

    /// No device meets the requirements.
    #[error("no OpenCL device fits{}", why_none_fits(.rejected))]
    #[non_exhaustive]
    NoDevice {
        /// A sentence for each device, on why it was turned down.
        rejected: Vec<String>,
    },

    /// A command has no usable timestamps.
    #[error("the command was not timed: {0}")]
    NotTimed(Untimed),

    /// A file cannot be read or written, or does not hold what it should.
    #[error("{}: {}", Printable(.path.display()), Printable(.problem))]
    #[non_exhaustive]
    File {
        /// The file, as it was named.
        path: std::path::PathBuf,
        /// What is wrong with the file.
        problem: String,
    },

    /// The call's arguments are wrong, so the driver was not asked. The text says what is wrong.
    #[error("{}", Printable(.0))]
    InvalidInput(String),

    /// An error of which only the text is kept: a computed property's, or one read from a file.
    #[error("{0}")]
    Other(String),
}

debug_as_display! {
    /// The message, because `unwrap` and a `main` that returns an error show this form.
    Error
}

impl Error {
    /// The driver's status, if the error came from one.
    pub fn status(&self) -> Option<Status> {
        match self {
            Self::Query { status, .. }
            | Self::Call { status, .. }
            | Self::CommandFailed { status, .. }
            | Self::Build { status, .. } => Some(*status),
            Self::ContextLost { cause } => cause.status(),
            _ => None,
        }
    }

    /// Whether the same call may succeed later: the error is [`Busy`](Self::Busy), or a command's
    /// timestamps were asked for before the command had ended.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Busy { .. } | Self::NotTimed(Untimed::Unfinished))
    }

    /// The error as shown beside its key in a map.
    pub(crate) fn brief(&self, shown_key: &str) -> String {
        match self {
            Self::Query { key, status, .. } if *key == shown_key => status.to_string(),
            _ => {
                let message = self.to_string();
                let rest = message.strip_prefix(shown_key).and_then(|rest| rest.strip_prefix(": "));
                rest.unwrap_or(&message).to_owned()
            }
        }
    }
}

#[cfg(feature = "profiler")]
impl From<cl_profile::Error> for Error {
    fn from(error: cl_profile::Error) -> Self {
        match error {
            cl_profile::Error::File { path, problem } => Self::File { path, problem },
            cl_profile::Error::InvalidInput(message) => Self::InvalidInput(message),
        }
    }
}

/// What a compiler said about a program on one device.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BuildLog {
    /// The device's name.
    pub device: String,
    /// The compiler's text.
    pub log: String,
}

impl fmt::Display for BuildLog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "on {}:", Printable(&self.device))?;
        let mut lines = self.log.lines().map(|line| line.replace('\t', "    "));
        lines.try_for_each(|line| write!(f, "\n  {}", Printable(line)))
    }
}

/// Drivers end a command with -1 if one that it waits for has failed. The name of that status, `CL_DEVICE_NOT_FOUND`,
/// would mislead.
#[inline]
fn failure_of_command(status: Status) -> String {
    match status {
        Status::DEVICE_NOT_FOUND => {
            format!("status -1{}", then_cure(Status::EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST))
        }
        _ => format!("{status}{}", then_cure(status)),
    }
}

fn then_cure(status: Status) -> String {
    cures::cure(status).map(|cure| format!(": {cure}")).unwrap_or_default()
}

fn lines(items: &[impl fmt::Display]) -> String {
    items.iter().map(|item| format!("\n{item}")).collect()
}

fn listed(names: &[String]) -> String {
    if names.is_empty() { "none".to_owned() } else { Printable(names.join(", ")).to_string() }
}

fn why_none_fits(rejected: &[String]) -> String {
    match rejected {
        [] => format!(", because there is none: {INSTALL_A_DRIVER}"),
        _ => format!(":{}", indented(rejected)),
    }
}

fn indented(sentences: &[String]) -> String {
    sentences.iter().map(|sentence| format!("\n  {}", Printable(sentence))).collect()
}

fn in_brackets(lead: &str, detail: &Option<String>) -> String {
    detail.as_ref().map(|detail| format!(" ({lead} {detail})")).unwrap_or_default()
}
