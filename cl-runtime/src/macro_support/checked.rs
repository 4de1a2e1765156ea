//! Checks of a type that generated code names in several signatures and bounds.
//!
//! A wrong type would fail at each of those places, and at each caller. So the code names it through
//! [`Checked`], with one of the functions here as the argument. The constant then fails, and rustc
//! skips every check of the type.

use crate::types::raw::RawFormat;

/// Gives a type back once a check has passed.
pub trait Checked<const PASSED: bool> {
    /// The type itself.
    type Itself;
}

impl<T> Checked<true> for T {
    type Itself = T;
}

/// A type that derives `ClProperties`.
#[diagnostic::on_unimplemented(
    message = "`flatten` needs a snapshot, and `{Self}` is not one",
    label = "use a struct that has `#[derive(ClProperties)]`"
)]
pub trait Snapshot {}

/// The check of the option `flatten`.
pub const fn is_snapshot<T: Snapshot>() -> bool {
    true
}

/// The check of the option `raw`.
pub const fn has_c_type<F: RawFormat>() -> bool {
    true
}
