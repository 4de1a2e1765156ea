//! The source that a driver gets: a bundle, and then the checks.

use super::description::{Check, Description};
use super::log::{error_lines, number_after};
use crate::error::Error;

/// The file that the driver's log takes the checks to be in.
const CHECKS_FILE: &str = "cl_kernels_checks";

/// Silences every warning after it.
pub(super) const QUIET: &str = "#pragma clang diagnostic ignored \"-Weverything\"\n";

pub(super) struct Text<'t> {
    pub description: &'static Description,
    pub bundle: &'t str,
    /// What goes between the description's two lists of checks.
    pub undefines: &'t str,
}

impl Text<'_> {
    pub fn with_checks(&self) -> String {
        self.followed_by(&String::from_iter(self.lines().flat_map(|(line, _)| [line, "\n"])))
    }

    pub fn with_inquiry(&self, code: &str) -> String {
        self.followed_by(&format!("{}{code}\n", self.undefines))
    }

    fn followed_by(&self, code: &str) -> String {
        // A warning about our lines would clutter the user's log, or fail a build with `-Werror`.
        format!("{}{QUIET}#line 1 \"{CHECKS_FILE}\"\n{code}", self.bundle)
    }

    /// Each line after the bundle, with the check that it belongs to.
    fn lines(&self) -> impl Iterator<Item = (&str, Option<&'static Check>)> {
        let lines_of =
            |check: &'static Check| check.code.lines().map(move |line| (line, Some(check)));
        let before = self.description.macro_checks.iter().flat_map(lines_of);
        let after = self.description.checks.iter().flat_map(lines_of);
        before.chain(self.undefines.lines().map(|line| (line, None))).chain(after)
    }

    /// The checks at which a failed build's log has errors, each once.
    pub fn failed_checks(&self, error: &Error) -> Vec<&'static Check> {
        let numbers =
            Vec::from_iter(error_lines(error).filter_map(|it| number_after(CHECKS_FILE, it)));
        let lines = self.lines().zip(1..).filter(|(_, number)| numbers.contains(number));
        let mut failed = Vec::from_iter(lines.filter_map(|((_, check), _)| check));
        failed.dedup_by(|a, b| std::ptr::eq(*a, *b));
        failed
    }
}
