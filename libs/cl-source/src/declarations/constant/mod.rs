//! Constant expressions: those of `#if`, and the sizes and values in declarations.

mod integer;

pub use integer::Integer;

use super::text::{Cursor, Result};

/// What names mean in an expression.
pub trait Scope<'a> {
    const INT_BITS: u32;

    /// Reads an operand that starts with a name.
    fn named(&mut self, cursor: &mut Cursor<'_, 'a>) -> Result<Integer>;

    /// After a `(`, reads the rest of a cast if it is one. Gives the type's bits and its sign.
    fn cast(&mut self, _: &mut Cursor<'_, 'a>) -> Result<Option<(u32, bool)>> {
        Ok(None)
    }
}

pub fn evaluate<'a>(cursor: &mut Cursor<'_, 'a>, scope: &mut impl Scope<'a>) -> Result<Integer> {
    Evaluator { scope }.conditional(cursor, true)
}

/// An operand that `&&`, `||` or `?` passes over is not *live*, and may divide by zero.
struct Evaluator<'s, S> {
    scope: &'s mut S,
}

impl<'a, S: Scope<'a>> Evaluator<'_, S> {
    fn conditional(&mut self, cursor: &mut Cursor<'_, 'a>, is_live: bool) -> Result<Integer> {
        let condition = self.binary(cursor, 0, is_live)?;
        if !cursor.eat("?") {
            return Ok(condition);
        }
        cursor.nested(|cursor| {
            let then = self.conditional(cursor, is_live && condition.is_true())?;
            cursor.expect(":")?;
            let other = self.conditional(cursor, is_live && !condition.is_true())?;
            Ok(if condition.is_true() { then.beside(other) } else { other.beside(then) })
        })
    }

    /// Reads the operators that bind tighter than `floor`.
    fn binary(&mut self, cursor: &mut Cursor<'_, 'a>, floor: u8, is_live: bool) -> Result<Integer> {
        let mut left = cursor.nested(|cursor| self.operand(cursor, is_live))?;
        while precedence(cursor.peek()) > floor {
            let (operator, place) = (cursor.peek(), cursor.place());
            cursor.advance();
            let is_decided = matches!((operator, left.is_true()), ("&&", false) | ("||", true));
            let right = self.binary(cursor, precedence(operator), is_live && !is_decided)?;
            let value = left.apply(operator, right, S::INT_BITS).or((!is_live).then_some(left));
            left = value.ok_or_else(|| {
                place.problem(format!("`{} {operator} {}` has no value", left.value, right.value))
            })?;
        }
        Ok(left)
    }

    fn operand(&mut self, cursor: &mut Cursor<'_, 'a>, is_live: bool) -> Result<Integer> {
        if cursor.rest.first().is_some_and(|token| token.is_name()) {
            return self.scope.named(cursor);
        }
        let first = cursor.peek();
        if !matches!(first, "(" | "+" | "-" | "~" | "!") {
            let literal = Integer::parse(first, S::INT_BITS).inspect(|_| cursor.skip_group());
            return literal.ok_or_else(|| cursor.expected("an integer"));
        }
        cursor.advance();
        let cast = if first == "(" { self.scope.cast(cursor)? } else { None };
        if first == "(" && cast.is_none() {
            let inner = self.conditional(cursor, is_live)?;
            return cursor.expect(")").map(|()| inner);
        }
        let operand = cursor.nested(|cursor| self.operand(cursor, is_live))?;
        Ok(match (first, cast) {
            (_, Some((bits, is_signed))) => Integer::new(operand.value, bits, is_signed),
            ("-", _) => operand.with(-operand.value),
            ("~", _) => operand.with(!operand.value),
            ("!", _) => Integer::new((!operand.is_true()).into(), S::INT_BITS, true),
            _ => operand,
        })
    }
}

fn precedence(operator: &str) -> u8 {
    match operator {
        "*" | "/" | "%" => 10,
        "+" | "-" => 9,
        "<<" | ">>" => 8,
        "<" | ">" | "<=" | ">=" => 7,
        "==" | "!=" => 6,
        "&" => 5,
        "^" => 4,
        "|" => 3,
        "&&" => 2,
        "||" => 1,
        _ => 0,
    }
}
