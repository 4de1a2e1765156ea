//! What each name stands for.

use std::collections::HashMap;
use std::rc::Rc;

use super::types::{Qualified, Record, Space, Type};
use crate::declarations::text::Token;

#[derive(Clone)]
pub enum Symbol<'a> {
    Typedef(Qualified),
    Variable(Rc<Variable<'a>>),
    /// A struct's or a union's tag, with the index of its record.
    Tag(usize),
}

pub struct Variable<'a> {
    pub name: Token<'a>,
    pub ty: Type,
    pub space: Space,
    /// The name of the variable that holds this pointer's object, if the pointer is followed.
    pub companion: Option<String>,
    /// Whether `sizeof` can measure the variable, which it cannot after `extern int a[];`.
    pub is_complete: bool,
    /// Whether the variable keeps a value from one launch to the next.
    pub is_state: bool,
}

pub struct Scope<'a> {
    /// The names of each block, outermost first. Tags have names of their own, and are marked `true`.
    blocks: Vec<HashMap<(bool, &'a str), Symbol<'a>>>,
    pub records: Vec<Record<'a>>,
}

impl<'a> Scope<'a> {
    pub fn new() -> Self {
        Self { blocks: vec![HashMap::new()], records: Vec::new() }
    }

    pub fn open(&mut self) {
        self.blocks.push(HashMap::new());
    }

    pub fn close(&mut self) {
        self.blocks.pop();
    }

    /// Closes the blocks that an error has left open.
    pub fn close_all(&mut self) {
        self.blocks.truncate(1);
    }

    pub fn declare(&mut self, name: &'a str, symbol: Symbol<'a>) {
        if let Some(block) = self.blocks.last_mut() {
            block.insert((matches!(symbol, Symbol::Tag(_)), name), symbol);
        }
    }

    pub fn get(&self, name: &'a str) -> Option<&Symbol<'a>> {
        self.blocks.iter().rev().find_map(|block| block.get(&(false, name)))
    }

    /// The record with this tag, which is added if there is none. A body makes a new record, unless
    /// the innermost block has declared the tag.
    pub fn record(&mut self, tag: Option<&'a str>, has_body: bool) -> usize {
        let mut blocks = self.blocks.iter().rev().take(if has_body { 1 } else { usize::MAX });
        let known = tag.and_then(|tag| blocks.find_map(|block| block.get(&(true, tag))));
        if let Some(Symbol::Tag(index)) = known {
            return *index;
        }
        let index = self.records.len();
        self.records.push(Record::default());
        tag.into_iter().for_each(|tag| self.declare(tag, Symbol::Tag(index)));
        index
    }

    pub fn has_pointers(&self, ty: &Type) -> bool {
        match ty.innermost().0 {
            Type::Record(index) => self.records[*index].has_pointers,
            other => other.is_pointer(),
        }
    }
}
