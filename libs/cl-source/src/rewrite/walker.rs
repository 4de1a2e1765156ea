//! Reads the source once, and notes the edits as it goes. Other modules add the grammar.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::edits::{Edits, Span, Text};
use super::program::{self, Hooked, Needs, Shown};
use super::scope::{Scope, Variable};
use super::types::Type;
use crate::declarations::text::{Cursor, Place, Problem, Result, Token};

/// Twice clang's own limit on brackets, since a statement or an operator counts here too.
const MAX_DEPTH: usize = 512;

pub struct Walker<'t, 'a> {
    pub text: &'t Text<'a>,
    pub cursor: Cursor<'t, 'a>,
    pub scope: Scope<'a>,
    pub functions: HashMap<&'a str, Function>,
    pub shown: Shown,
    /// The expression of each access and the share of its bytes that it uses, by the access's number.
    pub accesses: Vec<(Span, program::Share)>,
    pub variables: Vec<program::Variable>,
    /// The number of each of `variables`, by the address of its declaration. The declaration is kept,
    /// so that no other gets its address.
    pub numbers: HashMap<*const Variable<'a>, (usize, Rc<Variable<'a>>)>,
    pub body: Body<'a>,
    depth: usize,
}

/// What a call needs to know of all the functions that have one name.
#[derive(Default)]
pub struct Function {
    pub signatures: Vec<Signature>,
    pub is_kernel: bool,
    pub is_overloadable: bool,
    /// Whether the functions take `__hook`. This is known once their bodies have been read.
    pub has_hooks: Option<bool>,
    /// Whether every call passes a barrier.
    pub has_barrier: bool,
}

#[derive(Clone)]
pub struct Signature {
    /// Whether each parameter is a pointer.
    pub pointers: Vec<bool>,
    pub result: Type,
}

/// What has been found in the function that is being read.
#[derive(Default)]
pub struct Body<'a> {
    pub edits: Edits,
    /// The declarations to add at the function's start, where no jump can skip them.
    pub additions: Vec<String>,
    /// The names whose address may be taken. A pointer of such a name can change behind our back.
    pub exposed: HashSet<&'a str>,
    pub callees: HashSet<&'a str>,
    pub needs: Needs,
    pub hooked: Vec<Hooked>,
    pub flow: Flow,
    pub is_kernel: bool,
    pub returns_pointer: bool,
    /// Whether the expression is an operand of `sizeof` or the like, and is left as it is.
    pub is_unevaluated: bool,
}

/// The positions of the latest tokens that decide where a group's work-items are sure to meet. Each is 0
/// if there is none.
#[derive(Clone, Copy, Default)]
pub struct Flow {
    /// A barrier that is in no branch of an `if` or a `switch` that has ended.
    pub barrier: usize,
    /// A `return` or a `goto`.
    pub exit: usize,
    /// A `break` or a `continue` that is in no loop that has ended.
    pub skip: usize,
}

impl<'t, 'a> Walker<'t, 'a> {
    pub fn new(text: &'t Text<'a>, start: Place<'a>, shown: Shown) -> Self {
        let (functions, accesses, variables, numbers, body) = Default::default();
        let (cursor, scope) = (Cursor::new(&text.tokens, start), Scope::new());
        Self { text, cursor, scope, functions, shown, accesses, variables, numbers, body, depth: 0 }
    }

    /// The index of the next token.
    pub fn position(&self) -> usize {
        self.text.tokens.len() - self.cursor.rest.len()
    }

    pub fn seek(&mut self, position: usize) {
        self.cursor.rest = &self.text.tokens[position..];
    }

    pub fn since(&self, start: usize) -> Span {
        start..self.position()
    }

    /// The token this many after the next.
    pub fn ahead(&self, count: usize) -> Option<&'t Token<'a>> {
        self.cursor.rest.get(count)
    }

    pub fn is_ahead(&self, count: usize, text: &str) -> bool {
        self.ahead(count).is_some_and(|token| token.text == text)
    }

    /// Runs `read` one level deeper. Every recursion goes through here, to be bounded.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(self.cursor.place().problem(format!("this nests over {MAX_DEPTH} deep")));
        }
        self.depth += 1;
        let outcome = read(self);
        self.depth -= 1;
        outcome
    }

    /// Runs `read` on an expression that is never evaluated.
    pub fn unevaluated<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = std::mem::replace(&mut self.body.is_unevaluated, true);
        let outcome = read(self);
        self.body.is_unevaluated = outer;
        outcome
    }

    pub fn wrap(&mut self, span: &Span, before: &str, after: &str) {
        if !self.body.is_unevaluated {
            self.body.edits.wrap(span, before, after);
        }
    }

    pub fn replace(&mut self, index: usize, text: impl Into<String>) {
        if !self.body.is_unevaluated {
            self.body.edits.replace(index, text);
        }
    }

    /// Adds a variable to the function, and gives its name.
    pub fn temporary(&mut self, ty: &str, value: &str) -> String {
        let name = format!("__hook_{}", self.body.additions.len());
        self.body.additions.push(format!("{ty} {name} = {value};"));
        name
    }

    /// The value of an expression that is only a whole number, perhaps in brackets.
    pub fn literal(&self, span: &Span) -> Option<u64> {
        let mut words = self.text.tokens[span.clone()].iter().map(|token| token.text);
        let number = words.find(|word| *word != "(")?.trim_end_matches(['u', 'U', 'l', 'L']);
        words.all(|word| word == ")").then_some(())?;
        match number.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).ok(),
            None => u64::from_str_radix(number, if number.starts_with('0') { 8 } else { 10 }).ok(),
        }
    }

    /// The error for something at `span` that the rewriter does not follow.
    pub fn cannot_follow(&self, span: &Span, what: impl std::fmt::Display) -> Problem {
        self.text.tokens[span.start].problem(format!("{what} cannot be followed"))
    }
}
