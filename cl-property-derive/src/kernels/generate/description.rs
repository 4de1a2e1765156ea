//! What `Kernels::build` needs: the source, its checks, and the signatures to compare.

use std::collections::BTreeSet;

use cl_source::declarations::{
    Check, Kernel, Parameter, Passed, Preprocessed, Type, Types, checks,
};
use proc_macro2::TokenStream;
use quote::quote;

use crate::kernels::args::KernelsArgs;

pub fn item<'a>(
    args: &KernelsArgs,
    source: &Preprocessed<'a>,
    kernels: &[Kernel<'a>],
    types: &Types<'a>,
) -> TokenStream {
    let (runtime, options) = (&args.runtime, &args.prelude.options);
    let checks = checks(kernels, types);
    let text = source.bundle.clone() + &undefines(&checks, &source.macros);
    let checks = checks.iter().map(|Check { kernel, code, failure, .. }| {
        let (kernel, failure) =
            (kernel.unwrap_or_default(), failure.as_deref().unwrap_or_default());
        quote!((#kernel, #code, #failure))
    });
    let names = kernels.iter().map(|kernel| kernel.name);
    let signatures = kernels.iter().map(|kernel| {
        let parameters = kernel.parameters.iter().map(|it| parameter(it, types));
        quote!(&[#(#parameters),*])
    });
    quote! {
        #[doc(hidden)]
        #[derive(::core::clone::Clone, ::core::marker::Copy, ::core::fmt::Debug)]
        pub enum __Source {}

        impl #runtime::__private::Source for __Source {
            const DESCRIPTION: &'static #runtime::__private::Description = &#runtime::__private::Description {
                text: #text,
                options: #options,
                names: &[#(#names),*],
                signatures: &[#(#signatures),*],
                checks: &[#(#checks),*],
            };
        }

        /// Builds and launches this module's kernels.
        pub type Kernels = #runtime::kernel::TypedKernels<__Source>;
    }
}

/// The checks come last, where a later macro may have taken a name that they use.
fn undefines(checks: &[Check<'_>], macros: &BTreeSet<&str>) -> String {
    let is_separator = |letter: char| !letter.is_alphanumeric() && letter != '_';
    let words = checks.iter().flat_map(|check| check.code.split(is_separator));
    let taken = BTreeSet::from_iter(words.filter(|word| macros.contains(word)));
    taken.into_iter().flat_map(|name| ["#undef ", name, "\n"]).collect()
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
