//! A file of OpenCL C.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use cl_profile::files::read_text;

const MAX_MIB: u64 = 16;

pub struct SourceFile {
    pub path: PathBuf,
    pub text: String,
}

impl SourceFile {
    pub fn read(path: &Path) -> Result<Self> {
        let text = read_text(path, MAX_MIB)?;
        ensure!(
            !text.contains('\0'),
            "{}: it is not text, or is UTF-16 without a byte-order mark",
            path.display()
        );
        Ok(Self { path: path.to_owned(), text })
    }

    /// The text after a `#line`, so that a compiler's log says `name` and not a temporary file's.
    pub fn text_as(&self, name: &Path) -> String {
        format!("#line 1 \"{}\"\n{}", plain_name(name), self.text)
    }
}

/// The file's name as a compiler's log will give it.
pub fn plain_name(file: &Path) -> String {
    file.display()
        .to_string()
        .replace(|character: char| character.is_control() || "\\\"".contains(character), "/")
}
