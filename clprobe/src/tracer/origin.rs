//! A source of the program, as far as it decides whether an edited file can take its place.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::{fs, io};

use regex_lite::Regex;

use crate::capture::Unit;
use crate::source_file::text_of;
use crate::tuning::{included_names, macros_in, takes_macro};

#[derive(Clone)]
pub struct Origin {
    text: String,
    headers: BTreeSet<String>,
    /// The value of each `-D`.
    macros: BTreeMap<String, String>,
}

impl Origin {
    pub fn new<'a>(
        text: &[u8],
        headers: impl IntoIterator<Item = &'a Vec<u8>>,
        options: &str,
    ) -> Self {
        let headers = headers.into_iter().map(|it| text_of(it)).collect();
        Self { text: text_of(text), headers, macros: macros_in(options) }
    }

    pub fn saved(unit: &Unit, folder: &Path) -> io::Result<Self> {
        let headers = unit.headers.iter().map(|name| fs::read(folder.join(name)));
        let headers = headers.collect::<io::Result<Vec<_>>>()?;
        Ok(Self::new(&fs::read(folder.join(&unit.file))?, &headers, &unit.options))
    }

    pub fn has(&self, pattern: &Regex) -> bool {
        self.texts().any(|text| pattern.is_match(text))
    }

    /// Whether the two differ at most in macros that neither uses.
    pub fn is_same(&self, other: &Self) -> bool {
        self.differs_only_in(other, |_| false)
    }

    /// Whether a `file` that stands for one of the two stands for the other too. They may differ in the macros
    /// that the file still takes. OpenCV builds one text into a sum or a difference, and an edit may keep only one.
    pub fn is_alike(&self, other: &Self, file: &str) -> bool {
        self.differs_only_in(other, |name| {
            self.macros.values().map(String::as_str).chain([file]).any(|it| takes_macro(it, name))
                || self.headers.iter().any(|it| takes_macro(it, name))
                    && !included_names(file).is_empty()
        })
    }

    /// How many of the `file`'s lines this source has too. Its other lines do not count against it, or the shorter of
    /// two sources would win once the lines that tell them apart are edited.
    pub fn lines_shared_with(&self, file: &str) -> usize {
        let mut unmatched = HashMap::<&str, usize>::new();
        let own = self.texts().flat_map(|text| text.lines()).map(str::trim);
        own.filter(|line| !line.is_empty())
            .for_each(|line| *unmatched.entry(line).or_default() += 1);
        let take = |line: &&str| {
            unmatched
                .get_mut(line.trim())
                .filter(|left| **left > 0)
                .map(|left| *left -= 1)
                .is_some()
        };
        file.lines().filter(take).count()
    }

    fn differs_only_in(&self, other: &Self, may_differ: impl Fn(&str) -> bool) -> bool {
        let names = self.macros.keys().chain(other.macros.keys());
        let mut differing = names.filter(|name| self.macros.get(*name) != other.macros.get(*name));
        // One option's value may name the macro of another.
        let is_used =
            |name| self.texts().chain(self.macros.values()).any(|text| takes_macro(text, name));
        self.text == other.text
            && self.headers == other.headers
            && differing.all(|name| !is_used(name) || may_differ(name))
    }

    fn texts(&self) -> impl Iterator<Item = &String> {
        self.headers.iter().chain([&self.text])
    }
}
