//! Finds the directives that set or test macros, or include headers. None is evaluated, since only the device knows its own macros.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use cl_source::mirror::Mirror;
use indexmap::IndexMap;
use regex_lite::Regex;

use crate::replay::Source;

const COMMENT: &str = r"/\*[^*]*\*+(?:[^/*][^*]*\*+)*/";

/// A comment or a string, which hides what looks like a directive.
static OPAQUE: LazyLock<Regex> =
    LazyLock::new(|| regex(&format!(r#"{COMMENT}|//[^\n]*|"(?:\\.|[^"\\\n])*""#)));

/// A whole directive, with its keyword and the rest. The other matches have no groups.
static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
    let (gap, opaque) = (format!(r"(?:[ \t]|{COMMENT})*"), OPAQUE.as_str());
    let rest = format!(r"(?:{opaque}|\\\r?\n|[^\n])*");
    regex(&format!(
        r"(?m)^{gap}#{gap}(include|define|undef|ifdef|ifndef|if|elif)\b({rest})|{opaque}"
    ))
});

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the patterns are constant")
}

/// What one directive does with one macro.
pub struct Mention {
    pub name: String,
    pub action: Action,
    /// Where the whole directive is in its text.
    pub range: Range<usize>,
}

#[derive(PartialEq)]
pub enum Action {
    /// The text follows the macro's name, and so starts with `(` if the macro takes arguments.
    Defines(String),
    Undefines,
    Tests,
}

fn is_gap(letter: char) -> bool {
    !letter.is_ascii_alphanumeric() && letter != '_'
}

pub fn without_comments_or_strings(text: &str) -> Cow<'_, str> {
    OPAQUE.replace_all(text, " ")
}

pub fn mentions(text: &str) -> Vec<Mention> {
    let mut all = Vec::new();
    for found in DIRECTIVE.captures_iter(text) {
        let (Some(whole), Some(keyword)) = (found.get(0), found.get(1)) else { continue };
        let mention =
            |name: &str, action| Mention { name: name.into(), action, range: whole.range() };
        let rest = without_comments_or_strings(&found[2]).replace('\\', "");
        let rest = rest.trim();
        let (name, after) = rest.split_at(rest.find(is_gap).unwrap_or(rest.len()));
        match keyword.as_str() {
            "include" => {}
            "define" => all.push(mention(name, Action::Defines(after.into()))),
            "undef" => all.push(mention(name, Action::Undefines)),
            _ => all.extend(rest.split(is_gap).map(|name| mention(name, Action::Tests))),
        }
    }
    all
}

/// What the text does first with each macro. One that it tests first can get its value from outside.
pub fn first_actions(text: &str) -> IndexMap<String, Action> {
    let mut first = IndexMap::new();
    mentions(text).into_iter().for_each(|it| _ = first.entry(it.name).or_insert(it.action));
    first
}

/// Whether a macro from outside reaches any of the text, which neither ignores it nor sets it first.
pub fn takes_macro(text: &str, name: &str) -> bool {
    text.contains(name)
        && without_comments_or_strings(text).split(is_gap).any(|word| word == name)
        && first_actions(text).get(name).is_none_or(|first| *first == Action::Tests)
}

/// Where each `#include` has its header's name, with the quotes or brackets. `None` where a macro gives the name.
pub fn included_names(text: &str) -> Vec<Option<Range<usize>>> {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| regex(&format!(r#"^(?:[ \t]|{COMMENT})*("[^"\n]+"|<[^>\n]+>)"#)));
    let directives = DIRECTIVE.captures_iter(text);
    let includes = directives.filter(|it| it.get(1).is_some_and(|it| it.as_str() == "include"));
    Vec::from_iter(includes.map(|directive| {
        let rest = directive.get(2)?;
        let name = NAME.captures(rest.as_str())?.get(1)?;
        Some(rest.start() + name.start()..rest.start() + name.end())
    }))
}

/// The name and the text of each header that the source may read.
pub fn headers_of(source: &Source) -> Vec<(String, String)> {
    let mirror = Mirror::gather(source.text.as_bytes(), &source.options, &[], &source.folder);
    let headers = mirror.into_iter().flat_map(|it| it.headers);
    let named = headers.map(|(path, text)| {
        let name = path.file_name().unwrap_or_default().display().to_string();
        (name, String::from_utf8_lossy(&text).into_owned())
    });
    named.collect()
}
