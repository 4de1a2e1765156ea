//! Gives a program's macros other values.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use cl_source::options::{BuildOptions, Group};
use indexmap::IndexMap;
use regex_lite::Regex;
use serde::{Deserialize, Serialize};

use super::directives::{Action, first_actions, headers_of, mentions, without_comments_or_strings};
use crate::replay::{Recipe, Source};

/// Each macro's name and value, in the user's order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Defines(pub IndexMap<String, String>);

impl Defines {
    /// The recipe with these values in the place of its `-D` options of the same names. Libraries such as
    /// CLBlast put their values in front of the source instead, so its own directives for them are left out.
    pub fn applied_to(&self, recipe: &Recipe) -> Result<Recipe> {
        let Recipe::Source { sources, link_options } = recipe else { return Ok(recipe.clone()) };
        let with_own = |options: &str| -> Result<String> {
            let options = BuildOptions::parse(options)?;
            let groups = options.groups().into_iter();
            let kept = groups
                .filter(|it| definition_in(it).is_none_or(|(name, _)| !self.0.contains_key(&name)));
            let own = self.0.iter().map(|(name, value)| format!(" -D{name}={value}"));
            Ok(kept.map(|it| it.written()).chain(own).collect())
        };
        let apply = |source: &Source| {
            let mut text = source.text.clone();
            for mention in mentions(&source.text).into_iter().rev() {
                if mention.action != Action::Tests && self.0.contains_key(&mention.name) {
                    let line_ends = String::from_iter(text[mention.range.clone()].matches('\n'));
                    text.replace_range(mention.range, &line_ends);
                }
            }
            Ok(Source {
                text,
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
        let mut found = Self::default();
        for name in names {
            let Recipe::Source { sources, .. } = recipe else {
                bail!("the capture has no source, so --define cannot change it")
            };
            let (mut is_used, mut value) = (false, None);
            let word = Regex::new(&format!(r"\b{name}\b"))?;
            let names_it = |text: &str| word.is_match(&without_comments_or_strings(text));
            let values_in = |text: &str| {
                let own = mentions(text).into_iter().filter(|it| it.name == name);
                Vec::from_iter(own.filter_map(|it| match it.action {
                    Action::Defines(rest) => Some(rest),
                    _ => None,
                }))
            };
            for source in sources {
                for (header, text) in headers_of(source) {
                    is_used |= names_it(&text);
                    if first_actions(&text).get(name).is_some_and(|it| *it != Action::Tests) {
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

/// Fails if the `edited` code expects a macro from outside that the `original` source has. A program that puts
/// its defines in front of a file would otherwise run with that file's defaults.
pub fn check_expected_macros(edited: &Recipe, original: &Recipe) -> Result<()> {
    let (Recipe::Source { sources: edited, .. }, Recipe::Source { sources: original, .. }) =
        (edited, original)
    else {
        return Ok(());
    };
    let headers = edited.iter().flat_map(headers_of).map(|(_, text)| first_actions(&text));
    let texts = Vec::from_iter(edited.iter().map(|it| first_actions(&it.text)).chain(headers));
    for (name, action) in original.iter().flat_map(|it| first_actions(&it.text)) {
        let Action::Defines(rest) = action else { continue };
        let own = Vec::from_iter(texts.iter().filter_map(|it| it.get(&name)));
        if !own.is_empty() && own.iter().all(|it| **it == Action::Tests) {
            bail!(
                "the program's source defines {name}, which the file only tests: start the file with `#define {name}{rest}`, or with `#undef {name}`"
            );
        }
    }
    Ok(())
}

/// The macros that build options define. Options that cannot be read define none.
pub fn macros_in(options: &str) -> BTreeMap<String, String> {
    let options = BuildOptions::parse(options);
    options.iter().flat_map(BuildOptions::groups).filter_map(|it| definition_in(&it)).collect()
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
            "#undef A\n#define A \\\r\n 1 // one\r\n #define AB 2\n#define C /* x\n*/ 3\n/* D\n#define A */ A B C\n#define F(x) x\n/* a\n*/ # /**/ define B 7",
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
            "\n\n\n #define AB 2\n\n\n/* D\n#define A */ A B C\n#define F(x) x\n\n"
        );
        assert_eq!(sources[0].options, "-DAB=5 -w -DA=9 -DB=9 -DC=9");
    }

    #[test]
    fn a_header_must_test_a_macro_before_it_defines_it() {
        let folder = tempfile::tempdir().unwrap();
        for (header, has_effect) in [
            ("#ifndef W\n#define W 4\n#endif", true),
            ("#define W 4\n#if !defined(W)\n#endif", false),
        ] {
            std::fs::write(folder.path().join("sizes.h"), header).unwrap();
            let (text, [options, standard_options]) =
                ("#include \"sizes.h\"".into(), Default::default());
            let source = Source { text, options, standard_options, folder: folder.path().into() };
            let recipe = Recipe::Source { sources: vec![source], link_options: None };
            assert_eq!(Defines::captured(&recipe, ["W"]).is_ok(), has_effect, "{header}");
        }
    }
}
