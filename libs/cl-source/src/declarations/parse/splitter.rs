//! Cuts the stream of tokens into declarations, and drops functions' bodies and the lists in initialisers.

use std::mem;

use crate::declarations::text::{Cursor, Kind, Place, Result, Token};

/// A top-level declaration, without its `;` or its body.
pub struct Declaration<'a> {
    pub tokens: Vec<Token<'a>>,
    pub has_body: bool,
    /// Whether the body declares a `static` variable that is no constant.
    has_static_variable: bool,
}

impl<'a> Declaration<'a> {
    /// The tokens before any initialiser that are in no brackets, with each opening bracket.
    pub fn outline(&self) -> Vec<&Token<'a>> {
        let Some(first) = self.tokens.first() else { return Vec::new() };
        let mut cursor = Cursor::new(&self.tokens, first.place);
        let outside = std::iter::from_fn(|| cursor.rest.first().inspect(|_| cursor.skip_group()));
        outside.take_while(|token| token.text != "=").collect()
    }

    /// Whether this declares a variable that outlives a launch, at program scope or in a body.
    pub fn has_lasting_variable(&self) -> bool {
        let mut words = Vec::from_iter(self.outline().iter().map(|token| token.text));
        while let Some(at) = words.iter().position(|word| is_attribute(word)) {
            words.drain(at..words.len().min(at + 2));
        }
        // In `const int* p`, the pointer itself can change.
        let own = words.rsplit(|word| *word == "*").next().unwrap_or_default();
        let is_variable = match words[..] {
            [] | [_] | [.., "{"] | ["struct" | "union" | "enum", _] => false,
            _ => !words.iter().any(|word| ["(", "typedef", "sampler_t"].contains(word)),
        };
        self.has_static_variable || is_variable && !own.iter().any(|word| is_constant(word))
    }
}

pub fn is_constant(word: &str) -> bool {
    matches!(word, "const" | "constant" | "__constant")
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
    /// How many braces of an initialiser are open.
    lists: usize,
    outermost_bracket: Option<Place<'a>>,
    /// Whether the body's current statement has said `static` so far, and whether `const`.
    statement: (bool, bool),
    has_static_variable: bool,
}

impl<'a> Splitter<'a> {
    /// Gives the declaration that this token ends.
    pub fn push(&mut self, token: Token<'a>) -> Result<Option<Declaration<'a>>> {
        if token.kind == Kind::Pack && (self.tokens.is_empty() || self.within == Within::Body) {
            return Ok(Some(Declaration {
                tokens: vec![token],
                has_body: false,
                has_static_variable: false,
            }));
        }
        if self.depth == 0 {
            self.outermost_bracket = Some(token.place);
            let follows_attribute = self.tokens.last().is_some_and(|last| is_attribute(last.text));
            match (token.text, &self.within) {
                (";", _) => {
                    self.tokens
                        .last_mut()
                        .into_iter()
                        .for_each(|it| it.gap = it.gap.max(token.gap));
                    return Ok(Some(self.take(false)));
                }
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
            Within::Body => self.look_for_static(token.text),
            Within::Initialiser => self.keep_outside_lists(token),
        }
        Ok(None)
    }

    /// A list may be a table of megabytes, and is no single number.
    fn keep_outside_lists(&mut self, token: Token<'a>) {
        self.lists = self.lists.saturating_sub(usize::from(token.text == "}"));
        if self.lists == 0 {
            self.tokens.push(token);
        }
        self.lists += usize::from(token.text == "{");
    }

    fn look_for_static(&mut self, word: &str) {
        match word {
            "static" => self.statement.0 = true,
            ";" | "=" => {
                self.has_static_variable |= mem::take(&mut self.statement) == (true, false)
            }
            _ => self.statement.1 |= is_constant(word),
        }
    }

    fn take(&mut self, has_body: bool) -> Declaration<'a> {
        (self.within, self.lists) = (Within::Declaration, 0);
        let has_static_variable = mem::take(&mut self.has_static_variable);
        Declaration { tokens: mem::take(&mut self.tokens), has_body, has_static_variable }
    }

    pub fn finish(self) -> Result<()> {
        match (self.outermost_bracket, self.tokens.last()) {
            (Some(place), _) if self.depth > 0 => {
                Err(place.problem("a bracket here is never closed"))
            }
            // Other words at the end may be a macro that only the device knows.
            (_, Some(last)) if self.tokens.iter().any(|token| is_kernel(token.text)) => {
                Err(last.problem(format!("expected `;` after `{}`", last.text)))
            }
            _ => Ok(()),
        }
    }
}

pub fn is_attribute(word: &str) -> bool {
    matches!(word, "__attribute__" | "__attribute")
}

pub fn is_kernel(word: &str) -> bool {
    matches!(word, "kernel" | "__kernel")
}
