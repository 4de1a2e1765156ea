//! Rewrites a kernel so that every access to memory calls a hook. Needs the feature `rewrite`.
//!
//! ```
//! use cl_source::rewrite::{Answers, Shown, Source, Stop};
//!
//! let text = b"#ifdef cl_khr_fp64\n kernel void twice(global double* x) { x[1] *= 2; }\n #endif";
//! let source = Source::gather(text, "", &[], ".".as_ref());
//! let mut answers = Answers::default();
//! let program = loop {
//!     match source.rewrite(&answers, Shown::Accesses) {
//!         // A real caller builds `probe.source()`, and passes the names of its kernels.
//!         Err(Stop::Asks(probe)) => answers.learn(probe, "holds_0"),
//!         Err(Stop::Problem(problem)) => return Err(problem),
//!         Ok(program) => break program,
//!     }
//! };
//! let kernel = program.kernel("twice").unwrap()?;
//! assert!(kernel.source.contains("__HOOK_ACCESS"));
//! assert_eq!((&*program.accesses[0].expression, program.accesses[0].line), ("x[1]", 2));
//! # Ok(())
//! ```
//!
//! Each pointer gets a companion, a `__hook_object` that describes the buffer or the variable which the
//! pointer was derived from. Companions follow pointers through variables, calls and results. A pointer
//! that is loaded from memory has the companion `__HOOK_UNKNOWN`, so a hook is told of each pointer
//! that is stored. A kernel with anything that cannot be followed gives a [`Problem`](crate::declarations::Problem).
//!
//! The caller puts the definitions of these names before a [`Kernel`]'s source. `space` is one of the words
//! `GLOBAL`, `CONSTANT`, `LOCAL` and `PLAIN`, of which the last is private or generic memory. `access` is an index
//! of [`Program::accesses`], and `how` has the bits of [`how`].
//!
//! | Name | Meaning |
//! | --- | --- |
//! | `__hook_context` | The type of `__hook`, which every function that has hooks is passed |
//! | `__HOOK_HELPER` | The storage class of such a function |
//! | `__HOOK_KERNEL` | The kernel's further attributes |
//! | `__HOOK_PARAMETER(n)` | The kernel's further parameters for its pointer parameter `n`, each with a comma after it |
//! | `__HOOK_PARAMETERS` | The kernel's last parameters |
//! | `__HOOK_BEGIN` | The kernel's first statements, which declare `__hook` |
//! | `__HOOK_END` | The statements with which a work-item leaves the kernel |
//! | `__HOOK_ARGUMENT(space, name, n, unit)` | The object of parameter `n`, whose elements have `unit` bytes |
//! | `__HOOK_VARIABLE(space, name, v, unit)` | The object of `Program::variables[v]` |
//! | `__HOOK_NULL`, `__HOOK_UNKNOWN` | The objects of a null pointer, and of a pointer that was not followed |
//! | `__HOOK_REMEMBER(object)` | A pointer into the object is stored in memory, or becomes a number. With [`Shown::Calls`], also a local variable has been declared |
//! | `__HOOK_ACCESS(space, pointer, first, bytes, object, access, how, is_refused)` | Gives the `void*` to use in the place of `pointer`, for an access to `bytes` bytes after the `first` |
//! | `__HOOK_MAY_WRITE(space, pointer)` | Whether to assign a whole struct in local or plain memory, at the address that the hook gave |
//! | `__HOOK_INDEX(index, length, access, how)` | Whether to refuse this index of a vector, or of an array in a struct |
//! | `__HOOK_SPAN(space, pointer, bytes, count, stride, object, access, how)` | Whether a work-group may copy these elements |
//! | `__HOOK_REJOIN` | The end of a block that has hooks after a barrier. All the work-items that passed the barrier get here |
//! | `__HOOK_STORED(access, how)` | The latest write, of floating-point numbers, has been made |
//! | `__HOOK_PIXEL(value, access, how)` | Gives back a pixel that was read, or is about to be written |
//! | `__HOOK_CALL(access)` | A costly built-in function is about to be called |
//!
//! [`Shown`] says which of the last three are called. [`COMPILERS`] defines those that depend only on the compiler.

// Each module imports only from those above it.
mod edits;
pub mod how;
mod probe;
mod types;

mod program;
mod scope;

mod operand;

mod walker;

mod accesses;
mod origins;
mod specifiers;

mod built_ins;
mod calls;
mod declarator;
mod expression;
mod postfix;
mod statement;

mod function;
mod items;

mod translation;

mod source;

#[cfg(test)]
mod tests;

pub use self::probe::{Answers, Probe};
pub use self::program::{
    Access, Hooked, Kernel, Needs, Parameter, Passed, Program, Share, Shown, Variable,
};
pub use self::source::{Source, Stop};
pub use self::types::Space;

/// Definitions for any set of hooks: `__HOOK_HELPER`, `__HOOK_REJOIN`, `__HOOK_HOT` and `__HOOK_COLD` for the
/// hooks' own functions, and `__HOOK_ADDRESS_GLOBAL` and its like, which make a pointer a number.
pub const COMPILERS: &str = include_str!("compilers.h");
