//! What a type's spelling tells.
//!
//! Traits decide whatever they can, because they see through aliases. But `Option<T>` and `Vec<T>`
//! convert from themselves too, so no trait can tell which type `into` is meant to make.

use syn::{GenericArgument, PathArguments, PathSegment, Type};

/// The `T` of `Result<T, E>`, under any name.
pub fn first_argument(written: &Type) -> Option<&Type> {
    let PathArguments::AngleBracketed(list) = &last_segment(written)?.arguments else {
        return None;
    };
    list.args.iter().find_map(|argument| match argument {
        GenericArgument::Type(argument) => Some(argument),
        _ => None,
    })
}

/// The `T` of `Option<T>`, or any other type as it is.
pub fn without_option(written: &Type) -> &Type {
    first_argument(written).filter(|_| is_named(written, "Option")).unwrap_or(written)
}

pub fn is_named(written: &Type, name: &str) -> bool {
    last_segment(written).is_some_and(|last| last.ident == name)
}

pub fn last_segment(written: &Type) -> Option<&PathSegment> {
    match written {
        Type::Path(path) => path.path.segments.last(),
        Type::Group(group) => last_segment(&group.elem),
        _ => None,
    }
}
