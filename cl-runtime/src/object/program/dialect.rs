//! How the drivers that crash on odd options read them, and options that those drivers survive.
//!
//! `BuildOptions` reads options as their author meant them. A driver has rules of its own for quotes, and
//! what it crashes on is decided by the words that it sees.

use std::collections::HashSet;
use std::mem::take;

use cl_source::options::{BuildOptions, Word, takes_value};

use crate::fault::{Fault, Faults};
use crate::{Error, Result};

/// Each of these drivers splits options at spaces, except between double quotes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    /// Keeps the quotes in the word.
    Pocl,
    /// Ends a word at each quote.
    Rusticl,
    /// Drops the quotes, and lets a backslash escape a space.
    Oclgrind,
    /// Reads single quotes and backslashes too, as a shell does.
    Clover,
}

impl Dialect {
    /// `None` for a driver that can be given the options as they are.
    pub fn of(faults: Faults) -> Option<Self> {
        let dialects = [
            (Fault::OptionsOutgrowBuffer, Self::Pocl),
            (Fault::QuoteEndsWord, Self::Rusticl),
            (Fault::ApostropheIsQuote, Self::Clover),
            (Fault::StrayWordCrashes, Self::Oclgrind),
        ];
        dialects.into_iter().find(|(fault, _)| faults.has(*fault)).map(|(_, dialect)| dialect)
    }

    /// Options of the same meaning that the driver survives, or an error if there are none.
    pub fn translate(self, options: &str) -> Result<String> {
        let translated = match self {
            Self::Pocl => fit_pocls_buffers(options, &self.split(options))?,
            _ if stray_word(&self.split(options)).is_some() => self.requote(options)?,
            _ => options.to_owned(),
        };
        let words = self.split(&translated);
        require_values(words.iter().map(String::as_str))?;
        match stray_word(&words).filter(|_| self != Self::Pocl) {
            None => Ok(translated),
            Some(stray) => Err(Error::InvalidInput(format!(
                "this driver would take `{}` in the options for a file to compile: start each option \
                 with `-`, close each quote, and define a macro that holds a `\"` in the source",
                stray.trim()
            ))),
        }
    }

    /// The words that the driver makes of the options.
    pub fn split(self, options: &str) -> Vec<String> {
        let (mut words, mut word, mut open_quote) = (Vec::new(), String::new(), None);
        // The driver appends words of its own, and a quote that is left open takes those in.
        let mut letters = options.chars().chain([' ']);
        while let Some(letter) = letters.next() {
            let is_quote = letter == '"' || letter == '\'' && self == Self::Clover;
            if is_quote && open_quote.is_none_or(|open| open == letter) {
                open_quote = open_quote.xor(Some(letter));
                match self {
                    Self::Pocl => word.push(letter),
                    Self::Rusticl => words.push(take(&mut word)),
                    Self::Oclgrind | Self::Clover => {}
                }
                continue;
            }
            match (letter, self) {
                ('\\', Self::Clover) => word.extend(letters.next()),
                (' ', Self::Oclgrind) if word.ends_with('\\') => {
                    word.replace_range(word.len() - 1.., " ");
                }
                (' ', _) if open_quote.is_none() => words.push(take(&mut word)),
                _ => word.push(letter),
            }
        }
        if self == Self::Clover && !word.is_empty() {
            // An unfinished word has swallowed the source's name, so it is as bad as a stray one.
            word.insert(0, ' ');
        }
        words.push(word);
        words.retain(|word| !word.is_empty());
        words
    }

    /// Puts each word that the driver would take apart into double quotes, as a whole.
    fn requote(self, options: &str) -> Result<String> {
        let words = parse_options(options)?.into_iter().map(|word| {
            let written = word.written.trim_ascii_end();
            let is_taken_apart = !word.is_folder && self.split(written).len() > 1;
            match is_taken_apart && !word.text.contains('"') {
                true => format!("\"{}\"", word.text),
                false => written.to_owned(),
            }
        });
        Ok(Vec::from_iter(words).join(" "))
    }
}

/// Splits the options as their author meant them, and refuses an `-I` that a driver would crash on.
// Fault::BrokenIncludeCrashes
pub(super) fn parse_options(options: &str) -> Result<Vec<Word<'_>>> {
    let parsed = BuildOptions::parse(options);
    Ok(parsed.map_err(|error| Error::InvalidInput(error.to_string()))?.words)
}

/// Refuses options that end where a value should follow.
// Fault::MissingValueCrashes
pub(super) fn require_values<'a>(mut words: impl Iterator<Item = &'a str>) -> Result<()> {
    while let Some(option) = words.find(|word| takes_value(word)) {
        ensure!(words.next().is_some(), "{option} in the options needs a value");
    }
    Ok(())
}

/// The first word that is neither an option nor an option's value.
fn stray_word(words: &[String]) -> Option<&String> {
    let mut is_value = false;
    words.iter().find(|word| {
        // `-` is the standard input, and `--` makes files of all later words.
        let is_option = word.starts_with('-') && !matches!(word.as_str(), "-" | "--");
        let is_stray = !is_option && !is_value;
        is_value = !is_value && takes_value(word);
        is_stray
    })
}

/// PoCL rewrites the options into a buffer that is this much longer than they are. It also collects
/// the options of a library in a buffer of this size.
const POCL_SPARE_BYTES: usize = 512;

fn fit_pocls_buffers(options: &str, words: &[String]) -> Result<String> {
    let makes_library = words.iter().any(|word| word.starts_with("-enable-link-options"));
    let options = if makes_library { without_repeats(words)? } else { options.to_owned() };
    // Spaces make the buffer longer, and are not copied into it. Ordinary options need none, and
    // leave half of the spare bytes to those of `POCL_EXTRA_BUILD_FLAGS`.
    let growth: usize = words.iter().map(|word| growth_in_pocl(word)).sum();
    Ok(" ".repeat(growth.saturating_sub(POCL_SPARE_BYTES / 2)) + &options)
}

/// The most bytes that any release of PoCL adds when it rewrites the word.
fn growth_in_pocl(word: &str) -> usize {
    match word {
        "-cl-denorms-are-zero" => "-fdenormal-fp-math=positive-zero".len() - word.len(),
        // Up to 5.0 this becomes three or four of clang's options. Later releases copy it twice.
        _ if word.starts_with("-g") => 80 + word.len(),
        _ => 0,
    }
}

/// The options of a library, with each `-cl-` option once. To a linker they are all switches.
fn without_repeats(words: &[String]) -> Result<String> {
    let mut switches = HashSet::new();
    let kept = words.iter().filter(|word| !word.starts_with("-cl") || switches.insert(*word));
    let options = Vec::from_iter(kept.map(String::as_str)).join(" ");
    ensure!(
        switches.iter().map(|switch| switch.len()).sum::<usize>() < POCL_SPARE_BYTES,
        "PoCL takes less than {POCL_SPARE_BYTES} bytes of different `-cl-` options for a library"
    );
    Ok(options)
}

#[cfg(test)]
mod tests {
    use super::Dialect::*;

    #[test]
    fn options_that_a_driver_survives_stay_as_written() {
        let options = "-DC='c'  -D N=1 \"-DS=a b\" -ferror-limit 5 -g -cl-denorms-are-zero";
        for dialect in [Pocl, Rusticl, Oclgrind, Clover] {
            assert_eq!(dialect.translate(options).unwrap(), options);
        }
    }

    #[test]
    fn only_the_words_that_a_driver_would_take_apart_are_quoted_again() {
        let options = r#"-DC='c' -DA="1 + 2" -DB='3 + 4'"#;
        assert_eq!(Rusticl.translate(options).unwrap(), r#"-DC='c' "-DA=1 + 2" "-DB=3 + 4""#);
        assert_eq!(Oclgrind.translate(options).unwrap(), r#"-DC='c' -DA="1 + 2" "-DB=3 + 4""#);
    }
}
