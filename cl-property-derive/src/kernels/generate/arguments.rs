//! The struct of one kernel's arguments.

use cl_source::declarations::{Parameter, Passed};
use proc_macro2::TokenStream;
use quote::quote;

use super::docs::{docs, either};
use super::merged::{Merged, Uses};
use super::names::Names;
use super::rust_type::RustType;
use crate::kernels::variants::is_buffer;
use crate::runtime::Runtime;

pub fn item(merged: &Merged<'_, '_>, index: usize) -> TokenStream {
    let (kernel, name) = (&merged.variants[0].kernels[index], &merged.kernel_names[index]);
    let (args, runtime) = (merged.args, &merged.args.runtime);
    let c_names = Vec::from_iter(kernel.parameters.iter().map(|it| it.name));
    let (_, idents) = Names::assign(&[], c_names.iter());
    let (mut fields, mut visits, mut uses) = (Vec::new(), Vec::new(), Uses::new());
    for (position, (parameter, ident)) in kernel.parameters.iter().zip(idents).enumerate() {
        let declarations = merged.variants.iter().map(|it| &it.kernels[index].parameters[position]);
        let docs =
            docs(parameter.doc, &either(declarations.map(|it| format!("`{}`", it.declaration))));
        let data = data_type(merged, index, position);
        uses.extend(data.iter().flat_map(|ty| merged.uses(ty)));
        let mut ty = field_type(parameter, data.map(|ty| merged.spell(&ty)), runtime);
        let mut argument = quote!(#runtime::kernel::KernelArg::argument(&self.#ident));
        if is_buffer(parameter)
            && args.nullable.iter().any(|it| it.covers(kernel.name, parameter.name))
        {
            ty = quote!(::core::option::Option<#ty>);
            argument = quote!(#runtime::__private::nullable(self.#ident));
        }
        fields.push(quote!(#docs pub #ident: #ty));
        visits.push(quote!(_visit(#position, #argument)?;));
    }
    let borrows = |it: &Parameter<'_>| {
        !matches!(it.passed, Passed::Value(_) | Passed::Pointer { space: "local", .. })
    };
    let (declared, elided) =
        kernel.parameters.iter().any(borrows).then(|| (quote!('a,), quote!('_,))).unzip();
    let (bounded, letters) = (merged.bounded(&uses), merged.letters(&uses));
    let own = quote!(self::#name<#elided #letters>);
    let (all_bounded, all_letters) =
        (merged.bounded(&merged.all_generics()), merged.letters(&merged.all_generics()));
    let ours = format!("The arguments of the kernel `{}`, from `{}`.", kernel.name, kernel.place);
    let docs = docs(kernel.doc, &ours);
    let count = fields.len();
    let body = if count == 0 { quote!(;) } else { quote!({ #(#fields),* }) };
    let group_size = merged.group_size(index).map(|size| {
        quote! {
            impl<#bounded> #own {
                /// The local size that the kernel requires.
                pub const REQD_WORK_GROUP_SIZE: [usize; 3] = [#(#size),*];
            }
        }
    });
    quote! {
        #docs
        #[derive(::core::clone::Clone, ::core::marker::Copy, ::core::fmt::Debug)]
        pub struct #name<#declared #bounded> #body

        #group_size

        impl<#all_bounded> #runtime::kernel::KernelOf<__Source<#all_letters>> for #own {
            const INDEX: usize = #index;
        }

        impl<#bounded> #runtime::kernel::KernelArgs for #own {
            const NAMES: &'static [&'static str] = &[#(#c_names),*];

            #[inline(always)]
            fn count(&self) -> usize {
                #count
            }

            #[inline(always)]
            fn try_each<'s>(
                &'s self,
                mut _visit: impl ::core::ops::FnMut(usize, #runtime::__private::Argument<'s>) -> #runtime::Result<()>,
            ) -> #runtime::Result<()> {
                #(#visits)*
                ::core::result::Result::Ok(())
            }
        }
    }
}

/// The type of the value, or of the elements, that a kernel's parameter has in all variants.
fn data_type(merged: &Merged<'_, '_>, kernel: usize, position: usize) -> Option<RustType> {
    let each = merged.variants.iter().zip(&merged.catalogues).map(|(variant, catalogue)| {
        variant.kernels[kernel].parameters[position].passed.data().map(|ty| catalogue.rust(ty))
    });
    each.collect::<Option<Vec<_>>>().map(|each| merged.merge(each.into_iter()))
}

fn field_type(
    parameter: &Parameter<'_>,
    data: Option<TokenStream>,
    runtime: &Runtime,
) -> TokenStream {
    match parameter.passed {
        Passed::Value(_) => quote!(#data),
        Passed::Pointer { space: "local", element: None } => quote!(#runtime::Local<u8>),
        Passed::Pointer { space: "local", .. } => quote!(#runtime::Local<#data>),
        Passed::Pointer { element: None, .. } => quote!(&'a dyn #runtime::kernel::AnyBuffer),
        Passed::Pointer { .. } => quote!(&'a dyn #runtime::kernel::BufferOf<#data>),
        Passed::Image => quote!(&'a dyn #runtime::kernel::AnyImage),
        Passed::Sampler => quote!(&'a #runtime::Sampler),
        Passed::Pipe(_) => quote!(&'a #runtime::Pipe<#data>),
    }
}
