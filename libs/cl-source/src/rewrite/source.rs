//! A source as a program gave it to a driver, and the way from there to a rewritten program.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::edits::{Span, Text};
use super::probe::{Answers, Probe};
use super::program::{Access, Program, Shown};
use super::translation::Translation;
use super::walker::Walker;
use crate::declarations::preprocess::{Device, preprocess, preprocess_for};
use crate::declarations::text::{Kind, Result, decode, spell};
use crate::declarations::{Arena, File, Files, Place, Prelude, Problem};
use crate::options::BuildOptions;

/// What messages call the source itself.
const NAME: &str = "<source>";

/// The folder in which the headers of `clCompileProgram` are taken to be.
const EMBEDDED: &str = "<embedded>";

/// The parser's recursion is bounded, but needs more than a thread's usual stack in a debug build.
const STACK_BYTES: usize = 64 << 20;

/// A source with its options, and with its headers as they were when it was built.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Source {
    text: String,
    options: String,
    current: PathBuf,
    headers: BTreeMap<PathBuf, String>,
}

/// Why a rewrite has no result.
#[derive(Debug)]
pub enum Stop {
    /// The device's compiler must answer these questions first.
    Asks(Probe),
    /// The source cannot be read.
    Problem(Problem),
}

impl Source {
    /// Copies the headers of a build that runs in the folder `current`. `embedded` holds the names and
    /// texts of the headers that `clCompileProgram` was given.
    ///
    /// A header that only the device's macros can name is read later, as the source is rewritten.
    pub fn gather(
        text: &[u8],
        options: &str,
        embedded: &[(Vec<u8>, Vec<u8>)],
        current: &Path,
    ) -> Self {
        let placed = |name: &[u8]| current.join(EMBEDDED).join(&*String::from_utf8_lossy(name));
        let headers = embedded.iter().map(|(name, text)| (placed(name), decode(text))).collect();
        let mut source =
            Self { text: decode(text), options: options.into(), current: current.into(), headers };
        let arena = Arena::default();
        if source.text.contains("include")
            && let Ok((mut files, prelude, root)) = source.open(&arena)
        {
            // What was read before an error is still worth keeping.
            let _ = preprocess(&mut files, &prelude, vec![root], |_| Ok(()));
            let read = files.opened().map(|file| (current.join(file.name), file.rows.join("\n")));
            source.headers.extend(Vec::from_iter(read));
        }
        source
    }

    /// The options with which to build a probe or a rewritten kernel: the source's own, without those
    /// of the preprocessor, `-Werror` and `-cl-kernel-arg-info`.
    pub fn options(&self) -> String {
        let options = BuildOptions::parse(&self.options).unwrap_or_default();
        let groups = options.groups().into_iter().filter(|it| !it.is_for_preprocessor());
        // NVIDIA writes broken PTX if it must keep the arguments' names of a function that is no kernel.
        let is_kept =
            |it: &String| !it.starts_with("-Werror") && it.trim() != "-cl-kernel-arg-info";
        groups.map(|group| group.written()).filter(is_kept).collect()
    }

    /// Rewrites every kernel.
    ///
    /// # Errors
    /// Stops if a condition needs an answer that `answers` lacks, or if the file's declarations cannot be
    /// read. A problem inside a function is the error of [`Program::kernel`].
    pub fn rewrite(&self, answers: &Answers, shown: Shown) -> std::result::Result<Program, Stop> {
        let rewrite = || {
            let (arena, mut device) = (Arena::default(), Device::default());
            device.answers = answers.0.clone();
            let outcome = self.rewrite_in(&arena, &mut device, shown);
            outcome
                .map_err(Stop::Problem)
                .and_then(|it| it.ok_or(Stop::Asks(Probe(device.questions))))
        };
        std::thread::scope(|threads| {
            let thread =
                std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(threads, rewrite);
            let thread = thread.map_err(|error| Stop::Problem(START.problem(error)))?;
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    /// Gives `None` if the device has been left with questions.
    fn rewrite_in<'a>(
        &self,
        arena: &'a Arena,
        device: &mut Device<'a>,
        shown: Shown,
    ) -> Result<Option<Program>> {
        let (mut files, prelude, root) = self.open(arena)?;
        let tokens = preprocess_for(device, &mut files, &prelude, root.clone());
        if !device.questions.is_empty() {
            return Ok(None);
        }
        let mut text = Text { tokens: tokens?, directives: Vec::new() };
        let mut kept = 0;
        text.tokens.retain(|token| {
            let is_directive = token.kind == Kind::Directive;
            text.directives.extend(is_directive.then_some((kept, token.text)));
            kept += usize::from(!is_directive);
            !is_directive
        });

        let mut walker = Walker::new(&text, START, shown);
        let items = walker.items()?;
        let program = Translation::run(&mut walker, &items)?;
        let describe = |(span, share): &(Span, _)| {
            let tokens = &text.tokens[span.clone()];
            let (row, logged) = (tokens[0].place, device.logged(tokens[0].place));
            let file = files.opened().chain([&*root]).find(|file| file.name == row.file);
            Access {
                file: (logged.file != NAME)
                    .then(|| logged.file.trim_start_matches(EMBEDDED).to_owned()),
                line: logged.line,
                text: shortened(
                    file.and_then(|file| file.rows.get(row.line - 1)).unwrap_or(&"").trim(),
                ),
                expression: shortened(&spell(tokens)),
                share: *share,
            }
        };
        let accesses = walker.accesses.iter().map(describe).collect();
        Ok(Some(Program { accesses, variables: walker.variables, ..program }))
    }

    fn open<'a>(&self, arena: &'a Arena) -> Result<(Files<'a>, Prelude, Rc<File<'a>>)> {
        let options = BuildOptions::parse(&self.options).map_err(|error| START.problem(error))?;
        let is_unknown = |it: &crate::options::Group<'_>| {
            (it.may_name_file() && !it.is_folder())
                || it.written().to_lowercase().starts_with("-cl-std=clc++")
        };
        if let Some(option) = options.groups().into_iter().find(is_unknown) {
            return Err(START
                .problem(format!("the option `{}` cannot be followed", option.written().trim())));
        }
        let folders = [EMBEDDED].into_iter().chain(options.include_folders()).chain([""]);
        let mut files = Files::new(arena, &self.current, folders.map(PathBuf::from).collect());
        files
            .copies
            .extend(self.headers.iter().map(|(path, text)| (path.clone(), arena.alloc_str(text))));
        Ok((files, Prelude::of(&options), File::new(NAME, &self.text, arena)?))
    }
}

const START: Place<'static> = Place { file: NAME, line: 1 };

/// A generated source may be one line, which each access would otherwise copy.
fn shortened(text: &str) -> String {
    const MOST_LETTERS: usize = 200;
    text.char_indices()
        .nth(MOST_LETTERS)
        .map_or_else(|| text.to_owned(), |(end, _)| format!("{}...", &text[..end]))
}
