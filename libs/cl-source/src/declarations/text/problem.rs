use std::fmt;

pub type Result<T> = std::result::Result<T, Problem>;

/// A line of a file, which is named as the user would.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place<'a> {
    pub file: &'a str,
    pub line: usize,
}

impl Place<'_> {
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
    pub file: String,
    pub message: String,
}
