//! The types that one variant gives to Rust, and what Rust calls each.

use std::collections::{HashMap, HashSet};

use cl_source::declarations::{Body, Definition, Enumerator, Id, Number, Type, Types};
use proc_macro2::Ident;

use super::names::{Names, camel};
use super::rust_type::RustType;
use crate::kernels::args::OwnType;
use crate::kernels::variants::Variant;

pub struct Catalogue<'c, 'a> {
    pub types: &'c Types<'a>,
    pub own_types: &'c [OwnType],
    /// One entry for each item of `mod types`, after the entries of its parts.
    pub entries: Vec<Entry<'a>>,
    /// How many of the first entries the kernels reach. The rest are enums.
    pub reached: usize,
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

/// The types that an entry is made of.
#[derive(Default)]
pub struct Parts {
    /// The type of each field, or the target of an alias.
    pub members: Vec<RustType>,
    /// A struct's padding before each field and after the last, or all the bytes of a union.
    pub bytes: Vec<RustType>,
}

impl<'c, 'a> Catalogue<'c, 'a> {
    pub fn new(variant: &'c Variant<'a>, own_types: &'c [OwnType]) -> Self {
        let (types, (entries, reached, by_name, idents, entry_of, inside_packed)) =
            (&variant.types, Default::default());
        let mut all =
            Self { types, own_types, entries, reached, by_name, idents, entry_of, inside_packed };
        for parameter in variant.kernels.iter().flat_map(|kernel| &kernel.parameters) {
            parameter.passed.data().inspect(|ty| all.reach(ty, parameter.name, false));
        }
        all.reached = all.entries.len();
        variant.enums.iter().for_each(|id| all.reach(&Type::Defined(*id), "", false));
        // What the kernels need goes first, and there a name from the source before one that we made up.
        let mut order = Vec::from_iter(0..all.entries.len());
        order.sort_by_key(|index| (*index >= all.reached, all.entries[*index].c_names.is_empty()));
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

    pub fn ident(&self, index: usize) -> &Ident {
        &self.idents[&index]
    }

    pub fn definition(&self, index: usize) -> &'c Definition<'a> {
        &self.types[self.entries[index].id]
    }

    /// Rust lets no packed type hold one that has `repr(align)`.
    pub fn is_inside_packed(&self, index: usize) -> bool {
        self.inside_packed.contains(&self.entries[index].id)
    }

    /// The user's type for an entry.
    pub fn own(&self, index: usize) -> Option<RustType> {
        self.entries[index].c_names.iter().find_map(|name| RustType::own(name, self.own_types))
    }

    /// The enumerators that Rust gets. Unless a kernel needs the enum, a later `-D` may change the others.
    pub fn enumerators(&self, index: usize) -> Vec<&'c Enumerator<'a>> {
        let Body::Enum(definition) = &self.definition(index).body else { return Vec::new() };
        definition.enumerators.iter().filter(|it| it.is_fixed || index < self.reached).collect()
    }

    pub fn parts(&self, index: usize) -> Parts {
        let definition = self.definition(index);
        let alias = |target| Parts { members: vec![target], bytes: Vec::new() };
        let record = match (self.own(index), &definition.body) {
            (Some(own), _) => return alias(own),
            (_, Body::Alias { target, .. }) => return alias(self.rust(target)),
            (_, Body::Record(record)) => record,
            _ => return Parts::default(),
        };
        let (fields, size) = (&record.fields, record.layout.size);
        let bytes = if definition.keyword == "union" {
            vec![RustType::bytes(size)]
        } else {
            let ends = [0].into_iter().chain(fields.iter().map(|it| it.offset + it.size));
            let starts = fields.iter().map(|it| it.offset).chain([size]);
            ends.zip(starts).map(|(end, start)| RustType::bytes(start - end)).collect()
        };
        Parts { members: fields.iter().map(|it| self.rust(&it.ty)).collect(), bytes }
    }

    /// The Rust type of data.
    pub fn rust(&self, ty: &Type<'a>) -> RustType {
        match ty {
            Type::Array(item, length) => RustType::Array(Box::new(self.rust(item)), *length),
            Type::Defined(id) => RustType::Item(self.entry_of[id]),
            Type::Number(number) => RustType::number(*number, self.own_types),
            _ => RustType::bytes(0),
        }
    }
}
