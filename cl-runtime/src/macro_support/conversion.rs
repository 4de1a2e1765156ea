//! The options `into` and `with`, and the way back that a snapshot's map needs.

use super::reading::{Reading, Steps};
use crate::error::Result;
use crate::query::SupportCheck;

/// Marks a conversion of the whole value.
#[derive(Debug)]
pub enum Whole {}

/// Marks a conversion of each item of a list.
#[derive(Debug)]
pub enum EachItem {}

/// A type that `into` can make from a `V`, which the query `Q` gives.
#[diagnostic::on_unimplemented(
    message = "`{Q}` gives `{V}`, which does not convert into `{Self}`",
    label = "`into` needs a `From` impl for this type, or for its items if it is a `Vec`",
    note = "add `raw` to convert from the query's C type, or `with = function` to convert without `From`"
)]
pub trait FromValue<Q, V, How> {
    /// Converts the value.
    fn from_value(value: V) -> Self;
}

#[diagnostic::do_not_recommend]
impl<Q, V: Into<U>, U> FromValue<Q, V, Whole> for U {
    fn from_value(value: V) -> U {
        value.into()
    }
}

#[diagnostic::do_not_recommend]
impl<Q, V: IntoIterator<Item: Into<U>>, U> FromValue<Q, V, EachItem> for Vec<U> {
    fn from_value(list: V) -> Self {
        list.into_iter().map(Into::into).collect()
    }
}

/// A function that `with` can use to make a `U` from a `V`, which the query `Q` gives.
#[diagnostic::on_unimplemented(
    message = "`{Q}` gives `{V}`, which this function does not convert into `{U}`",
    label = "`with` needs a function of the value, or of one item if both types are a `Vec`"
)]
pub trait Converter<Q, V, U, How> {
    /// Converts the value.
    fn convert(self, value: V) -> U;
}

#[diagnostic::do_not_recommend]
impl<Q, V, U, F: FnOnce(V) -> U> Converter<Q, V, U, Whole> for F {
    fn convert(self, value: V) -> U {
        self(value)
    }
}

#[diagnostic::do_not_recommend]
impl<Q, V, U, F: FnMut(V) -> U> Converter<Q, Vec<V>, Vec<U>, EachItem> for F {
    fn convert(self, list: Vec<V>) -> Vec<U> {
        list.into_iter().map(self).collect()
    }
}

/// A converted field's type, from which the `V` that the query `Q` gave can be made again.
#[diagnostic::on_unimplemented(
    message = "this snapshot has no `properties()`, because `{Self}` does not convert back into `{V}`",
    label = "the map lists `{Q}` as the driver gave it",
    note = "implement `Clone` and the opposite `From` for the field's type, or for its items if it is a `Vec`"
)]
pub trait ConvertsBack<Q, V, How> {
    /// The value before the conversion.
    fn convert_back(&self) -> V;
}

#[diagnostic::do_not_recommend]
impl<Q, V, U: Clone + Into<V>> ConvertsBack<Q, V, Whole> for U {
    fn convert_back(&self) -> V {
        self.clone().into()
    }
}

#[diagnostic::do_not_recommend]
impl<Q, V, U: Clone + Into<V>> ConvertsBack<Q, Vec<V>, EachItem> for Vec<U> {
    fn convert_back(&self) -> Vec<V> {
        self.iter().cloned().map(Into::into).collect()
    }
}

impl<Q, V, R> Reading<Q, V, R> {
    /// The option `into`.
    #[inline(always)]
    pub fn into<U: FromValue<Q, V, How>, How>(self) -> Reading<Q, U, Converted<R, (), V, U>> {
        Reading::new(Converted {
            steps: self.steps,
            function: (),
            apply: |(), value| U::from_value(value),
        })
    }

    /// The option `with`.
    #[inline(always)]
    pub fn with<U, How, F: Converter<Q, V, U, How>>(
        self,
        function: F,
    ) -> Reading<Q, U, Converted<R, F, V, U>> {
        Reading::new(Converted { steps: self.steps, function, apply: F::convert })
    }
}

/// Reads a `V` by the steps `R`, and converts it to a `U`.
#[derive(Debug)]
pub struct Converted<R, F, V, U> {
    steps: R,
    function: F,
    apply: fn(F, V) -> U,
}

impl<R: Steps<V>, F, V, U> Steps<U> for Converted<R, F, V, U> {
    #[inline(always)]
    fn required(self) -> Result<U> {
        Ok((self.apply)(self.function, self.steps.required()?))
    }

    fn optional(self, support: &mut SupportCheck) -> Result<Option<U>> {
        Ok(self.steps.optional(support)?.map(|value| (self.apply)(self.function, value)))
    }
}
