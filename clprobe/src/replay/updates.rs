//! A kernel that finds memory which several of its work-groups update without atomics.

use std::fmt::Write;

use cl_source::rewrite::{Kernel, Program, how};

use super::pieces::Pieces;
use crate::capture::Manifest;

/// How many notes the hooks need: one for each word of the launch's memory.
pub fn notes_for(manifest: &Manifest) -> usize {
    words_of(manifest).count()
}

fn words_of(manifest: &Manifest) -> Pieces<'_> {
    Pieces { manifest, bytes: size_of::<u32>() }
}

/// The whole source. The kernel takes two further buffers: the notes, and one word for its finding.
pub fn source_with_notes(kernel: &Kernel, program: &Program, manifest: &Manifest) -> String {
    let mut text = words_of(manifest).prelude(kernel, program, None);
    let mut define = |name: &str, value: usize| _ = writeln!(text, "#define __HOOK_{name} {value}");
    for (name, bit) in [("READS", how::READS), ("WRITES", how::WRITES), ("IS_LOOSE", how::IS_LOOSE)]
    {
        define(name, bit as usize);
    }
    for (index, access) in program.accesses.iter().enumerate() {
        // An atomic can lose no update of its own, but a plain write beside it can.
        let ignored = if is_atomic(&access.expression) { how::WRITES } else { 0 };
        define(&format!("IGNORED_{index}"), ignored as usize);
    }
    format!("{text}{}\n{}", include_str!("updates.h"), kernel.source)
}

fn is_atomic(expression: &str) -> bool {
    let after_name = expression.trim_start_matches(|it: char| it.is_alphanumeric() || it == '_');
    ["atomic_", "atom_"].iter().any(|it| expression.starts_with(it))
        && after_name.trim_start().starts_with('(')
}
