//! The checks that are written into a kernel, for `sanitize` and for trials of other local sizes.

mod source;
mod wording;

pub use self::source::{Reports, checked_source, group_attribute};
pub use self::wording::{Finding, why_unfollowed};
