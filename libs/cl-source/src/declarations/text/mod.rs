//! Files of OpenCL C, as tokens.

mod comment;
mod cursor;
mod file;
mod lexer;
mod problem;
mod token;

pub use cursor::Cursor;
pub use file::{File, Files};
pub use lexer::{Line, lex};
pub use problem::{Place, Problem, Result};
pub use token::{Kind, Token, spell};

/// Owns all text, so that tokens only borrow.
pub type Arena = typed_arena::Arena<u8>;

/// How deep anything may nest: includes, macros' arguments, expressions and types. Each is read by
/// recursion, so this guards the stack.
pub const MAX_DEPTH: usize = 64;
