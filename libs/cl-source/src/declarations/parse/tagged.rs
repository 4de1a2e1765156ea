//! Structs, unions and enums.

use super::attributes::Attributes;
use super::declarator::Declarator;
use super::parser::Parser;
use crate::built_in::Scalar;
use crate::declarations::constant::{Integer, evaluate};
use crate::declarations::model::{Alignment, Body, Definition, Enum, Enumerator, Id, Member, Type};
use crate::declarations::text::{Cursor, Result};

impl<'a> Parser<'a> {
    /// Reads a use or a definition, from its keyword on.
    pub fn tagged(&mut self, cursor: &mut Cursor<'_, 'a>, doc: Option<&'a str>) -> Result<Id> {
        let (keyword, mut attributes) = (cursor.expect_name()?, Attributes::default());
        self.attributes(cursor, &mut attributes)?;
        let name = cursor.eat_name().map(|name| name.text);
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
                self.types.record(members, is_union, alignment, self.pack.limit).map(Body::Record)
            }),
        };
        // Other types may hold the first definition, so it must stay as it is.
        let definition = &mut self.types[id];
        if !matches!(definition.body, Body::Incomplete) || definition.keyword != keyword.text {
            return Err(keyword.problem(format!("`{}` is defined twice", name.unwrap_or_default())));
        }
        (definition.doc, definition.body) = (doc, body.unwrap_or_else(Body::Unreadable));
        Ok(id)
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

    fn enumerators(&mut self, cursor: &mut Cursor<'_, 'a>) -> Result<Vec<Enumerator<'a>>> {
        let mut enumerators = Vec::<Enumerator<'a>>::new();
        while !cursor.eat("}") {
            let (start, name) = (cursor.clone(), cursor.expect_name()?);
            self.attributes(cursor, &mut Attributes::default())?;
            let value = match cursor.eat("=") {
                true => evaluate(cursor, self)?.value,
                false => enumerators.last().map_or(0, |last| last.value + 1),
            };
            let integer = Integer::fitting(value)
                .ok_or_else(|| name.problem("the enumerator's value has over 64 bits"))?;
            self.enumerators.insert(name.text, integer);
            let doc = cursor.since(&start).iter().find_map(|token| token.doc);
            enumerators.push(Enumerator { name: name.text, doc, value });
            if cursor.peek() != "}" {
                cursor.expect(",")?;
            }
        }
        Ok(enumerators)
    }
}

/// Chooses the first integer that holds every value: from `int` up, or if packed from `char` up.
fn enumeration<'a>(
    enumerators: Vec<Enumerator<'a>>,
    alignment: Alignment,
    end: &Cursor<'_, 'a>,
) -> Result<Enum<'a>> {
    if alignment.at_least.is_some() {
        return Err(end.place().problem("`aligned` is not understood on an enum"));
    }
    let mut integers = Scalar::ALL.into_iter().filter(|scalar| !scalar.is_float());
    let integer = integers.find(|integer| {
        let wrap =
            |value| Integer::new(value, integer.size() as u32 * 8, integer.is_signed_integer());
        (alignment.is_packed || integer.size() >= 4)
            && enumerators.iter().all(|it| wrap(it.value).value == it.value)
    });
    let integer =
        integer.ok_or_else(|| end.place().problem("no integer holds this enum's values"))?;
    Ok(Enum { enumerators, integer })
}
