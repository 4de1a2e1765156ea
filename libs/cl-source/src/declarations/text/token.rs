use super::{Basis, Place, Problem};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Name,
    /// The name of a macro, met inside its own expansion. Such a name never expands.
    SpentName,
    Number,
    /// A string or a character, with its quotes.
    Quoted,
    Symbol,
    /// A whole `#pragma pack`, as in `pack(push,1)`.
    Pack,
    /// A whole directive that the device's compiler must still see, such as `#pragma unroll`.
    Directive,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub place: Place<'a>,
    pub follows_space: bool,
    /// The doc comment that describes this token's declaration.
    pub doc: Option<&'a str>,
    /// What decides this token.
    pub basis: Basis,
    /// What decides that nothing more stands before this token, such as an `#if` that is not taken.
    pub gap: Basis,
}

impl Token<'_> {
    pub fn is_name(&self) -> bool {
        matches!(self.kind, Kind::Name | Kind::SpentName)
    }

    pub fn problem(&self, message: impl std::fmt::Display) -> Problem {
        self.place.problem(message)
    }

    /// How the token changes the depth of brackets.
    pub fn nesting(&self) -> isize {
        match self.text.as_bytes() {
            [b'(' | b'[' | b'{'] => 1,
            [b')' | b']' | b'}'] => -1,
            _ => 0,
        }
    }
}

/// The tokens on one line, spaced as they were written.
pub fn spell(tokens: &[Token<'_>]) -> String {
    let mut text = String::new();
    for (index, token) in tokens.iter().enumerate() {
        if index > 0 && (token.follows_space || (token.is_name() && tokens[index - 1].is_name())) {
            text.push(' ');
        }
        text.push_str(token.text);
    }
    text
}
