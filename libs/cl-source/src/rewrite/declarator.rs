//! The part of a declaration that has the name, with its stars and brackets.

use std::rc::Rc;

use super::how::READS;
use super::types::{Qualified, Type};
use super::walker::Walker;
use crate::declarations::text::{Result, Token};

/// No real type has more stars and arrays. Types are walked and freed by recursion.
const MOST_DERIVATIONS: usize = 64;

#[derive(Default)]
pub struct Declarator {
    /// The index of the name's token.
    pub name: Option<usize>,
    /// The declared type. For a function it is the type of the result.
    pub declared: Qualified,
    pub parameters: Option<Parameters>,
    pub is_overloadable: bool,
    /// Whether the outermost array has nothing in its brackets.
    pub is_unsized: bool,
}

pub struct Parameters {
    pub list: Vec<Parameter>,
    /// The indices of the two brackets.
    pub open: usize,
    pub close: usize,
}

pub struct Parameter {
    pub name: Option<usize>,
    pub ty: Type,
    /// The bits of `how` that an image's qualifier allows.
    pub image_access: u32,
}

impl<'a> Walker<'_, 'a> {
    pub(super) fn type_name(&mut self) -> Result<Qualified> {
        let base = self.specifiers()?.base;
        Ok(self.declarator(&base)?.declared)
    }

    pub(super) fn name_of(&self, declarator: &Declarator) -> Result<Token<'a>> {
        let name = declarator.name.map(|index| self.text.tokens[index]);
        name.ok_or_else(|| self.cursor.expected("a name"))
    }

    pub(super) fn declarator(&mut self, base: &Qualified) -> Result<Declarator> {
        let (mut declared, mut attributes) = (base.clone(), self.attributes());
        while self.cursor.eat("*") {
            let ty = Type::Pointer(declared.space.unwrap_or_default(), self.derive(declared.ty)?);
            declared = Qualified { ty, ..Qualified::default() };
            attributes.extend(self.attributes());
            while self.qualifier(&mut declared) {
                attributes.extend(self.attributes());
            }
        }
        // In `int (*rows)[4]` the brackets after the inner declarator apply first.
        let is_inner = self.is_ahead(0, "(") && !self.is_ahead(1, ")") && !self.is_type_ahead(1);
        let (start, mut found) = (self.position(), Declarator::default());
        match is_inner {
            true => self.cursor.skip_group(),
            false => found.name = self.cursor.eat_name().map(|_| start),
        }
        let mut lengths = Vec::new();
        while self.is_ahead(0, "[") {
            let open = self.position();
            found.is_unsized |= lengths.is_empty() && self.is_ahead(1, "]");
            self.cursor.skip_group();
            lengths.push(self.literal(&(open + 1..(self.position() - 1).max(open + 1))));
        }
        for length in lengths.into_iter().rev() {
            declared.ty = Type::Array(self.derive(declared.ty)?, length);
        }
        let parameters =
            self.is_ahead(0, "(").then(|| self.nested(Self::parameters)).transpose()?;
        attributes.extend(self.attributes());
        // We do not read a vector's attribute, so such a type is nothing that we know.
        if attributes.iter().any(|word| matches!(*word, "ext_vector_type" | "vector_size")) {
            declared.ty = Type::Other;
        }
        found.declared = declared;
        if is_inner {
            let end = self.position();
            self.seek(start + 1);
            found = self.nested(|walker| walker.declarator(&found.declared))?;
            self.cursor.expect(")")?;
            self.seek(end);
        }
        found.parameters = parameters.or(found.parameters);
        found.is_overloadable |= attributes.contains(&"overloadable");
        Ok(found)
    }

    /// Makes `ty` the pointee or the element of a further type.
    fn derive(&self, ty: Type) -> Result<Rc<Type>> {
        let inner = |ty: &&Type| match ty {
            Type::Pointer(_, inner) | Type::Array(inner, _) => Some(inner.clone()),
            _ => None,
        };
        let ty = Rc::new(ty);
        match std::iter::successors(Some(ty.clone()), |it| inner(&&**it)).nth(MOST_DERIVATIONS) {
            Some(_) => Err(self.cursor.place().problem("this type has too many stars and arrays")),
            None => Ok(ty),
        }
    }

    fn parameters(&mut self) -> Result<Parameters> {
        let (open, mut list) = (self.position(), Vec::new());
        self.cursor.expect("(")?;
        if self.is_ahead(1, ")") {
            self.cursor.eat("void");
        }
        while !self.is_ahead(0, ")") && !self.cursor.eat("...") {
            let specifiers = self.specifiers()?;
            let Declarator { name, declared, .. } = self.declarator(&specifiers.base)?;
            let ty = match declared.ty {
                Type::Array(element, _) => {
                    Type::Pointer(declared.space.unwrap_or_default(), element)
                }
                other => other,
            };
            list.push(Parameter {
                name,
                ty,
                image_access: specifiers.image_access.unwrap_or(READS),
            });
            if !self.cursor.eat(",") {
                break;
            }
        }
        let close = self.position();
        self.cursor.expect(")").map(|()| Parameters { list, open, close })
    }
}
