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
        define(&format!("IGNORED_{index}"), ignored_in(&access.expression) as usize);
    }
    format!("{text}{}\n{}", include_str!("updates.h"), kernel.source)
}

/// The half of an atomic call that can lose no update. An exchange or a store overwrites what other groups have
/// written, as a plain write does. Any other call builds on that, and so counts as a read.
fn ignored_in(expression: &str) -> u32 {
    let after_name = expression.trim_start_matches(|it: char| it.is_alphanumeric() || it == '_');
    let name = &expression[..expression.len() - after_name.len()];
    let operation = ["atomic_", "atom_"].iter().find_map(|it| name.strip_prefix(it));
    match operation.filter(|_| after_name.trim_start().starts_with('(')) {
        None => 0,
        Some(it) if ["xchg", "exchange", "store"].contains(&it.trim_end_matches("_explicit")) => {
            how::READS
        }
        Some(_) => how::WRITES,
    }
}
