//! `mod types`: a `Pod` for each struct, union, enum and typedef.

use cl_source::declarations::{Body, Enum, Record};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;

use super::catalogue::{Catalogue, Parts};
use super::docs::{docs, either};
use super::merged::Merged;
use super::names::Names;
use super::rust_type::RustType;

/// An error about a missing field shows this name, so the name says what to do.
const PADDING: &str = "_padding_use_new_or_default";

pub fn item(merged: &Merged<'_, '_>, index: usize) -> TokenStream {
    let (catalogue, (parts, uses)) = (&merged.catalogues[0], &merged.items[index]);
    let (entry, definition) = (&catalogue.entries[index], catalogue.definition(index));
    let c_name = definition.spelling().or(entry.c_names.first().map(|name| (*name).to_owned()));
    let ours = match c_name {
        Some(c_name) => format!("`{c_name}` in OpenCL C."),
        None => format!("A nameless `{}` in OpenCL C.", definition.keyword),
    };
    let (docs, name, runtime) =
        (docs(entry.doc, &ours), catalogue.ident(index), &merged.args.runtime);
    let (bounded, letters) = (merged.bounded(uses), merged.letters(uses));
    let own = merged.spell(&RustType::Item(index));
    let data = Data { merged, index, name, parts, bounded: &bounded, own: &own };
    let item = match &definition.body {
        _ if new_type_size(catalogue, index).is_none() => {
            let target = parts.members.iter().map(|ty| merged.spell(ty));
            return quote!(#(#docs pub type #name<#letters> = #target;)*);
        }
        Body::Enum(it) => data.enumeration(it),
        _ if definition.keyword == "union" => data.union(&letters),
        _ => data.structure(),
    };
    // SAFETY of the impls: each field is `Pod`, and the fields' sizes add up to the device's size,
    // which the module asserts to be the type's in every variant. So the type has no padding.
    quote! {
        #docs
        #[derive(::core::clone::Clone, ::core::marker::Copy)]
        #item
        unsafe impl<#bounded> #runtime::bytemuck::Zeroable for #own {}
        unsafe impl<#bounded> #runtime::bytemuck::Pod for #own {}
        impl<#bounded> ::core::default::Default for #own {
            fn default() -> Self {
                #runtime::bytemuck::Zeroable::zeroed()
            }
        }
    }
}

/// Statements that fail to compile unless the item has the device's size in every variant.
pub fn size_assertions(merged: &Merged<'_, '_>, index: usize) -> TokenStream {
    let each = merged.variants.iter().zip(&merged.catalogues).filter_map(|(variant, catalogue)| {
        let size = Literal::u64_unsuffixed(new_type_size(catalogue, index)?);
        let (name, chosen) =
            (catalogue.ident(index), merged.chosen(&merged.items[index].1, variant));
        Some(quote!(::core::assert!(::core::mem::size_of::<types::#name<#chosen>>() == #size);))
    });
    each.collect()
}

/// `None` if the item is only an alias in Rust.
fn new_type_size(catalogue: &Catalogue<'_, '_>, index: usize) -> Option<u64> {
    match &catalogue.definition(index).body {
        _ if catalogue.own(index).is_some() => None,
        Body::Record(record) => Some(record.layout.size),
        Body::Enum(it) => Some(it.integer.size() as u64),
        _ => None,
    }
}

struct Data<'d, 'a> {
    merged: &'d Merged<'d, 'a>,
    index: usize,
    name: &'d Ident,
    parts: &'d Parts,
    /// The type parameters with their bounds.
    bounded: &'d TokenStream,
    /// The type with its parameters.
    own: &'d TokenStream,
}

impl<'a> Data<'_, 'a> {
    fn structure(&self) -> TokenStream {
        let (Self { name, bounded, own, .. }, (mut scope, idents)) = (self, self.field_names(&[]));
        let (types, mut fields) = (self.member_types(), TokenStream::new());
        for (position, gap) in self.parts.bytes.iter().enumerate() {
            if *gap != RustType::bytes(0) {
                let (ident, ty) = (scope.claim(PADDING), self.merged.spell(gap));
                fields.extend(quote!(#[doc(hidden)] pub #ident: #ty,));
            }
            if let Some(ident) = idents.get(position) {
                let (docs, ty) = (self.field_docs(position), &types[position]);
                fields.extend(quote!(#docs pub #ident: #ty,));
            }
        }
        let constructor = self.constructor(&idents, &types);

        // A field of a packed struct cannot be borrowed, only copied.
        let is_packed = self.records().any(|record| record.is_packed);
        let read = |from: TokenStream| {
            let field = |it| if is_packed { quote!({ #from.#it }) } else { quote!(#from.#it) };
            Vec::from_iter(idents.iter().map(field))
        };
        let (ours, theirs) = (read(quote!(self)), read(quote!(_other)));
        let debug = self.debug_fields(&idents, &ours);
        // A user's type need not be `PartialEq`. With `for`, a false bound is no error.
        let comparable = (!self.merged.args.types.is_empty())
            .then(|| quote!(where #(for<'any> #types: ::core::cmp::PartialEq),*));
        let repr = if is_packed { quote!(packed) } else { self.align() };
        quote! {
            #[repr(C, #repr)]
            pub struct #name<#bounded> { #fields }
            #constructor
            #debug
            impl<#bounded> ::core::cmp::PartialEq for #own #comparable {
                fn eq(&self, _other: &Self) -> bool {
                    true #(&& #ours == #theirs)*
                }
            }
        }
    }

    fn constructor(&self, idents: &[Ident], types: &[TokenStream]) -> TokenStream {
        let (Self { bounded, own, .. }, catalogue) = (self, &self.merged.catalogues[0]);
        // A parameter is a pattern, so it cannot have the name of a tuple struct or a variant.
        let items =
            Vec::from_iter((0..catalogue.entries.len()).map(|it| catalogue.ident(it).to_string()));
        let taken = items.iter().map(String::as_str).chain(["None", "Some", "Ok", "Err"]);
        let (_, parameters) = self.field_names(&Vec::from_iter(taken));
        let has_padding = self.parts.bytes.iter().any(|gap| *gap != RustType::bytes(0));
        let padding = has_padding.then(|| quote!(..::core::default::Default::default()));
        quote! {
            impl<#bounded> #own {
                /// The struct with these fields, and zeros in any padding.
                #[allow(clippy::too_many_arguments)]
                pub fn new(#(#parameters: #types),*) -> Self {
                    Self { #(#idents: #parameters,)* #padding }
                }
            }
        }
    }

    /// Rust's own unions leave bytes uninitialised, so this is bytes with accessors.
    fn union(&self, letters: &TokenStream) -> TokenStream {
        let (Self { name, bounded, own, .. }, (mut scope, getters)) = (self, self.field_names(&[]));
        let runtime = &self.merged.args.runtime;
        let members = self.c_names().into_iter().zip(&getters).zip(self.member_types());
        let accessors = members.enumerate().map(|(position, ((c_name, getter), ty))| {
            let [from, set] = ["from", "set"].map(|verb| scope.claim(&format!("{verb}_{c_name}")));
            let (docs, size) = (self.field_docs(position), quote!(::core::mem::size_of::<#ty>()));
            quote! {
                #docs
                pub fn #getter(&self) -> #ty {
                    #runtime::bytemuck::pod_read_unaligned(&#runtime::bytemuck::bytes_of(self)[..#size])
                }
                /// Overwrites this member's bytes, and keeps the rest.
                pub fn #set(&mut self, value: #ty) {
                    #runtime::bytemuck::bytes_of_mut(self)[..#size].copy_from_slice(#runtime::bytemuck::bytes_of(&value));
                }
                /// This member, followed by zeros.
                pub fn #from(value: #ty) -> Self {
                    let mut all: Self = ::core::default::Default::default();
                    all.#set(value);
                    all
                }
            }
        });
        let values = Vec::from_iter(getters.iter().map(|getter| quote!(Self::#getter(self))));
        let (debug, align) = (self.debug_fields(&getters, &values), self.align());
        let bytes = self.merged.spell(&self.parts.bytes[0]);
        quote! {
            #[repr(C, #align)]
            pub struct #name<#bounded>(#bytes, ::core::marker::PhantomData<(#letters)>);
            impl<#bounded> #own { #(#accessors)* }
            #debug
            impl<#bounded> ::core::cmp::PartialEq for #own {
                fn eq(&self, other: &Self) -> bool {
                    #runtime::bytemuck::bytes_of(self) == #runtime::bytemuck::bytes_of(other)
                }
            }
            impl<#bounded> ::core::cmp::Eq for #own {}
        }
    }

    /// A kernel may store any number in an enum, which one of Rust's could not hold.
    fn enumeration(&self, definition: &Enum<'a>) -> TokenStream {
        let (name, enumerators) = (self.name, self.merged.catalogues[0].enumerators(self.index));
        let integer = self.merged.spell(&RustType::Primitive(definition.integer.rust_name()));
        let labels = Vec::from_iter(enumerators.iter().map(|it| it.name));
        let (_, idents) = Names::assign(&[], labels.iter());
        let values = enumerators.iter().map(|it| Literal::i128_unsuffixed(it.value));
        let docs = enumerators.iter().map(|it| docs(it.doc, &format!("The value {}.", it.value)));
        let label = name.to_string();
        quote! {
            #[derive(::core::cmp::PartialEq, ::core::cmp::Eq, ::core::hash::Hash)]
            #[repr(transparent)]
            pub struct #name(pub #integer);
            impl #name { #(#docs pub const #idents: Self = Self(#values);)* }
            impl ::core::fmt::Debug for #name {
                fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    #(if *self == Self::#idents { return f.write_str(#labels); })*
                    f.debug_tuple(#label).field(&self.0).finish()
                }
            }
        }
    }

    /// The struct or the union in each variant.
    fn records(&self) -> impl Iterator<Item = &Record<'a>> {
        self.merged.catalogues.iter().filter_map(|it| match &it.definition(self.index).body {
            Body::Record(record) => Some(record),
            _ => None,
        })
    }

    fn c_names(&self) -> Vec<&'a str> {
        let fields = self.records().take(1).flat_map(|record| &record.fields);
        fields.map(|field| field.name.unwrap_or("anonymous")).collect()
    }

    fn field_names(&self, reserved: &[&str]) -> (Names, Vec<Ident>) {
        Names::assign(reserved, self.c_names().into_iter())
    }

    fn member_types(&self) -> Vec<TokenStream> {
        self.parts.members.iter().map(|ty| self.merged.spell(ty)).collect()
    }

    /// An attribute cannot depend on a type parameter, so a generic type gets its least alignment.
    fn align(&self) -> TokenStream {
        let is_inside_packed =
            self.merged.catalogues.iter().any(|it| it.is_inside_packed(self.index));
        let least =
            self.records().map(|record| record.layout.align).min().filter(|_| !is_inside_packed);
        least.map(Literal::u64_unsuffixed).map(|align| quote!(align(#align))).unwrap_or_default()
    }

    fn field_docs(&self, position: usize) -> TokenStream {
        let fields = Vec::from_iter(self.records().map(|record| &record.fields[position]));
        let each = fields.iter().zip(&self.merged.catalogues);
        let each = each
            .map(|(field, it)| format!("`{}` at byte {}", it.types.spell(&field.ty), field.offset));
        docs(fields[0].doc, &format!("{}.", either(each)))
    }

    fn debug_fields(&self, idents: &[Ident], values: &[TokenStream]) -> TokenStream {
        let (Self { bounded, own, .. }, label) = (self, self.name.to_string());
        let labels = idents.iter().map(|ident| syn::ext::IdentExt::unraw(ident).to_string());
        quote! {
            impl<#bounded> ::core::fmt::Debug for #own {
                fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    f.debug_struct(#label)#(.field(#labels, &#values))*.finish()
                }
            }
        }
    }
}
