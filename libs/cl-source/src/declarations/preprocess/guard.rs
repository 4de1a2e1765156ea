//! How a header keeps itself from being read twice.

use crate::declarations::text::{File, Line};

/// The macro of an `#ifndef` that spans the whole file, and that the file then defines.
pub fn include_guard<'a>(file: &File<'a>) -> Option<&'a str> {
    let lines = after_pragma_once(file);
    let [first, second, ..] = lines else { return None };
    let name = match first.directive()? {
        ("ifndef", [name]) => name.text,
        ("if", [not, defined, name] | [not, defined, _, name, _])
            if (not.text, defined.text) == ("!", "defined") =>
        {
            name.text
        }
        _ => return None,
    };
    let defines = matches!(second.directive()?, ("define", [own, ..]) if own.text == name);
    (defines && end_of_first_branch(lines)? + 1 == lines.len()).then_some(name)
}

/// Whether the macro of the file's include guard has a value of its own, so that the `#ifndef` may
/// as well be a default for a `-D`.
pub fn guard_has_value(file: &File<'_>) -> bool {
    let body =
        after_pragma_once(file).get(1).and_then(|line| line.tokens.get(3..)).unwrap_or_default();
    body.iter().any(|token| token.text != "1")
}

/// Many headers have both ways to be read only once.
fn after_pragma_once<'f, 'a>(file: &'f File<'a>) -> &'f [Line<'a>] {
    &file.lines[usize::from(file.lines.first().is_some_and(is_pragma_once))..]
}

fn end_of_first_branch(lines: &[Line<'_>]) -> Option<usize> {
    let mut depth = 0;
    lines.iter().position(|line| {
        match line.directive().unwrap_or_default().0 {
            "if" | "ifdef" | "ifndef" => depth += 1,
            "elif" | "elifdef" | "elifndef" | "else" => return depth == 1,
            "endif" => depth -= 1,
            _ => {}
        }
        depth == 0
    })
}

pub fn is_pragma_once(line: &Line<'_>) -> bool {
    matches!(line.directive(), Some(("pragma", [word])) if word.text == "once")
}
