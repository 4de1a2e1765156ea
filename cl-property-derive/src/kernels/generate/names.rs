//! Rust's names for C's.

use std::collections::{HashMap, HashSet};

use heck::ToUpperCamelCase;
use proc_macro2::{Ident, Span};

/// The keywords of every edition of Rust.
const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum \
    extern false final fn for gen if impl in let loop macro match mod move mut override priv pub ref \
    return static struct trait true try type typeof unsafe unsized use virtual where while yield";

/// The names that cannot be raw identifiers.
const UNUSABLE: [&str; 5] = ["self", "Self", "super", "crate", "_"];

/// The names of one scope. Of two that collide, the later gets a number.
#[derive(Default)]
pub struct Names {
    taken: HashSet<String>,
    last_numbers: HashMap<String, usize>,
    /// The names that the source itself uses, which a numbered name must not take.
    wanted: HashSet<String>,
}

impl Names {
    /// Gives each of `names` an identifier, in a scope that already has `reserved`.
    pub fn assign(reserved: &[&str], names: impl Iterator<Item: ToString>) -> (Self, Vec<Ident>) {
        let names = Vec::from_iter(names.map(|name| name.to_string()));
        let taken = reserved.iter().map(|name| (*name).to_owned()).collect();
        let mut scope = Self { taken, wanted: names.iter().cloned().collect(), ..Self::default() };
        let idents = names.iter().map(|name| scope.claim(name)).collect();
        (scope, idents)
    }

    pub fn claim(&mut self, wish: &str) -> Ident {
        let base = legal(wish);
        let mut name = base.clone();
        while self.taken.contains(&name) || (name != wish && self.wanted.contains(&name)) {
            let number = self.last_numbers.entry(base.clone()).or_insert(1);
            *number += 1;
            name = format!("{base}{number}");
        }
        self.taken.insert(name.clone());
        match KEYWORDS.contains(&name) && KEYWORDS.split(' ').any(|word| word == name) {
            true => Ident::new_raw(&name, Span::call_site()),
            false => Ident::new(&name, Span::call_site()),
        }
    }
}

pub fn camel(name: &str) -> String {
    name.to_upper_camel_case()
}

fn legal(wish: &str) -> String {
    let name = wish.replace(|letter| !unicode_ident::is_xid_continue(letter), "_");
    let can_start = name.starts_with(|letter| letter == '_' || unicode_ident::is_xid_start(letter));
    let name = if can_start { name } else { format!("_{name}") };
    if UNUSABLE.contains(&&*name) { name + "_" } else { name }
}
