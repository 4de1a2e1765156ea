//! Names and brackets, and the subscripts, fields and components after them.

use std::rc::Rc;

use super::edits::Span;
use super::how::{READS, WRITES};
use super::operand::{Form, Operand, Origin, Part, Place, Target};
use super::scope::Symbol;
use super::types::{Space, Type};
use super::walker::Walker;
use crate::built_in::Numeric;
use crate::declarations::text::{Kind, Result};

impl<'a> Walker<'_, 'a> {
    pub(super) fn postfix(&mut self) -> Result<Operand<'a>> {
        self.primary().and_then(|operand| self.suffixes(operand))
    }

    fn primary(&mut self) -> Result<Operand<'a>> {
        let start = self.position();
        let Some(token) = self.ahead(0).filter(|it| it.kind != Kind::Symbol || it.text == "(")
        else {
            return Err(self.cursor.expected("an expression"));
        };
        self.cursor.advance();
        if token.text == "(" {
            let inner = if self.is_ahead(0, "{") { self.block()? } else { self.expression()? };
            self.cursor.expect(")")?;
            return Ok(Operand { span: self.since(start), ..inner });
        } else if token.text.starts_with('"') {
            while self.cursor.peek().starts_with('"') {
                self.cursor.advance();
            }
            let ty = Type::Pointer(Space::Constant, Rc::default());
            return Ok(Operand { span: self.since(start), ty, form: Form::Value(Origin::Foreign) });
        }
        let span = self.since(start);
        let Some(Symbol::Variable(variable)) = self.scope.get(token.text).cloned() else {
            let is_call = token.is_name() && self.is_ahead(0, "(");
            return if is_call { self.call(start) } else { Ok(Operand::plain(span)) };
        };
        if variable.is_state {
            // The rewritten program would have a second copy of the variable.
            return Err(self.cannot_follow(&span, format!("the global variable `{}`", token.text)));
        }
        let (ty, companion, space) =
            (variable.ty.clone(), variable.companion.clone(), variable.space);
        let place = Place::new(Origin::Variable(variable), space, Target::Lvalue(span.clone()));
        Ok(Operand {
            span,
            ty,
            form: Form::Place(Place { is_inside: true, companion, ..place }.into()),
        })
    }

    pub(super) fn suffixes(&mut self, mut operand: Operand<'a>) -> Result<Operand<'a>> {
        loop {
            let (start, suffix) = (operand.span.start, self.cursor.peek());
            if !matches!(suffix, "[" | "." | "->" | "++" | "--") {
                return Ok(operand);
            }
            self.cursor.advance();
            operand = match suffix {
                "[" => self.subscript(operand)?,
                "." => self.member(operand)?,
                "->" => {
                    let pointer = self.read(operand);
                    let whole = self.pointee(&pointer, Target::Pointee(pointer.span.clone()))?;
                    self.member(whole)?
                }
                _ => self.write(start, operand, None)?,
            };
        }
    }

    fn subscript(&mut self, base: Operand<'a>) -> Result<Operand<'a>> {
        let index = self.value()?;
        self.cursor.expect("]")?;
        let span = self.since(base.span.start);
        let target = Target::Lvalue(span.clone());
        match (base.ty.clone(), base.form.clone()) {
            _ if index.ty.is_pointer() => {
                self.read(base);
                self.pointee(&index, target)
            }
            (Type::Array(element, length), Form::Place(mut place)) => {
                let is_in_range =
                    self.literal(&index.span).zip(length).is_some_and(|(it, end)| it < end);
                if place.is_bounded_field && !is_in_range {
                    let value = self.temporary("long", "0");
                    self.wrap(&index.span, &format!("{value} = ("), ")");
                    place.indices.push((value, base.span));
                }
                // Programs walk a whole matrix through its first row, so a row is no bound.
                place.is_bounded_field = false;
                (place.target, place.is_inside) = (target, place.is_inside && is_in_range);
                Ok(Operand { span, ty: Type::clone(&element), form: Form::Place(place) })
            }
            (Type::Number(Numeric { lanes: lanes @ 2.., .. }), _) => {
                let lane = self.literal(&index.span).filter(|lane| *lane < lanes.into());
                if lane.is_none() && !self.body.is_unevaluated {
                    let how = if self.is_ahead(0, "=") { WRITES } else { READS };
                    let (value, access) = (self.temporary("long", "0"), self.new_access(&span));
                    let after = format!(
                        "), __HOOK_INDEX({value}, {lanes}, {access}, {how}) ? 0 : {value})"
                    );
                    self.wrap(&index.span, &format!("({value} = ("), &after);
                }
                Ok(components(
                    base,
                    span,
                    &lane.map(|lane| format!("s{lane:x}")).unwrap_or_default(),
                ))
            }
            _ => {
                let pointer = self.read(base);
                self.pointee(&pointer, target)
            }
        }
    }

    fn member(&mut self, whole: Operand<'a>) -> Result<Operand<'a>> {
        let (name, span) = (self.cursor.expect_name()?.text, self.since(whole.span.start));
        let Type::Record(index) = whole.ty else { return Ok(components(whole, span, name)) };
        let record = &self.scope.records[index];
        let Some(position) = record.fields.iter().position(|(own, _)| *own == name) else {
            return Err(self.cannot_follow(&span, format!("the unknown field `{name}`")));
        };
        let ty = record.fields[position].1.clone();
        let form = match whole.form {
            Form::Value(_) if ty.is_pointer() => Form::Value(Origin::Stored),
            Form::Value(_) => Form::Value(Origin::Null),
            Form::Place(mut place) => {
                // A struct's last array is often declared short, and used as far as its buffer goes.
                let is_last = position + 1 == record.fields.len();
                let is_short = matches!(ty, Type::Array(_, Some(0 | 1) | None));
                place.is_bounded_field = !(is_last && is_short);
                place.is_packed |= record.is_packed;
                place.target = Target::Lvalue(span.clone());
                Form::Place(place)
            }
        };
        Ok(Operand { span, ty, form })
    }
}

/// The components of a vector that `name` selects, or any one if it is empty. They have no address, so the
/// target stays the vector.
fn components<'a>(vector: Operand<'a>, span: Span, name: &str) -> Operand<'a> {
    let Form::Place(mut place) = vector.form else { return Operand::plain(span) };
    let Type::Number(number) = vector.ty else {
        place.part = Part::Some;
        return Operand { span, ty: Type::Other, form: Form::Place(place) };
    };
    let own = match place.part {
        Part::Whole => Some(Vec::from_iter(0..number.stored_lanes())),
        Part::Lanes { lanes, .. } => Some(lanes),
        Part::Some => None,
    };
    let (named, size) = (lanes_of(name, number), number.scalar.size());
    place.part = match (own, &named) {
        (Some(own), Some(named)) if !named.is_empty() => {
            let lanes = Vec::from_iter(named.iter().filter_map(|lane| own.get(*lane).copied()));
            Part::Lanes { lanes, size, is_one_of: false }
        }
        (Some(mut lanes), Some(_)) => {
            lanes.truncate(number.lanes.into());
            Part::Lanes { lanes, size, is_one_of: true }
        }
        _ => Part::Some,
    };
    let ty = Type::Number(Numeric { lanes: named.map_or(1, |it| it.len().max(1)) as u8, ..number });
    Operand { span, ty, form: Form::Place(place) }
}

fn lanes_of(name: &str, vector: Numeric) -> Option<Vec<usize>> {
    let count = vector.stored_lanes();
    match name {
        "lo" => Some((0..count / 2).collect()),
        "hi" => Some((count / 2..count).collect()),
        "even" | "odd" => Some((usize::from(name == "odd")..count).step_by(2).collect()),
        _ => match name.strip_prefix(['s', 'S']) {
            Some(digits) => digits.chars().map(|it| Some(it.to_digit(16)? as usize)).collect(),
            None => name.chars().map(|it| "xyzw".find(it).or("rgba".find(it))).collect(),
        },
    }
}
