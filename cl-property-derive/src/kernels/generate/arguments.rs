//! The struct of one kernel's arguments.

use cl_source::declarations::{Kernel, Parameter, Passed};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::catalogue::Catalogue;
use super::docs::docs;
use super::names::Names;
use crate::kernels::args::KernelsArgs;
use crate::runtime::Runtime;

pub fn item<'a>(
    kernel: &Kernel<'a>,
    name: &Ident,
    index: usize,
    args: &KernelsArgs,
    catalogue: &Catalogue<'_, 'a>,
) -> TokenStream {
    let runtime = &args.runtime;
    let (_, idents) = Names::assign(&[], kernel.parameters.iter().map(|it| it.name));
    let (mut fields, mut visits) = (Vec::new(), Vec::new());
    for (position, (parameter, ident)) in kernel.parameters.iter().zip(idents).enumerate() {
        let docs = docs(parameter.doc, &format!("`{}`", parameter.declaration));
        let mut ty = field_type(parameter, catalogue, runtime);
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
        kernel.parameters.iter().any(borrows).then(|| (quote!(<'a>), quote!(<'_>))).unzip();
    let ours = format!("The arguments of the kernel `{}`, from `{}`.", kernel.name, kernel.place);
    let docs = docs(kernel.doc, &ours);
    let count = fields.len();
    let body = if count == 0 { quote!(;) } else { quote!({ #(#fields),* }) };
    quote! {
        #docs
        #[derive(::core::clone::Clone, ::core::marker::Copy, ::core::fmt::Debug)]
        pub struct #name #declared #body

        impl #runtime::kernel::KernelOf<__Source> for #name #elided {
            const INDEX: usize = #index;
        }

        impl #runtime::kernel::KernelArgs for #name #elided {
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

fn field_type<'a>(
    parameter: &Parameter<'a>,
    catalogue: &Catalogue<'_, 'a>,
    runtime: &Runtime,
) -> TokenStream {
    let data = parameter.passed.data().map(|ty| catalogue.rust(ty));
    match parameter.passed {
        Passed::Value(_) => quote!(#data),
        Passed::Pointer { space: "local", element: None } => quote!(#runtime::Local<u8>),
        Passed::Pointer { space: "local", .. } => quote!(#runtime::Local<#data>),
        Passed::Pointer { element: None, .. } => quote!(&'a dyn #runtime::kernel::AnyBuffer),
        Passed::Pointer { .. } => quote!(&'a #runtime::Buffer<#data>),
        Passed::Image => quote!(&'a dyn #runtime::kernel::AnyImage),
        Passed::Sampler => quote!(&'a #runtime::Sampler),
        Passed::Pipe(_) => quote!(&'a #runtime::Pipe<#data>),
    }
}

pub fn is_buffer(parameter: &Parameter<'_>) -> bool {
    matches!(parameter.passed, Passed::Pointer { space: "global" | "constant", .. })
}
