//! The type parameters of `generic(...)`, their traits, and the types that follow them.

use cl_source::built_in::Scalar;
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::{Error, Result};

use super::rust_type::RustType;
use crate::kernels::args::{GenericArg, KernelsArgs};

/// Each generic has at least two types, so the limit on combinations allows no more than these.
const LETTERS: [&str; 6] = ["T", "U", "V", "W", "X", "Y"];

pub struct Generic<'g> {
    pub arg: &'g GenericArg,
    /// The name of the type parameter.
    pub letter: Ident,
    /// The name of the trait that its types implement.
    pub bound: Ident,
    pub types: Vec<RustType>,
}

impl<'g> Generic<'g> {
    pub fn new(args: &'g KernelsArgs, index: usize, bound: Ident) -> Result<Self> {
        let (arg, mut types) = (&args.generics[index], Vec::new());
        for it in &arg.types {
            let rust = RustType::numeric(it.numeric, &args.types);
            if let Some(same) = types.iter().position(|earlier| *earlier == rust) {
                let (same, name) = (&arg.types[same].name, &it.name);
                let message = format!("`{same}` and `{name}` are one type in Rust: remove one");
                return Err(Error::new(it.span, message));
            }
            types.push(rust);
        }
        Ok(Self { arg, letter: format_ident!("{}", LETTERS[index]), bound, types })
    }

    /// The traits of std that all of the types implement, so that generic code can compute with them.
    pub fn arithmetic(&self) -> TokenStream {
        let all = |holds: fn(Scalar) -> bool| {
            let mut each = self.arg.types.iter().zip(&self.types);
            each.all(|(c, rust)| matches!(rust, RustType::Primitive(_)) && holds(c.numeric.scalar))
        };
        // Rust holds only the bits of a `half`.
        let of_numbers = all(|it| it != Scalar::Half).then(|| {
            let operators = ["Add", "Sub", "Mul", "Div"];
            let plain = operators.map(|name| format_ident!("{name}"));
            let assigning = operators.map(|name| format_ident!("{name}Assign"));
            quote! {
                + ::core::default::Default + ::core::cmp::PartialOrd + ::core::fmt::Display + ::core::iter::Sum
                #(+ ::core::ops::#plain<Output = Self> + ::core::ops::#assigning)*
            }
        });
        let of_floats = all(|it| matches!(it, Scalar::Float | Scalar::Double)).then(|| {
            quote!(+ ::core::ops::Neg<Output = Self> + ::core::convert::From<f32> + ::core::convert::Into<f64>)
        });
        quote!(#of_numbers #of_floats)
    }
}

/// The one type that is `each[n]` in the variant that has `choices[n]`.
pub fn merge(each: &[RustType], generics: &[Generic<'_>], choices: &[&[usize]]) -> RustType {
    let follows = |index: &usize| {
        each.iter().zip(choices).all(|(ty, choice)| *ty == generics[*index].types[choice[*index]])
    };
    if let Some(index) = (0..generics.len()).find(follows) {
        return RustType::Parameter(index);
    }
    if let RustType::Array(_, length) = &each[0] {
        let item = |ty: &RustType| match ty {
            RustType::Array(item, own) if own == length => Some((**item).clone()),
            _ => None,
        };
        if let Some(items) = each.iter().map(item).collect::<Option<Vec<_>>>() {
            return RustType::Array(Box::new(merge(&items, generics, choices)), *length);
        }
    }
    choose(each, generics, 0)
}

/// `each` has a type for every combination of the generics from `index` on.
fn choose(each: &[RustType], generics: &[Generic<'_>], index: usize) -> RustType {
    let Some(generic) = generics.get(index) else { return each[0].clone() };
    let parts = each.chunks(each.len() / generic.types.len());
    let mut parts = Vec::from_iter(parts.map(|part| choose(part, generics, index + 1)));
    if parts.iter().all(|part| *part == parts[0]) {
        parts.swap_remove(0)
    } else {
        RustType::Choice(index, parts)
    }
}
