//! A file of OpenCL C.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use cl_profile::files::read_bytes;
use encoding_rs::{Encoding, UTF_8};

const MAX_MIB: u64 = 16;

pub struct SourceFile {
    pub path: PathBuf,
    pub text: String,
}

impl SourceFile {
    pub fn read(path: &Path) -> Result<Self> {
        let text = text_of(&read_bytes(path, MAX_MIB)?);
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

/// The text that a file with these bytes has.
pub fn text_of(bytes: &[u8]) -> String {
    match Encoding::for_bom(bytes).unwrap_or((UTF_8, 0)) {
        (encoding, mark) if encoding == UTF_8 => with_stray_bytes_escaped(&bytes[mark..]),
        (encoding, _) => encoding.decode(bytes).0.into_owned(),
    }
}

/// A byte that is not UTF-8 can stand only in a comment or a literal, where its octal escape gives the
/// compiler the same byte.
fn with_stray_bytes_escaped(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().map(|byte| format!("\\{byte:o}")));
    }
    text
}

/// The file's name as a compiler's log will give it.
pub fn plain_name(file: &Path) -> String {
    file.display()
        .to_string()
        .replace(|character: char| character.is_control() || "\\\"".contains(character), "/")
}
