//! A kernel that finds memory which several of its work-groups update without atomics.

use std::fmt::Write;

use cl_source::rewrite::{COMPILERS, Kernel, Program, how};

use crate::capture::Manifest;

const WORD: usize = 4;

/// How many notes the hooks need: one for each word of the launch's memory.
pub fn notes_for(manifest: &Manifest) -> usize {
    first_word(manifest, manifest.memory.len()).max(1)
}

fn first_word(manifest: &Manifest, block: usize) -> usize {
    manifest.memory[..block].iter().map(|it| it.before.bytes.div_ceil(WORD)).sum()
}

/// The whole source. The kernel takes two further buffers: the notes, and one word for its finding.
pub fn source_with_notes(kernel: &Kernel, program: &Program, manifest: &Manifest) -> String {
    let mut text = String::new();
    let mut define = |name: &str, value: usize| _ = writeln!(text, "#define __HOOK_{name} {value}");
    for (name, bit) in [("READS", how::READS), ("WRITES", how::WRITES), ("IS_LOOSE", how::IS_LOOSE)]
    {
        define(name, bit as usize);
    }
    for (index, argument) in manifest.arguments.iter().enumerate() {
        let place = argument.given.place();
        define(&format!("SIZE_{index}"), place.map_or(0, |it| it.bytes));
        define(
            &format!("FIRST_{index}"),
            place.map_or(0, |it| WORD * first_word(manifest, it.memory) + it.offset),
        );
    }
    for (index, access) in program.accesses.iter().enumerate() {
        define(&format!("IS_ATOMIC_{index}"), is_atomic(&access.expression).into());
    }
    format!("{text}{COMPILERS}{}\n{}", include_str!("updates.h"), kernel.source)
}

fn is_atomic(expression: &str) -> bool {
    let after_name = expression.trim_start_matches(|it: char| it.is_alphanumeric() || it == '_');
    ["atomic_", "atom_"].iter().any(|it| expression.starts_with(it))
        && after_name.trim_start().starts_with('(')
}
