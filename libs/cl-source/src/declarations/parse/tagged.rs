//! Structs, unions and enums.

use super::attributes::Attributes;
use super::declarator::Declarator;
use super::enums::enumeration;
use super::parser::Parser;
use crate::built_in::Scalar;
use crate::declarations::model::{Body, Definition, Id, Member, Type};
use crate::declarations::text::{Basis, Cursor, Result};

impl<'a> Parser<'a> {
    /// Reads a use or a definition, from its keyword on.
    pub fn tagged(&mut self, cursor: &mut Cursor<'_, 'a>, doc: Option<&'a str>) -> Result<Id> {
        let start = cursor.clone();
        let (keyword, mut attributes) = (cursor.expect_name()?, Attributes::default());
        self.attributes(cursor, &mut attributes)?;
        let tag = cursor.eat_name();
        let name = tag.map(|tag| tag.text);
        let known = name.and_then(|name| self.tags.get(name).copied());
        let new = Definition { keyword: keyword.text, name, doc: None, body: Body::Incomplete };
        let id = known.unwrap_or_else(|| self.types.add(new));
        self.tags.extend(name.map(|name| (name, id)));
        if cursor.peek() != "{" {
            return Ok(id);
        }

        let mut inside = cursor.clone();
        inside.advance();
        cursor.skip_group();
        self.attributes(cursor, &mut attributes)?;
        let body = match keyword.text {
            "enum" => self.enumerators(&mut inside).and_then(|enumerators| {
                Ok(Body::Enum(enumeration(enumerators, attributes.alignment()?, &inside)?))
            }),
            _ => self.members(&mut inside).and_then(|members| {
                let (is_union, alignment) = (keyword.text == "union", attributes.alignment()?);
                self.types
                    .record(members, is_union, alignment, self.pack.limit()?)
                    .map(Body::Record)
            }),
        };
        // Other types may hold the first definition, so it must stay as it is.
        let definition = &mut self.types[id];
        if !matches!(definition.body, Body::Incomplete) || definition.keyword != keyword.text {
            return Err(keyword.problem(format!("`{}` is defined twice", name.unwrap_or_default())));
        }
        (definition.doc, definition.body) = (doc, body.unwrap_or_else(Body::Unreadable));
        if let Some(tag) = tag {
            self.note_definition(id, tag.basis, self.basis_of(cursor.since(&start)));
        }
        Ok(id)
    }

    /// Records what decides a named type: `of_name` that it exists, and `of_body` what it is.
    pub fn note_definition(&mut self, id: Id, of_name: Basis, of_body: Basis) {
        let (ty, name) = (Type::Defined(id), self.types[id].name.unwrap_or_default());
        self.set_basis(name, of_body);
        if self.scalar(&ty) == Some(Scalar::Double) {
            self.with_doubles.insert(name);
        }
        if let Type::Defined(target) = self.types.resolve(&ty)
            && let Body::Enum(definition) = &self.types[*target].body
            && definition.enumerators.iter().any(|it| it.is_fixed)
            && of_name == Basis::Files
        {
            self.enums.push(id);
        }
    }

    fn members(&mut self, cursor: &mut Cursor<'_, 'a>) -> Result<Vec<Member<'a>>> {
        let mut members = Vec::new();
        while !cursor.eat("}") {
            if cursor.eat("_Static_assert") {
                cursor.skip_group();
            } else if cursor.peek() != ";" {
                self.member_line(cursor, &mut members)?;
            }
            cursor.expect(";")?;
        }
        Ok(members)
    }

    /// Reads one declaration of fields, such as `float x, y[2]`.
    fn member_line(
        &mut self,
        cursor: &mut Cursor<'_, 'a>,
        members: &mut Vec<Member<'a>>,
    ) -> Result<()> {
        let base = self.specifiers(cursor)?;
        let is_nameless_record = matches!(base.ty, Type::Defined(id)
            if self.types[id].name.is_none() && self.types[id].keyword != "enum");
        loop {
            let Declarator { name, doc, place, ty, attributes, .. } =
                self.declarator(cursor, &base)?;
            if cursor.peek() == ":" {
                return Err(place.problem("OpenCL C has no bit-fields"));
            }
            if name.is_some() || is_nameless_record {
                members.push(Member { name, doc, place, ty, alignment: attributes.alignment()? });
            }
            if !cursor.eat(",") {
                return Ok(());
            }
        }
    }
}
