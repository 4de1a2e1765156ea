//! The names of the headers that a text may ask for.
//!
//! It errs towards too many. Conditions are not evaluated, and nothing is taken to be inside a
//! comment or a string, so no quirk of a compiler's lexer can hide a directive.

use bstr::ByteSlice;

const CLOCK: [&str; 3] = ["__DATE__", "__TIME__", "__TIMESTAMP__"];
/// Those of `#` and `\`, which only some compilers read.
const TRIGRAPHS: [&str; 2] = ["??=", "??/"];
const DIRECTIVES: [&[u8]; 4] = [b"include", b"include_next", b"import", b"embed"];
const OPERATORS: [&str; 2] = ["__has_include", "__has_embed"];

pub(super) fn reads_clock(text: &[u8]) -> bool {
    let text = with_lines_joined(text);
    CLOCK.iter().any(|word| text.contains_str(word))
}

/// `None` if the text may ask for others.
pub fn header_names(text: &[u8]) -> Option<Vec<Vec<u8>>> {
    let text = &with_lines_joined(text)[..];
    if TRIGRAPHS.iter().any(|word| text.contains_str(word)) {
        return None;
    }
    let mut names = Vec::new();
    for sign in ["#", "%:"] {
        for start in text.find_iter(sign).filter(|start| may_begin_line(&text[..*start])) {
            let (directive, rest) = split_word(&text[start + sign.len()..]);
            if DIRECTIVES.contains(&directive) {
                names.push(literal_name(rest)?);
            }
        }
    }
    for start in OPERATORS.iter().flat_map(|operator| text.find_iter(operator)) {
        let line = text[..start].rsplit_str("\n").next()?;
        let line = Vec::from_iter(line.iter().copied().filter(u8::is_ascii_graphic));
        if only_mentions_operator(&line) {
            continue;
        }
        // In a macro, it would look beside whichever file expands that.
        if !line.starts_with(b"#if") && !line.starts_with(b"#elif") {
            return None;
        }
        let (_, rest) = split_word(&text[start..]);
        names.push(literal_name(after_blanks(rest).strip_prefix(b"(")?)?);
    }
    Some(names)
}

/// Each line ends in `\n`, and a continued one is joined to the next.
fn with_lines_joined(text: &[u8]) -> Vec<u8> {
    let text = text.replace("\r\n", "\n").replace("\n\r", "\n").replace("\r", "\n");
    let mut joined = Vec::with_capacity(text.len());
    for line in text.lines_with_terminator() {
        let continued = line.trim_end_with(char::is_whitespace).strip_suffix(b"\\");
        joined.extend_from_slice(continued.unwrap_or(line));
    }
    joined
}

/// Also a byte-order mark, and any other byte that a compiler might pass over.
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

/// A comment is a blank too.
fn after_blanks(mut text: &[u8]) -> &[u8] {
    loop {
        text = &text[text.iter().take_while(|byte| is_blank(byte)).count()..];
        let Some(comment) = text.strip_prefix(b"/*") else { return text };
        text = comment.split_once_str("*/").unwrap_or_default().1;
    }
}

fn split_word(text: &[u8]) -> (&[u8], &[u8]) {
    let text = after_blanks(text);
    let is_letter = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
    text.split_at(text.iter().take_while(is_letter).count())
}

/// `None` if a macro computes the name.
fn literal_name(text: &[u8]) -> Option<Vec<u8>> {
    let (close, rest) = match after_blanks(text).split_first()? {
        (b'"', rest) => ("\"", rest),
        (b'<', rest) => (">", rest),
        _ => return None,
    };
    let (name, _) = rest.lines().next()?.split_once_str(close)?;
    // That may escape the quote.
    (!name.ends_with(b"\\")).then(|| name.to_vec())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_directive_is_found() {
        for text in [
            "#include \"a//b.h\" // \"c.h\"",
            "\u{feff}\t# include<a//b.h>",
            "int x;\r#import <a//b.h>\r",
            "#inc\\\nlude \\ \r\n \"a/\\\n/b.h\"",
            "/* one\n two */ # /* three\n */ include_next /**/ <a//b.h>",
            "%:include <a//b.h>",
            "#if 0\nit's \"/*\"\n#else\n#include <a//b.h>\n#endif",
            "#if defined(__has_include) && __has_include /**/ (<a//b.h>)",
            "#ifdef __has_include\n# elif !__has_include_next(\"a//b.h\")\n#endif // __has_include",
        ] {
            assert_eq!(header_names(text.as_bytes()), Some(vec![b"a//b.h".to_vec()]), "{text}");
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
        assert!(reads_clock(b"constant char when[] = __TI\\\nME__;"));
    }
}
