//! All the variants as one generic module, and how Rust spells its types.

use std::collections::BTreeSet;

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};
use syn::Result;

use super::catalogue::{Catalogue, Parts};
use super::generics::{Generic, merge};
use super::names::{Names, camel};
use super::rust_type::RustType;
use super::shape::require_one_shape;
use crate::kernels::args::KernelsArgs;
use crate::kernels::variants::Variant;

/// The generics that something depends on, by their indices.
pub type Uses = BTreeSet<usize>;

pub struct Merged<'m, 'a> {
    pub args: &'m KernelsArgs,
    pub variants: &'m [Variant<'a>],
    /// One for each variant. All have the same entries, so the first gives the names.
    pub catalogues: Vec<Catalogue<'m, 'a>>,
    pub generics: Vec<Generic<'m>>,
    /// The name of each kernel's struct.
    pub kernel_names: Vec<Ident>,
    /// What each entry is made of, and which generics those parts depend on.
    pub items: Vec<(Parts, Uses)>,
}

impl<'m, 'a> Merged<'m, 'a> {
    pub fn new(args: &'m KernelsArgs, variants: &'m [Variant<'a>]) -> Result<Self> {
        let catalogues = Vec::from_iter(variants.iter().map(|it| Catalogue::new(it, &args.types)));
        let traits = args.generics.iter().map(|generic| camel(&generic.name.to_string()));
        let structs = variants[0].kernels.iter().map(|kernel| camel(kernel.name));
        let (_, mut bounds) = Names::assign(&["Kernels"], traits.chain(structs));
        let kernel_names = bounds.split_off(args.generics.len());
        let generics =
            bounds.into_iter().enumerate().map(|(index, it)| Generic::new(args, index, it));
        let generics = generics.collect::<Result<_>>()?;
        require_one_shape(args, variants, &catalogues)?;

        let mut all =
            Self { args, variants, catalogues, generics, kernel_names, items: Vec::new() };
        for index in 0..all.catalogues[0].entries.len() {
            let each = Vec::from_iter(all.catalogues.iter().map(|it| it.parts(index)));
            let merged = |list: fn(&Parts) -> &[RustType]| {
                let one = |at: usize| all.merge(each.iter().map(|parts| list(parts)[at].clone()));
                Vec::from_iter((0..list(&each[0]).len()).map(one))
            };
            let parts = Parts { members: merged(|it| &it.members), bytes: merged(|it| &it.bytes) };
            let uses =
                parts.members.iter().chain(&parts.bytes).flat_map(|it| all.uses(it)).collect();
            all.items.push((parts, uses));
        }
        Ok(all)
    }

    /// The one type that stands for a type of each variant.
    pub fn merge(&self, each: impl Iterator<Item = RustType>) -> RustType {
        let choices = Vec::from_iter(self.variants.iter().map(|variant| &*variant.choice));
        merge(&Vec::from_iter(each), &self.generics, &choices)
    }

    pub fn uses(&self, ty: &RustType) -> Uses {
        match ty {
            RustType::Primitive(_) | RustType::Own(_) => Uses::new(),
            RustType::Array(item, _) => self.uses(item),
            RustType::Item(index) => self.items[*index].1.clone(),
            RustType::Parameter(index) => Uses::from([*index]),
            RustType::Choice(index, each) => {
                each.iter().flat_map(|it| self.uses(it)).chain([*index]).collect()
            }
        }
    }

    /// The `reqd_work_group_size` of a kernel, if it is the same constant in every variant.
    pub fn group_size(&self, kernel: usize) -> Option<[usize; 3]> {
        let mut each = self.variants.iter().map(|variant| variant.kernels[kernel].group_size);
        let first = each.next()??;
        each.all(|it| it == Some(first)).then(|| first.map(|size| size as usize))
    }

    pub fn all_generics(&self) -> Uses {
        (0..self.generics.len()).collect()
    }

    /// The type's path, which means the same in the module and in `mod types`.
    pub fn spell(&self, ty: &RustType) -> TokenStream {
        match ty {
            RustType::Primitive(name) => {
                let name = format_ident!("{name}");
                quote!(#name)
            }
            RustType::Own(index) => {
                let alias = format_ident!("Own{index}");
                quote!(__own::#alias)
            }
            RustType::Array(item, length) => {
                let (item, length) = (self.spell(item), Literal::u64_unsuffixed(*length));
                quote!([#item; #length])
            }
            RustType::Item(index) => {
                let (name, letters) =
                    (self.catalogues[0].ident(*index), self.letters(&self.items[*index].1));
                quote!(types::#name<#letters>)
            }
            RustType::Parameter(index) => {
                let letter = &self.generics[*index].letter;
                quote!(#letter)
            }
            RustType::Choice(index, each) => {
                let Generic { letter, bound, .. } = &self.generics[*index];
                let each = each.iter().map(|it| self.spell(it));
                quote!(<#letter as __generic::sealed::#bound>::__Choose<#(#each),*>)
            }
        }
    }

    /// The type parameters where they are used, such as `T, U,`.
    pub fn letters(&self, uses: &Uses) -> TokenStream {
        let letters = uses.iter().map(|index| &self.generics[*index].letter);
        quote!(#(#letters,)*)
    }

    /// The type parameters where they are declared, such as `T: Real, U: Index,`.
    pub fn bounded(&self, uses: &Uses) -> TokenStream {
        let each = uses.iter().map(|index| &self.generics[*index]);
        each.map(|Generic { letter, bound, .. }| quote!(#letter: __generic::#bound,)).collect()
    }

    /// The types that the parameters have in one variant, such as `f32, i64,`.
    pub fn chosen(&self, uses: &Uses, variant: &Variant<'_>) -> TokenStream {
        let types = uses.iter().map(|&it| self.spell(&self.generics[it].types[variant.choice[it]]));
        quote!(#(#types,)*)
    }
}
