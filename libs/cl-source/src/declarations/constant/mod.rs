//! Constant expressions: those of `#if`, and the sizes and values in declarations.

// Each module imports only from those above it.
mod float;
mod integer;

mod operand;

pub use float::Float;
pub use integer::Integer;
pub use operand::Operand;

use super::text::{Cursor, Result};
use crate::built_in::Scalar;

/// What names mean in an expression.
pub trait Scope<'a> {
    const INT_BITS: u32;

    /// Reads an operand that starts with a name.
    fn named(&mut self, cursor: &mut Cursor<'_, 'a>) -> Result<Operand>;

    /// After a `(`, reads the rest of a cast if it is one, and gives its type.
    fn cast(&mut self, _: &mut Cursor<'_, 'a>) -> Result<Option<Scalar>> {
        Ok(None)
    }
}

pub fn evaluate<'a>(cursor: &mut Cursor<'_, 'a>, scope: &mut impl Scope<'a>) -> Result<Operand> {
    Evaluator { scope }.conditional(cursor, true)
}

pub fn evaluate_integer<'a>(
    cursor: &mut Cursor<'_, 'a>,
    scope: &mut impl Scope<'a>,
) -> Result<Integer> {
    let place = cursor.place();
    match evaluate(cursor, scope)? {
        Operand::Integer(integer) => Ok(integer),
        float => Err(place.problem(format!("expected an integer, found `{float}`"))),
    }
}

/// An operand that `&&`, `||` or `?` passes over is not *live*, and may divide by zero.
struct Evaluator<'s, S> {
    scope: &'s mut S,
}

impl<'a, S: Scope<'a>> Evaluator<'_, S> {
    fn conditional(&mut self, cursor: &mut Cursor<'_, 'a>, is_live: bool) -> Result<Operand> {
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
    fn binary(&mut self, cursor: &mut Cursor<'_, 'a>, floor: u8, is_live: bool) -> Result<Operand> {
        let mut left = cursor.nested(|cursor| self.operand(cursor, is_live))?;
        while precedence(cursor.peek()) > floor {
            let (operator, place) = (cursor.peek(), cursor.place());
            cursor.advance();
            let is_decided = matches!((operator, left.is_true()), ("&&", false) | ("||", true));
            let right = self.binary(cursor, precedence(operator), is_live && !is_decided)?;
            let value = left.apply(operator, right, S::INT_BITS).or((!is_live).then_some(left));
            left = value.ok_or_else(|| {
                place.problem(format!("`{left} {operator} {right}` has no value"))
            })?;
        }
        Ok(left)
    }

    fn operand(&mut self, cursor: &mut Cursor<'_, 'a>, is_live: bool) -> Result<Operand> {
        if cursor.rest.first().is_some_and(|token| token.is_name()) {
            return self.scope.named(cursor);
        }
        let (first, place) = (cursor.peek(), cursor.place());
        if !matches!(first, "(" | "+" | "-" | "~" | "!") {
            let integer = Integer::parse(first, S::INT_BITS).map(Operand::Integer);
            let literal = integer.or_else(|| Float::parse(first).map(Operand::Float));
            return literal
                .inspect(|_| cursor.skip_group())
                .ok_or_else(|| cursor.expected("a number"));
        }
        cursor.advance();
        let cast = if first == "(" { self.scope.cast(cursor)? } else { None };
        if first == "(" && cast.is_none() {
            let inner = self.conditional(cursor, is_live)?;
            return cursor.expect(")").map(|()| inner);
        }
        let operand = cursor.nested(|cursor| self.operand(cursor, is_live))?;
        let value = match (first, cast, operand) {
            (_, Some(scalar), _) => operand.cast(scalar),
            ("-", ..) => Some(operand.negated()),
            ("~", _, Operand::Integer(it)) => Some(Operand::Integer(it.with(!it.value))),
            ("~", ..) => None,
            ("!", ..) => Some(Operand::truth(!operand.is_true(), S::INT_BITS)),
            _ => Some(operand),
        };
        value.ok_or_else(|| place.problem(format!("this operation on `{operand}` has no value")))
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
