//! Reads a build's log, and puts the user's files and lines into one that lacks them.

use super::places::places;
use crate::error::Error;

/// What such drivers call the whole source.
// Fault::LineDirectiveIsIgnored
const SOURCE_NAMES: [&str; 2] = ["input.cl", "<kernel>"];

/// `source` is what was built.
pub(super) fn with_users_places(mut error: Error, source: &str) -> Error {
    if let Error::Build { logs, .. } = &mut error {
        let places = places(source);
        for one in logs {
            let lines = one.log.split_inclusive('\n');
            one.log =
                lines.map(|line| relocated(line, &places).unwrap_or(line.to_owned())).collect();
        }
    }
    error
}

/// The lines of a failed build's logs that report an error.
pub(super) fn error_lines(error: &Error) -> impl Iterator<Item = &str> {
    let logs = if let Error::Build { logs, .. } = error { &logs[..] } else { &[] };
    logs.iter().flat_map(|one| one.log.lines()).filter(|line| line.contains("error"))
}

/// The first number after `mark` in a line of a log.
pub(super) fn number_after(mark: &str, line: &str) -> Option<usize> {
    let (_, rest) = line.split_once(mark)?;
    rest.split(|letter: char| !letter.is_ascii_digit()).find_map(|digits| digits.parse().ok())
}

fn relocated(line: &str, places: &[(&str, usize)]) -> Option<String> {
    let (name, rest) = line.split_once(':')?;
    if !SOURCE_NAMES.contains(&name) || places.iter().any(|(file, _)| *file == name) {
        return None;
    }
    let (number, rest) = rest.split_once(':')?;
    let (file, number) = places.get(number.parse::<usize>().ok()?.checked_sub(1)?)?;
    Some(format!("{file}:{number}:{rest}"))
}
