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
        let question = macros.is_up_to_device(name).then(|| format!("defined {name}"));
        let answer = question.and_then(|it| macros.device.as_mut()?.ask(it, true));
        answer.unwrap_or(macros.ask_whether_defined(name)) != directive.ends_with("ndef")
    } else {
        let tokens = expand_operands(macros, operands)?;
        let mut cursor = Cursor::new(&tokens, place);
        let value = evaluate_integer(&mut cursor, macros);
        let value = value.and_then(|it| cursor.expect_end().map(|()| it));
        if let Some(answer) = ask_device(&tokens, value.is_ok(), macros) {
            return Ok((answer, macros.consulted));
        }
        match value {
            Ok(value) => value.is_true(),
            // With the macros that we lack, the condition may well have a value.
            Err(_) if macros.consulted >= Basis::Guess => false,
            Err(problem) => return Err(problem),
        }
    };
    Ok((holds, macros.consulted))
}

/// The device's answer to an expanded condition, if the condition needs one and has one.
fn ask_device(tokens: &[Token<'_>], has_value: bool, macros: &mut Macros<'_>) -> Option<bool> {
    macros.device.as_ref()?;
    let (mut words, mut needs_device, mut is_always_valid) = (Vec::new(), false, has_value);
    let mut rest = tokens;
    while let Some(token) = rest.split_off_first() {
        let (name, length) = match (token.text, rest) {
            ("defined", [name, ..]) if name.is_name() => (name, 1),
            ("defined", [_, name, _, ..]) => (name, 3),
            _ => (token, 0),
        };
        rest = &rest[length..];
        let is_open = name.is_name() && macros.is_up_to_device(name.text);
        match (is_open, length > 0) {
            (true, true) => words.extend(["defined", name.text]),
            (false, _) if name.is_name() => {
                words.push(if length > 0 && macros.is_defined(name.text) { "1" } else { "0" })
            }
            _ => words.push(token.text),
        }
        let is_called = is_open && rest.first().is_some_and(|next| next.text == "(");
        is_always_valid &= !is_called && !matches!(token.text, "/" | "%");
        needs_device |= is_open;
    }
    needs_device.then(|| macros.device.as_mut()?.ask(words.join(" "), is_always_valid))?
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
