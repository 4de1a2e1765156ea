//! The names that drivers give to parameters' types, and what such a name can stand for.

use cl_source::built_in::{IMAGE_TYPES, Numeric};

/// What a type is, with every typedef seen through.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cache", derive(serde::Serialize, serde::Deserialize))]
pub(in crate::object) enum Meaning {
    /// A type of the language, such as `float4`, `void` or `image2d_t`.
    BuiltIn(String),
    /// An enumeration that is as wide as an `int`.
    Enum,
    /// A struct, a union, an array or an atomic, of this many bytes.
    Sized(usize),
    /// A struct that is declared and never defined.
    Incomplete,
}

/// What the compiler has said, by the kernel's name and then by the type's. The parts of a linked
/// program may each give a name another meaning.
pub(super) type Meanings = ByName<ByName<Meaning>>;

/// A map that is read only when a kernel is made. A list takes far less time to compile than a tree.
pub(super) type ByName<V> = Vec<(String, V)>;

pub(super) fn find<'a, V>(map: &'a ByName<V>, name: &str) -> Option<&'a V> {
    map.iter().find(|(key, _)| key == name).map(|(_, value)| value)
}

/// The built-in types that are neither numbers nor images.
pub(super) const OTHER_BUILT_INS: [&str; 3] = ["void", "bool", "sampler_t"];

/// The type of a value, or of the elements behind a pointer, as far as its name tells.
#[derive(Debug, PartialEq)]
pub(in crate::object) enum Named {
    Known(Meaning),
    /// A typedef, or a tag with its keyword, such as `struct point`. Only the compiler knows more.
    Declared(String),
    /// The driver gave no name, or one that cannot be written in a source.
    Nameless,
}

impl Named {
    /// For a reply to `CL_KERNEL_ARG_TYPE_NAME`. A pointer to arrays points to their elements.
    pub fn parse(type_name: &str) -> Self {
        let element = type_name.strip_suffix('*').unwrap_or(type_name);
        if element.contains('*') && !element.contains('(') {
            // Only shared virtual memory holds pointers, and those are as wide as the host's.
            return Self::Known(Meaning::Sized(size_of::<usize>()));
        }
        let words = element.split('[').next().unwrap_or_default().split_whitespace();
        let name = match Vec::from_iter(words.filter(|word| !is_qualifier(word)))[..] {
            ["unsigned", name] if is_number(name) => format!("u{name}"),
            ["signed", name] if is_number(name) => name.to_owned(),
            [tag @ ("struct" | "union" | "enum"), name] if is_identifier(name) => {
                format!("{tag} {name}")
            }
            [name] if is_identifier(name) && !name.starts_with("__opaque_ptr") => name.to_owned(),
            _ => return Self::Nameless,
        };
        let is_other = OTHER_BUILT_INS.iter().chain(&IMAGE_TYPES).any(|other| *other == name);
        match is_other || is_number(&name) {
            true => Self::Known(Meaning::BuiltIn(name)),
            false => Self::Declared(name),
        }
    }
}

// Fault::QualifierInImageType
fn is_qualifier(word: &str) -> bool {
    let word = word.trim_start_matches("__");
    matches!(word, "global" | "local" | "constant" | "const" | "volatile")
        || matches!(word, "read_only" | "write_only" | "read_write")
}

fn is_number(name: &str) -> bool {
    Numeric::named(name).is_some()
}

fn is_identifier(word: &str) -> bool {
    word.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_that_a_source_declares_is_left_to_the_compiler() {
        for (told, name) in [
            ("unsigned int*", "uint"),
            ("signed char*", "char"),
            ("const __global float4 [2][3]*", "float4"),
            ("__read_only image2d_t", "image2d_t"),
        ] {
            assert_eq!(Named::parse(told), Named::Known(Meaning::BuiltIn(name.into())));
        }
        for (told, name) in [("int32*", "int32"), ("struct pair", "struct pair")] {
            assert_eq!(Named::parse(told), Named::Declared(name.into()));
        }
        for told in ["", "__opaque_ptr;8", "struct (unnamed at a.cl:1:2)*", "_Atomic(int)*"] {
            assert_eq!(Named::parse(told), Named::Nameless, "{told}");
        }
        let address = Named::Known(Meaning::Sized(size_of::<usize>()));
        assert_eq!(Named::parse("__global float **"), address);
    }
}
