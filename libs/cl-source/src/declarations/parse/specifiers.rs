//! The words before a declaration's names, such as `global const unsigned int`.

use super::attributes::Attributes;
use super::parser::Parser;
use crate::built_in::IMAGE_TYPES;
use crate::declarations::model::{Body, Number, Space, Type};
use crate::declarations::text::{Cursor, Problem, Result};

pub struct Specifiers<'a> {
    pub ty: Type<'a>,
    pub space: Space,
    pub attributes: Attributes,
    pub doc: Option<&'a str>,
    pub is_of_parameter: bool,
}

impl<'a> Parser<'a> {
    pub fn specifiers(&mut self, cursor: &mut Cursor<'_, 'a>) -> Result<Specifiers<'a>> {
        let (mut ty, mut space, mut attributes, mut doc) =
            (None, None, Attributes::default(), None);
        let (mut integer_words, mut is_pipe, place) = (Vec::new(), false, cursor.place());
        loop {
            doc = doc.or(cursor.rest.first().and_then(|token| token.doc));
            self.attributes(cursor, &mut attributes)?;
            let (word, has_type) = (cursor.peek(), ty.is_some() || !integer_words.is_empty());
            match word {
                _ if qualifier(word, &mut space) => {}
                "signed" | "unsigned" | "char" | "short" | "int" | "long" if ty.is_none() => {
                    integer_words.push(word);
                }
                "_Alignas" => {
                    cursor.nested(|cursor| self.align_as(cursor, &mut attributes))?;
                    continue;
                }
                _ if has_type => break,
                "pipe" => is_pipe = true,
                "struct" | "union" | "enum" => {
                    ty = Some(Type::Defined(cursor.nested(|cursor| self.tagged(cursor, doc))?));
                    continue;
                }
                _ => ty = Some(self.named_type(word).ok_or_else(|| self.unknown_type(cursor))?),
            }
            cursor.advance();
        }
        let unknown =
            || place.problem(format!("`{}` is not a type of OpenCL C", integer_words.join(" ")));
        let ty = ty.or_else(|| integer(&integer_words).map(Type::Number)).ok_or_else(unknown)?;
        if let Type::Defined(id) = ty
            && let Body::Alias { space: inherited, .. } = self.types[id].body
        {
            space = space.or(inherited);
        }
        let ty = if is_pipe { Type::Pipe(Box::new(ty)) } else { ty };
        Ok(Specifiers { ty, space, attributes, doc, is_of_parameter: false })
    }

    pub fn starts_type(&self, word: &str) -> bool {
        matches!(word, "signed" | "unsigned" | "struct" | "union" | "enum" | "const")
            || self.typedefs.contains_key(word)
            || built_in(word).is_some()
    }

    fn named_type(&self, name: &'a str) -> Option<Type<'a>> {
        self.typedefs.get(name).map(|id| Type::Defined(*id)).or_else(|| built_in(name))
    }

    fn unknown_type(&self, cursor: &Cursor<'_, 'a>) -> Problem {
        match cursor.rest.first().filter(|token| token.is_name()) {
            Some(name) => self.unread.get(name.text).cloned().unwrap_or_else(|| {
                let cure = "if it is a macro, give it in `define(...)`";
                name.problem(format!("`{}` is not a known type: {cure}", name.text))
            }),
            None => cursor.expected("a type"),
        }
    }
}

/// Whether the word only qualifies a type. Notes an address space.
pub fn qualifier(word: &str, space: &mut Space) -> bool {
    match word.strip_prefix("__").unwrap_or(word) {
        "global" => *space = Some("global"),
        "constant" => *space = Some("constant"),
        "local" => *space = Some("local"),
        "private" | "register" | "read_only" | "write_only" | "read_write" => {}
        "const" | "const__" | "volatile" | "volatile__" | "restrict" | "restrict__" => {}
        "typedef" | "static" | "extern" | "inline" | "inline__" | "kernel" | "extension__" => {}
        _ => return false,
    }
    true
}

fn built_in(name: &str) -> Option<Type<'_>> {
    Some(match name {
        "void" => Type::Void,
        "sampler_t" => Type::Sampler,
        "size_t" | "ptrdiff_t" | "intptr_t" | "uintptr_t" | "event_t" | "clk_event_t"
        | "queue_t" => Type::Unportable(name),
        _ if IMAGE_TYPES.contains(&name) => Type::Image(name),
        _ => Type::Number(Number::named(name)?),
    })
}

/// The type of words such as `unsigned long int`.
fn integer(words: &[&str]) -> Option<Number<'static>> {
    let widths = words.iter().copied().filter(|word| matches!(*word, "char" | "short" | "long"));
    let [signed, unsigned] = match Vec::from_iter(widths)[..] {
        ["char"] if words.contains(&"signed") => ["signed char", "uchar"],
        ["char"] => ["char", "uchar"],
        ["short"] => ["short", "ushort"],
        [] => ["int", "uint"],
        ["long"] => ["long", "ulong"],
        _ => return None,
    };
    Number::named(if words.contains(&"unsigned") { unsigned } else { signed })
}
