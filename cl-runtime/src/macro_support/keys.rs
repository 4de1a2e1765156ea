//! What holds a type's keys together: each is declared once, and each section is listed.

use crate::map::MapBuilder;

/// Implemented once for each key of a type, so that a repeated key is a conflict.
pub trait DeclareOnlyOnce<Key> {}

/// Stands for a computed property's key in [`DeclareOnlyOnce`].
#[derive(Debug)]
pub enum ComputedKey<const ID: u64> {}

/// The type names this section in `sections(...)`.
#[diagnostic::on_unimplemented(
    message = "no block of `{Self}` lists this section",
    label = "add the title to `#[cl_properties(sections(...))]`"
)]
pub trait ListsSection<const ID: u64> {}

/// The type has a block with `section = ...`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no section with this title",
    label = "add a block with `#[cl_properties(section = ...)]`, or remove the title"
)]
pub trait HasSection<const ID: u64>: ListsSection<ID> {
    /// The section's keys.
    const KEYS: &'static [&'static str];
    /// Adds the section's properties.
    fn collect(&self, builder: &mut MapBuilder);
}

/// A type whose properties are spread over sections.
pub trait Sections {
    /// The sections, in order.
    const SECTIONS: &'static [Section];
}

/// One titled block of properties.
#[derive(Debug)]
pub struct Section {
    /// The title.
    pub title: &'static str,
    /// The keys declared under it.
    pub keys: &'static [&'static str],
}
