//! Reads the declarations of preprocessed OpenCL C. The bodies of functions are passed over.

// Each module imports only from those above it.
mod pack;
mod splitter;

mod parser;

// These add methods to `Parser`, which call each other as the rules of C's grammar do.
mod attributes;
mod scope;

mod specifiers;

mod constants;
mod declarator;

mod enums;

mod tagged;

mod top_level;

use std::rc::Rc;

use self::parser::Parser;
use self::splitter::Splitter;
pub use self::top_level::Found;
use super::model::{Constant, Id, Types};
use super::preprocess::{Prelude, Preprocessed, preprocess};
use super::text::{Basis, File, Files, Problem, Result};

/// Everything that one program declares.
#[derive(Debug)]
pub struct Unit<'a> {
    /// The source with its headers copied in.
    pub source: Preprocessed<'a>,
    /// Each struct, union, enum and typedef.
    pub types: Types<'a>,
    /// Each kernel that has a body, in the order of the source.
    pub kernels: Vec<Found<'a>>,
    /// Each named number that the files alone decide: the macros, and then the declared ones.
    pub constants: Vec<Constant<'a>>,
    /// The tag or the typedef of each enum that has such a number.
    pub enums: Vec<Id>,
    /// The first constant that needs a name from the prelude's values that the source does not know.
    pub stray: Option<Problem>,
    /// Whether the program has a variable that keeps its value from one launch to the next: one at
    /// program scope, or a `static` one in a function. Constants do not count.
    pub has_global_variables: bool,
}

/// Reads `roots` as one source, after the macros of `prelude`. Headers are opened through `files`.
///
/// # Errors
/// Fails if a directive or a macro is wrong, a header is missing, or brackets do not match. A
/// signature that cannot be understood fails only that kernel, in [`Found::kernel`].
pub fn parse<'a>(
    files: &mut Files<'a>,
    prelude: &Prelude,
    roots: Vec<Rc<File<'a>>>,
) -> Result<Unit<'a>> {
    let (mut splitter, mut parser, mut kernels) =
        (Splitter::default(), Parser::new(prelude.strays()), Vec::new());
    let mut has_global_variables = false;
    let (source, macros) = preprocess(files, prelude, roots, |token| {
        if token.basis == Basis::Files {
            parser.strays.clear(token.text);
        }
        if let Some(declaration) = splitter.push(token)? {
            has_global_variables |= declaration.has_lasting_variable();
            kernels.extend(parser.declaration(&declaration));
        }
        Ok(())
    })?;
    splitter.finish()?;
    kernels.iter().for_each(|found: &Found<'_>| parser.strays.clear(found.name));
    let constants = parser.all_constants(macros);
    let Parser { types, enums, stray, .. } = parser;
    Ok(Unit { source, types, kernels, constants, enums, stray, has_global_variables })
}
