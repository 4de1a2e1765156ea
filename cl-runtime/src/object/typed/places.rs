//! Where each line of a bundle is from, by its `#line` directives.

/// The file and the line that each line of the source is from.
pub(super) fn places(source: &str) -> Vec<(&str, usize)> {
    let mut next = ("", 1usize);
    let place = |line| {
        let this = next;
        next = line_directive(line).unwrap_or((this.0, this.1.saturating_add(1)));
        this
    };
    source.lines().map(place).collect()
}

pub(super) fn line_directive(line: &str) -> Option<(&str, usize)> {
    let (number, file) = line.strip_prefix("#line ")?.split_once(' ')?;
    Some((file.trim_matches('"'), number.parse().ok()?))
}
