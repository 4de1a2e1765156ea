//! Numbers the pieces of a launch's memory across all its blocks, for hooks that keep a note for each.

use cl_source::rewrite::{COMPILERS, Kernel, Program, Space};

use crate::capture::Manifest;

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

    /// The source that such hooks begin with. It knows each argument's size, and the place of its first byte.
    pub fn prelude(&self, kernel: &Kernel, program: &Program, local: Option<&[usize]>) -> String {
        let arguments = self.manifest.arguments.iter().map(|it| &it.given);
        let locals = program.variables.iter().filter(|it| it.space == Space::Local);
        let searched =
            if kernel.needs.unknown_pointers { arguments.len() + locals.count() } else { 0 };
        let places = String::from_iter(arguments.enumerate().map(|(index, given)| {
            let size = self.manifest.bytes_of(given, local);
            let first =
                given.place().map_or(0, |it| self.bytes * self.before(it.memory) + it.offset);
            format!("#define __HOOK_SIZE_{index} {size}\n#define __HOOK_FIRST_{index} {first}\n")
        }));
        format!(
            "{places}#define __HOOK_SEARCHED {searched}\n{COMPILERS}{}",
            include_str!("pieces.h")
        )
    }

    fn before(&self, block: usize) -> usize {
        self.manifest.memory[..block].iter().map(|it| it.before.bytes.div_ceil(self.bytes)).sum()
    }
}
