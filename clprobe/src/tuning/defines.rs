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

/// A `#define` of one line and no parameters, with its name and its value.
const DIRECTIVE: &str =
    r"(?m)^[ \t]*#[ \t]*define[ \t]+(\w+)(?:[ \t]+([^\r\n]*[^\r\n\\]))?[ \t]*\r?$";

impl Defines {
    /// The recipe with these values in the place of its `-D` options of the same names. Libraries such as
    /// CLBlast put their values in front of the source instead, so its own `#define`s of them are left out.
    pub fn applied_to(&self, recipe: &Recipe) -> Result<Recipe> {
        let Recipe::Source { sources, link_options } = recipe else { return Ok(recipe.clone()) };
        let directive = Regex::new(DIRECTIVE)?;
        let with_own = |options: &str| -> Result<String> {
            let options = BuildOptions::parse(options)?;
            let groups = options.groups().into_iter();
            let kept = groups
                .filter(|it| definition_in(it).is_none_or(|(name, _)| !self.0.contains_key(&name)));
            let own = self.0.iter().map(|(name, value)| format!(" -D{name}={value}"));
            Ok(kept.map(|it| it.written()).chain(own).collect())
        };
        let apply = |source: &Source| {
            // A comment that starts on the line may go on below it.
            let blank = |it: &Captures<'_>| match self.0.contains_key(&it[1]) {
                true => it[0].find("/*").map_or("", |comment| &it[0][comment..]).to_owned(),
                false => it[0].to_owned(),
            };
            Ok(Source {
                text: directive.replace_all(&source.text, blank).into(),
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
        let (mut found, directive) = (Self::default(), Regex::new(DIRECTIVE)?);
        for name in names {
            let Recipe::Source { sources, .. } = recipe else {
                bail!("the capture has no source, so --define cannot change it")
            };
            let (mut is_used, mut value) = (false, None);
            let (word, guard) = (
                Regex::new(&format!(r"\b{name}\b"))?,
                Regex::new(&format!(r"(ifndef|defined)[\s(]*{name}\b"))?,
            );
            for source in sources {
                let mirror =
                    Mirror::gather(source.text.as_bytes(), &source.options, &[], &source.folder);
                for (path, text) in mirror.iter().flat_map(|it| &it.headers) {
                    let text = String::from_utf8_lossy(text);
                    is_used |= word.is_match(&text);
                    if directive.captures_iter(&text).any(|it| &it[1] == name)
                        && !guard.is_match(&text)
                    {
                        let header = path.file_name().unwrap_or_default().display();
                        bail!(
                            "{header} defines {name} itself, so --define would have no effect: put that line behind `#ifndef {name}`"
                        );
                    }
                }
                let in_options = Vec::from_iter(
                    BuildOptions::parse(&source.options)?.groups().iter().filter_map(definition_in),
                );
                is_used |= word.is_match(&source.text)
                    || in_options.iter().any(|(_, value)| word.is_match(value));
                let in_text = || {
                    Some(
                        directive
                            .captures_iter(&source.text)
                            .find(|it| &it[1] == name)?
                            .get(2)?
                            .as_str()
                            .split("//")
                            .next()?
                            .trim()
                            .to_owned(),
                    )
                };
                value = value.or(in_options
                    .into_iter()
                    .rfind(|(own, _)| own == name)
                    .map(|(_, value)| value)
                    .or_else(in_text));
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
            "#define A 1 // one\r\n #define AB 2\n#define C 3 /* x\n*/ A B C\n",
            "-D B=4 -DAB=5 -w",
        );
        let source = Source {
            text: text.into(),
            options: options.into(),
            standard_options: String::new(),
            folder: "/".into(),
        };
        let recipe = Recipe::Source { sources: vec![source], link_options: None };
        let captured = Defines::captured(&recipe, ["A", "B"]).unwrap();
        assert_eq!(Vec::from_iter(captured.0.values()), ["1", "4"]);
        assert!(Defines::captured(&recipe, ["D"]).is_err());

        let defines = Defines(["A", "B", "C"].map(|name| (name.into(), "9".into())).into());
        let Recipe::Source { sources, .. } = defines.applied_to(&recipe).unwrap() else { panic!() };
        assert_eq!(sources[0].text, "\n #define AB 2\n/* x\n*/ A B C\n");
        assert_eq!(sources[0].options, "-DAB=5 -w -DA=9 -DB=9 -DC=9");
    }
}
