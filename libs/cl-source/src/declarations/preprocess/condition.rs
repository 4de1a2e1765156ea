//! Whether the branch of an `#if` and the like is taken.

use super::expansion::expand_operands;
use super::macros::Macros;
use crate::declarations::constant::{Integer, Scope, evaluate};
use crate::declarations::text::{Cursor, Place, Result, Token};

pub fn holds<'a>(
    directive: &str,
    operands: &[Token<'a>],
    place: Place<'a>,
    macros: &mut Macros<'a>,
) -> Result<bool> {
    if directive == "else" {
        return Ok(true);
    }
    if directive.ends_with("def") {
        let name = Cursor::new(operands, place).expect_name()?.text;
        return Ok(macros.is_defined(name) != directive.ends_with("ndef"));
    }
    let tokens = expand_operands(macros, operands)?;
    let mut cursor = Cursor::new(&tokens, place);
    let value = evaluate(&mut cursor, macros)?;
    cursor.expect_end().map(|()| value.is_true())
}

impl<'a> Scope<'a> for Macros<'a> {
    const INT_BITS: u32 = 64;

    fn named(&mut self, cursor: &mut Cursor<'_, 'a>) -> Result<Integer> {
        let name = cursor.expect_name()?;
        let has_brackets = cursor.eat("(");
        let is_true = match name.text {
            "defined" => self.is_defined(cursor.expect_name()?.text),
            text if has_brackets => {
                let message =
                    format!("`{text}` is not a known macro: give it a value in `define(...)`");
                return Err(name.problem(message));
            }
            text => text == "true",
        };
        if has_brackets {
            cursor.expect(")")?;
        }
        Ok(Integer::new(is_true.into(), Self::INT_BITS, true))
    }
}
