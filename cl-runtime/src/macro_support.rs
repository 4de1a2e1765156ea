//! What generated code calls. None of it is public API.
//!
//! Most of the traits exist for their bounds: when one fails, its message is the macro's error.

use std::marker::PhantomData;

use crate::error::{Error, Result};
use crate::kind::Kind;
pub use crate::map::Collector;
pub use crate::query::{Gate, Support};
use crate::query::{InfoSource, Query};

/// Checks that `S` answers `Q`'s kind. The opaque result keeps a failure from spreading.
#[inline(always)]
pub fn source_of<Q: Query, S: InfoSource<Q::Kind> + ?Sized>(
    source: &S,
) -> &(impl InfoSource<Q::Kind> + ?Sized) {
    source
}

/// The body of an accessor that returns `R`.
#[inline(always)]
pub fn accessor<Q: Query, R: Returns<Q, Q::Value>>(
    source: &(impl InfoSource<Q::Kind> + ?Sized),
) -> R {
    R::from_result(Q::read(source))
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
    /// An optional field is gated as a map's entry is. Any other is read as by an accessor.
    pub fn read(self, source: &(impl InfoSource<Q::Kind> + ?Sized), gate: &mut Gate) -> Result<F> {
        match self.unsupported {
            Some(none) => {
                Ok(gate.read::<Q::Format, _, _>(Q::INFO, source)?.map_or(none, self.hold))
            }
            None => Q::read(source).map(self.hold),
        }
    }

    /// Adds the field to a map.
    pub fn collect(self, field: &F, collector: &mut Collector) {
        collector.kept(Q::INFO, (self.held)(field).cloned());
    }
}

/// Checks that a snapshot's field is of the same object as its first.
pub fn same_object<K: SameObjectAs<First>, First>() {}

/// Kinds that one handle answers.
#[diagnostic::on_unimplemented(
    message = "this query is of kind `{Self}`, but the snapshot's first is of kind `{First}`",
    label = "a snapshot is of one object: move this field to another struct"
)]
pub trait SameObjectAs<First> {}

#[diagnostic::do_not_recommend]
impl<K: Kind, First: Kind> SameObjectAs<First> for K where K::Object: Is<First::Object> {}

/// Type equality.
pub trait Is<T> {}

impl<T> Is<T> for T {}

/// Implemented once for each key of a type, so that a repeated key is a conflict.
pub trait DeclareOnlyOnce<Key> {}

/// Stands for a computed property's key in [`DeclareOnlyOnce`].
#[derive(Debug)]
pub struct ComputedKey<const ID: u64>(PhantomData<()>);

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
    fn collect(&self, collector: &mut Collector);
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
