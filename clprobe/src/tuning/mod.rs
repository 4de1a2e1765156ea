//! The parts of `clprobe tune` that call no driver.

// Each module imports only from those above it.
mod directives;

mod defines;
mod expression;
mod model;

mod search;

mod space;

mod saved;

pub use self::defines::{Defines, check_expected_macros, macros_in};
pub use self::directives::{included_names, takes_macro};
pub use self::saved::{Best, Saved, Subject, Trial, Unchecked, code_hash};
pub use self::search::Search;
pub use self::space::{Axis, Setting, Sizes, Space};
