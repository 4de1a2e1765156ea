//! Makes a source name each of its headers by a whole path.
//!
//! A replacement is built inside the program, and PoCL looks in that process's current folder first. There it would
//! find the program's own header, and not the edited one.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cl_source::options::BuildOptions;

use crate::replay::Source;
use crate::source_file::SourceFile;
use crate::tuning::included_names;

struct Pinning<'a> {
    searched: Vec<PathBuf>,
    /// The folder of the copies.
    folder: &'a Path,
    /// Each header so far. Its index is the name of its copy.
    copied: Vec<PathBuf>,
}

/// The source's text, which now includes copies in `folder` that do the same in their turn.
pub fn with_pinned_headers(source: &Source, folder: &Path) -> Result<String> {
    let searched =
        BuildOptions::parse(&source.options)?.include_folders().map(PathBuf::from).collect();
    Pinning { searched, folder, copied: Vec::new() }.pin(&source.text, &source.folder)
}

impl Pinning<'_> {
    /// `own` is the folder of the text's file. A header that is not found is left to the compiler.
    fn pin(&mut self, text: &str, own: &Path) -> Result<String> {
        let (mut pinned, mut done) = (String::new(), 0);
        for place in included_names(text) {
            let place =
                place.context("a macro names one of the file's headers: write the name itself")?;
            let name = &text[place.start + 1..place.end - 1];
            let beside = text[place.start..].starts_with('"').then_some(own);
            let folders = beside.into_iter().chain(self.searched.iter().map(PathBuf::as_path));
            let Some(header) = folders.map(|it| it.join(name)).find(|it| it.is_file()) else {
                continue;
            };
            let copy = self.copy_of(header.canonicalize()?)?;
            pinned += &format!("{}\"{}\"", &text[done..place.start], copy.display());
            done = place.end;
        }
        Ok(pinned + &text[done..])
    }

    fn copy_of(&mut self, header: PathBuf) -> Result<PathBuf> {
        let known = self.copied.iter().position(|it| *it == header);
        let copy = self.folder.join(format!("pinned-{}.h", known.unwrap_or(self.copied.len())));
        if known.is_none() {
            self.copied.push(header.clone());
            let text = SourceFile::read(&header)?.text_as(&header);
            fs::write(&copy, self.pin(&text, header.parent().unwrap_or(&header))?)?;
        }
        Ok(copy)
    }
}
