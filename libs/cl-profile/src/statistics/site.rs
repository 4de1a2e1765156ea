//! Where in the program a call was made.

use std::fmt;

/// The place of a call in the program's own code, as far as that is known.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct Site {
    /// The function's name, demangled.
    pub function: Option<String>,
    /// The source file, as the program's debug info has it.
    pub file: Option<String>,
    /// The line in that file.
    pub line: Option<u32>,
    /// If the line is unknown, the program or library and the address in it, as in `solver+0x12a4`.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub address: Option<String>,
}

/// Shows the site like `main (solver.c:37)`, without the file's folder.
impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let file = self.file.as_deref().and_then(|file| file.rsplit('/').next());
        let line = file.zip(self.line).map(|(file, line)| format!("{file}:{line}"));
        match (self.function.as_deref(), line.as_deref().or(self.address.as_deref()).or(file)) {
            (Some(function), Some(place)) => write!(f, "{function} ({place})"),
            (function, place) => f.write_str(function.or(place).unwrap_or("an unknown place")),
        }
    }
}
