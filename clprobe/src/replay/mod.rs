//! The parts of a replay that call no driver.

// Each module imports only from those above it.
mod element;
mod local_sizes;
mod ptx;
mod recipe;

mod compare;

mod outcome;

pub use self::compare::{Comparison, Difference};
pub use self::element::Element;
pub use self::local_sizes::GroupLimits;
pub use self::outcome::{Local, Outcome, Parameter, Times};
pub use self::ptx::{Grid, Module};
pub use self::recipe::{Changes, Recipe, Source};
