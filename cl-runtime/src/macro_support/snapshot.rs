//! Snapshots: reading and listing their fields, and flattening one into another item.

use super::reading::{Reading, Steps};
use crate::error::{Error, Result};
use crate::map::MapBuilder;
use crate::query::{Query, SupportCheck};
use crate::types::{CType, decode_to_value};

/// A snapshot's field type for the query `Q`, whose value is a `V`.
#[diagnostic::on_unimplemented(
    message = "`{Q}` gives `{V}`",
    label = "make this field `{V}`, or `Option<{V}>` if the query may be unsupported",
    note = "for another type, add `raw` to get the query's C type, `into` to convert with `From`, or `with = function`"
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

/// The proof that a field of type `F` can hold a `V`.
#[derive(Debug)]
pub struct Field<V, F> {
    unsupported: Option<F>,
    hold: fn(V) -> F,
    held: fn(&F) -> Option<&V>,
}

/// Checks the type of a snapshot's field.
pub fn field<Q, V, F: Holds<Q, V>>() -> Field<V, F> {
    Field { unsupported: F::UNSUPPORTED, hold: F::hold, held: F::held }
}

impl<V, F> Field<V, F> {
    /// Performs the reading.
    pub fn read<Q>(
        self,
        reading: Reading<Q, V, impl Steps<V>>,
        support: &mut SupportCheck,
    ) -> Result<F> {
        match self.unsupported {
            Some(none) => Ok(reading.steps.optional(support)?.map_or(none, self.hold)),
            None => reading.steps.required().map(self.hold),
        }
    }

    /// The value in the field, or `None` if its query was unsupported.
    pub fn held(self, field: &F) -> Option<&V> {
        (self.held)(field)
    }
}

/// Adds a value that was read earlier to a map.
pub fn list<Q: Query>(value: Option<Q::Value>, builder: &mut MapBuilder) {
    builder.add(Q::INFO, Ok(value.map(Into::into)));
}

/// Adds a C value that was read earlier to a map, as the query's own value.
pub fn list_raw<Q: Query>(raw: Option<impl CType>, builder: &mut MapBuilder) {
    let value = raw.map(|raw| {
        let mut reply = Vec::new();
        raw.append_to(&mut reply);
        let malformed = Error::MalformedReply { key: Q::INFO.key, size: reply.len() };
        decode_to_value::<Q::Format>(&reply).ok_or(malformed)
    });
    builder.add(Q::INFO, value.transpose());
}

/// A snapshot whose every query `S` answers.
#[diagnostic::on_unimplemented(
    message = "`flatten` needs a snapshot, and `{Self}` is not one",
    label = "use a struct that has `#[derive(ClProperties)]`"
)]
pub trait ReadsFrom<S: ?Sized>: Sized {
    /// Reads every field.
    fn read(source: &S, support: &mut SupportCheck) -> Result<Self>;

    /// Adds every field's query to a map, so that one failure does not hide the rest.
    fn collect(source: &S, builder: &mut MapBuilder);
}

/// A source of the snapshot `T`.
#[derive(Debug)]
pub struct Flattened<'a, T, S: ?Sized> {
    source: &'a S,
    read: fn(&S, &mut SupportCheck) -> Result<T>,
    collect: fn(&S, &mut MapBuilder),
}

/// Checks that `S` answers every query of `T`.
pub fn flatten<T: ReadsFrom<S>, S: ?Sized>(source: &S) -> Flattened<'_, T, S> {
    Flattened { source, read: T::read, collect: T::collect }
}

impl<T, S: ?Sized> Flattened<'_, T, S> {
    /// Reads the snapshot.
    pub fn read(self) -> Result<T> {
        (self.read)(self.source, &mut SupportCheck::default())
    }

    /// Adds the snapshot's queries to a map.
    pub fn collect(self, builder: &mut MapBuilder) {
        (self.collect)(self.source, builder);
    }
}
