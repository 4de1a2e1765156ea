//! The user's options, in a form that every driver takes.

use std::ffi::CString;

use cl_source::options::Word;

use super::dialect::{Dialect, parse_options, require_values};
use super::plain_path::{is_plain, plain_path};
use crate::error::{Error, Result};
use crate::fault::Fault;
use crate::object::Context;

/// PoCL takes a time that grows with the square of the options' length.
const MAX_BYTES: usize = 1 << 20;

#[derive(Clone, Default)]
pub(super) struct Options {
    #[cfg_attr(not(feature = "cache"), expect(dead_code))]
    pub written: String,
    for_driver: String,
    /// Each link in `for_driver`, and its folder as the user wrote it.
    links: Vec<(String, String)>,
}

impl Options {
    pub fn new(written: &str) -> Result<Self> {
        require_bounded(written)?;
        c_string("the options", written)?;
        let words = parse_options(written)?;
        require_values(words.iter().map(|word| if word.is_folder { "" } else { &word.text }))?;
        let mut options = Self { written: written.to_owned(), ..Self::default() };
        words.into_iter().for_each(|word| options.push(word));
        Ok(options)
    }

    fn push(&mut self, word: Word<'_>) {
        let needs_help = word.is_folder && !word.written.split_ascii_whitespace().all(is_plain);
        let folder = if word.text.is_empty() { "." } else { &word.text };
        let Some(path) = needs_help.then(|| plain_path(folder.as_ref())).flatten() else {
            if cfg!(windows) && needs_help {
                // A compiler takes a backslash before the closing quote as an escape.
                return self.for_driver += &format!("-I \"{}\" ", folder.replace('\\', "/"));
            }
            return self.for_driver.push_str(word.written);
        };
        self.for_driver += &format!("-I {path} ");
        if path != folder {
            self.links.push((path, folder.trim_end_matches('/').to_owned()));
        }
    }

    /// Adds the option that makes the compiler keep what launches are checked against.
    pub fn with_argument_info(mut self) -> Self {
        const OPTION: &str = "-cl-kernel-arg-info ";
        if !self.for_driver.contains(OPTION.trim_end()) {
            self.for_driver.insert_str(0, OPTION);
        }
        self
    }

    /// The options for loading a binary, or for linking.
    pub fn for_second_step(self, context: &Context) -> Self {
        match context.order().faults().has(Fault::ArgumentInfoNeedsOption) {
            true => self.with_argument_info(),
            false => self,
        }
    }

    pub fn for_driver(&self, context: &Context) -> Result<CString> {
        // Each build, compile and link passes here, and may make the driver read its settings.
        #[cfg(feature = "cache")]
        crate::ffi::note_settings();
        let options = self.for_driver.trim_ascii_end();
        let Some(dialect) = Dialect::of(context.order().faults()) else {
            return c_string("the options", options);
        };
        let translated = dialect.translate(options)?;
        require_bounded(&translated)?;
        c_string("the options", &translated)
    }

    /// The log, with each link replaced by the folder that the user wrote.
    pub fn in_users_words(&self, log: String) -> String {
        self.links.iter().fold(log, |log, (link, folder)| log.replace(link, folder))
    }
}

fn require_bounded(options: &str) -> Result<()> {
    ensure!(
        options.len() <= MAX_BYTES,
        "the options take more than 1 MiB: define the macros in the source, and repeat no option"
    );
    Ok(())
}

pub(super) fn c_string(what: &str, text: &str) -> Result<CString> {
    CString::new(text).map_err(|error| {
        Error::InvalidInput(format!("there is a NUL at byte {} of {what}", error.nul_position()))
    })
}
