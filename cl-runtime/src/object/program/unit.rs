//! One source as the compiler got it, kept so that the compiler can be asked about it later.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use cl_source::headers::{Headers, includes_nothing};

use crate::ffi::current_settings;

/// The sources of a program, of which a linked one has several. Empty unless all are known.
pub(super) type Units = Vec<Arc<Unit>>;

/// A translation unit.
#[derive(Hash)]
pub(super) struct Unit {
    pub source: String,
    /// The names and texts that `Program::compile` was given.
    pub headers: Vec<(String, String)>,
    pub options: String,
    surroundings: Surroundings,
}

/// The files and the environment variables that a compilation may read, at one moment.
#[derive(Hash, PartialEq)]
struct Surroundings {
    hash: u64,
    has_files: bool,
}

impl Unit {
    /// Call this before the compiler runs. `None` if the files that it will read cannot be known.
    pub fn new(source: &str, headers: &[(&str, &str)], options: &str) -> Option<Arc<Self>> {
        let owned = |(name, text): &(&str, &str)| ((*name).to_owned(), (*text).to_owned());
        let headers = Vec::from_iter(headers.iter().map(owned));
        let surroundings = Surroundings::read(source, &headers, options)?;
        let (source, options) = (source.to_owned(), options.to_owned());
        Some(Arc::new(Self { source, headers, options, surroundings }))
    }

    /// The unit of a source that was compiled at an unknown time. `None` if it has any header, because
    /// that header may have been different then.
    pub fn of_earlier_build(source: &str, options: &str) -> Option<Arc<Self>> {
        let stands_alone = !source.is_empty() && includes_nothing(source);
        stands_alone.then(|| Self::new(source, &[], options))?
    }

    /// Whether the compiler would still read what it read when the unit was made.
    pub fn is_current(&self) -> bool {
        let now = Surroundings::read(&self.source, &self.headers, &self.options);
        now.as_ref() == Some(&self.surroundings)
    }

    /// False only if the compiler cannot have seen the word in this unit.
    pub fn may_have(&self, word: &str) -> bool {
        let headers = self.headers.iter().map(|(_, text)| text);
        let mut texts = [&self.source, &self.options].into_iter().chain(headers);
        self.surroundings.has_files || texts.any(|text| text.contains(word) || text.contains("##"))
    }
}

impl Surroundings {
    fn read(source: &str, headers: &[(String, String)], options: &str) -> Option<Self> {
        let texts = [source].into_iter().chain(headers.iter().map(|(_, text)| &**text));
        let found = Headers::of_build(&Vec::from_iter(texts).join("\n\n"), options)?;
        let mut hasher = DefaultHasher::new();
        (&found, current_settings()).hash(&mut hasher);
        Some(Self { hash: hasher.finish(), has_files: !found.files.is_empty() })
    }
}
