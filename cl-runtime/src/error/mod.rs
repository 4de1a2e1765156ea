//! What can go wrong, and what to do about it.

mod status;

pub use status::Status;

/// The result of any fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The most bytes that one query may return: 64 MiB.
pub const MAX_REPLY_SIZE: usize = 64 << 20;

const INSTALL_A_LOADER: &str = if cfg!(windows) {
    "install your GPU's driver, which brings OpenCL.dll"
} else if cfg!(target_os = "macos") {
    "macOS ships OpenCL.framework; for a newer one, `brew install opencl-icd-loader pocl`"
} else {
    "install an ICD loader and a driver, on Debian or Ubuntu with \
     `apt install ocl-icd-libopencl1 pocl-opencl-icd`"
};

/// Any failure in this crate.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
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
        /// What it takes.
        needs: String,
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

    /// An OpenCL call failed.
    #[error("{function} failed with {status}")]
    #[non_exhaustive]
    Call {
        /// The function's C name.
        function: &'static str,
        /// The driver's answer.
        status: Status,
    },

    /// An error of which only the text is kept: a computed property's, or one read from a file.
    #[error("{0}")]
    Other(String),
}

impl Error {
    /// The driver's status, if the error came from one.
    pub fn status(&self) -> Option<Status> {
        match self {
            Self::Query { status, .. } | Self::Call { status, .. } => Some(*status),
            _ => None,
        }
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

fn in_brackets(lead: &str, detail: &Option<String>) -> String {
    detail.as_ref().map(|detail| format!(" ({lead} {detail})")).unwrap_or_default()
}
