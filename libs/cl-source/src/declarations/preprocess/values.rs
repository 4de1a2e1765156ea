//! What each macro stands for at the end of the source, where it may be a constant.

use std::rc::Rc;

use super::expansion::expand_operands;
use super::macros::Macros;
use crate::declarations::text::{Basis, Token};

/// No number needs more tokens, and the limit keeps a macro that runs away cheap.
const MAX_TOKENS: usize = 1 << 12;

/// A macro of the files that takes no arguments, fully expanded.
pub struct MacroValue<'a> {
    pub name: Token<'a>,
    pub doc: Option<&'a str>,
    pub tokens: Vec<Token<'a>>,
    pub basis: Basis,
}

pub fn macro_values<'a>(macros: &mut Macros<'a>) -> Vec<MacroValue<'a>> {
    let history = std::mem::take(&mut macros.history);
    // A macro that has changed means different things to different kernels.
    for earlier in &history {
        let changed = macros.get(earlier.name.text).filter(|last| !last.is_same_as(earlier));
        changed.inspect(|last| last.doubt(Basis::Guess));
    }
    macros.use_limit = MAX_TOKENS;
    let values = history.iter().filter_map(|it| {
        let is_last = Rc::ptr_eq(it, &macros.get(it.name.text)?);
        if !is_last || it.is_given || it.parameters.is_some() {
            return None;
        }
        macros.consulted = Basis::Files;
        let tokens = expand_operands(macros, &[it.name]).ok()?;
        Some(MacroValue { name: it.name, doc: it.doc, tokens, basis: macros.consulted })
    });
    values.collect()
}
