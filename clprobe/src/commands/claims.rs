//! Keeps a command's files apart, so that an output is never an input or another output.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use cl_profile::files::{FileId, Reserved, is_stream};

/// The files that a command uses, under whichever names.
pub struct Claims(HashMap<FileId, Vec<(Use, String)>>);

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Read,
    /// The file is the traced program's, which may read or write it.
    Foreign,
    Appended,
    Replaced,
}

impl Use {
    fn spoils(self, other: Self) -> bool {
        self == Self::Replaced || (self, other) == (Self::Appended, Self::Read)
    }
}

impl Claims {
    /// Claims the inputs, and the files to which the shell has redirected the standard streams.
    pub fn reading(inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        let mut claims = Self(HashMap::new());
        for (stream, how) in
            [("stdin", Use::Foreign), ("stdout", Use::Appended), ("stderr", Use::Appended)]
        {
            claims.add(&Path::new("/dev").join(stream), how, stream.to_owned())?;
        }
        for input in inputs {
            let input = input.as_ref();
            claims.add(input, Use::Read, format!("the input {}", input.display()))?;
        }
        Ok(claims)
    }

    /// Claims each file that a program's command line may name, also as `--flag=FILE`.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    pub fn leave_to(&mut self, command: &[std::ffi::OsString]) -> Result<()> {
        command.iter().try_for_each(|word| {
            let value = word.to_str().and_then(|word| Some(word.split_once('=')?.1.as_ref()));
            let role = format!("the program's argument {}", word.display());
            let mut paths = [Some(Path::new(word)), value].into_iter().flatten();
            paths.try_for_each(|path| self.add(path, Use::Foreign, role.clone()))
        })
    }

    /// Claims an output. It fails now if the file could not be written later.
    pub fn write(&mut self, output: &Path) -> Result<Reserved> {
        let (reserved, name) = (Reserved::new(output)?, output.display());
        let how = if is_stream(output) { Use::Appended } else { Use::Replaced };
        ensure!(
            how == Use::Appended || !is_program(output),
            "{name} is a program: put the output file's name after the flag"
        );
        self.add(output, how, format!("the output {name}"))?;
        Ok(reserved)
    }

    fn add(&mut self, path: &Path, how: Use, role: String) -> Result<()> {
        let Some(file) = FileId::of(path) else { return Ok(()) };
        let uses = self.0.entry(file).or_default();
        if let Some((_, other)) = uses.iter().find(|(it, _)| it.spoils(how) || how.spoils(*it)) {
            bail!(
                "one file is named twice, as {other} and as {role}: give each output its own file"
            );
        }
        uses.push((how, role));
        Ok(())
    }
}

/// Catches `trace --json ./program input`, where the output's name was forgotten and the program
/// would be overwritten.
fn is_program(file: &Path) -> bool {
    let mut start = [0; 4];
    let is_read = File::open(file).and_then(|mut it| it.read_exact(&mut start)).is_ok();
    is_read && (start == *b"\x7fELF" || start.starts_with(b"#!"))
}
