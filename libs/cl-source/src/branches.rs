//! The parts of a text that no OpenCL compiler reads, whatever its device and options.

use bstr::ByteSlice;

use crate::declarations::{Arena, File, Token};

/// The macros that tell a device's compiler from the host's, and whether OpenCL C defines each.
const KNOWN: [(&str, bool); 6] = [
    ("__OPENCL_VERSION__", true),
    ("__OPENCL_C_VERSION__", true),
    ("__cplusplus", false),
    ("__CUDACC__", false),
    ("__HIPCC__", false),
    ("__METAL_VERSION__", false),
];

/// A condition that is nested deeper counts as unknown.
const MAX_TOKENS: usize = 256;

/// One `#if` with its `#elif` and `#else`.
struct Choice {
    /// Whether an earlier branch is certain to be taken.
    is_decided: bool,
    is_skipped: bool,
}

/// Whether `text`, a source or build options, may change what [`KNOWN`] says.
pub fn overrides_known_macros(text: &[u8]) -> bool {
    let sets = |before: &[u8]| {
        ["define", "undef", "-D", "-U"].iter().any(|it| before.trim_ascii_end().ends_with_str(it))
    };
    text.contains_str("-cl-std=CLC++")
        || text.contains_str("-cl-std=clc++")
        || KNOWN.iter().any(|(name, _)| text.find_iter(name).any(|at| sets(&text[..at])))
}

/// The rows of `text` with directives that a compiler may obey. Those in comments are left out, and so
/// are those behind `#if 0` or `#ifndef __OPENCL_VERSION__`. `None` if the text cannot be read.
pub fn live_directives(text: &[u8]) -> Option<Vec<u8>> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let (text, arena) = (text.replace("\r\n", "\n").replace("\r", "\n"), Arena::default());
    // Our lexer does not read a trigraph or a digraph as `#`.
    (!text.contains_str("??=") && !text.contains_str("%:")).then_some(())?;
    let file = File::new("", &text.to_str_lossy(), &arena).ok()?;
    let (rows, mut live) = (Vec::from_iter(text.split_str("\n")), Vec::new());
    let mut open = Vec::<Choice>::new();
    for line in &file.lines {
        let Some((name, operands)) = line.directive() else { continue };
        if matches!(name, "if" | "ifdef" | "ifndef") {
            open.push(Choice { is_decided: false, is_skipped: false });
        }
        let holds = match name {
            "if" | "elif" => Some(value_of(operands)),
            "ifdef" | "elifdef" => Some(is_defined(operands)),
            "ifndef" | "elifndef" => Some(is_defined(operands).map(|it| !it)),
            "else" => Some(Some(true)),
            _ => None,
        };
        if let Some(holds) = holds {
            let choice = open.last_mut()?;
            choice.is_skipped = choice.is_decided || holds == Some(false);
            choice.is_decided |= holds == Some(true);
        } else if name == "endif" {
            open.pop()?;
        }
        if !open.iter().any(|choice| choice.is_skipped) {
            live.extend(rows.iter().take(line.rows.end).skip(line.rows.start).copied());
        }
    }
    live.push(b"");
    Some(bstr::join("\n", live))
}

fn is_defined(tokens: &[Token<'_>]) -> Option<bool> {
    let name = match tokens {
        [name] => name,
        [open, name, _] if open.text == "(" => name,
        _ => return None,
    };
    KNOWN.iter().find(|(known, _)| *known == name.text).map(|(_, is_defined)| *is_defined)
}

/// The value of a condition, if it is the same for every OpenCL compiler.
fn value_of(tokens: &[Token<'_>]) -> Option<bool> {
    if tokens.len() > MAX_TOKENS || tokens.iter().any(|token| token.text == "?") {
        return None;
    }
    for (operator, deciding) in [("||", true), ("&&", false)] {
        let mut depth = 0;
        let parts = tokens.split(|token| {
            depth += token.nesting();
            depth == 0 && token.text == operator
        });
        let parts = Vec::from_iter(parts);
        if parts.len() > 1 {
            let values = Vec::from_iter(parts.into_iter().map(value_of));
            return match values.contains(&Some(deciding)) {
                true => Some(deciding),
                false => (!values.contains(&None)).then_some(!deciding),
            };
        }
    }
    match tokens {
        [number] if matches!(number.text, "0" | "1") => Some(number.text == "1"),
        [_] => is_defined(tokens),
        [word, rest @ ..] if word.text == "defined" => is_defined(rest),
        // An operand that goes on, as in `!A == B`, has no value, so neither has the whole.
        [not, rest @ ..] if not.text == "!" => value_of(rest).map(|it| !it),
        [open, inside @ .., close]
            if (open.text, close.text) == ("(", ")") && is_balanced(inside) =>
        {
            value_of(inside)
        }
        _ => None,
    }
}

/// Whether each bracket that closes was opened in `tokens`, which is not so inside `(a) == (b)`.
fn is_balanced(tokens: &[Token<'_>]) -> bool {
    tokens
        .iter()
        .try_fold(0, |depth, token| Some(depth + token.nesting()).filter(|it| *it >= 0))
        .is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_read(before: &str, after: &str) -> bool {
        let text = format!("{before}\n#include \"a.h\"\n{after}\n#include \"b.h\"");
        let live = live_directives(text.as_bytes()).unwrap();
        assert!(live.contains_str("b.h"), "{text}");
        live.contains_str("a.h")
    }

    #[test]
    fn a_branch_for_the_host_is_left_out() {
        for before in [
            "#ifndef __OPENCL_VERSION__",
            "#if 0",
            "#if defined(__cplusplus) && X > 1",
            "#if !(defined __OPENCL_C_VERSION__ || X)",
            "#ifdef __OPENCL_VERSION__\n#elif X",
            "#if X\n#elif __OPENCL_VERSION__\n#else",
            "#ifdef __CUDACC__\n#if X\n#else\n#endif",
        ] {
            assert!(!is_read(before, "#endif"), "{before}");
        }
        assert!(!is_read("/*", "*/"));
    }

    #[test]
    fn a_branch_that_some_device_may_take_stays() {
        for before in [
            "#ifdef cl_khr_fp16",
            "#if __OPENCL_VERSION__ < 200",
            "#if defined(__cplusplus) || X",
            "#if 0\n#else",
            "#if X\n#else",
            "#if (0) == (0)",
            "#if !1 + 1",
            "#if 0 && X ? 0 : 1",
        ] {
            assert!(is_read(before, "#endif"), "{before}");
        }
    }

    #[test]
    fn a_text_that_sets_those_macros_is_noticed() {
        for text in ["# undef  __OPENCL_VERSION__", "-D__CUDACC__", "-cl-std=CLC++2021"] {
            assert!(overrides_known_macros(text.as_bytes()), "{text}");
        }
        assert!(!overrides_known_macros(b"#if defined __cplusplus"));
    }
}
