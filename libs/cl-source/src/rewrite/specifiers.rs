//! The words at the start of a declaration.

use super::how::{READS, WRITES};
use super::scope::Symbol;
use super::types::{Qualified, Space, Type};
use super::walker::Walker;
use crate::built_in::{IMAGE_TYPES, Numeric};
use crate::declarations::text::Result;

/// The words that say how a function is linked. A rewritten function gets its own.
pub const LINKAGE: [&str; 6] =
    ["static", "extern", "inline", "__inline", "__inline__", "__forceinline"];

const IGNORED: [&str; 12] = [
    "volatile",
    "__volatile",
    "__volatile__",
    "restrict",
    "__restrict",
    "__restrict__",
    "register",
    "auto",
    "__extension__",
    "_Noreturn",
    "_Nonnull",
    "__generic",
];

/// The built-in types that are no numbers, apart from those whose names end in `_t`.
const OTHER_TYPES: [&str; 8] = [
    "bool",
    "_Bool",
    "signed",
    "unsigned",
    "cl_mem_fence_flags",
    "memory_order",
    "memory_scope",
    "clk_profiling_info",
];

#[derive(Default)]
pub struct Specifiers {
    pub base: Qualified,
    pub is_typedef: bool,
    pub is_static: bool,
    pub is_extern: bool,
    pub is_kernel: bool,
    pub is_overloadable: bool,
    /// Whether a struct, a union or an enum is declared.
    pub has_tag: bool,
    /// The bits of `how` that an image's qualifier allows.
    pub image_access: Option<u32>,
}

/// The type that a word names, if OpenCL C has such a type built in.
fn built_in_type(word: &str) -> Option<Type> {
    const SIZES: [&str; 8] = [
        "size_t",
        "ptrdiff_t",
        "intptr_t",
        "uintptr_t",
        "event_t",
        "sampler_t",
        "clk_event_t",
        "queue_t",
    ];
    let atomic = word.strip_prefix("atomic_");
    match Numeric::named(atomic.unwrap_or(word)) {
        Some(number) => Some(Type::Number(number)),
        None if word == "void" => Some(Type::Void),
        None if IMAGE_TYPES.contains(&word) => Some(Type::Image),
        None => {
            let is_other = OTHER_TYPES.contains(&word) || SIZES.contains(&atomic.unwrap_or(word));
            (is_other || word == "atomic_flag").then_some(Type::Other)
        }
    }
}

impl<'a> Walker<'_, 'a> {
    /// Whether a declaration or a type's name starts this many tokens ahead.
    pub(super) fn is_type_ahead(&self, count: usize) -> bool {
        let Some(token) = self.ahead(count).filter(|token| token.is_name()) else { return false };
        match self.scope.get(token.text) {
            Some(symbol) => matches!(symbol, Symbol::Typedef(_)),
            None => {
                // Two names in a row are a type of the device's own and a variable.
                let next = self.ahead(count + 1).filter(|next| next.is_name());
                (next.is_some() && !matches!(token.text, "sizeof" | "vec_step" | "__extension__"))
                    || is_specifier(token.text)
                    || built_in_type(token.text).is_some()
            }
        }
    }

    pub(super) fn specifiers(&mut self) -> Result<Specifiers> {
        let (mut found, mut has_type) = (Specifiers::default(), false);
        loop {
            found.is_overloadable |= self.attributes().contains(&"overloadable");
            if self.qualifier(&mut found.base) {
                continue;
            }
            let Some(word) = self.ahead(0).filter(|it| it.is_name()).map(|it| it.text) else {
                break;
            };
            let ty = match word.strip_prefix("__").unwrap_or(word) {
                "struct" | "union" | "enum" => {
                    found.has_tag = true;
                    Qualified { ty: self.nested(Self::tagged_type)?, ..Qualified::default() }
                }
                "typeof" | "typeof__" => self.nested(Self::type_of)?,
                "auto_type" => return Err(self.cursor.expected("a type that is written out")),
                bare => {
                    let is_storage = note_storage(word, bare, &mut found);
                    let named = match (self.scope.get(word), built_in_type(word)) {
                        _ if is_storage => None,
                        (Some(Symbol::Typedef(named)), _) if !has_type => Some(named.clone()),
                        (None, Some(ty)) => Some(Qualified { ty, ..Qualified::default() }),
                        (None, None) if !has_type && !self.is_ahead(1, "(") => {
                            Some(Qualified::default())
                        }
                        _ => break,
                    };
                    self.cursor.advance();
                    // In `long int` the first word counts, and in `unsigned char` the second.
                    let is_final = has_type && matches!(found.base.ty, Type::Number(_));
                    let Some(named) = named.filter(|_| !is_final) else { continue };
                    named
                }
            };
            let Qualified { space, is_const, .. } = found.base;
            found.base =
                Qualified { space: space.or(ty.space), is_const: is_const || ty.is_const, ..ty };
            has_type = true;
        }
        Ok(found)
    }

    /// Reads one qualifier, if one is next.
    pub(super) fn qualifier(&mut self, qualified: &mut Qualified) -> bool {
        let word = self.cursor.peek();
        // `generic` is an ordinary name before OpenCL C 2.0.
        let is_generic = word == "generic" && self.ahead(1).is_some_and(|it| it.is_name());
        match Space::named(word) {
            Some(space) => qualified.space = Some(space),
            None if matches!(word, "const" | "__const" | "__const__") => qualified.is_const = true,
            None if is_generic || IGNORED.contains(&word) => {}
            None => return false,
        }
        self.cursor.advance().is_some()
    }

    /// Reads any attributes, and gives their words without underscores around them.
    pub(super) fn attributes(&mut self) -> Vec<&'a str> {
        let start = self.cursor.clone();
        while matches!(self.cursor.peek(), "__attribute__" | "__attribute" | "_Alignas") {
            self.cursor.advance();
            self.cursor.skip_group();
        }
        self.cursor.since(&start).iter().map(|token| token.text.trim_matches('_')).collect()
    }

    fn type_of(&mut self) -> Result<Qualified> {
        self.cursor.advance();
        self.cursor.expect("(")?;
        let ty = match self.is_type_ahead(0) {
            true => self.type_name()?,
            false => {
                Qualified { ty: self.unevaluated(Self::expression)?.ty, ..Qualified::default() }
            }
        };
        self.cursor.expect(")").map(|()| ty)
    }

    fn tagged_type(&mut self) -> Result<Type> {
        let start = self.position();
        let is_enum = self.cursor.advance().is_some_and(|word| word.text == "enum");
        self.attributes();
        let (tag, has_body) = (self.cursor.eat_name().map(|it| it.text), self.is_ahead(0, "{"));
        if is_enum {
            has_body.then(|| self.cursor.skip_group());
            return Ok(Type::Other);
        }
        let index = self.scope.record(tag, has_body);
        if self.cursor.eat("{") {
            let fields = self.fields()?;
            self.attributes();
            let mut words = self.text.tokens[self.since(start)].iter();
            let is_packed = words.any(|word| word.text.trim_matches('_') == "packed")
                || self.text.directives.iter().any(|(_, it)| it.starts_with("#pragma pack"));
            let has_pointers = fields.iter().any(|(_, ty)| self.scope.has_pointers(ty));
            self.scope.records[index] = super::types::Record { fields, is_packed, has_pointers };
        }
        Ok(Type::Record(index))
    }

    fn fields(&mut self) -> Result<Vec<(&'a str, Type)>> {
        let mut fields = Vec::new();
        while !self.cursor.eat("}") {
            let base = self.specifiers()?.base;
            if let (Type::Record(unnamed), ";") = (&base.ty, self.cursor.peek()) {
                fields.extend(self.scope.records[*unnamed].fields.clone());
            }
            while self.cursor.peek() != ";" {
                let field = self.declarator(&base)?;
                fields.push((self.name_of(&field)?.text, field.declared.ty));
                if !self.cursor.eat(",") {
                    break;
                }
            }
            self.cursor.expect(";")?;
        }
        Ok(fields)
    }
}

/// Notes a word that belongs to the declaration and not to its type. Says whether `word` is one.
fn note_storage(word: &str, bare: &str, found: &mut Specifiers) -> bool {
    match bare {
        "typedef" => found.is_typedef = true,
        "static" => found.is_static = true,
        "extern" => found.is_extern = true,
        "kernel" => found.is_kernel = true,
        "read_only" => found.image_access = Some(READS),
        "write_only" => found.image_access = Some(WRITES),
        "read_write" => found.image_access = Some(READS | WRITES),
        _ => return LINKAGE.contains(&word),
    }
    true
}

fn is_specifier(word: &str) -> bool {
    const WORDS: [&str; 8] =
        ["const", "struct", "union", "enum", "typeof", "__typeof", "__typeof__", "_Alignas"];
    WORDS.contains(&word)
        || Space::named(word).is_some()
        || (IGNORED.contains(&word) && word != "__extension__")
        || note_storage(word, word, &mut Specifiers::default())
}
