//! The one source that the driver gets: the user's own text, with each header in the place of its
//! `#include`. Conditionals and macros are left to the driver.

use crate::declarations::text::{File, Place, Result};

const MAX_SIZE: usize = 64 << 20;

#[derive(Default)]
pub struct Bundle {
    pub text: String,
    /// The id of each branch that the text now ends in, outermost first. Include guards are none.
    branches: Vec<usize>,
    last_branch: usize,
    /// Each guarded header in the text, and the innermost branch around that copy.
    headers: Vec<(String, Option<usize>)>,
}

impl Bundle {
    pub fn push(&mut self, line: &str) {
        self.text.extend([line, "\n"]);
    }

    /// Tells the driver's log where the next line is from.
    pub fn push_place(&mut self, Place { file, line }: Place<'_>) -> Result<()> {
        let name = file.replace('\\', "/").replace('"', "\\\"").replace(char::is_control, " ");
        self.push(&format!("#line {line} \"{name}\""));
        if self.text.len() > MAX_SIZE {
            return Err(Place { file, line }.problem("with its headers, the source is over 64 MiB"));
        }
        Ok(())
    }

    pub fn enter_branch(&mut self) {
        self.last_branch += 1;
        self.branches.push(self.last_branch);
    }

    pub fn leave_branch(&mut self) {
        self.branches.pop();
    }

    pub fn note_guarded(&mut self, header: &File<'_>) {
        self.headers.push((header.name.to_owned(), self.branches.last().copied()));
    }

    /// Whether a driver that gets here has read this guarded header, whichever branches it took.
    pub fn surely_has(&self, header: &File<'_>) -> bool {
        let mut copies = self.headers.iter().filter(|(name, _)| name == header.name);
        copies.any(|(_, branch)| branch.is_none_or(|branch| self.branches.contains(&branch)))
    }
}
