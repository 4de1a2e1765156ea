//! The declarations of a file: typedefs and kernels. Any other is read only for the types it defines.

use super::declarator::Declarator;
use super::parser::Parser;
use super::splitter::{Declaration, is_attribute};
use crate::declarations::model::{Body, Definition, Kernel, Parameter, Passed, Type};
use crate::declarations::text::{Cursor, Kind, Result, spell};

/// A kernel of the source. Its name is known even if its signature cannot be read.
#[derive(Debug)]
pub struct Found<'a> {
    /// The kernel's name.
    pub name: &'a str,
    /// The signature, or why it cannot be read.
    pub kernel: Result<Kernel<'a>>,
}

impl<'a> Parser<'a> {
    pub fn declaration(&mut self, declaration: &Declaration<'a>) -> Result<Option<Found<'a>>> {
        let Declaration { tokens, has_body, .. } = declaration;
        let Some(first) = tokens.first() else { return Ok(None) };
        let mut cursor = Cursor::new(tokens, first.place);
        let outline = declaration.outline();
        let has = |words: &[&str]| outline.iter().any(|token| words.contains(&token.text));
        if first.kind == Kind::Pack {
            self.pack.obey(first)?;
        } else if *has_body && has(&["kernel", "__kernel"]) {
            let call =
                outline.windows(2).rfind(|pair| pair[1].text == "(" && !is_attribute(pair[0].text));
            let name = call.map_or(first, |pair| pair[0]).text;
            return Ok(Some(Found { name, kernel: self.kernel(&mut cursor) }));
        } else if has(&["typedef"]) {
            if let Err(problem) = self.typedef(&mut cursor) {
                for token in tokens.iter().filter(|token| token.is_name()) {
                    self.unread.entry(token.text).or_insert_with(|| problem.clone());
                }
            }
        } else if has(&["struct", "union", "enum"]) {
            // A definition keeps its own problem, and the rest is the driver's to judge.
            let _ = self.specifiers(&mut cursor);
        }
        Ok(None)
    }

    fn typedef(&mut self, cursor: &mut Cursor<'_, 'a>) -> Result<()> {
        let base = self.specifiers(cursor)?;
        while !cursor.rest.is_empty() {
            let (name, Declarator { ty, space, doc, attributes, .. }) =
                self.named_declarator(cursor, &base)?;
            let body = Body::Alias { target: ty, space, align: attributes.alignment()?.at_least };
            if !cursor.eat(",") {
                cursor.expect_end()?;
            }
            // C lets a typedef be repeated.
            let define =
                || self.types.add(Definition { keyword: "typedef", name: Some(name), doc, body });
            self.typedefs.entry(name).or_insert_with(define);
        }
        Ok(())
    }

    fn kernel(&mut self, cursor: &mut Cursor<'_, 'a>) -> Result<Kernel<'a>> {
        let (doc, name) = (self.specifiers(cursor)?.doc, cursor.expect_name()?);
        cursor.expect("(")?;
        if matches!(cursor.rest, [void, end, ..] if (void.text, end.text) == ("void", ")")) {
            cursor.advance();
        }
        let mut parameters = Vec::new();
        while !cursor.eat(")") {
            if !parameters.is_empty() {
                cursor.expect(",")?;
            }
            parameters.push(self.parameter(cursor)?);
        }
        Ok(Kernel { name: name.text, doc, place: name.place, parameters })
    }

    fn parameter(&mut self, cursor: &mut Cursor<'_, 'a>) -> Result<Parameter<'a>> {
        let (start, base) = (cursor.clone(), self.specifiers(cursor)?);
        let (name, it) = self.named_declarator(cursor, &base)?;
        it.attributes.alignment()?;
        let passed = match self.types.resolve(&it.ty) {
            Type::Array(item, _) => {
                Passed::new(&Type::Pointer(item.clone(), it.space), &self.types, it.place)
            }
            _ => Passed::new(&it.ty, &self.types, it.place),
        }?;
        let declaration = spell(cursor.since(&start));
        Ok(Parameter { name, doc: it.doc, declaration, ty: it.ty, passed })
    }
}
