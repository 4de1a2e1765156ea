//! Puts the user's files and lines into a build log that lacks them.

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

/// The file and the line that each line of the source is from.
fn places(source: &str) -> Vec<(&str, usize)> {
    let mut next = ("", 1usize);
    let place = |line| {
        let this = next;
        next = line_directive(line).unwrap_or((this.0, this.1.saturating_add(1)));
        this
    };
    source.lines().map(place).collect()
}

fn line_directive(line: &str) -> Option<(&str, usize)> {
    let (number, file) = line.strip_prefix("#line ")?.split_once(' ')?;
    Some((file.trim_matches('"'), number.parse().ok()?))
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
