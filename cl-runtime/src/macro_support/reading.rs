//! Asking a source for one query.

use std::marker::PhantomData;

use crate::error::Result;
use crate::map::MapBuilder;
use crate::query::{InfoSource, Query, SupportCheck, read};
use crate::types::Decode;
use crate::types::raw::RawFormat;

/// A source of the query `Q`.
#[derive(Debug)]
pub struct Asked<'a, Q, S: ?Sized> {
    source: &'a S,
    query: PhantomData<Q>,
}

/// Checks that `S` answers `Q`'s kind.
#[inline(always)]
pub fn ask<Q: Query, S: InfoSource<Q::Kind> + ?Sized>(
    source: &S,
) -> Asked<'_, Q, impl InfoSource<Q::Kind> + ?Sized + use<Q, S>> {
    Asked { source, query: PhantomData }
}

impl<'a, Q: Query, S: InfoSource<Q::Kind> + ?Sized> Asked<'a, Q, S> {
    /// Reads the query's own value.
    #[inline(always)]
    pub fn value(self) -> Reading<Q, Q::Value, Decoded<'a, Q, S, Q::Value>> {
        Reading::new(Decoded(self, Q::Format::decode))
    }

    /// Reads the query as its C type. `F` is the query's format.
    #[inline(always)]
    pub fn raw<F: RawFormat>(self) -> Reading<Q, F::Raw, Decoded<'a, Q, S, F::Raw>> {
        Reading::new(Decoded(self, F::decode_raw))
    }

    /// Adds the query's own value to a map.
    #[inline(always)]
    pub fn collect(self, builder: &mut MapBuilder) {
        builder.query::<Q>(self.source);
    }
}

/// The query `Q`, ready to be read as a `V` by the steps `R`.
#[derive(Debug)]
pub struct Reading<Q, V, R> {
    pub(super) steps: R,
    types: PhantomData<(Q, V)>,
}

impl<Q, V, R> Reading<Q, V, R> {
    #[inline(always)]
    pub(super) fn new(steps: R) -> Self {
        Self { steps, types: PhantomData }
    }
}

/// The two ways to read a `V`. The type of the accessor or the field chooses one.
pub trait Steps<V> {
    /// Asks the source, whatever it has promised.
    fn required(self) -> Result<V>;

    /// Checks support first, as a map does. `None` is unsupported.
    fn optional(self, support: &mut SupportCheck) -> Result<Option<V>>;
}

/// Asks a source, and decodes its reply as a `V`.
#[derive(Debug)]
pub struct Decoded<'a, Q, S: ?Sized, V>(Asked<'a, Q, S>, fn(&[u8]) -> Option<V>);

impl<Q: Query, S: InfoSource<Q::Kind> + ?Sized, V> Steps<V> for Decoded<'_, Q, S, V> {
    #[inline(always)]
    fn required(self) -> Result<V> {
        read::value_of::<Q, V>(self.0.source, self.1)
    }

    fn optional(self, support: &mut SupportCheck) -> Result<Option<V>> {
        support.read::<Q, V>(self.0.source, self.1)
    }
}

/// Lets the user's expression be a value or a reference: a method call borrows only the first.
pub trait Lend {
    /// A reference to the value itself.
    #[inline(always)]
    fn lend_to_macro(&self) -> &Self {
        self
    }
}

impl<T: ?Sized> Lend for T {}
