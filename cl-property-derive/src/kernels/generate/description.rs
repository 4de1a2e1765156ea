//! What `Kernels::build` needs: the source, its checks, and the signatures to compare.

use std::path::Path;

use cl_source::declarations::{
    Check, Inquiry, Parameter, Passed, Type, Types, checks, constant_check, enum_check,
};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use super::merged::Merged;
use crate::kernels::args::KernelsArgs;
use crate::kernels::variants::Variant;

pub fn items(merged: &Merged<'_, '_>, root: &Path) -> TokenStream {
    let (runtime, all) = (&merged.args.runtime, merged.all_generics());
    let (bounded, letters) = (merged.bounded(&all), merged.letters(&all));
    let descriptions = merged.variants.iter().map(|variant| description(merged, variant));
    let index = merged.generics.iter().fold(quote!(0), |index, generic| {
        let (letter, bound, count) = (&generic.letter, &generic.bound, generic.types.len());
        quote!((#index) * #count + <#letter as __generic::sealed::#bound>::__INDEX)
    });
    let origin = origin(merged.args, root);
    quote! {
        #[doc(hidden)]
        #[derive(::core::clone::Clone, ::core::marker::Copy, ::core::fmt::Debug)]
        pub struct __Source<#letters>(::core::marker::PhantomData<(#letters)>);

        impl<#bounded> #runtime::kernel::KernelSource for __Source<#letters> {
            const DESCRIPTION: &'static #runtime::__private::Description = {
                use #runtime::__private::{Check, Description, Signature};
                const ALL: &[&Description] = &[#(&#descriptions),*];
                ALL[#index]
            };
            const ORIGIN: &'static #runtime::__private::Origin = &#origin;
        }

        /// Builds and launches this module's kernels.
        pub type Kernels<#letters> = #runtime::kernel::TypedKernels<__Source<#letters>>;
    }
}

fn origin(args: &KernelsArgs, root: &Path) -> TokenStream {
    let (runtime, root, undefines) =
        (&args.runtime, root.to_string_lossy(), &args.prelude.undefines);
    let include = args.include.iter().map(|folder| &folder.path);
    let sources = args.sources.iter().map(|source| {
        let (name, text) = (&source.name.path, option(source.text.as_ref()));
        quote!((#name, #text))
    });
    quote! {
        #runtime::__private::Origin {
            root: #root,
            sources: &[#(#sources),*],
            include: &[#(#include),*],
            undefines: &[#(#undefines),*],
        }
    }
}

fn description(merged: &Merged<'_, '_>, variant: &Variant<'_>) -> TokenStream {
    let Variant { defines, source, types, kernels, constants, enums, .. } = variant;
    let (bundle, options) = (&source.bundle, &merged.args.prelude.options);
    let of_constants =
        |is_macro| constants.iter().filter(move |it| it.is_macro == is_macro).map(constant_check);
    let mut others = checks(kernels, types);
    others.extend(of_constants(false).chain(enums.iter().filter_map(|id| enum_check(*id, types))));
    let undefines = source.undefines(others.iter().map(|it| &*it.code));
    let (macro_checks, checks) = (of_constants(true).map(check), others.into_iter().map(check));
    let names = kernels.iter().map(|kernel| kernel.name);
    let constants = constants.iter().map(|constant| constant.declaration());
    let signatures = kernels.iter().enumerate().map(|(index, kernel)| {
        let parameters = kernel.parameters.iter().map(|it| parameter(it, types));
        let group_size = option(merged.group_size(index).map(|size| quote!([#(#size),*])));
        quote!(Signature { parameters: &[#(#parameters),*], group_size: #group_size })
    });
    quote! {
        Description {
            bundle: #bundle,
            defines: &[#(#defines),*],
            options: #options,
            names: &[#(#names),*],
            signatures: &[#(#signatures),*],
            constants: &[#(#constants),*],
            macro_checks: &[#(#macro_checks),*],
            undefines: #undefines,
            checks: &[#(#checks),*],
        }
    }
}

fn check(Check { kernel, code, failure, inquiry }: Check<'_>) -> TokenStream {
    let (kernel, failure) = (kernel.unwrap_or_default(), failure.unwrap_or_default());
    let inquiry = option(inquiry.map(|Inquiry { code, known }| quote!((#code, &[#(#known),*]))));
    quote!(Check { kernel: #kernel, code: #code, failure: #failure, inquiry: #inquiry })
}

fn option(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or(
        quote!(::core::option::Option::None),
        |it| quote!(::core::option::Option::Some(#it)),
    )
}

/// A parameter's address space, type and name, as a driver would describe them.
fn parameter<'a>(parameter: &Parameter<'a>, types: &Types<'a>) -> TokenStream {
    let (space, type_name) = match &parameter.passed {
        Passed::Pointer { space, element } => {
            (*space, types.spell(element.as_ref().unwrap_or(&Type::Void)) + "*")
        }
        _ => ("", types.spell(&parameter.ty)),
    };
    let name = parameter.name;
    quote!((#space, #type_name, #name))
}
