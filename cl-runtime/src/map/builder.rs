//! How generated `properties()` functions fill a map.

use std::any::Any;
use std::fmt::Display;

use super::{Entry, Properties, PropertyMap};
use crate::error::Error;
use crate::query::{InfoSource, Query, QueryInfo, SupportCheck};
use crate::types::{Value, decode_to_value};

/// A map under construction.
#[derive(Debug, Default)]
pub struct MapBuilder {
    map: PropertyMap,
    support: SupportCheck,
}

impl MapBuilder {
    /// The map that `collect` builds, which has at most `len` entries.
    pub fn gather(len: usize, collect: impl FnOnce(&mut Self)) -> PropertyMap {
        let mut builder = Self::default();
        builder.map.slots.reserve_exact(len);
        collect(&mut builder);
        builder.map
    }

    /// Adds a query, asking `source` unless it is known to lack it.
    #[inline(always)]
    pub(crate) fn query<Q: Query>(&mut self, source: &(impl InfoSource<Q::Kind> + ?Sized)) {
        let outcome = self.support.read::<Q, _>(source, decode_to_value::<Q::Format>);
        self.add(Q::INFO, outcome);
    }

    /// Adds what reading a query gave. `None` is unsupported.
    #[inline(never)]
    pub(crate) fn add(&mut self, query: &'static QueryInfo, outcome: Result<Option<Value>, Error>) {
        // An entry is made where it stays. Moving one that was just written stalls the processor.
        match outcome {
            Ok(None) => _ = self.map.place(query),
            Ok(Some(value)) => *self.map.place(query) = Entry::Value(value),
            Err(Error::NotRecorded { .. }) => self.map.is_partial = true,
            Err(error) => *self.map.place(query) = Entry::Error(error),
        }
    }

    /// Adds rows that ask another source than the type itself. What one source has promised says
    /// nothing about another, so these rows get a check of support of their own.
    pub fn of_other_source(&mut self, collect: impl FnOnce(&mut Self)) {
        let support = std::mem::take(&mut self.support);
        collect(self);
        self.support = support;
    }

    /// Adds every entry of another object's map.
    pub fn flatten(&mut self, object: &(impl Properties + ?Sized)) {
        let map = object.properties();
        self.map.is_partial |= map.is_partial;
        self.map.slots.extend(map.slots);
    }

    /// Adds what a method with a body returned.
    pub fn computed(&mut self, key: &'static str, outcome: impl Computed) {
        self.map.insert(key, outcome.into_entry(), None);
    }
}

/// What a computed property may return.
#[diagnostic::on_unimplemented(
    message = "a property map cannot hold `{Self}`",
    label = "return a type that converts to `Value`, or a `Result` of one whose error is `Display`"
)]
pub trait Computed {
    /// The map's entry for this outcome. `None` is unsupported.
    fn into_entry(self) -> Entry;
}

#[diagnostic::do_not_recommend]
impl<T: Into<Value>> Computed for T {
    fn into_entry(self) -> Entry {
        match self.into() {
            Value::Null => Entry::Unsupported,
            value => Entry::Value(value),
        }
    }
}

#[diagnostic::do_not_recommend]
impl<T: Into<Value>, E: Display + 'static> Computed for Result<T, E> {
    fn into_entry(self) -> Entry {
        self.map_or_else(|error| failed(&error), T::into_entry)
    }
}

fn failed(error: &(impl Display + 'static)) -> Entry {
    match (error as &dyn Any).downcast_ref::<Error>() {
        Some(Error::Unsupported { .. }) => Entry::Unsupported,
        Some(ours) => Entry::Error(ours.clone()),
        None => Entry::Error(Error::Other(error.to_string())),
    }
}
