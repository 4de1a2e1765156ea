//! Files of OpenCL C, as tokens.

// Each module imports only from those above it.
mod arena;
mod basis;
mod comment;
mod problem;

mod token;

mod cursor;
mod lexer;

mod file;

pub use arena::Arena;
pub use basis::Basis;
pub use cursor::{Cursor, MAX_DEPTH};
#[cfg(feature = "rewrite")]
pub use file::decode;
pub use file::{File, Files};
pub use lexer::{Line, lex};
pub use problem::{Place, Problem, Result};
pub use token::{Kind, Token, spell};
