//! The result of a rewrite.

use std::collections::{BTreeMap, BTreeSet};

use super::types::Space;
use crate::declarations::Problem;

/// What the hooks are told of, beside the accesses to memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shown {
    /// Nothing else.
    Accesses,
    /// Floating-point values, through `__HOOK_STORED`, `__HOOK_PIXEL` and the bits of `how`.
    Values,
    /// The calls of costly built-in functions, through `__HOOK_CALL`, and also those accesses to local
    /// memory that cannot stray.
    Calls,
}

/// A hook in a kernel, with the index of its place in [`Program::accesses`].
#[derive(Clone, Debug, PartialEq)]
pub enum Hooked {
    /// An access to memory in this space, with these bits of [`how`](super::how). A work-group's copy has
    /// one for each of its sides.
    Memory(usize, Space, u32),
    /// A call of the built-in function of this name.
    Call(usize, String),
}

/// A rewritten source, from which each kernel can be built by itself.
#[derive(Debug, Default)]
pub struct Program {
    /// The places in the source that access memory.
    pub accesses: Vec<Access>,
    /// The variables that a pointer or an index leads into.
    pub variables: Vec<Variable>,
    pub(super) pieces: Vec<Piece>,
    /// The index of each kernel's piece, and the kernel's parameters.
    pub(super) kernels: BTreeMap<String, (usize, Vec<Parameter>)>,
}

/// A place in the source that accesses memory.
#[derive(Clone, Debug, PartialEq)]
pub struct Access {
    /// The header's name, or the name that a `#line` gives. The source itself has none.
    pub file: Option<String>,
    /// The line as the compiler's log would count it. For a macro, this is the line that uses it.
    pub line: usize,
    /// The text of that line.
    pub text: String,
    /// The expression that accesses memory, with its macros expanded.
    pub expression: String,
    /// How much the access uses of the bytes that its hook is told of. `v.xw` uses half of them.
    pub share: Share,
}

/// A fraction of an access's bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Share {
    /// The numerator.
    pub used: usize,
    /// The denominator, which is never 0.
    pub of: usize,
}

/// A variable of the source.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    /// The variable's name.
    pub name: String,
    /// The variable's address space.
    pub space: Space,
}

/// A parameter of a kernel.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    /// The parameter's name.
    pub name: String,
    /// What the parameter takes.
    pub passed: Passed,
}

/// What a kernel's parameter takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Passed {
    /// A pointer into this space.
    Pointer(Space),
    /// An image, with the bits of [`how`](super::how) that its qualifier allows.
    Image(u32),
    /// Anything else, with the size of each floating-point number in it, or 0 if it is no such number
    /// and no vector of them.
    Value(u32),
}

/// One kernel, with only the functions and variables that it needs.
#[derive(Debug)]
pub struct Kernel {
    /// The source, which lacks the definitions of the hooks.
    pub source: String,
    /// The parameters that the kernel had before it was rewritten.
    pub parameters: Vec<Parameter>,
    /// What the kernel and its functions do.
    pub needs: Needs,
    /// The hooks in the kernel and its functions.
    pub hooked: Vec<Hooked>,
}

/// What the hooks must be ready for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Needs {
    /// Local memory is accessed.
    pub local_memory: bool,
    /// A pointer has the companion `__HOOK_UNKNOWN`.
    pub unknown_pointers: bool,
    /// Such a pointer may lead to memory that no hook has been told of, as one made from a number may.
    pub foreign_pointers: bool,
    /// The sizes in bytes of the floating-point numbers that are read from buffers, joined with `|`.
    /// This is known only if the hooks are shown values.
    pub floats_read: u32,
    /// The sizes of the floating-point numbers that are written to buffers, in the same form.
    pub floats_written: u32,
}

/// A declaration or a function of the file, or the directives between two.
#[derive(Debug)]
pub(super) struct Piece {
    pub text: Result<String, Problem>,
    /// Whether every kernel gets this piece, as with a type. Others come only where they are used.
    pub is_common: bool,
    /// The indices of the pieces that this one uses.
    pub uses: Vec<usize>,
    pub hooked: Vec<Hooked>,
    pub needs: Needs,
}

impl Program {
    /// The names of the kernels.
    pub fn kernel_names(&self) -> impl Iterator<Item = &str> {
        self.kernels.keys().map(String::as_str)
    }

    /// The kernel of this name, if the source defines one.
    ///
    /// # Errors
    /// Fails if the kernel, or a function that it calls, does something that cannot be followed.
    pub fn kernel(&self, name: &str) -> Option<Result<Kernel, Problem>> {
        let (own, parameters) = self.kernels.get(name)?;
        let common = (0..self.pieces.len()).filter(|index| self.pieces[*index].is_common);
        let (mut unread, mut used) = (Vec::from_iter(common.chain([*own])), BTreeSet::new());
        while let Some(index) = unread.pop() {
            if used.insert(index) {
                unread.extend(&self.pieces[index].uses);
            }
        }
        let (mut source, mut needs, mut hooked) = (String::new(), Needs::default(), Vec::new());
        for piece in used.into_iter().map(|index| &self.pieces[index]) {
            match &piece.text {
                Ok(text) => source.extend([text, "\n"]),
                Err(problem) => return Some(Err(problem.clone())),
            }
            hooked.extend_from_slice(&piece.hooked);
            needs.local_memory |= piece.needs.local_memory;
            needs.unknown_pointers |= piece.needs.unknown_pointers;
            needs.foreign_pointers |= piece.needs.foreign_pointers;
            needs.floats_read |= piece.needs.floats_read;
            needs.floats_written |= piece.needs.floats_written;
        }
        Some(Ok(Kernel { source, parameters: parameters.clone(), needs, hooked }))
    }
}
