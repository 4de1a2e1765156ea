//! The kernels and types that a source declares, read without a driver.

// Each module imports only from those above it.
mod text;

mod constant;

mod preprocess;

mod model;

mod checks;
mod parse;

#[cfg(test)]
mod tests;

pub use self::checks::{Check, checks};
pub use self::model::{
    Body, Definition, Enum, Enumerator, Field, Id, Kernel, Layout, Number, Parameter, Passed,
    Record, Space, Type, Types,
};
pub use self::parse::{Found, Unit, parse};
pub use self::preprocess::{Prelude, Preprocessed};
pub use self::text::{Arena, File, Files, Place, Problem};
