//! The return type of an accessor.

use super::reading::{Reading, Steps};
use crate::error::{Error, Result};
use crate::query::SupportCheck;

/// A return type for the query `Q`, whose value is a `V`. `E` is its error type.
#[diagnostic::on_unimplemented(
    message = "`{Q}` gives `{V}`",
    label = "return `Result<{V}>`, or `Result<Option<{V}>>` if the query may be unsupported",
    note = "for another type, add `raw` to get the query's C type, `into` to convert with `From`, or `with = function`"
)]
pub trait Returns<Q, V, E> {
    /// Performs the reading.
    fn read(steps: impl Steps<V>, map_err: impl FnOnce(Error) -> E) -> Self;
}

#[diagnostic::do_not_recommend]
impl<Q, V, E> Returns<Q, V, E> for Result<V, E> {
    #[inline(always)]
    fn read(steps: impl Steps<V>, map_err: impl FnOnce(Error) -> E) -> Self {
        steps.required().map_err(map_err)
    }
}

#[diagnostic::do_not_recommend]
impl<Q, V, E> Returns<Q, V, E> for Result<Option<V>, E> {
    fn read(steps: impl Steps<V>, map_err: impl FnOnce(Error) -> E) -> Self {
        steps.optional(&mut SupportCheck::default()).map_err(map_err)
    }
}

impl<Q, V, R: Steps<V>> Reading<Q, V, R> {
    /// The body of an accessor that returns `T`.
    #[inline(always)]
    pub fn read<T: Returns<Q, V, E>, E>(self, map_err: impl FnOnce(Error) -> E) -> T {
        T::read(self.steps, map_err)
    }
}

/// An error type that needs no `map_err`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be made from a `cl_runtime::Error`",
    label = "implement `From<cl_runtime::Error>` for `{Self}`, or add `map_err = function`"
)]
pub trait FromError {
    /// Converts the error.
    fn from_error(error: Error) -> Self;
}

#[diagnostic::do_not_recommend]
impl<E: From<Error>> FromError for E {
    #[inline(always)]
    fn from_error(error: Error) -> Self {
        error.into()
    }
}

/// The `map_err` of an accessor that was given none.
#[inline(always)]
pub fn from_error<E: FromError>() -> fn(Error) -> E {
    E::from_error
}
