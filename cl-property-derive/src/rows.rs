//! The rows of a property map, and the impls that all three forms generate from them.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{DeriveInput, Generics, LitStr, Result};

use crate::key::{Key, Marker};
use crate::runtime::Runtime;

#[derive(Default)]
pub struct Row {
    /// `None` for a flattened item, whose keys no macro can see.
    pub key: Option<Key>,
    /// `None` for a computed property or a flattened item.
    pub marker: Option<Marker>,
    /// The text of the option `source`, if the row asks another source than `self`.
    pub source: Option<String>,
    /// The predicates of the `#[cfg]`s that the row depends on.
    pub conditions: Vec<TokenStream>,
    /// Statements that add the row to `builder`.
    pub collect: TokenStream,
}

impl Row {
    fn cfg(&self) -> TokenStream {
        let conditions = &self.conditions;
        quote!(#(#[cfg(#conditions)])*)
    }

    /// Rows under different conditions may never meet, so rustc is left to compare those.
    fn repeats(&self, earlier: &Self) -> bool {
        let (Some(key), Some(earlier_key)) = (&self.key, &earlier.key) else { return false };
        key.text == earlier_key.text && self.cfg().to_string() == earlier.cfg().to_string()
    }
}

/// The rows that one item declares for the type `self_type`.
pub struct Rows {
    runtime: Runtime,
    self_type: TokenStream,
    rows: Vec<Row>,
}

impl Rows {
    pub fn new(runtime: &Runtime, self_type: impl ToTokens) -> Self {
        Self { runtime: runtime.clone(), self_type: self_type.to_token_stream(), rows: Vec::new() }
    }

    pub fn of_struct(runtime: &Runtime, item: &DeriveInput) -> Self {
        let (name, (_, arguments, _)) = (&item.ident, item.generics.split_for_impl());
        Self::new(runtime, quote!(#name #arguments))
    }

    pub fn push(&mut self, row: Row) -> Result<()> {
        if let Some(key) = &row.key
            && self.rows.iter().any(|earlier| row.repeats(earlier))
        {
            let text = key.text.escape_debug();
            return Err(key.error(format_args!("`{text}` is declared twice: remove one")));
        }
        self.rows.push(row);
        Ok(())
    }

    /// `impl Properties`: these rows, then those of each section in turn.
    pub fn properties(&self, generics: &Generics, sections: &[LitStr]) -> TokenStream {
        let Self { runtime, self_type, .. } = self;
        let (params, _, bounds) = generics.split_for_impl();
        let (collect, guards) = (self.collect(), self.uniqueness_guards(generics));
        let section_list = self.section_list(generics, sections);
        let (rows, keys) =
            (self.rows.len(), sections.iter().map(|it| self.section_item(it, "KEYS")));
        let sections = sections.iter().map(|title| self.section_item(title, "collect"));
        quote! {
            #[automatically_derived]
            impl #params #runtime::Properties for #self_type #bounds {
                #[inline]
                #[allow(deprecated)]
                fn properties(&self) -> #runtime::PropertyMap {
                    #runtime::__private::MapBuilder::gather(#rows #(+ #keys.len())*, |builder| {
                        #collect
                        #(#sections(self, builder);)*
                    })
                }
            }
            #section_list
            #guards
        }
    }

    /// These rows as one section, for another block to list.
    pub fn section(&self, generics: &Generics, title: &LitStr) -> TokenStream {
        let Self { runtime, self_type, .. } = self;
        let (params, _, bounds) = generics.split_for_impl();
        let (collect, guards) = (self.collect(), self.uniqueness_guards(generics));
        let id = text_id(&title.value());
        let mut keys = TokenStream::new();
        for row in &self.rows {
            let Some(Key { text, .. }) = &row.key else { continue };
            let cfg = row.cfg();
            keys.extend(match row.marker.as_ref().map(|marker| marker.item("INFO")) {
                Some(info) => quote!(#cfg #info.key,),
                None => quote!(#cfg #text,),
            });
        }
        quote! {
            #[diagnostic::do_not_recommend]
            impl #params #runtime::__private::HasSection<#id> for #self_type #bounds {
                const KEYS: &'static [&'static ::core::primitive::str] = &[#keys];

                #[inline]
                #[allow(deprecated)]
                fn collect(&self, builder: &mut #runtime::__private::MapBuilder) {
                    #collect
                }
            }
            #guards
        }
    }

    fn collect(&self) -> TokenStream {
        let mut all = TokenStream::new();
        for of_one_source in self.rows.chunk_by(|row, next| row.source == next.source) {
            let mut statements = TokenStream::new();
            for row in of_one_source {
                let (cfg, collect) = (row.cfg(), &row.collect);
                statements.extend(quote!(#cfg { #collect }));
            }
            all.extend(match of_one_source[0].source {
                Some(_) => quote!(builder.of_other_source(|builder| { #statements });),
                None => statements,
            });
        }
        all
    }

    fn section_list(&self, generics: &Generics, titles: &[LitStr]) -> Option<TokenStream> {
        let Self { runtime, self_type, .. } = self;
        let (params, _, bounds) = generics.split_for_impl();
        let ids = titles.iter().map(|title| text_id(&title.value()));
        let keys = titles.iter().map(|title| self.section_item(title, "KEYS"));
        (!titles.is_empty()).then(|| {
            quote! {
                #(
                    #[diagnostic::do_not_recommend]
                    impl #params #runtime::__private::ListsSection<#ids> for #self_type #bounds {}
                )*
                impl #params #runtime::__private::Sections for #self_type #bounds {
                    const SECTIONS: &'static [#runtime::__private::Section] =
                        &[#(#runtime::__private::Section { title: #titles, keys: #keys }),*];
                }
            }
        })
    }

    fn section_item(&self, title: &LitStr, item: &str) -> TokenStream {
        let span = title.span();
        let (runtime, id) = (self.runtime.at(span), text_id(&title.value()));
        let item = syn::Ident::new(item, span);
        quote_spanned!(span=> <Self as #runtime::__private::HasSection<#id>>::#item)
    }

    /// One empty impl per row. Two of them conflict when a query comes back under another
    /// spelling or in another block, which no macro can see.
    fn uniqueness_guards(&self, generics: &Generics) -> TokenStream {
        let (params, _, bounds) = generics.split_for_impl();
        let mut guards = TokenStream::new();
        for row in &self.rows {
            let Some(key) = &row.key else { continue };
            let (span, cfg, self_type) = (key.span, row.cfg(), &self.self_type);
            let (runtime, id) = (self.runtime.at(span), text_id(&key.text));
            let key = match &row.marker {
                Some(marker) => marker.to_token_stream(),
                None => quote_spanned!(span=> #runtime::__private::ComputedKey<#id>),
            };
            let self_type = located_at(self_type, span);
            guards.extend(quote_spanned! {span=>
                #cfg impl #params #runtime::__private::DeclareOnlyOnce<#key> for #self_type #bounds {}
            });
        }
        guards
    }
}

/// A text as a const generic argument, which cannot be a string.
fn text_id(text: &str) -> u64 {
    text.bytes().fold(0, |id: u64, byte| id.wrapping_mul(257).wrapping_add(byte.into()))
}

pub fn located_at(tokens: &TokenStream, span: proc_macro2::Span) -> TokenStream {
    let relocate = |mut token: proc_macro2::TokenTree| {
        token.set_span(token.span().located_at(span));
        token
    };
    tokens.clone().into_iter().map(relocate).collect()
}
