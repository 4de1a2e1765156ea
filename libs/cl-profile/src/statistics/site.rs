//! Where in the program a call was made.

use std::cmp::Reverse;
use std::fmt;

/// The most sites that a row of commands lists.
const MAX_SITES: usize = 100;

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

impl Site {
    /// The file's name without its folder, and the line, as in `solver.c:37`.
    pub(crate) fn file_and_line(&self) -> Option<String> {
        self.file_name().zip(self.line).map(|(file, line)| format!("{file}:{line}"))
    }

    fn file_name(&self) -> Option<&str> {
        self.file.as_deref()?.rsplit('/').next()
    }
}

/// Shows the site like `main (solver.c:37)`, without the file's folder.
impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (file, line) = (self.file_name(), self.file_and_line());
        match (self.function.as_deref(), line.as_deref().or(self.address.as_deref()).or(file)) {
            (Some(function), Some(place)) => write!(f, "{function} ({place})"),
            (function, place) => f.write_str(function.or(place).unwrap_or("an unknown place")),
        }
    }
}

/// How many of a row's commands one place in the program enqueued.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct SiteCount {
    /// The place of the enqueue.
    pub site: Site,
    /// How many commands were enqueued there. The count is exact even with sampling.
    pub count: u64,
}

impl SiteCount {
    /// Joins the entries of each site, puts the most frequent first, and drops those past the limit.
    pub(super) fn tidy(list: &mut Vec<Self>) {
        list.sort_by(|one, other| one.site.cmp(&other.site));
        list.dedup_by(|later, kept| {
            let is_same = later.site == kept.site;
            if is_same {
                kept.count = kept.count.saturating_add(later.count);
            }
            is_same
        });
        list.sort_by_key(|entry| Reverse(entry.count));
        list.truncate(MAX_SITES);
    }
}
