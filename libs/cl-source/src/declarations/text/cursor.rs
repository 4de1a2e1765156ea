use super::{Place, Problem, Result, Token};

/// How deep anything may nest: includes, macros' arguments, expressions and types. Each is read by
/// recursion, so this guards the stack.
pub const MAX_DEPTH: usize = 64;

/// The tokens that a parser has yet to read.
#[derive(Clone)]
pub struct Cursor<'t, 'a> {
    pub rest: &'t [Token<'a>],
    /// Where an error about the tokens' end points.
    end: Place<'a>,
    depth: usize,
}

impl<'t, 'a> Cursor<'t, 'a> {
    pub fn new(tokens: &'t [Token<'a>], start: Place<'a>) -> Self {
        Self { rest: tokens, end: tokens.last().map_or(start, |last| last.place), depth: 0 }
    }

    /// The next token's text, which is empty at the end.
    pub fn peek(&self) -> &'a str {
        self.rest.first().map_or("", |token| token.text)
    }

    pub fn place(&self) -> Place<'a> {
        self.rest.first().map_or(self.end, |token| token.place)
    }

    pub fn advance(&mut self) -> Option<&'t Token<'a>> {
        self.rest.split_off_first()
    }

    /// The tokens that were read since `earlier` was cloned.
    pub fn since(&self, earlier: &Self) -> &'t [Token<'a>] {
        &earlier.rest[..earlier.rest.len() - self.rest.len()]
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.peek() == text && self.advance().is_some()
    }

    pub fn eat_name(&mut self) -> Option<&'t Token<'a>> {
        self.rest.first().filter(|token| token.is_name()).and_then(|_| self.advance())
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn expect_name(&mut self) -> Result<&'t Token<'a>> {
        self.eat_name().ok_or_else(|| self.expected("a name"))
    }

    pub fn expect_end(&self) -> Result<()> {
        if self.rest.is_empty() { Ok(()) } else { Err(self.expected("nothing more")) }
    }

    pub fn expected(&self, what: &str) -> Problem {
        self.place().problem(match self.peek() {
            "" => format!("expected {what}"),
            found => format!("expected {what}, found `{found}`"),
        })
    }

    /// Reads the next token, with all up to its partner if it opens a bracket.
    pub fn skip_group(&mut self) {
        let mut depth = 0;
        while let Some(token) = self.advance() {
            depth += token.nesting();
            if depth <= 0 {
                return;
            }
        }
    }

    /// Reads one item of a list, up to its `,` or the list's end, and gives a cursor over that item.
    pub fn item(&mut self) -> Self {
        let start = self.clone();
        while !matches!(self.peek(), "" | "," | ")" | "]" | "}") {
            self.skip_group();
        }
        Self { rest: self.since(&start), end: self.place(), depth: self.depth }
    }

    /// Runs `parse` one level deeper. Every recursion of a parser goes through here, to be bounded.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            let message = format!("this expression or type nests more than {MAX_DEPTH} deep");
            return Err(self.place().problem(message));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }
}
