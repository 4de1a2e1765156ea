//! Changes to a list of tokens, which are made as the tokens are printed.

use std::collections::HashMap;
use std::ops::Range;

use crate::declarations::text::Token;

/// Consecutive tokens, by their indices.
pub type Span = Range<usize>;

#[derive(Default)]
struct Edit {
    before: String,
    instead: Option<String>,
    after: String,
}

#[derive(Default)]
pub struct Edits(HashMap<usize, Edit>);

impl Edits {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Puts text around the span, and around all that was put there earlier.
    pub fn wrap(&mut self, span: &Span, before: &str, after: &str) {
        self.0.entry(span.start).or_default().before.insert_str(0, before);
        self.0.entry(span.end - 1).or_default().after.push_str(after);
    }

    pub fn replace(&mut self, index: usize, text: impl Into<String>) {
        self.0.entry(index).or_default().instead = Some(text.into());
    }
}

/// A preprocessed source.
pub struct Text<'a> {
    pub tokens: Vec<Token<'a>>,
    /// The directives that are left, each with the index of the token that follows it.
    pub directives: Vec<(usize, &'a str)>,
}

impl Text<'_> {
    /// The tokens as they are, on one line.
    pub fn original(&self, span: &Span) -> String {
        Vec::from_iter(self.tokens[span.clone()].iter().map(|token| token.text)).join(" ")
    }

    /// The directives that stand before the token at `index`.
    pub fn directives_at(&self, index: usize) -> String {
        let later = &self.directives[self.directives.partition_point(|(at, _)| *at < index)..];
        later
            .iter()
            .take_while(|(at, _)| *at == index)
            .flat_map(|(_, it)| ["\n", it, "\n"])
            .collect()
    }

    /// The edited tokens, with the directives between them.
    pub fn edited(&self, span: &Span, edits: &Edits) -> String {
        let (mut text, none) = (String::new(), Edit::default());
        for index in span.clone() {
            let (token, edit) = (&self.tokens[index], edits.0.get(&index).unwrap_or(&none));
            if index > span.start {
                text.push(if self.tokens[index - 1].place == token.place { ' ' } else { '\n' });
                text += &self.directives_at(index);
            }
            text.extend([&edit.before, edit.instead.as_deref().unwrap_or(token.text), &edit.after]);
        }
        text
    }
}
