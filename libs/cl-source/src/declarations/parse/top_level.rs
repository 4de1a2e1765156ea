//! The declarations of a file: typedefs, constants and kernels. Any other is read only for the types
//! that it defines.

use super::declarator::Declarator;
use super::parser::Parser;
use super::specifiers::Specifiers;
use super::splitter::{Declaration, is_attribute, is_constant, is_kernel};
use crate::declarations::constant::Operand;
use crate::declarations::model::{Body, Definition, Kernel, Parameter, Passed, Type};
use crate::declarations::text::{Basis, Cursor, Kind, Result, Token, spell};

/// A kernel of the source. Its name is known even if its signature cannot be read.
#[derive(Debug)]
pub struct Found<'a> {
    /// The kernel's name.
    pub name: &'a str,
    /// The signature, or why it cannot be read.
    pub kernel: Result<Kernel<'a>>,
}

impl<'a> Parser<'a> {
    pub fn declaration(&mut self, declaration: &Declaration<'a>) -> Option<Found<'a>> {
        let Declaration { tokens, has_body, .. } = declaration;
        let first = tokens.first()?;
        let mut cursor = Cursor::new(tokens, first.place);
        let outline = declaration.outline();
        let has = |is_word: fn(&str) -> bool| outline.iter().any(|token| is_word(token.text));
        let is_constant = has(is_constant) && !has(|word| word == "volatile") && !has_body;
        if first.kind == Kind::Pack {
            self.pack.obey(first);
        } else if *has_body && has(is_kernel) {
            let call =
                outline.windows(2).rfind(|pair| pair[1].text == "(" && !is_attribute(pair[0].text));
            let name = call.map_or(first, |pair| pair[0]);
            return Some(Found { name: name.text, kernel: self.kernel(cursor, name) });
        } else if has(|word| word == "typedef") {
            if let Err(problem) = self.typedef(&mut cursor) {
                for token in tokens.iter().filter(|token| token.is_name()) {
                    self.unread.entry(token.text).or_insert_with(|| problem.clone());
                }
            }
        } else if is_constant || has(|word| matches!(word, "struct" | "union" | "enum")) {
            let start = cursor.clone();
            // A definition keeps its own problem, and the rest is the driver's to judge.
            if let (Ok(base), true) = (self.specifiers(&mut cursor), is_constant) {
                let basis = self.basis_of(cursor.since(&start));
                self.constant_variables(&mut cursor, &base, basis);
            }
        }
        None
    }

    fn typedef(&mut self, cursor: &mut Cursor<'_, 'a>) -> Result<()> {
        let (tokens, base) = (cursor.rest, self.specifiers(cursor)?);
        let basis = self.basis_of(tokens);
        while !cursor.rest.is_empty() {
            let start = cursor.clone();
            let (name, Declarator { ty, space, doc, attributes, .. }) =
                self.named_declarator(cursor, &base)?;
            let of_name = self.basis_of(cursor.since(&start));
            let body = Body::Alias { target: ty, space, align: attributes.alignment()?.at_least };
            if !cursor.eat(",") {
                cursor.expect_end()?;
            }
            // C lets a typedef be repeated.
            if !self.typedefs.contains_key(name) {
                let id =
                    self.types.add(Definition { keyword: "typedef", name: Some(name), doc, body });
                self.typedefs.insert(name, id);
                self.note_definition(id, of_name, basis);
            }
        }
        Ok(())
    }

    /// A kernel returns nothing, so no word before its `name` can change its signature.
    fn kernel(&mut self, mut cursor: Cursor<'_, 'a>, name: &Token<'a>) -> Result<Kernel<'a>> {
        let whole = cursor.clone();
        while cursor.advance().is_some_and(|token| !std::ptr::eq(token, name)) {}
        let doc = cursor.since(&whole).iter().find_map(|token| token.doc);
        let list = cursor.clone();
        cursor.expect("(")?;
        if matches!(cursor.rest, [void, end, ..] if (void.text, end.text) == ("void", ")")) {
            cursor.advance();
        }
        let mut parameters = Vec::new();
        while !cursor.eat(")") {
            if !parameters.is_empty() {
                cursor.expect(",")?;
            }
            parameters.push(self.parameter(&mut cursor)?);
        }
        let list = cursor.since(&list);
        if let Some(stray) = self.strays.problem(self.basis_of(list), name.place) {
            return Err(stray);
        }
        let is_landmark =
            |it: &&Token<'_>| it.text == "," || parameters.iter().any(|own| own.name == it.text);
        let has_guessed_names =
            list.iter().filter(is_landmark).chain([name]).any(|it| it.basis >= Basis::Guess);
        let group_size = self.group_size(whole);
        Ok(Kernel {
            name: name.text,
            doc,
            place: name.place,
            parameters,
            has_guessed_names,
            group_size,
        })
    }

    /// The `reqd_work_group_size` among a kernel's tokens, if the files alone decide it.
    fn group_size(&mut self, mut cursor: Cursor<'_, 'a>) -> Option<[u32; 3]> {
        while cursor.peek().trim_matches('_') != "reqd_work_group_size" {
            cursor.advance()?;
        }
        let mut whole = cursor.clone();
        let basis = self.basis_of(whole.item().rest);
        cursor.advance();
        let [x, y, z] = ["(", ",", ","].map(|separator| {
            cursor.expect(separator).ok()?;
            let size = self.reckon(cursor.item(), basis).ok()?;
            let Operand::Integer(integer) = size.value else { return None };
            u32::try_from(integer.value).ok().filter(|_| size.basis == Basis::Files)
        });
        Some([x?, y?, z?])
    }

    fn parameter(&mut self, cursor: &mut Cursor<'_, 'a>) -> Result<Parameter<'a>> {
        let start = cursor.clone();
        let base = Specifiers { is_of_parameter: true, ..self.specifiers(cursor)? };
        let (name, it) = self.named_declarator(cursor, &base)?;
        it.attributes.alignment()?;
        let passed = match self.types.resolve(&it.ty) {
            Type::Array(item, _) => {
                Passed::new(&Type::Pointer(item.clone(), it.space), &self.types, it.place)
            }
            _ => Passed::new(&it.ty, &self.types, it.place),
        }?;
        let tokens = cursor.since(&start);
        // A branch that was passed over at either end may hold a part of the declaration.
        let ends = tokens.first().into_iter().chain(cursor.rest.first()).map(|token| token.gap);
        let is_guessed = ends.fold(self.basis_of(tokens), Basis::max) >= Basis::Guess;
        Ok(Parameter {
            name,
            doc: it.doc,
            declaration: spell(tokens),
            ty: it.ty,
            passed,
            is_guessed,
        })
    }
}
