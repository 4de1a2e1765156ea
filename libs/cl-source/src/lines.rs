//! The step before any directive is read: a line that ends in a backslash continues on the next.

/// The text with its continued lines joined, and the offset in it at which each line of the input
/// ends. Every line of the result ends in `\n`, however the input ends its lines.
pub(crate) fn join_continued(mut rest: &[u8]) -> (Vec<u8>, Vec<usize>) {
    let (mut joined, mut ends) = (Vec::with_capacity(rest.len() + 1), Vec::new());
    loop {
        let length = rest.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
        let (line, after) = rest.split_at(length.unwrap_or(rest.len()));
        // Compilers allow spaces after the backslash.
        match line.iter().rposition(|byte| !matches!(byte, b' ' | b'\t' | 0x0b | 0x0c)) {
            Some(last) if line[last] == b'\\' => joined.extend_from_slice(&line[..last]),
            _ => {
                joined.extend_from_slice(line);
                joined.push(b'\n');
            }
        }
        ends.push(joined.len());
        rest = match after {
            [b'\r', b'\n', next @ ..] | [b'\n', b'\r', next @ ..] | [_, next @ ..] => next,
            [] => break,
        };
    }
    if !joined.ends_with(b"\n") {
        joined.push(b'\n');
        ends.push(joined.len());
    }
    (joined, ends)
}
