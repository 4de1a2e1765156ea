//! A macro's body, with the arguments of one use put in.

use super::definition::Macro;
use super::macros::Macros;
use crate::declarations::text::{Kind, Place, Result, Token, lex, spell};

/// Expands the macros in an argument.
pub type Expand<'e, 'a> = &'e dyn Fn(&mut Macros<'a>, &[Token<'a>]) -> Result<Vec<Token<'a>>>;

pub struct Substitution<'s, 'a> {
    pub macros: &'s mut Macros<'a>,
    pub definition: &'s Macro<'a>,
    pub arguments: &'s [Vec<Token<'a>>],
    pub expand: Expand<'s, 'a>,
    /// Where the macro is used, which is where its tokens are said to be.
    pub place: Place<'a>,
}

impl<'a> Substitution<'_, 'a> {
    pub fn run(mut self) -> Result<Vec<Token<'a>>> {
        let mut expanded = vec![None; self.arguments.len()];
        let mut output: Vec<Token<'a>> = Vec::new();
        // Whether a `##` comes before this piece of the body, and has a token to its left.
        let (mut follows_paste, mut has_left) = (false, false);
        let mut rest =
            self.definition.body(self.arguments.last().is_some_and(|last| !last.is_empty()));
        while let Some(token) = rest.split_off_first() {
            if token.text == "##" {
                follows_paste = true;
                continue;
            }
            let (start, next) = (output.len(), rest.first());
            match self.parameter(token) {
                Some(index) if follows_paste && self.is_comma_trick(index, output.last()) => {
                    output.truncate(start - usize::from(self.arguments[index].is_empty()));
                    output.extend(&self.arguments[index]);
                    has_left = false;
                }
                Some(index) if follows_paste || next.is_some_and(|next| next.text == "##") => {
                    output.extend(&self.arguments[index]);
                }
                Some(index) => output.extend(match &mut expanded[index] {
                    Some(tokens) => &*tokens,
                    slot => &*slot.insert((self.expand)(self.macros, &self.arguments[index])?),
                }),
                None => {
                    match next.filter(|_| token.text == "#").and_then(|next| self.parameter(next)) {
                        Some(index) => {
                            output.push(self.stringify(token, index)?);
                            rest = &rest[1..];
                        }
                        None => output.push(Token { place: self.place, ..*token }),
                    }
                }
            }
            let added = output.len().saturating_sub(start);
            self.macros.spend(added + 1)?;
            if added > 0 {
                output[start].follows_space = token.follows_space;
                if follows_paste && has_left {
                    let right = output.remove(start);
                    output[start - 1] = self.paste(output[start - 1], right)?;
                }
            }
            (has_left, follows_paste) = (added > 0 || (follows_paste && has_left), false);
        }
        Ok(output)
    }

    fn parameter(&self, token: &Token<'a>) -> Option<usize> {
        let parameters = self.definition.parameters.as_ref().filter(|_| token.is_name())?;
        parameters.iter().position(|name| *name == token.text)
    }

    /// GNU's `, ## __VA_ARGS__`, which drops the comma if nothing follows it.
    fn is_comma_trick(&self, index: usize, left: Option<&Token<'a>>) -> bool {
        self.definition.is_variadic
            && index + 1 == self.arguments.len()
            && left.is_some_and(|left| left.text == ",")
    }

    fn stringify(&mut self, hash: &Token<'a>, index: usize) -> Result<Token<'a>> {
        self.arguments[index].iter().try_for_each(|token| self.macros.expect_spelling(token))?;
        let text = spell(&self.arguments[index]).replace('\\', "\\\\").replace('"', "\\\"");
        self.macros.spend(text.len())?;
        let text = self.macros.arena.alloc_str(&format!("\"{text}\""));
        Ok(Token { kind: Kind::Quoted, text, place: self.place, ..*hash })
    }

    fn paste(&mut self, left: Token<'a>, right: Token<'a>) -> Result<Token<'a>> {
        [left, right].iter().try_for_each(|token| self.macros.expect_spelling(token))?;
        let text = [left.text, right.text].concat();
        self.macros.spend(text.len())?;
        let lines = lex(&text, self.place.file, self.macros.arena).unwrap_or_default();
        match lines.first().map(|line| &line.tokens[..]) {
            Some(&[Token { kind, text, .. }]) => {
                Ok(Token { kind, text, basis: left.basis.max(right.basis), ..left })
            }
            _ => Err(self.place.problem(format!("`##` makes `{text}`, which is not one token"))),
        }
    }
}
