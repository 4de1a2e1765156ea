//! The text of a C program, as it is put together.

use std::fmt::{Display, Write as _};
use std::io::{self, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

/// The bytes of one line of data, a multiple of the three that base64 takes at a time.
const BYTES_PER_LINE: usize = 3 << 10;

/// The statements of `main`, and the constants that they name. Those come last, so that a reader sees the
/// program first.
#[derive(Default)]
pub struct CFile {
    pub statements: String,
    constants: Vec<(String, Constant)>,
    pub has_headers: bool,
    pub needs_opencl_2_1: bool,
}

#[derive(PartialEq)]
enum Constant {
    Text(Vec<u8>),
    Data(Vec<u8>),
}

impl CFile {
    pub fn add(&mut self, statement: impl Display) {
        let line = format!("    {statement}");
        let _ = writeln!(self.statements, "{}", line.trim_end());
    }

    /// An expression for this text.
    pub fn text(&mut self, name: String, text: &[u8]) -> String {
        self.constant(name, Constant::Text(text.to_vec()))
    }

    /// An expression for a new copy of these bytes.
    pub fn data(&mut self, name: String, bytes: Vec<u8>) -> String {
        match bytes.len() {
            len if bytes.iter().all(|byte| *byte == 0) => format!("allocate({len})"),
            len => format!("from_base64({}, {len})", self.constant(name, Constant::Data(bytes))),
        }
    }

    fn constant(&mut self, name: String, constant: Constant) -> String {
        if let Some((same, _)) = self.constants.iter().find(|(_, other)| *other == constant) {
            return same.clone();
        }
        self.constants.push((name.clone(), constant));
        name
    }

    pub fn write(&self, comment: &str, to: &mut impl Write) -> io::Result<()> {
        let version = if self.needs_opencl_2_1 { 210 } else { 120 };
        writeln!(to, "/* {} */\n", comment.replace("*/", "* /").replace('\n', "\n   "))?;
        writeln!(
            to,
            "#define _XOPEN_SOURCE 700\n#define CL_TARGET_OPENCL_VERSION {version}\n#define CL_USE_DEPRECATED_OPENCL_1_2_APIS"
        )?;
        writeln!(to, "{}", include_str!("helpers.c"))?;
        if self.has_headers {
            writeln!(to, "{}", include_str!("headers.c"))?;
        }
        self.constants
            .iter()
            .try_for_each(|(name, _)| writeln!(to, "extern const char {name}[];"))?;
        writeln!(to, "\nint main(int argc, char **argv) {{\n{}}}", self.statements)?;
        let (texts, data): (Vec<_>, Vec<_>) =
            self.constants.iter().partition(|(_, it)| matches!(it, Constant::Text(_)));
        for (name, constant) in texts.into_iter().chain(data) {
            write!(to, "\nconst char {name}[] = \"\"")?;
            match constant {
                Constant::Text(text) => text
                    .split_inclusive(|it| *it == b'\n')
                    .try_for_each(|line| write!(to, "\n{}", literal(line)))?,
                Constant::Data(bytes) => bytes
                    .chunks(BYTES_PER_LINE)
                    .try_for_each(|line| write!(to, "\n\"{}\"", STANDARD_NO_PAD.encode(line)))?,
            }
            writeln!(to, ";")?;
        }
        to.flush()
    }
}

/// A string literal of C. An octal escape, unlike a hexadecimal one, cannot take in the next letter, and
/// `??` would start a trigraph.
pub fn literal(text: impl AsRef<[u8]>) -> String {
    let text = text.as_ref();
    let letter = |(index, byte): (usize, &u8)| match byte {
        b'\n' => "\\n".to_owned(),
        b'\t' => "\\t".to_owned(),
        b'"' | b'\\' => format!("\\{}", char::from(*byte)),
        b'?' if text[..index].ends_with(b"?") => "\\?".to_owned(),
        b' '..=b'~' => char::from(*byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", String::from_iter(text.iter().enumerate().map(letter)))
}

pub fn list(numbers: &[usize]) -> String {
    format!("(size_t[]){{{}}}", Vec::from_iter(numbers.iter().map(usize::to_string)).join(", "))
}
