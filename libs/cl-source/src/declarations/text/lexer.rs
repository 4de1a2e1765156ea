//! Splits text into lines of preprocessing tokens.

use std::ops::Range;

use super::comment::DocComment;
use super::{Arena, Kind, Place, Result, Token};
use crate::lines::join_continued;

/// A logical line, which a backslash or a comment can carry over several rows of the file.
#[derive(Debug)]
pub struct Line<'a> {
    pub tokens: Vec<Token<'a>>,
    /// The rows of the file that the line spans, counted from 0.
    pub rows: Range<usize>,
}

impl<'a> Line<'a> {
    /// The directive's name and operands, if the line starts with `#`.
    pub fn directive(&self) -> Option<(&'a str, &[Token<'a>])> {
        match &self.tokens[..] {
            [hash, name, operands @ ..] if hash.text == "#" => Some((name.text, operands)),
            [hash] if hash.text == "#" => Some(("", &[])),
            _ => None,
        }
    }
}

/// The lines that have tokens.
pub fn lex<'a>(text: &str, file: &'a str, arena: &'a Arena) -> Result<Vec<Line<'a>>> {
    let (joined, row_ends) = join_continued(text.as_bytes());
    let text = arena.alloc_str(&String::from_utf8_lossy(&joined));
    let (lines, tokens, doc) = Default::default();
    Lexer { text, file, arena, row_ends, row: 0, lines, tokens, doc }.run()
}

struct Lexer<'a> {
    /// The file with its continued rows joined, and a newline at its end.
    text: &'a str,
    file: &'a str,
    arena: &'a Arena,
    row_ends: Vec<usize>,
    row: usize,
    lines: Vec<Line<'a>>,
    tokens: Vec<Token<'a>>,
    /// The doc comment for the next token.
    doc: Option<String>,
}

impl<'a> Lexer<'a> {
    fn run(mut self) -> Result<Vec<Line<'a>>> {
        let bytes = self.text.as_bytes();
        let (mut at, mut first_row, mut follows_space) = (0, 0, true);
        while at < bytes.len() {
            while self.row_ends[self.row] <= at {
                self.row += 1;
            }
            let (rest, place) = (&bytes[at..], Place { file: self.file, line: self.row + 1 });
            let length = match rest {
                [b' ' | b'\t' | 0x0b | 0x0c, ..] => 1,
                [b'\n', ..] => {
                    self.end_line(first_row..self.row + 1);
                    first_row = self.row + 1;
                    1
                }
                [b'/', b'/' | b'*', ..] => self.comment(&self.text[at..], place)?,
                _ => {
                    let (kind, length) = measure(rest);
                    let text = &self.text[at..at + length];
                    let doc = self.doc.take().map(|doc| self.arena.alloc_str(&doc));
                    let (basis, gap) = Default::default();
                    self.tokens.push(Token { kind, text, place, follows_space, doc, basis, gap });
                    (at, follows_space) = (at + length, false);
                    continue;
                }
            };
            (at, follows_space) = (at + length, true);
        }
        Ok(self.lines)
    }

    fn end_line(&mut self, rows: Range<usize>) {
        if !self.tokens.is_empty() {
            self.lines.push(Line { tokens: std::mem::take(&mut self.tokens), rows });
        }
    }

    /// Reads the comment that `rest` starts with, and returns its length.
    fn comment(&mut self, rest: &str, place: Place<'_>) -> Result<usize> {
        let is_block = rest.starts_with("/*");
        let end = if is_block { rest[2..].find("*/").map(|end| end + 4) } else { rest.find('\n') };
        let length = end.ok_or_else(|| place.problem("this comment never ends"))?;
        match (DocComment::parse(&rest[..length]), &mut self.doc) {
            (Some(DocComment { text, looks_back: true }), _) => self.document_last(&text),
            (Some(comment), Some(earlier)) if !is_block => earlier.extend(["\n", &comment.text]),
            (Some(comment), doc) => *doc = Some(comment.text),
            (None, _) => {}
        }
        Ok(length)
    }

    fn document_last(&mut self, text: &str) {
        let line = match self.lines.last_mut() {
            Some(line) if self.tokens.is_empty() => &mut line.tokens,
            _ => &mut self.tokens,
        };
        // The comment goes to a token of the declaration, and not to the punctuation after it.
        let mut last_few = line.iter_mut().rev().take(4);
        if let Some(token) = last_few.find(|token| !matches!(token.text, "," | ";" | ")" | "{")) {
            let earlier = token.doc.filter(|doc| doc.len() < 4096).unwrap_or_default();
            token.doc = Some(self.arena.alloc_str(&format!("{earlier}\n{text}")));
        }
    }
}

/// The kind and the length of the first token. A newline follows it somewhere.
fn measure(rest: &[u8]) -> (Kind, usize) {
    let mut end = 1;
    match rest {
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            while is_in_name(rest[end])
                || matches!(
                    rest[end - 1..=end],
                    [_, b'.'] | [b'e' | b'E' | b'p' | b'P', b'+' | b'-']
                )
            {
                end += 1;
            }
            (Kind::Number, end)
        }
        [first, ..] if is_in_name(*first) => {
            (Kind::Name, rest.iter().take_while(|byte| is_in_name(**byte)).count())
        }
        [quote @ (b'"' | b'\''), ..] => {
            while rest[end] != *quote && rest[end] != b'\n' {
                end += if rest[end] == b'\\' && rest[end + 1] != b'\n' { 2 } else { 1 };
            }
            // Prose under `#if 0` may have a lone quote, which takes the rest of its line.
            if rest[end] == *quote { (Kind::Quoted, end + 1) } else { (Kind::Symbol, end) }
        }
        [b'.', b'.', b'.', ..] | [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] => {
            (Kind::Symbol, 3)
        }
        [b'-', b'>', ..] => (Kind::Symbol, 2),
        [first @ (b'+' | b'-' | b'<' | b'>' | b'&' | b'|' | b'#'), second, ..]
            if first == second =>
        {
            (Kind::Symbol, 2)
        }
        [first, b'=', ..] if b"+-*/%<>=!&|^".contains(first) => (Kind::Symbol, 2),
        _ => (Kind::Symbol, 1),
    }
}

fn is_in_name(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' | 0x80..)
}
