//! Puts the checks' hooks before a rewritten kernel. `cl_source::rewrite` describes each hook.

use std::fmt::{Display, Write};

use cl_source::rewrite::{COMPILERS, Kernel, how};
use clprobe_layer::protocol::substitute::{NUMBERS, Variant};

/// Each file uses only those before it, and the numbers and switches of [`checked_source`].
const HOOKS: &str = concat!(
    include_str!("objects.h"),
    include_str!("faults.h"),
    include_str!("tracking.h"),
    include_str!("not_finite.h"),
    include_str!("accesses.h"),
    include_str!("kernel.h"),
);

/// The room for local and private accesses that stray, which is the size of the largest vector.
const SMALL_SCRATCH: u32 = 128;

/// How many variables, beside its arguments, a work-item may store pointers into. With more, a pointer
/// that is found in none counts as unchecked, and not as stray.
const MOST_STORED: u32 = 8;

/// What the checks report, beside the faults that a [`Variant`] looks for.
#[derive(Clone, Copy, PartialEq)]
pub enum Reports {
    /// Only the earliest faults. Counting billions of them takes a GPU many seconds.
    FirstFault,
    EveryFault,
    EveryFaultAndNan,
}

/// The whole source of a kernel with checks.
pub fn checked_source(
    Kernel { source, parameters, needs, .. }: &Kernel,
    variant: Variant,
    reports: Reports,
) -> String {
    let own = [
        ("READS", how::READS),
        ("WRITES", how::WRITES),
        ("IS_LOOSE", how::IS_LOOSE),
        ("FLOAT_BYTES", how::FLOAT_BYTES),
        ("SMALL_SCRATCH", SMALL_SCRATCH),
        ("MOST_KNOWN", parameters.len() as u32 + MOST_STORED),
        ("HAS_LOCAL", needs.local_memory.into()),
        ("SEARCHES", needs.unknown_pointers.into()),
        ("HAS_FOREIGN", needs.foreign_pointers.into()),
        ("TRACKS_WRITES", variant.tracks_writes.into()),
        ("TRACKS_FOOTPRINTS", variant.tracks_footprints.into()),
        ("FINDS_NAN", (reports == Reports::EveryFaultAndNan).into()),
        ("ONLY_FIRST", (reports == Reports::FirstFault).into()),
    ];
    let mut text = String::new();
    NUMBERS
        .iter()
        .chain(&own)
        .for_each(|(name, value)| _ = writeln!(text, "#define __HOOK_{name} {value}"));
    format!(
        "{text}#define __HOOK_KERNEL {}\n{COMPILERS}{HOOKS}\n{source}",
        group_attribute(variant.group)
    )
}

/// Tells the compiler a kernel's only local size, so that it keeps to the registers which that size leaves.
pub fn group_attribute(size: Option<[impl Display; 3]>) -> String {
    size.map(|[x, y, z]| format!("__attribute__((reqd_work_group_size({x}, {y}, {z})))"))
        .unwrap_or_default()
}
