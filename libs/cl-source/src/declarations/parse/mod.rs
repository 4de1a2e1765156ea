//! Reads the declarations of preprocessed OpenCL C. It never looks into a function's body.

mod pack;
mod splitter;

mod parser;

// These call each other, as C's grammar does.
mod attributes;
mod constants;
mod declarator;
mod specifiers;
mod tagged;

mod top_level;

use std::rc::Rc;

use self::parser::Parser;
use self::splitter::Splitter;
pub use self::top_level::Found;
use super::model::Types;
use super::preprocess::{Prelude, Preprocessed, preprocess};
use super::text::{File, Files, Result};

/// All that is known of one program.
pub struct Unit<'a> {
    pub source: Preprocessed<'a>,
    pub types: Types<'a>,
    pub kernels: Vec<Found<'a>>,
}

pub fn parse<'a>(
    files: &mut Files<'a>,
    prelude: &Prelude,
    roots: Vec<Rc<File<'a>>>,
) -> Result<Unit<'a>> {
    let (mut splitter, mut parser, mut kernels) =
        (Splitter::default(), Parser::default(), Vec::new());
    let source = preprocess(files, prelude, roots, |token| {
        if let Some(declaration) = splitter.push(token)? {
            kernels.extend(parser.declaration(&declaration)?);
        }
        Ok(())
    })?;
    splitter.finish()?;
    Ok(Unit { source, types: parser.types, kernels })
}
