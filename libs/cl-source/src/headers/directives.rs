//! The names of the headers that a text may ask for.
//!
//! The scan errs towards too many names. It evaluates no condition, and takes nothing to be inside a
//! comment or a string, so no quirk of a compiler's lexer can hide a directive. That is why it does
//! not use the lexer of `declarations`, which must choose one reading.

use crate::header_name::HeaderName;
use crate::lines::join_continued;

const CLOCK: [&str; 3] = ["__DATE__", "__TIME__", "__TIMESTAMP__"];
const DIRECTIVES: [&[u8]; 4] = [b"include", b"include_next", b"import", b"embed"];
const OPERATORS: [&str; 2] = ["__has_include", "__has_embed"];

/// Each directive is read only this far, so that the scan's time is in proportion to the text.
const MAX_DIRECTIVE_BYTES: usize = 8192;

/// What a text may ask of the world outside it.
pub(super) struct Requests {
    pub names: Vec<HeaderName>,
    /// Whether the text names a macro such as `__TIME__`.
    pub reads_clock: bool,
}

impl Requests {
    /// `None` if the text may ask for a header that the scan cannot name.
    pub fn of(text: &[u8]) -> Option<Self> {
        let (text, _) = join_continued(text);
        let (mut names, mut reads_clock) = (Vec::new(), false);
        for (at, byte) in text.iter().enumerate() {
            if !matches!(byte, b'#' | b'%' | b'?' | b'_') {
                continue;
            }
            let (before, rest) = (&text[..at], &text[at..text.len().min(at + MAX_DIRECTIVE_BYTES)]);
            let starts_with = |word: &&str| rest.starts_with(word.as_bytes());
            match rest {
                // Only some compilers read these trigraphs as `#` and `\`.
                [b'?', b'?', b'=' | b'/', ..] => return None,
                [b'#', rest @ ..] | [b'%', b':', rest @ ..] if may_begin_line(before) => {
                    let (directive, rest) = split_word(rest)?;
                    if DIRECTIVES.contains(&directive) {
                        names.push(HeaderName::read(after_blanks(rest)?)?);
                    }
                }
                [b'_', b'_', ..] if CLOCK.iter().any(starts_with) => reads_clock = true,
                [b'_', b'_', ..] if OPERATORS.iter().any(starts_with) => {
                    let mut line = before.rsplit(|byte| *byte == b'\n').next()?.to_vec();
                    (line.len() < MAX_DIRECTIVE_BYTES).then_some(())?;
                    line.retain(u8::is_ascii_graphic);
                    if !only_mentions_operator(&line) {
                        // In a macro, the operator would look beside whichever file expands it.
                        (line.starts_with(b"#if") || line.starts_with(b"#elif")).then_some(())?;
                        let operand = after_blanks(split_word(rest)?.1)?.strip_prefix(b"(")?;
                        names.push(HeaderName::read(after_blanks(operand)?)?);
                    }
                }
                _ => {}
            }
        }
        Some(Self { names, reads_clock })
    }
}

/// Whether `source` is certain to ask for no header.
pub fn includes_nothing(source: &str) -> bool {
    Requests::of(source.as_bytes()).is_some_and(|requests| requests.names.is_empty())
}

/// A space, a byte-order mark, or any other byte that a compiler might pass over.
fn is_blank(byte: &u8) -> bool {
    !byte.is_ascii_graphic() && *byte != b'\n'
}

fn may_begin_line(before: &[u8]) -> bool {
    let last = before.iter().rposition(|byte| !is_blank(byte));
    last.is_none_or(|last| before[last] == b'\n' || before[..=last].ends_with(b"*/"))
}

/// `line` is what stands before the operator, without its spaces.
fn only_mentions_operator(line: &[u8]) -> bool {
    matches!(line, b"#ifdef" | b"#ifndef" | b"#define" | b"#endif//" | b"#endif/*")
        || line.starts_with(b"#") && (line.ends_with(b"defined") || line.ends_with(b"defined("))
}

/// Passes over blanks and comments. `None` if the text ends before they do.
fn after_blanks(mut text: &[u8]) -> Option<&[u8]> {
    loop {
        text = &text[text.iter().position(|byte| !is_blank(byte))?..];
        text = match text {
            [b'/'] => return None,
            [b'/', b'*', rest @ ..] => &rest[rest.windows(2).position(|pair| pair == b"*/")? + 2..],
            _ => return Some(text),
        };
    }
}

/// The next word, and what follows it. `None` if the text ends before the word does.
fn split_word(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let text = after_blanks(text)?;
    Some(
        text.split_at(text.iter().position(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_')?),
    )
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;

    use super::*;

    fn header_names(text: &[u8]) -> Option<Vec<PathBuf>> {
        let names = Requests::of(text)?.names;
        Some(names.iter().flat_map(|name| name.places(Some("".as_ref()), &[])).collect())
    }

    #[test]
    fn every_spelling_of_a_directive_is_found() {
        for text in [
            "#include \"a//b.h\" // \"c.h\"",
            "\u{feff}\t# include<a//b.h>",
            "int x;\r#import <a//b.h>\r",
            "#inc\\\nlude \\ \r\n \"a/\\\n/b.h\"",
            "/* one\n two */ # /* three\n */ include_next /**/ <a//b.h>",
            "// Only ASCII spaces may follow a backslash: \\\u{a0}\n#include <a//b.h>",
            "%:include <a//b.h>",
            "#if 0\nit's \"/*\"\n#else\n#include <a//b.h>\n#endif",
            "#if defined(__has_include) && __has_include /**/ (<a//b.h>)",
            "#ifdef __has_include\n# elif !__has_include_next(\"a//b.h\")\n#endif // __has_include",
        ] {
            assert_eq!(header_names(text.as_bytes()), Some(vec!["a//b.h".into()]), "{text}");
        }
    }

    #[test]
    fn a_remark_about_a_directive_is_none() {
        let text = b"// C++'s #include (raw)\n/* #include NAME */\n#define included #include\n#";
        assert_eq!(header_names(text), Some(Vec::new()));
    }

    #[test]
    fn what_a_macro_or_the_clock_decides_is_unknown() {
        for text in [
            "#include NAME",
            "#include /* \"a.h\" */ QUOTED(b.h)",
            "#include \"a.h\n\"",
            "#if __has_include(NAME)",
            "#define HAS __has_include",
            "#define HAS_A __has_include(\"a.h\")",
            "??=include \"a.h\"",
        ] {
            assert_eq!(header_names(text.as_bytes()), None, "{text}");
        }
        assert!(Requests::of(b"constant char when[] = __TI\\\nME__;").unwrap().reads_clock);
    }

    #[test]
    fn a_directive_that_is_too_long_to_read_is_unknown() {
        for length in MAX_DIRECTIVE_BYTES - 20..MAX_DIRECTIVE_BYTES + 20 {
            for blank in [" ".repeat(length), format!("/*{}*/", " ".repeat(length))] {
                let names = header_names(format!("#{blank}include <a.h>").as_bytes());
                assert!(names.is_none_or(|names| names.len() == 1), "{length}");
            }
        }
    }
}
