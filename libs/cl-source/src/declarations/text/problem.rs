use std::fmt;

pub type Result<T> = std::result::Result<T, Problem>;

/// A line of a file. It is displayed as `file:line`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place<'a> {
    /// The file's name, as the user wrote it.
    pub file: &'a str,
    /// The line's number, from 1.
    pub line: usize,
}

impl Place<'_> {
    /// An error about this line.
    pub fn problem(self, message: impl fmt::Display) -> Problem {
        Problem { file: self.file.to_owned(), message: format!("{self}: {message}") }
    }
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// Something in the source that cannot be understood.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    /// The name of the file that has the problem.
    pub file: String,
    /// The whole message, which starts with `file:line: `.
    pub message: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Problem {}
