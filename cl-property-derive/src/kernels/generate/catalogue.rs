//! The types that the kernels reach, and what Rust calls each.

use std::collections::{HashMap, HashSet};

use cl_source::built_in::Scalar;
use cl_source::declarations::{Body, Id, Kernel, Number, Type, Types};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

use super::names::{Names, camel};
use crate::kernels::args::OwnType;

pub struct Catalogue<'c, 'a> {
    pub types: &'c Types<'a>,
    pub own_types: &'c [OwnType],
    /// One entry for each item of `mod types`.
    pub entries: Vec<Entry<'a>>,
    /// Each C name that was reached, with its type.
    pub by_name: HashMap<&'a str, Type<'a>>,
    /// The Rust name of each entry, by its index.
    idents: HashMap<usize, Ident>,
    entry_of: HashMap<Id, usize>,
    inside_packed: HashSet<Id>,
}

/// A definition, with the typedef that only repeats or gives its name.
pub struct Entry<'a> {
    pub id: Id,
    pub c_names: Vec<&'a str>,
    pub doc: Option<&'a str>,
    name: String,
}

impl<'c, 'a> Catalogue<'c, 'a> {
    pub fn new(kernels: &[Kernel<'a>], types: &'c Types<'a>, own_types: &'c [OwnType]) -> Self {
        let (entries, by_name, idents, entry_of, inside_packed) = Default::default();
        let mut all = Self { types, own_types, entries, by_name, idents, entry_of, inside_packed };
        for parameter in kernels.iter().flat_map(|kernel| &kernel.parameters) {
            parameter.passed.data().inspect(|ty| all.reach(ty, parameter.name, false));
        }
        // A name from the source goes before one that we made up.
        let mut order = Vec::from_iter(0..all.entries.len());
        order.sort_by_key(|index| all.entries[*index].c_names.is_empty());
        let (_, idents) = Names::assign(&[], order.iter().map(|index| &all.entries[*index].name));
        all.idents = order.into_iter().zip(idents).collect();
        all
    }

    /// `hint` names a type that has no name.
    fn reach(&mut self, ty: &Type<'a>, hint: &str, is_in_packed: bool) {
        let id = match ty {
            Type::Defined(id) => *id,
            Type::Array(item, _) => return self.reach(item, hint, is_in_packed),
            Type::Number(number) => {
                let scalar = Number::named(number.scalar_name());
                return self.by_name.extend(
                    [*number].into_iter().chain(scalar).map(|it| (it.name, Type::Number(it))),
                );
            }
            _ => return,
        };
        let is_new = !self.entry_of.contains_key(&id);
        let is_newly_packed = is_in_packed && self.inside_packed.insert(id);
        if !is_new && !is_newly_packed {
            return;
        }
        let definition = &self.types[id];
        let name = camel(definition.name.unwrap_or(hint));
        let mut shared = None;
        match &definition.body {
            Body::Alias { target, .. } => {
                self.reach(target, &format!("{name}_item"), is_in_packed);
                shared = self.entry_to_share(target, &name);
            }
            Body::Record(record) => {
                let outer = definition.name.unwrap_or(hint.trim_end_matches("_item"));
                for field in &record.fields {
                    let hint = format!("{outer}_{}", field.name.unwrap_or("anonymous"));
                    self.reach(&field.ty, &hint, is_in_packed || record.is_packed);
                }
            }
            _ => {}
        }
        if is_new {
            let index = shared.unwrap_or_else(|| {
                let (c_names, doc, name) = Default::default();
                self.entries.push(Entry { id, c_names, doc, name });
                self.entries.len() - 1
            });
            let entry = &mut self.entries[index];
            entry.c_names.extend(definition.name);
            (entry.name, entry.doc) = (name, entry.doc.or(definition.doc));
            self.entry_of.insert(id, index);
            self.by_name.extend(definition.name.map(|name| (name, ty.clone())));
        }
    }

    fn entry_to_share(&self, target: &Type<'a>, name: &str) -> Option<usize> {
        let Type::Defined(id) = target else { return None };
        let index = self.entry_of[id];
        (self.entries[index].c_names.is_empty() || self.entries[index].name == name)
            .then_some(index)
    }

    pub fn ident(&self, id: Id) -> &Ident {
        &self.idents[&self.entry_of[&id]]
    }

    /// Rust lets no packed type hold one that has `repr(align)`.
    pub fn is_inside_packed(&self, id: Id) -> bool {
        self.inside_packed.contains(&id)
    }

    /// The user's type for a C name, as `mod __own` has it.
    pub fn own(&self, name: &str) -> Option<TokenStream> {
        let alias = format_ident!("Own{}", self.own_types.iter().position(|own| own.name == name)?);
        Some(quote!(__own::#alias))
    }

    /// The Rust type of data.
    pub fn rust(&self, ty: &Type<'a>) -> TokenStream {
        let array = |item, length| {
            let length = Literal::u64_unsuffixed(length);
            quote!([#item; #length])
        };
        match ty {
            Type::Array(item, length) => array(self.rust(item), *length),
            Type::Defined(id) => {
                let name = self.ident(*id);
                quote!(types::#name)
            }
            Type::Number(number) => self.own(number.name).unwrap_or_else(|| {
                let scalar = self
                    .own(number.scalar_name())
                    .unwrap_or_else(|| primitive(number.numeric.scalar));
                match number.numeric.stored_lanes() {
                    1 => scalar,
                    lanes => array(scalar, lanes as u64),
                }
            }),
            _ => quote!(()),
        }
    }
}

pub fn primitive(scalar: Scalar) -> TokenStream {
    let name = format_ident!("{}", scalar.rust_name());
    quote!(#name)
}
