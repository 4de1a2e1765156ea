//! Whether the branch of an `#if` and the like is taken.

use super::expansion::expand_operands;
use super::macros::Macros;
use crate::declarations::constant::{Operand, Scope, evaluate_integer};
use crate::declarations::text::{Basis, Cursor, Place, Result, Token};

/// The attributes that `__has_attribute` is taken to confirm.
const USUAL_ATTRIBUTES: [&str; 9] = [
    "aligned",
    "always_inline",
    "noinline",
    "overloadable",
    "packed",
    "reqd_work_group_size",
    "unused",
    "vec_type_hint",
    "work_group_size_hint",
];

/// Whether the condition holds, and what decides that.
pub fn holds<'a>(
    directive: &str,
    operands: &[Token<'a>],
    place: Place<'a>,
    macros: &mut Macros<'a>,
) -> Result<(bool, Basis)> {
    macros.consulted = Basis::Files;
    let holds = if directive == "else" {
        true
    } else if directive.ends_with("def") {
        let name = Cursor::new(operands, place).expect_name()?.text;
        macros.ask_whether_defined(name) != directive.ends_with("ndef")
    } else {
        let tokens = expand_operands(macros, operands)?;
        let mut cursor = Cursor::new(&tokens, place);
        match evaluate_integer(&mut cursor, macros).and_then(|it| cursor.expect_end().map(|()| it))
        {
            Ok(value) => value.is_true(),
            // With the macros that we lack, the condition may well have a value.
            Err(_) if macros.consulted >= Basis::Guess => false,
            Err(problem) => return Err(problem),
        }
    };
    Ok((holds, macros.consulted))
}

impl<'a> Scope<'a> for Macros<'a> {
    const INT_BITS: u32 = 64;

    fn named(&mut self, cursor: &mut Cursor<'_, 'a>) -> Result<Operand> {
        let is_true = match cursor.expect_name()?.text {
            "defined" => {
                let has_brackets = cursor.eat("(");
                let name = cursor.expect_name()?.text;
                if has_brackets {
                    cursor.expect(")")?;
                }
                self.ask_whether_defined(name)
            }
            word @ ("true" | "false") => word == "true",
            unknown => {
                self.miss(unknown);
                let argument = cursor.rest.get(1).map_or("", |it| it.text.trim_matches('_'));
                if cursor.peek() == "(" {
                    cursor.skip_group();
                }
                unknown == "__has_attribute" && USUAL_ATTRIBUTES.contains(&argument)
            }
        };
        Ok(Operand::truth(is_true, Self::INT_BITS))
    }
}
