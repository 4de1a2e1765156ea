//! `#[derive(ClProperties)]`: a struct whose fields are read once.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Field, Generics, Member, Result, Type, parse_quote};

use crate::attr::is_cl_property;
use crate::errors::Errors;
use crate::key::Key;
use crate::options::{Options, Place};
use crate::rows::{Row, Rows};
use crate::{reading, written_type};

pub fn expand(item: &DeriveInput) -> TokenStream {
    let Data::Struct(data) = &item.data else {
        let message = "`ClProperties` keeps each query in a field: derive it on a struct";
        return Error::new(item.ident.span(), message).into_compile_error();
    };
    let mut errors = Errors::default();
    let mut defaults = errors.check(struct_options(item)).unwrap_or_default();
    for field in &data.fields {
        defaults.adopt_crate(annotation(field).ok().flatten().as_slice());
    }

    let mut snapshot = Snapshot::new(item, defaults);
    for (field, member) in data.fields.iter().zip(data.fields.members()) {
        let value = snapshot.add(field, &member).unwrap_or_else(Error::into_compile_error);
        snapshot.initialisers.extend(quote!(#member: #value,));
    }
    let query = snapshot.query_function();
    let (reads_from, properties) = (snapshot.reads_from(), snapshot.properties());
    quote!(#query #reads_from #properties #errors)
}

fn struct_options(item: &DeriveInput) -> Result<Options> {
    let mut defaults = None;
    for attr in item.attrs.iter().filter(|attr| is_cl_property(&attr.meta)) {
        let options = Options::from_meta(&attr.meta)?;
        if options.names_a_property() {
            return Err(Error::new_spanned(
                attr,
                "on a snapshot, keys and `flatten` go on the fields",
            ));
        }
        options.become_defaults(&mut defaults, Place::WholeSnapshot)?;
    }
    Ok(defaults.unwrap_or_default())
}

fn annotation(field: &Field) -> Result<Option<Options>> {
    let mut attrs = field.attrs.iter().filter(|attr| is_cl_property(&attr.meta));
    let first = attrs.next().map(|attr| Options::from_meta(&attr.meta));
    match attrs.next() {
        Some(attr) => Err(Error::new_spanned(attr, "a field has one key: remove this attribute")),
        None => first.transpose(),
    }
}

/// The parts of the expansion that the fields add to. The source's type is called `__Source` in it.
struct Snapshot<'a> {
    item: &'a DeriveInput,
    defaults: Options,
    /// The fields of the struct's literal.
    initialisers: TokenStream,
    /// Statements that ask `source` for each field's query, and add it to `builder`.
    live_rows: TokenStream,
    /// What the source must answer, as predicates that each end in a comma.
    source_bounds: TokenStream,
    /// The rows that list the fields' values.
    rows: Rows,
    /// The struct's generics, with the bounds under which its fields can be listed. They are
    /// higher-ranked, so rustc checks them only where `properties()` is called.
    map_generics: Generics,
}

impl<'a> Snapshot<'a> {
    fn new(item: &'a DeriveInput, defaults: Options) -> Self {
        Self {
            item,
            initialisers: TokenStream::new(),
            live_rows: TokenStream::new(),
            source_bounds: TokenStream::new(),
            rows: Rows::of_struct(&defaults.runtime, item),
            map_generics: item.generics.clone(),
            defaults,
        }
    }

    /// Adds a field, and gives the expression that reads it.
    fn add(&mut self, field: &Field, member: &Member) -> Result<TokenStream> {
        let Some(mut options) = annotation(field)? else {
            return Ok(quote_spanned!(field.ty.span()=> ::core::default::Default::default()));
        };
        options.check(Place::Field)?;
        options.runtime = self.defaults.runtime.clone();
        match &options.key {
            Some(key) => self.add_query(key, &options, &field.ty, member),
            None => self.add_flattened(&field.ty, member),
        }
    }

    fn add_query(
        &mut self,
        key: &Key,
        options: &Options,
        field_type: &Type,
        member: &Member,
    ) -> Result<TokenStream> {
        let runtime = &options.runtime;
        let marker = key.marker(runtime)?;
        let (decoded, target) =
            (reading::decoded_type(&marker, options), written_type::without_option(field_type));
        let (held_type, as_decoded) = match options.conversion() {
            Some(_) => {
                let how = reading::whole_or_each_item(options, Some(target));
                let way_back = quote!(#runtime::__private::ConvertsBack<#marker, #decoded, #how>);
                self.require_for_map(&quote!(for<'__a> #target: #way_back));
                (target.to_token_stream(), quote!(map(<#target as #way_back>::convert_back)))
            }
            None => (decoded, quote!(cloned())),
        };
        // Both uses of the field's type go through one expression, so a wrong type gives one error.
        let access = quote!(#runtime::__private::field::<#marker, #held_type, #field_type>());
        let list = if options.given("raw").is_some() { quote!(list_raw) } else { quote!(list) };
        let collect = quote! {
            #runtime::__private::#list::<#marker>(#access.held(&self.#member).#as_decoded, builder);
        };
        let (kind, asked) = (marker.item("Kind"), marker.ask("__Source", &quote!(source)));
        let reading = reading::adapted(&asked, &marker, options, Some(target));
        self.rows.push(Row {
            key: Some(key.clone()),
            marker: Some(marker),
            collect,
            ..Row::default()
        })?;
        self.source_bounds.extend(quote!(__Source: #runtime::InfoSource<#kind>,));
        self.live_rows.extend(quote!(#asked.collect(builder);));
        Ok(quote!(#access.read(#reading, support)?))
    }

    fn add_flattened(&mut self, field_type: &Type, member: &Member) -> Result<TokenStream> {
        let runtime = self.defaults.runtime.clone();
        // A constant in a bound may not use the struct's parameters.
        let mut inner = field_type.to_token_stream();
        if self.item.generics.params.is_empty() {
            inner = reading::checked(&inner, "is_snapshot", &self.defaults);
        }
        let reads_from = quote!(#runtime::__private::ReadsFrom<__Source>);
        self.source_bounds.extend(quote!(#inner: #reads_from,));
        self.live_rows.extend(quote!(<#inner as #reads_from>::collect(source, builder);));
        self.require_for_map(&quote!(for<'__a> #inner: #runtime::Properties));
        self.rows
            .push(Row { collect: quote!(builder.flatten(&self.#member);), ..Row::default() })?;
        Ok(quote!(<#inner as #reads_from>::read(source, support)?))
    }

    fn require_for_map(&mut self, bound: &TokenStream) {
        self.map_generics.make_where_clause().predicates.push(parse_quote!(#bound));
    }

    fn query_function(&self) -> TokenStream {
        let Self { item, defaults, source_bounds, .. } = self;
        let (name, (params, arguments, bounds)) = (&item.ident, item.generics.split_for_impl());
        let vis = defaults.vis.clone().unwrap_or(item.vis.to_token_stream());
        let error = reading::error_type(defaults).unwrap_or_else(Error::into_compile_error);
        let (runtime, map_err) =
            (&defaults.runtime, reading::error_conversion(defaults, Span::call_site()));
        quote! {
            impl #params #name #arguments #bounds {
                /// Reads every field from `source`. An `Option` is `None` if its query is unsupported.
                ///
                /// # Errors
                /// Fails if the driver refuses a query, or if its reply is malformed.
                #[allow(private_bounds)]
                #vis fn query<__Source: ?::core::marker::Sized>(
                    source: &__Source,
                ) -> ::core::result::Result<Self, #error> where #source_bounds {
                    #runtime::__private::flatten::<Self, __Source>(source).read().map_err(#map_err)
                }
            }
        }
    }

    /// The impls through which `query` reads the snapshot, and other items flatten it.
    fn reads_from(&self) -> TokenStream {
        let Self { item, defaults, initialisers, live_rows, source_bounds, .. } = self;
        let (name, (params, arguments, bounds)) = (&item.ident, item.generics.split_for_impl());
        let own_bounds = bounds.map(|clause| &clause.predicates);
        let (runtime, mut generics) = (&defaults.runtime, item.generics.clone());
        generics.params.push(parse_quote!(__Source: ?::core::marker::Sized));
        let (params_and_source, ..) = generics.split_for_impl();
        quote! {
            #[diagnostic::do_not_recommend]
            impl #params #runtime::__private::Snapshot for #name #arguments #bounds {}

            impl #params_and_source #runtime::__private::ReadsFrom<__Source> for #name #arguments
            where #source_bounds #own_bounds
            {
                fn read(source: &__Source, support: &mut #runtime::__private::SupportCheck) -> #runtime::Result<Self> {
                    ::core::result::Result::Ok(Self { #initialisers })
                }

                fn collect(source: &__Source, builder: &mut #runtime::__private::MapBuilder) {
                    #live_rows
                }
            }
        }
    }

    fn properties(&self) -> Option<TokenStream> {
        self.defaults.has_map().then(|| self.rows.properties(&self.map_generics, &[]))
    }
}
