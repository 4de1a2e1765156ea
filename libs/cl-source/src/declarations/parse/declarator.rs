//! A declared name with its stars and brackets, such as `(*rows)[4]`.

use super::attributes::Attributes;
use super::parser::Parser;
use super::specifiers::{Specifiers, qualifier};
use crate::declarations::constant::evaluate_integer;
use crate::declarations::model::{Space, Type};
use crate::declarations::text::{Cursor, MAX_DEPTH, Place, Result};

pub struct Declarator<'a> {
    pub name: Option<&'a str>,
    pub doc: Option<&'a str>,
    pub place: Place<'a>,
    pub ty: Type<'a>,
    /// Where the declared thing itself is, or an array's items.
    pub space: Space,
    pub attributes: Attributes,
}

enum Step {
    Pointer(Space),
    Array(u64),
}

impl<'a> Parser<'a> {
    pub fn declarator(
        &mut self,
        cursor: &mut Cursor<'_, 'a>,
        base: &Specifiers<'a>,
    ) -> Result<Declarator<'a>> {
        let (start, place) = (cursor.clone(), cursor.place());
        let (ty, attributes) = (base.ty.clone(), base.attributes.clone());
        let mut it = Declarator { name: None, doc: None, place, ty, space: base.space, attributes };
        let steps = self.steps(cursor, &mut it, base.is_of_parameter)?;
        let depth = std::iter::successors(Some(&base.ty), |ty| self.types.inner(ty)).count();
        if depth + steps.len() > MAX_DEPTH {
            return Err(place.problem(format!("this type nests more than {MAX_DEPTH} deep")));
        }
        for step in steps {
            (it.ty, it.space) = match step {
                Step::Pointer(own_space) => (Type::Pointer(Box::new(it.ty), it.space), own_space),
                Step::Array(length) => (Type::Array(Box::new(it.ty), length), it.space),
            };
        }
        it.doc = cursor.since(&start).iter().find_map(|token| token.doc).or(base.doc);
        Ok(it)
    }

    pub fn named_declarator(
        &mut self,
        cursor: &mut Cursor<'_, 'a>,
        base: &Specifiers<'a>,
    ) -> Result<(&'a str, Declarator<'a>)> {
        let declarator = self.declarator(cursor, base)?;
        Ok((declarator.name.ok_or_else(|| cursor.expected("a name"))?, declarator))
    }

    /// The steps from the specifiers' type to the declared one.
    fn steps(
        &mut self,
        cursor: &mut Cursor<'_, 'a>,
        it: &mut Declarator<'a>,
        is_parameter: bool,
    ) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        loop {
            self.attributes(cursor, &mut it.attributes)?;
            match (cursor.peek(), steps.last_mut()) {
                ("*", _) => steps.push(Step::Pointer(None)),
                (word, Some(Step::Pointer(space))) => match qualifier(word, space) {
                    true => {}
                    false => break,
                },
                _ => break,
            }
            cursor.advance();
        }
        let mut last_steps = Vec::new();
        if cursor.eat("(") {
            last_steps = cursor.nested(|cursor| self.steps(cursor, it, is_parameter))?;
            cursor.expect(")")?;
        } else if let Some(name) = cursor.eat_name() {
            (it.name, it.place) = (Some(name.text), name.place);
        }
        let mut lengths = Vec::new();
        while cursor.eat("[") {
            // A parameter that is an array is a pointer, whatever its length.
            let decays = is_parameter && lengths.is_empty() && last_steps.is_empty();
            self.missed = None;
            let length = self.length(cursor.item());
            lengths.push(if decays && self.missed.is_none() {
                length.unwrap_or(0)
            } else {
                length?
            });
            cursor.expect("]")?;
        }
        self.attributes(cursor, &mut it.attributes)?;
        steps.extend(lengths.into_iter().rev().map(Step::Array).chain(last_steps));
        Ok(steps)
    }

    /// Reads what is between `[` and `]`. An array without a length takes no room.
    fn length(&mut self, mut cursor: Cursor<'_, 'a>) -> Result<u64> {
        while qualifier(cursor.peek(), &mut None) {
            cursor.advance();
        }
        let place = cursor.place();
        let length =
            if cursor.rest.is_empty() { 0 } else { evaluate_integer(&mut cursor, self)?.value };
        cursor.expect_end()?;
        let length = u32::try_from(length)
            .map_err(|_| place.problem(format!("{length} is not a valid length for an array")))?;
        Ok(length.into())
    }
}
