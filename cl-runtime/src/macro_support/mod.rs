//! What generated code calls. None of it is public API.
//!
//! An accessor is a chain of calls: [`ask`] checks the source, `value` or `raw` makes a [`Reading`],
//! `into` or `with` may convert that, and `read` or a snapshot's [`field`] performs it.
//!
//! Most of the traits exist for their bounds: when one fails, its message is the macro's error.
//! Each step returns a type that needs no bound again, so that a mistake fails in one place.

#![expect(clippy::missing_errors_doc, reason = "only generated code calls these")]

// Each module imports only from those above it.
mod checked;
mod keys;
mod reading;

mod accessor;
mod conversion;
mod snapshot;

pub use self::accessor::*;
pub use self::checked::*;
pub use self::conversion::*;
pub use self::keys::*;
pub use self::reading::*;
pub use self::snapshot::*;
pub use crate::map::MapBuilder;
pub use crate::query::{Support, SupportCheck};
