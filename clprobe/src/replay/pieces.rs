//! Numbers the pieces of a launch's memory across all its blocks, for hooks that keep a note for each.

use crate::capture::{Given, Manifest};

pub struct Pieces<'a> {
    pub manifest: &'a Manifest,
    /// The size of one piece. Each block starts with a new one.
    pub bytes: usize,
}

impl Pieces<'_> {
    /// There is at least one, since a buffer for the notes cannot be empty.
    pub fn count(&self) -> usize {
        self.before(self.manifest.memory.len()).max(1)
    }

    /// The macros that tell the hooks each argument's size, and where among all pieces its first byte is.
    pub fn defines(&self, size_of: impl Fn(&Given) -> usize) -> String {
        let arguments = self.manifest.arguments.iter().map(|it| &it.given);
        String::from_iter(arguments.enumerate().map(|(index, given)| {
            let size = size_of(given);
            let first =
                given.place().map_or(0, |it| self.bytes * self.before(it.memory) + it.offset);
            format!("#define __HOOK_SIZE_{index} {size}\n#define __HOOK_FIRST_{index} {first}\n")
        }))
    }

    fn before(&self, block: usize) -> usize {
        self.manifest.memory[..block].iter().map(|it| it.before.bytes.div_ceil(self.bytes)).sum()
    }
}
