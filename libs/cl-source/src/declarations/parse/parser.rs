//! What the declarations so far have defined.

use std::collections::{HashMap, HashSet};

use super::pack::Pack;
use crate::declarations::constant::Operand;
use crate::declarations::model::{Constant, Id, Types};
use crate::declarations::preprocess::Strays;
use crate::declarations::text::{Basis, Problem, Token};

#[derive(Default)]
pub struct Parser<'a> {
    pub types: Types<'a>,
    pub typedefs: HashMap<&'a str, Id>,
    pub tags: HashMap<&'a str, Id>,
    /// The value of each enumerator and `constant` variable.
    pub values: HashMap<&'a str, Operand>,
    /// Each name in a typedef that could not be read, for one of them is what it defines.
    pub unread: HashMap<&'a str, Problem>,
    pub pack: Pack,
    /// The basis of each declared name that the files alone do not decide.
    bases: HashMap<&'a str, Basis>,
    /// The names whose meaning involves a `double`.
    pub with_doubles: HashSet<&'a str>,
    pub constants: Vec<Constant<'a>>,
    /// The tags and typedefs of enums whose names every build has.
    pub enums: Vec<Id>,
    pub strays: Strays,
    /// The stray name at which the last expression has failed.
    pub missed: Option<Basis>,
    /// The first constant that needs a stray name.
    pub stray: Option<Problem>,
}

impl<'a> Parser<'a> {
    pub fn new(strays: Strays) -> Self {
        Self { strays, ..Self::default() }
    }

    /// What decides the meaning of these tokens. A gap before the first is none of theirs.
    pub fn basis_of(&self, tokens: &[Token<'a>]) -> Basis {
        let own = tokens.iter().map(|token| token.basis);
        let gaps = tokens.iter().skip(1).map(|token| token.gap);
        let names = tokens.iter().filter_map(|token| self.bases.get(token.text).copied());
        own.chain(gaps).chain(names).max().unwrap_or_default()
    }

    pub fn set_basis(&mut self, name: &'a str, basis: Basis) {
        if basis > Basis::Files {
            self.bases.insert(name, basis);
        }
    }
}
