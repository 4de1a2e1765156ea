//! The crate's error.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::text::Printable;

/// The result of any fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Any failure in this crate. `?` turns it into the variant of the same name in `cl_runtime::Error`.
#[derive(Clone, PartialEq, thiserror::Error)]
pub enum Error {
    /// A file cannot be read or written, or does not hold what it should.
    #[error("{}: {}", Printable(.path.display()), Printable(.problem))]
    File {
        /// The file's path, as the caller gave it.
        path: PathBuf,
        /// What is wrong with the file.
        problem: String,
    },

    /// The text of a setting or a unit is invalid. The message says what is allowed.
    #[error("{}", Printable(.0))]
    InvalidInput(String),
}

impl Error {
    /// An [`Error::File`] about `path`. The `problem` reads like "it is empty".
    pub fn file(path: &Path, problem: impl fmt::Display) -> Self {
        Self::File { path: path.to_owned(), problem: problem.to_string() }
    }
}

/// Shows the message, because `unwrap` and a `main` that returns an error use this form.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
