//! Cuts the stream of tokens into declarations, and drops functions' bodies and initialisers.

use std::mem;

use crate::declarations::text::{Kind, Place, Result, Token};

/// A top-level declaration, without its `;` or its body.
pub struct Declaration<'a> {
    pub tokens: Vec<Token<'a>>,
    pub has_body: bool,
}

#[derive(Default, PartialEq)]
enum Within {
    #[default]
    Declaration,
    /// After `struct` and the like, where a `{` starts no function's body.
    Tag,
    Initialiser,
    Body,
}

#[derive(Default)]
pub struct Splitter<'a> {
    tokens: Vec<Token<'a>>,
    within: Within,
    depth: isize,
    outermost_bracket: Option<Place<'a>>,
}

impl<'a> Splitter<'a> {
    /// Gives the declaration that this token ends.
    pub fn push(&mut self, token: Token<'a>) -> Result<Option<Declaration<'a>>> {
        if token.kind == Kind::Pack && (self.tokens.is_empty() || self.within == Within::Body) {
            return Ok(Some(Declaration { tokens: vec![token], has_body: false }));
        }
        if self.depth == 0 {
            self.outermost_bracket = Some(token.place);
            let follows_attribute = self.tokens.last().is_some_and(|last| is_attribute(last.text));
            match (token.text, &self.within) {
                (";", _) => return Ok(Some(self.take(false))),
                (")" | "]" | "}", _) => {
                    return Err(token.problem(format!("this `{}` closes nothing", token.text)));
                }
                ("=", _) | (_, Within::Initialiser) => self.within = Within::Initialiser,
                ("struct" | "union" | "enum", _) => self.within = Within::Tag,
                ("{", Within::Declaration) => self.within = Within::Body,
                ("{" | "(", _) if !follows_attribute => self.within = Within::Declaration,
                _ => {}
            }
        }
        self.depth += token.nesting();
        match self.within {
            Within::Declaration | Within::Tag => self.tokens.push(token),
            Within::Body if self.depth == 0 => return Ok(Some(self.take(true))),
            Within::Body | Within::Initialiser => {}
        }
        Ok(None)
    }

    fn take(&mut self, has_body: bool) -> Declaration<'a> {
        self.within = Within::Declaration;
        Declaration { tokens: mem::take(&mut self.tokens), has_body }
    }

    pub fn finish(self) -> Result<()> {
        match (self.outermost_bracket, self.tokens.last()) {
            (Some(place), _) if self.depth > 0 => {
                Err(place.problem("a bracket here is never closed"))
            }
            (_, Some(last)) => Err(last.problem(format!("expected `;` after `{}`", last.text))),
            _ => Ok(()),
        }
    }
}

pub fn is_attribute(word: &str) -> bool {
    matches!(word, "__attribute__" | "__attribute")
}
