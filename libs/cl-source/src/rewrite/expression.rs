//! Operators, from the comma down to casts.

use std::rc::Rc;

use super::how::{READS, WRITES};
use super::operand::{Form, Operand, Origin, Place, Target};
use super::types::{Space, Type};
use super::walker::Walker;
use crate::declarations::text::Result;

const ASSIGNMENTS: [&str; 11] = ["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="];

/// The operators that take two values. A higher number binds more tightly. Only sums and differences
/// can be pointers, so the operators below them need not be told apart.
fn precedence(operator: &str) -> Option<u8> {
    match operator {
        "||" | "&&" | "|" | "^" | "&" | "==" | "!=" | "<" | ">" | "<=" | ">=" | "<<" | ">>" => {
            Some(0)
        }
        "+" | "-" => Some(1),
        "*" | "/" | "%" => Some(2),
        _ => None,
    }
}

impl<'a> Walker<'_, 'a> {
    /// Reads an expression, and uses it as a value.
    pub(super) fn value(&mut self) -> Result<Operand<'a>> {
        self.expression().map(|operand| self.read(operand))
    }

    /// Reads an argument or an initializer, and uses it as a value.
    pub(super) fn item_value(&mut self) -> Result<Operand<'a>> {
        self.assignment().map(|operand| self.read(operand))
    }

    pub(super) fn expression(&mut self) -> Result<Operand<'a>> {
        let (start, mut last) = (self.position(), self.assignment()?);
        while self.cursor.eat(",") {
            self.read(last);
            last = self.item_value()?;
            last.span.start = start;
        }
        Ok(last)
    }

    fn assignment(&mut self) -> Result<Operand<'a>> {
        self.nested(|walker| {
            let (target, operator) = (walker.conditional()?, walker.cursor.peek());
            if !ASSIGNMENTS.contains(&operator) {
                return Ok(target);
            }
            walker.cursor.advance();
            let value = walker.item_value()?;
            walker.write(target.span.start, target, (operator == "=").then_some(value))
        })
    }

    /// Hooks a write to `target`, by the expression from `start` to here. Without a new `value`, the old one
    /// is changed.
    pub(super) fn write(
        &mut self,
        start: usize,
        target: Operand<'a>,
        value: Option<Operand<'a>>,
    ) -> Result<Operand<'a>> {
        let (span, Operand { ty, form, span: written }) = (self.since(start), target);
        let Form::Place(place) = form else {
            return Err(self.cannot_follow(&span, "a write to something that is not declared"));
        };
        let how = if value.is_some() { WRITES } else { READS | WRITES };
        let hooked = self.access(&written, &ty, &place, how);
        hooked.into_iter().for_each(|hooked| self.show_stored(&span, hooked));
        // A struct may be larger than the hooks' spare memory, so its assignment can be left out.
        if hooked.is_some()
            && matches!((&ty, place.space), (Type::Record(_), Space::Local | Space::Plain))
        {
            let (original, space) = (self.text.original(&written), place.space);
            let before = format!("({{ __typeof__(&({original})) __hook_to = &(");
            self.wrap(
                &written,
                &before,
                &format!("); if (__HOOK_MAY_WRITE({space}, __hook_to)) *__hook_to"),
            );
            self.wrap(&span, "", "; })");
        }
        let origin = match (value, &place.companion) {
            (Some(value), Some(companion)) => {
                let (object, name) = (self.object(&value.origin()), self.text.original(&written));
                self.wrap(&span, "(", &format!(", {companion} = {object}, {name})"));
                Origin::Held(companion.clone())
            }
            (Some(value), None) => {
                self.let_escape(&value);
                value.origin()
            }
            (None, _) => self.origin_of_contents(&ty, &place),
        };
        Ok(Operand { span, ty, form: Form::Value(origin) })
    }

    pub(super) fn conditional(&mut self) -> Result<Operand<'a>> {
        let condition = self.binary(0)?;
        if !self.cursor.eat("?") {
            return Ok(condition);
        }
        let condition = self.read(condition);
        let one = if self.is_ahead(0, ":") { condition.clone() } else { self.value()? };
        self.cursor.expect(":")?;
        let other = self.nested(Self::conditional).map(|operand| self.read(operand))?;
        let span = self.since(condition.span.start);
        // A null pointer takes its type from the other side.
        let is_vague = matches!(one.origin(), Origin::Null) && other.ty.is_pointer();
        let ty = if is_vague { other.ty.clone() } else { one.ty.clone() };
        if !ty.is_pointer() {
            return Ok(Operand { ty, ..Operand::plain(span) });
        } else if one.span == condition.span {
            return Err(self.cannot_follow(&span, "`?:` without its middle"));
        }
        let choice = self.temporary("bool", "0");
        self.wrap(&condition.span, &format!("({choice} = ("), "))");
        let objects = [one, other].map(|side| self.object(&side.origin())).join(" : ");
        Ok(Operand { span, ty, form: Form::Value(Origin::Held(format!("({choice} ? {objects})"))) })
    }

    fn binary(&mut self, lowest: u8) -> Result<Operand<'a>> {
        let mut left = self.unary()?;
        while let Some(own) = precedence(self.cursor.peek()).filter(|own| *own >= lowest) {
            self.cursor.advance();
            let (one, other) = (self.read(left), self.binary(own + 1)?);
            let (other, span) = (self.read(other), self.since(one.span.start));
            left = match (own, one.ty.is_pointer(), other.ty.is_pointer()) {
                (1, true, false) => Operand { span, ..one },
                (1, false, true) => Operand { span, ..other },
                _ => Operand::plain(span),
            };
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Operand<'a>> {
        let (start, operator) = (self.position(), self.cursor.peek());
        match operator {
            "(" if self.is_type_ahead(1) => return self.nested(Self::cast),
            "sizeof" | "vec_step" | "_Alignof" | "__alignof" | "__alignof__" => {
                return self.measure();
            }
            "++" | "--" | "&" | "*" | "+" | "-" | "!" | "~" | "__extension__" => {
                self.cursor.advance()
            }
            _ => return self.postfix(),
        };
        let (operand, span) = (self.nested(Self::unary)?, self.since(start));
        match (operator, operand) {
            ("__extension__", operand) => Ok(Operand { span, ..operand }),
            ("++" | "--", operand) => self.write(start, operand, None),
            ("&", Operand { ty, form: Form::Place(place), .. }) => {
                let ty = Type::Pointer(place.space, Rc::new(ty));
                Ok(Operand { span, ty, form: Form::Value(place.origin) })
            }
            ("&", _) => {
                Err(self.cannot_follow(&span, "the address of something that is not declared"))
            }
            ("*", operand) => {
                let pointer = self.read(operand);
                self.pointee(&pointer, Target::Lvalue(span))
            }
            (_, operand) => {
                self.read(operand);
                Ok(Operand::plain(span))
            }
        }
    }

    /// The place that a pointer leads to.
    pub(super) fn pointee(&self, pointer: &Operand<'a>, target: Target) -> Result<Operand<'a>> {
        let (Target::Lvalue(span) | Target::Pointee(span)) = target.clone();
        let Type::Pointer(space, ty) = &pointer.ty else {
            return Err(self.cannot_follow(&span, "an access through a value of an unknown type"));
        };
        let place = Place::new(pointer.origin(), *space, target);
        Ok(Operand { span, ty: Type::clone(ty), form: Form::Place(place.into()) })
    }

    /// Reads `sizeof` or the like, with its operand.
    fn measure(&mut self) -> Result<Operand<'a>> {
        let start = self.position();
        self.cursor.advance();
        match self.is_ahead(0, "(") && self.is_type_ahead(1) {
            true => self.cursor.skip_group(),
            false => _ = self.nested(|walker| walker.unevaluated(Self::unary))?,
        }
        Ok(Operand::plain(self.since(start)))
    }

    fn cast(&mut self) -> Result<Operand<'a>> {
        let start = self.position();
        self.cursor.expect("(")?;
        let ty = self.type_name()?.ty;
        self.cursor.expect(")")?;
        if self.is_ahead(0, "{") {
            self.initializer()?;
            let span = self.since(start);
            if matches!(ty, Type::Array(..) | Type::Pointer(..)) {
                return Err(
                    self.cannot_follow(&span, "a compound literal that is an array or a pointer")
                );
            }
            return self.suffixes(Operand { ty, ..Operand::plain(span) });
        }
        let value = self.unary().map(|operand| self.read(operand))?;
        let is_null =
            self.literal(&value.span) == Some(0) || self.text.original(&value.span) == "NULL";
        let origin = match (ty.is_pointer(), value.ty.is_pointer()) {
            (true, true) => value.origin(),
            (true, false) if !is_null => Origin::Foreign,
            _ => {
                self.let_escape(&value);
                Origin::Null
            }
        };
        Ok(Operand { span: self.since(start), ty, form: Form::Value(origin) })
    }
}
