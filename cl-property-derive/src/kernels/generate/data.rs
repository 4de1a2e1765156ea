//! `mod types`: a `Pod` for each struct, union, enum and typedef.

use cl_source::declarations::{Body, Enum, Field, Record};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;

use super::catalogue::{Catalogue, Entry, primitive};
use super::docs::docs;
use super::names::Names;
use crate::runtime::Runtime;

/// The item, and the size that Rust must give it if it is a new type.
pub fn item(
    entry: &Entry<'_>,
    catalogue: &Catalogue<'_, '_>,
    runtime: &Runtime,
) -> (TokenStream, Option<u64>) {
    let (definition, name) = (&catalogue.types[entry.id], catalogue.ident(entry.id));
    let c_name = definition.spelling().or(entry.c_names.first().map(|name| (*name).to_owned()));
    let ours = match c_name {
        Some(c_name) => format!("`{c_name}` in OpenCL C."),
        None => format!("A nameless `{}` in OpenCL C.", definition.keyword),
    };
    let docs = docs(entry.doc, &ours);
    let own = entry.c_names.iter().find_map(|name| catalogue.own(name));
    let data = Data { catalogue, name, may_align: !catalogue.is_inside_packed(entry.id) };
    let alias = |target| (quote!(#docs pub type #name = #target;), None);
    let (item, size) = match (own, &definition.body) {
        (Some(own), _) => return alias(own),
        (_, Body::Alias { target, .. }) => return alias(catalogue.rust(target)),
        (_, Body::Record(it)) if definition.keyword == "union" => {
            (data.union(it, runtime), it.layout.size)
        }
        (_, Body::Record(it)) => (data.structure(it), it.layout.size),
        (_, Body::Enum(it)) => (data.enumeration(it), it.integer.size() as u64),
        (_, Body::Incomplete | Body::Unreadable(_)) => return Default::default(),
    };
    // SAFETY of the impls: each field is `Pod`, and the fields' sizes add up to `size`, which the
    // module asserts to be the type's. So it has no padding.
    let item = quote! {
        #docs
        #[derive(::core::clone::Clone, ::core::marker::Copy)]
        #item
        unsafe impl #runtime::bytemuck::Zeroable for #name {}
        unsafe impl #runtime::bytemuck::Pod for #name {}
        impl ::core::default::Default for #name {
            fn default() -> Self {
                #runtime::bytemuck::Zeroable::zeroed()
            }
        }
    };
    (item, Some(size))
}

struct Data<'d, 'a> {
    catalogue: &'d Catalogue<'d, 'a>,
    name: &'d Ident,
    may_align: bool,
}

impl<'a> Data<'_, 'a> {
    fn structure(&self, record: &Record<'a>) -> TokenStream {
        let (name, (mut scope, idents)) = (self.name, field_names(record));
        let mut gaps = 0;
        let mut padding = |bytes: u64| {
            let (field, length) =
                (scope.claim(&format!("_pad{gaps}")), Literal::u64_unsuffixed(bytes));
            gaps += 1;
            quote!(#[doc(hidden)] pub #field: [u8; #length],)
        };
        let (mut fields, mut end) = (TokenStream::new(), 0);
        for (field, ident) in record.fields.iter().zip(&idents) {
            fields.extend((field.offset > end).then(|| padding(field.offset - end)));
            let (docs, ty) = (self.field_docs(field), self.catalogue.rust(&field.ty));
            fields.extend(quote!(#docs pub #ident: #ty,));
            end = field.offset + field.size;
        }
        fields.extend((record.layout.size > end).then(|| padding(record.layout.size - end)));

        // A field of a packed struct cannot be borrowed, only copied.
        let read = |from: TokenStream| {
            let field =
                |it| if record.is_packed { quote!({ #from.#it }) } else { quote!(#from.#it) };
            Vec::from_iter(idents.iter().map(field))
        };
        let (ours, theirs) = (read(quote!(self)), read(quote!(_other)));
        let (debug, bounds) = (self.debug_fields(&idents, &ours), self.comparable(record));
        let repr = if record.is_packed { quote!(packed) } else { self.align(record) };
        quote! {
            #[repr(C, #repr)]
            pub struct #name { #fields }
            #debug
            impl ::core::cmp::PartialEq for #name #bounds {
                fn eq(&self, _other: &Self) -> bool {
                    true #(&& #ours == #theirs)*
                }
            }
        }
    }

    /// Rust's own unions leave bytes uninitialised, so this is bytes with accessors.
    fn union(&self, record: &Record<'a>, runtime: &Runtime) -> TokenStream {
        let (name, (mut scope, getters)) = (self.name, field_names(record));
        let accessors = record.fields.iter().zip(&getters).map(|(field, getter)| {
            let c_name = field.name.unwrap_or("anonymous");
            let [from, set] = ["from", "set"].map(|verb| scope.claim(&format!("{verb}_{c_name}")));
            let (docs, ty) = (self.field_docs(field), self.catalogue.rust(&field.ty));
            let size = Literal::u64_unsuffixed(field.size);
            quote! {
                #docs
                pub fn #getter(&self) -> #ty {
                    #runtime::bytemuck::pod_read_unaligned(&self.0[..#size])
                }
                /// Overwrites this member's bytes, and keeps the rest.
                pub fn #set(&mut self, value: #ty) {
                    self.0[..#size].copy_from_slice(#runtime::bytemuck::bytes_of(&value));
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
        let (debug, align) = (self.debug_fields(&getters, &values), self.align(record));
        let size = Literal::u64_unsuffixed(record.layout.size);
        quote! {
            #[derive(::core::cmp::PartialEq, ::core::cmp::Eq)]
            #[repr(C, #align)]
            pub struct #name([u8; #size]);
            impl #name { #(#accessors)* }
            #debug
        }
    }

    /// A kernel may store any number in an enum, which one of Rust's could not hold.
    fn enumeration(&self, Enum { enumerators, integer }: &Enum<'a>) -> TokenStream {
        let (name, integer) = (self.name, primitive(*integer));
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

    fn align(&self, record: &Record<'a>) -> TokenStream {
        let align = Literal::u64_unsuffixed(record.layout.align);
        if self.may_align { quote!(align(#align)) } else { quote!() }
    }

    fn field_docs(&self, Field { doc, ty, offset, .. }: &Field<'a>) -> TokenStream {
        docs(*doc, &format!("`{}` at byte {offset}.", self.catalogue.types.spell(ty)))
    }

    fn debug_fields(&self, idents: &[Ident], values: &[TokenStream]) -> TokenStream {
        let (name, label) = (self.name, self.name.to_string());
        let labels = idents.iter().map(|ident| syn::ext::IdentExt::unraw(ident).to_string());
        quote! {
            impl ::core::fmt::Debug for #name {
                fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    f.debug_struct(#label)#(.field(#labels, &#values))*.finish()
                }
            }
        }
    }

    /// A user's type need not be `PartialEq`. With `for`, a false bound is no error.
    fn comparable(&self, record: &Record<'a>) -> Option<TokenStream> {
        let types = record.fields.iter().map(|field| self.catalogue.rust(&field.ty));
        (!self.catalogue.own_types.is_empty())
            .then(|| quote!(where #(for<'any> #types: ::core::cmp::PartialEq),*))
    }
}

fn field_names(record: &Record<'_>) -> (Names, Vec<Ident>) {
    Names::assign(&[], record.fields.iter().map(|field| field.name.unwrap_or("anonymous")))
}
