//! Gives a program's macros other values.

use anyhow::{Result, bail};
use cl_source::mirror::Mirror;
use cl_source::options::{BuildOptions, Group};
use indexmap::IndexMap;
use regex_lite::{Captures, Regex};
use serde::{Deserialize, Serialize};

use crate::replay::{Recipe, Source};

/// Each macro's name and value, in the user's order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Defines(pub IndexMap<String, String>);

/// A comment or a string, which hides what looks like a directive.
const OPAQUE: &str = r#"/\*(?s:.*?)\*/|//[^\n]*|"(?:\\.|[^"\\\n])*""#;

/// Finds each whole `#define` and `#undef`, with its name and the rest. The other matches have no groups.
fn directives() -> Result<Regex> {
    let rest = format!(r"(?:{OPAQUE}|\\\r?\n|[^\n])*");
    Ok(Regex::new(&format!(r"(?m){OPAQUE}|^[ \t]*#[ \t]*(?:define|undef)[ \t]+(\w+)({rest})"))?)
}

impl Defines {
    /// The recipe with these values in the place of its `-D` options of the same names. Libraries such as
    /// CLBlast put their values in front of the source instead, so its own directives for them are left out.
    pub fn applied_to(&self, recipe: &Recipe) -> Result<Recipe> {
        let Recipe::Source { sources, link_options } = recipe else { return Ok(recipe.clone()) };
        let directives = directives()?;
        let with_own = |options: &str| -> Result<String> {
            let options = BuildOptions::parse(options)?;
            let groups = options.groups().into_iter();
            let kept = groups
                .filter(|it| definition_in(it).is_none_or(|(name, _)| !self.0.contains_key(&name)));
            let own = self.0.iter().map(|(name, value)| format!(" -D{name}={value}"));
            Ok(kept.map(|it| it.written()).chain(own).collect())
        };
        let apply = |source: &Source| {
            let blank = |it: &Captures<'_>| match it.get(1) {
                Some(name) if self.0.contains_key(name.as_str()) => it[0].matches('\n').collect(),
                _ => it[0].to_owned(),
            };
            Ok(Source {
                text: directives.replace_all(&source.text, blank).into(),
                options: with_own(&source.options)?,
                standard_options: with_own(&source.standard_options)?,
                folder: source.folder.clone(),
            })
        };
        Ok(Recipe::Source {
            sources: sources.iter().map(apply).collect::<Result<_>>()?,
            link_options: link_options.clone(),
        })
    }

    /// The values that the recipe itself gives these macros, where it plainly does. Fails if one of them
    /// could have no effect.
    pub fn captured<'a>(recipe: &Recipe, names: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let (mut found, directives, opaque) = (Self::default(), directives()?, Regex::new(OPAQUE)?);
        for name in names {
            let Recipe::Source { sources, .. } = recipe else {
                bail!("the capture has no source, so --define cannot change it")
            };
            let (mut is_used, mut value) = (false, None);
            let word = Regex::new(&format!(r"\b{name}\b"))?;
            let guard = Regex::new(&format!(r"(ifndef|defined)[\s(]*{name}\b"))?;
            let names_it = |text: &str| word.is_match(&opaque.replace_all(text, " "));
            let values_in = |text: &str| {
                let own = directives
                    .captures_iter(text)
                    .filter(|it| it.get(1).is_some_and(|it| it.as_str() == name));
                Vec::from_iter(own.map(|it| opaque.replace_all(&it[2], " ").replace('\\', "")))
            };
            for source in sources {
                let mirror =
                    Mirror::gather(source.text.as_bytes(), &source.options, &[], &source.folder);
                for (path, text) in mirror.iter().flat_map(|it| &it.headers) {
                    let text = String::from_utf8_lossy(text);
                    is_used |= names_it(&text);
                    if !values_in(&text).is_empty() && !guard.is_match(&text) {
                        let header = path.file_name().unwrap_or_default().display();
                        bail!(
                            "{header} defines {name} itself, so --define would have no effect: put that line behind `#ifndef {name}`"
                        );
                    }
                }
                let in_options = Vec::from_iter(
                    BuildOptions::parse(&source.options)?.groups().iter().filter_map(definition_in),
                );
                is_used |= names_it(&source.text)
                    || in_options.iter().any(|(_, value)| word.is_match(value));
                let in_text = values_in(&source.text);
                if in_text.iter().any(|rest| rest.starts_with('(')) {
                    bail!("{name} takes arguments, so --define cannot give it a value");
                }
                let in_text = in_text.iter().map(|it| it.trim()).find(|it| !it.is_empty());
                let in_options = in_options.into_iter().rfind(|(own, _)| own == name);
                value = value.or(in_options.map(|(_, value)| value)).or(in_text.map(str::to_owned));
            }
            if !is_used {
                bail!("the source never names {name}, so --define would have no effect");
            }
            found.0.extend(value.map(|value| (name.to_owned(), value)));
        }
        Ok(found)
    }
}

/// The name and the value of a `-D`.
fn definition_in(option: &Group<'_>) -> Option<(String, String)> {
    let written = option.written();
    let definition = written.trim().strip_prefix("-D")?.trim();
    let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
    Some((name.to_owned(), value.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_replaces_an_option_or_a_line_and_no_line_moves() {
        let (text, options) = (
            "#undef A\n#define A \\\r\n 1 // one\r\n #define AB 2\n#define C /* x\n*/ 3\n/* D\n#define A */ A B C\n#define F(x) x",
            "-D B=4 -DAB=5 -w",
        );
        let source = Source {
            text: text.into(),
            options: options.into(),
            standard_options: String::new(),
            folder: "/".into(),
        };
        let recipe = Recipe::Source { sources: vec![source], link_options: None };
        let captured = Defines::captured(&recipe, ["A", "B", "C"]).unwrap();
        assert_eq!(Vec::from_iter(captured.0.values()), ["1", "4", "3"]);
        assert!(["D", "F"].iter().all(|name| Defines::captured(&recipe, [*name]).is_err()));

        let defines = Defines(["A", "B", "C"].map(|name| (name.into(), "9".into())).into());
        let Recipe::Source { sources, .. } = defines.applied_to(&recipe).unwrap() else { panic!() };
        assert_eq!(
            sources[0].text,
            "\n\n\n #define AB 2\n\n\n/* D\n#define A */ A B C\n#define F(x) x"
        );
        assert_eq!(sources[0].options, "-DAB=5 -w -DA=9 -DB=9 -DC=9");
    }
}
