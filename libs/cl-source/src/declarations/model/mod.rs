//! What the source declares, as plain data.

// Each module imports only from those above it.
mod constant;
mod number;

mod types;

mod kernel;
mod layout;

pub use constant::{Constant, Value};
pub use kernel::{Kernel, Parameter, Passed};
pub use layout::{Alignment, Member};
pub use number::Number;
pub use types::{
    Body, Definition, Enum, Enumerator, Field, Id, Layout, Record, Space, Type, Types,
};
