//! A source of the program, as far as it decides whether an edited file can take its place.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::{fs, io};

use regex_lite::Regex;

use crate::capture::Unit;
use crate::source_file::text_of;
use crate::tuning::macros_in;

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

    /// Whether a `file` that stands for one of the two stands for the other too. They may differ in the macros
    /// that the file still follows. OpenCV builds one text into a sum or a difference, and an edit may keep only one.
    pub fn is_alike(&self, other: &Self, file: &str) -> bool {
        let is_followed = |name: &String| {
            let is_in_headers = self.headers.iter().any(|header| has_word(header, name));
            let is_used = is_in_headers || has_word(&self.text, name);
            !is_used || has_word(file, name) || is_in_headers && has_word(file, "include")
        };
        let names = self.macros.keys().chain(other.macros.keys());
        let mut differing = names.filter(|name| self.macros.get(*name) != other.macros.get(*name));
        self.text == other.text && self.headers == other.headers && differing.all(is_followed)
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

    fn texts(&self) -> impl Iterator<Item = &String> {
        self.headers.iter().chain([&self.text])
    }
}

fn has_word(text: &str, word: &str) -> bool {
    text.split(|it: char| !it.is_alphanumeric() && it != '_').any(|it| it == word)
}
