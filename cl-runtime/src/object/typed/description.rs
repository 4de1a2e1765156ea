//! What `#[cl_kernels]` has read, as constant data.

/// Implemented by a marker in each module of kernels.
pub trait Source {
    /// What the macro has read of that module's kernels.
    const DESCRIPTION: &'static Description;
}

/// One module of kernels.
#[derive(Debug)]
pub struct Description {
    /// The user's files with their headers.
    pub text: &'static str,
    /// For every build.
    pub options: &'static str,
    /// The kernels that were not skipped.
    pub names: &'static [&'static str],
    /// The signature of each kernel in `names`.
    pub signatures: &'static [&'static [Declared]],
    /// In the order of the kernels.
    pub checks: &'static [Check],
}

/// A parameter's address space if it is a pointer, its type and its name.
pub type Declared = (&'static str, &'static str, &'static str);

/// A kernel, a line of OpenCL C that must compile, and what is wrong if it does not. That is empty
/// for the kernel's prototype.
pub type Check = (&'static str, &'static str, &'static str);

/// The file that the driver's log takes the checks to be in.
const CHECKS_FILE: &str = "cl_kernels_checks";

impl Description {
    pub(super) fn text_with_checks(&self) -> String {
        let lines = String::from_iter(self.checks.iter().flat_map(|(_, code, _)| [code, "\n"]));
        // A warning about our lines would clutter the user's log, or fail a build with `-Werror`.
        let quiet = "#pragma clang diagnostic ignored \"-Weverything\"";
        format!("{}{quiet}\n#line 1 \"{CHECKS_FILE}\"\n{lines}", self.text)
    }

    /// The checks at which a build's log has errors.
    pub(super) fn failed_checks(&self, log: &str) -> impl Iterator<Item = &'static Check> {
        log.lines().filter(|line| line.contains("error")).filter_map(|line| {
            let (_, place) = line.split_once(CHECKS_FILE)?;
            let mut numbers = place.split(|letter: char| !letter.is_ascii_digit());
            let line: usize = numbers.find_map(|number| number.parse().ok())?;
            self.checks.get(line.checked_sub(1)?)
        })
    }
}
