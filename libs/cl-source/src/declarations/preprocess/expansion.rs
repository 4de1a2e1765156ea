//! Replaces macros in a stream of tokens, and scans the result again.

use std::rc::Rc;
use std::{mem, slice, vec};

use super::definition::Macro;
use super::macros::Macros;
use super::substitution::Substitution;
use crate::declarations::text::{Basis, Kind, MAX_DEPTH, Result, Token};

/// Where tokens come from. A file changes the macros as it is read.
pub trait Input<'a> {
    fn read(&mut self, macros: &mut Macros<'a>) -> Result<Option<Token<'a>>>;
}

impl<'a> Input<'a> for slice::Iter<'_, Token<'a>> {
    fn read(&mut self, _: &mut Macros<'a>) -> Result<Option<Token<'a>>> {
        Ok(self.next().copied())
    }
}

/// Expands a directive's operands. What follows `defined` stays as it is.
pub fn expand_operands<'a>(
    macros: &mut Macros<'a>,
    tokens: &[Token<'a>],
) -> Result<Vec<Token<'a>>> {
    let (mut input, mut output) = (tokens.iter(), Vec::<Token<'a>>::new());
    let mut expansion = Expansion::new(macros, &mut input);
    loop {
        let next = match &output[..] {
            [.., last] if last.text == "defined" => expansion.next_unexpanded()?,
            [.., word, last] if (word.text, last.text) == ("defined", "(") => {
                expansion.next_unexpanded()?
            }
            _ => expansion.next()?,
        };
        let Some(token) = next else { return Ok(output) };
        output.push(token);
    }
}

pub struct Expansion<'e, 'a> {
    pub macros: &'e mut Macros<'a>,
    input: &'e mut dyn Input<'a>,
    /// The macros that are being scanned, innermost last, with the rest of their tokens.
    open: Vec<(Rc<Macro<'a>>, vec::IntoIter<Token<'a>>)>,
    /// The token that was read to see whether a `(` follows a name.
    put_back: Option<Token<'a>>,
    /// The space, the doc comment and the gap before a macro, which go to the next token.
    carried: (bool, Option<&'a str>, Basis),
    /// How deep this expansion is nested in the arguments of other macros.
    depth: usize,
}

impl<'e, 'a> Expansion<'e, 'a> {
    pub fn new(macros: &'e mut Macros<'a>, input: &'e mut dyn Input<'a>) -> Self {
        Self {
            macros,
            input,
            open: Vec::new(),
            put_back: None,
            carried: Default::default(),
            depth: 0,
        }
    }

    pub fn next(&mut self) -> Result<Option<Token<'a>>> {
        while let Some(mut token) = self.next_unexpanded()? {
            let (follows_space, doc, gap) = mem::take(&mut self.carried);
            token.follows_space |= follows_space;
            (token.doc, token.gap) = (doc.or(token.doc), gap.max(token.gap));
            if !matches!(token.kind, Kind::Name) {
                return Ok(Some(token));
            }
            let Some(definition) = self.macros.get(token.text) else {
                if self.macros.missed.contains(token.text) {
                    token.basis = token.basis.max(Basis::Guess);
                }
                return Ok(Some(self.built_in(token)));
            };
            if definition.is_expanding.get() {
                return Ok(Some(Token { kind: Kind::SpentName, ..token }));
            }
            token.basis = token.basis.max(definition.basis.get());
            self.macros.consult(token.basis);
            if !self.open_macro(token, definition)? {
                return Ok(Some(token));
            }
            // A macro that is empty here may have tokens in another build.
            self.carried = (token.follows_space, token.doc, token.gap.max(token.basis));
        }
        Ok(None)
    }

    fn next_unexpanded(&mut self) -> Result<Option<Token<'a>>> {
        if self.put_back.is_some() {
            return Ok(self.put_back.take());
        }
        while let Some((definition, tokens)) = self.open.last_mut() {
            if let Some(token) = tokens.next() {
                return Ok(Some(token));
            }
            definition.is_expanding.set(false);
            self.open.pop();
        }
        self.input.read(self.macros)
    }

    fn built_in(&mut self, token: Token<'a>) -> Token<'a> {
        let logged =
            || self.macros.device.as_ref().map_or(token.place, |it| it.logged(token.place));
        let (kind, text) = match token.text {
            "__LINE__" => (Kind::Number, logged().line.to_string()),
            "__COUNTER__" => (Kind::Number, self.macros.count().to_string()),
            "__FILE__" => {
                // The name has no folder, so that `#include __FILE__` finds the file.
                let name = logged().file.rsplit(['/', '\\']).next().unwrap_or_default();
                (Kind::Quoted, format!("\"{name}\""))
            }
            _ => return token,
        };
        // The driver counts in another text than ours.
        self.macros.consult(Basis::Guess);
        Token { kind, text: self.macros.arena.alloc_str(&text), basis: Basis::Guess, ..token }
    }

    /// False if the macro takes arguments, and none follow.
    fn open_macro(&mut self, name: Token<'a>, definition: Rc<Macro<'a>>) -> Result<bool> {
        if self.depth == 0 && self.open.is_empty() {
            self.macros.start_use(name);
        }
        let mut arguments = Vec::new();
        if let Some(parameters) = &definition.parameters {
            let next = self.next_unexpanded()?;
            if next.is_none_or(|next| next.text != "(") {
                self.put_back = next;
                return Ok(false);
            }
            arguments = self.arguments(name, parameters.len(), definition.is_variadic)?;
        }
        let depth = self.depth + 1;
        let expand = |macros: &mut Macros<'a>, argument: &[Token<'a>]| {
            if depth > MAX_DEPTH {
                return Err(name.problem(format!("macros nest more than {MAX_DEPTH} deep")));
            }
            let mut input = argument.iter();
            let mut inner = Expansion::new(macros, &mut input);
            inner.depth = depth;
            std::iter::from_fn(|| inner.next().transpose()).collect()
        };
        let (macros, place) = (&mut *self.macros, name.place);
        let (arguments, expand) = (&arguments, &expand);
        let mut tokens =
            Substitution { macros, definition: &definition, arguments, expand, place }.run()?;
        tokens.iter_mut().for_each(|token| token.basis = token.basis.max(name.basis));
        definition.is_expanding.set(true);
        self.open.push((definition, tokens.into_iter()));
        Ok(true)
    }

    /// Reads up to the `)`, and gives exactly `count` arguments.
    fn arguments(
        &mut self,
        name: Token<'a>,
        count: usize,
        is_variadic: bool,
    ) -> Result<Vec<Vec<Token<'a>>>> {
        let wrong = |how: &str| name.problem(format!("the macro `{}` {how}", name.text));
        let (mut arguments, mut current, mut depth) = (Vec::new(), Vec::new(), 0);
        loop {
            let mut token = self.next_unexpanded()?.ok_or_else(|| wrong("lacks its `)`"))?;
            self.macros.spend(1)?;
            match token.text.as_bytes() {
                b")" if depth == 0 => break,
                b"," if depth == 0 && !(is_variadic && arguments.len() + 1 == count) => {
                    arguments.push(mem::take(&mut current));
                    continue;
                }
                b"(" => depth += 1,
                b")" => depth -= 1,
                _ if !self.open.is_empty() && self.is_expanding(&token) => {
                    token.kind = Kind::SpentName
                }
                _ => {}
            }
            current.push(token);
        }
        if count > 0 || !arguments.is_empty() || !current.is_empty() {
            arguments.push(current);
        }
        if is_variadic && arguments.len() + 1 == count {
            arguments.push(Vec::new());
        }
        match arguments.len() {
            given if given == count => Ok(arguments),
            given => Err(wrong(&format!("takes {count} arguments and was given {given}"))),
        }
    }

    fn is_expanding(&self, token: &Token<'a>) -> bool {
        token.is_name() && self.macros.get(token.text).is_some_and(|it| it.is_expanding.get())
    }
}

/// An expansion that has failed leaves its macros usable.
impl Drop for Expansion<'_, '_> {
    fn drop(&mut self) {
        self.open.iter().for_each(|(definition, _)| definition.is_expanding.set(false));
    }
}
