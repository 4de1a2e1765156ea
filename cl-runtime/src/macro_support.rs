//! What generated code calls. None of it is public API.
//!
//! Most of the traits exist for their bounds: when one fails, its message is the macro's error.

#![expect(clippy::missing_errors_doc, reason = "only generated code calls these")]

use crate::error::{Error, Result};
pub use crate::map::MapBuilder;
use crate::query::{InfoSource, Query};
pub use crate::query::{Support, SupportCheck};
use crate::types::Decode;

/// A source, with the proof that it answers `Q`. Using it needs no bound again, so a query of the
/// wrong kind fails in one place.
#[derive(Debug)]
pub struct Asked<'a, Q: Query, S: ?Sized> {
    source: &'a S,
    read: fn(&S) -> Result<Q::Value>,
    collect: fn(&mut MapBuilder, &S),
}

/// Checks that `S` answers `Q`'s kind.
#[inline(always)]
pub fn ask<Q: Query, S: InfoSource<Q::Kind> + ?Sized>(source: &S) -> Asked<'_, Q, S> {
    Asked { source, read: Q::read, collect: MapBuilder::query::<Q> }
}

impl<Q: Query, S: ?Sized> Asked<'_, Q, S> {
    /// The body of an accessor that returns `R`.
    #[inline(always)]
    pub fn read<R: Returns<Q, Q::Value>>(self) -> R {
        R::from_result((self.read)(self.source))
    }

    /// Adds the query to a map.
    #[inline(always)]
    pub fn collect(self, builder: &mut MapBuilder) {
        (self.collect)(builder, self.source);
    }
}

/// A return type for the query `Q`, whose value is a `V`.
#[diagnostic::on_unimplemented(
    message = "`{Q}` gives `{V}`",
    label = "return `Result<{V}>`, with any error type that is `From<cl_runtime::Error>`"
)]
pub trait Returns<Q, V> {
    /// Converts the error.
    fn from_result(result: Result<V>) -> Self;
}

#[diagnostic::do_not_recommend]
impl<Q, V, E: From<Error>> Returns<Q, V> for Result<V, E> {
    #[inline(always)]
    fn from_result(result: Result<V>) -> Self {
        Ok(result?)
    }
}

/// A snapshot's field type for the query `Q`, whose value is a `V`.
#[diagnostic::on_unimplemented(
    message = "`{Q}` gives `{V}`",
    label = "make this field `{V}`, or `Option<{V}>` if the query may be unsupported"
)]
pub trait Holds<Q, V>: Sized {
    /// The field for an unsupported query, if it can be one.
    const UNSUPPORTED: Option<Self>;
    /// The field for a value.
    fn hold(value: V) -> Self;
    /// The value in the field.
    fn held(&self) -> Option<&V>;
}

#[diagnostic::do_not_recommend]
impl<Q, V> Holds<Q, V> for V {
    const UNSUPPORTED: Option<Self> = None;

    fn hold(value: V) -> Self {
        value
    }

    fn held(&self) -> Option<&V> {
        Some(self)
    }
}

#[diagnostic::do_not_recommend]
impl<Q, V> Holds<Q, V> for Option<V> {
    const UNSUPPORTED: Option<Self> = Some(None);

    fn hold(value: V) -> Self {
        Some(value)
    }

    fn held(&self) -> Option<&V> {
        self.as_ref()
    }
}

/// The proof that `F` can hold `Q`, so that reading and listing the field need no bound again.
#[derive(Debug)]
pub struct Field<Q: Query, F> {
    unsupported: Option<F>,
    hold: fn(Q::Value) -> F,
    held: fn(&F) -> Option<&Q::Value>,
}

/// Checks the type of a snapshot's field.
pub fn field<Q: Query, F: Holds<Q, Q::Value>>() -> Field<Q, F> {
    Field { unsupported: F::UNSUPPORTED, hold: F::hold, held: F::held }
}

impl<Q: Query, F> Field<Q, F> {
    /// An optional field's support is checked, as a map's entry's is. Any other is read as by an accessor.
    pub fn read(
        self,
        source: &(impl InfoSource<Q::Kind> + ?Sized),
        support: &mut SupportCheck,
    ) -> Result<F> {
        match self.unsupported {
            Some(none) => {
                Ok(support.read::<Q, _>(source, Q::Format::decode)?.map_or(none, self.hold))
            }
            None => Q::read(source).map(self.hold),
        }
    }

    /// Adds the field to a map.
    pub fn collect(self, field: &F, builder: &mut MapBuilder) {
        builder.kept(Q::INFO, (self.held)(field).cloned());
    }
}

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
