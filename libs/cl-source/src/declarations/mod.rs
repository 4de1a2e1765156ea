//! The kernels, types and constants that a source declares. Needs the feature `declarations`.
//!
//! Open the source with [`Files`] or [`File::new`], and give it to [`parse`], as the crate's first
//! page shows. The result borrows its text from an [`Arena`].
//!
//! No driver is called, so the macros of a particular device are unknown, and the bodies of functions
//! are not read. [`checks`] writes assertions with which the device's compiler can confirm the result.

// Each module imports only from those above it.
pub(crate) mod text;

mod constant;

pub(crate) mod preprocess;

mod model;
mod outline;

mod checks;
mod parse;

#[cfg(test)]
mod tests;

pub use self::checks::{Check, Inquiry, checks, constant_check, enum_check};
pub use self::model::{
    Body, Constant, Definition, Enum, Enumerator, Field, Id, Kernel, Layout, Number, Parameter,
    Passed, Record, Space, Type, Types, Value,
};
pub use self::outline::Outline;
pub use self::parse::{Found, Unit, parse};
pub use self::preprocess::{Prelude, Preprocessed};
#[cfg(feature = "mirror")]
pub(crate) use self::text::Token;
pub use self::text::{Arena, File, Files, Place, Problem};
