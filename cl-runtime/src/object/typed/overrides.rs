//! Finds a `-D` that the source overrides.
//!
//! Only the device knows which branches it takes. So each directive that would override an option
//! becomes an `#error`, which costs nothing in a branch that is not taken.

use cl_source::declarations::Prelude;

use super::log::{error_lines, number_after};
use super::places::places;
use crate::error::Error;

const MARK: &str = "cl_kernels_override_";

pub(super) struct Overrides {
    /// The bundle with the `#error`s, and with each line where it was.
    pub bundle: String,
    /// What each `#error` means.
    messages: Vec<String>,
}

impl Overrides {
    /// `given` has the macros of the build's options.
    pub fn new(bundle: &str, given: &Prelude) -> Self {
        let mut all = Self { bundle: String::new(), messages: Vec::new() };
        for (line, (file, number)) in bundle.lines().zip(places(bundle)) {
            let overridden = directive(line).and_then(|(verb, name, body)| {
                let (_, value) = given.macros().find(|(given, _)| *given == name)?;
                let overrides = match verb {
                    "define" => !is_same(body, value),
                    // A later `#undef` only tidies up after the macro's uses.
                    _ => verb == "undef" && !all.bundle.contains(name),
                };
                overrides.then_some((verb, name))
            });
            match overridden {
                Some((verb, name)) => {
                    all.bundle +=
                        &line.replacen(verb, &format!("error {MARK}{}", all.messages.len()), 1);
                    all.messages.push(format!(
                        "the option `-D {name}` is overridden by the `#{verb}` at {file}:{number}: \
                         put `#ifndef {name}` around that line, or leave the option out"
                    ));
                }
                None => all.bundle += line,
            }
            all.bundle.push('\n');
        }
        all
    }

    /// The override that has failed a build, or else the build's own error.
    pub fn explain(&self, error: Error) -> Error {
        let message =
            error_lines(&error).find_map(|line| self.messages.get(number_after(MARK, line)?));
        message.map_or(error, |message| Error::InvalidInput(message.clone()))
    }
}

/// A directive's name, the name after that, and the rest of the line.
fn directive(line: &str) -> Option<(&str, &str, &str)> {
    let (verb, rest) = line.trim_start().strip_prefix('#')?.trim_start().split_once([' ', '\t'])?;
    let rest = rest.trim_start();
    let end = rest.find(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let (name, body) = rest.split_at(end.unwrap_or(rest.len()));
    Some((verb, name, body))
}

fn is_same(body: &str, value: &str) -> bool {
    let code =
        ["//", "/*"].iter().fold(body, |code, comment| code.split(comment).next().unwrap_or(code));
    code.split_whitespace().eq(value.split_whitespace())
}
