//! What a kernel expects, as far as the driver tells. Where it cannot decide, an argument passes.

use std::fmt;

use super::argument::{Argument, Payload};
use super::scalar::{Numeric, Scalar};
use super::views::KernelArgInfo;
use crate::types::{AccessQualifier, AddressQualifier, TypeQualifier};

pub(super) struct Parameter {
    expects: Expects,
    /// Such as `global const float* x`.
    declaration: String,
}

/// A type of `None` is a typedef, a struct or untold.
#[derive(Debug, PartialEq)]
// A plain tag is quicker to read than one that hides in the string.
#[repr(u8)]
enum Expects {
    Anything,
    Value(Option<Numeric>),
    Buffer(Option<Numeric>),
    Local(Option<Numeric>),
    Image(Option<String>),
    Sampler,
    Pipe(Option<Numeric>),
}

impl Parameter {
    pub fn read(info: &KernelArgInfo<'_>) -> Self {
        let Ok(space) = info.arg_address_qualifier() else {
            return Self { expects: Expects::Anything, declaration: "?".to_owned() };
        };
        let type_name = info.arg_type_name().unwrap_or_default();
        let qualifiers = info.arg_type_qualifier().unwrap_or_default();
        let has_access =
            info.arg_access_qualifier().is_ok_and(|access| access != AccessQualifier::NONE);
        let expects = Expects::new(space, &type_name, qualifiers, has_access);

        let space = match (&expects, space) {
            (Expects::Buffer(_), AddressQualifier::CONSTANT) => "constant",
            (Expects::Buffer(_), _) if qualifiers.contains(TypeQualifier::CONST) => "global const",
            (Expects::Buffer(_), _) => "global",
            (Expects::Local(_), _) => "local",
            (Expects::Pipe(_), _) => "pipe",
            _ => "",
        };
        let words = [space, &type_name, &info.arg_name().unwrap_or_default()].join(" ");
        Self { expects, declaration: words.split_whitespace().collect::<Vec<_>>().join(" ") }
    }

    #[inline(always)]
    pub fn accepts(&self, argument: &Argument<'_>) -> bool {
        let given = argument.numeric;
        match (&self.expects, argument.payload) {
            (Expects::Buffer(element), Payload::Buffer(_))
            | (Expects::Pipe(element), Payload::Pipe(_)) => same_elements(*element, given),
            (_, Payload::Value([])) => false,
            (Expects::Local(element), Payload::Local { .. }) => same_elements(*element, given),
            (Expects::Value(Some(wanted)), Payload::Value(bytes)) => match given {
                Some(given) => {
                    is_scalar(wanted.scalar, given.scalar)
                        && given.size() == wanted.size()
                        && (given.lanes != 3 || wanted.lanes == 3)
                }
                None => bytes.len() == wanted.size(),
            },
            (Expects::Image(wanted), Payload::Image(_, shape)) => {
                wanted.as_ref().is_none_or(|name| name == shape)
            }
            (Expects::Value(None), Payload::Value(_) | Payload::Sampler(_))
            | (Expects::Sampler, Payload::Sampler(_))
            | (Expects::Anything, _) => true,
            _ => false,
        }
    }

    /// Whether a value of this size is a vector of three that lacks its padding.
    #[inline]
    pub fn pads(&self, size: usize) -> bool {
        matches!(self.expects, Expects::Value(Some(wanted)) if wanted.lanes == 3 && size < wanted.size())
    }

    pub fn hint(&self, argument: &Argument<'_>) -> &'static str {
        match (&self.expects, argument.payload) {
            (Expects::Buffer(Some(wanted)), Payload::Buffer(_)) if wanted.lanes == 3 => {
                ": in memory, a vector of three takes the room of four"
            }
            (Expects::Value(_), Payload::Value(_)) => ": give a literal its suffix, as in `1.0f32`",
            (Expects::Local(_), Payload::Value(_) | Payload::Buffer(_)) => {
                ": pass `Local::new(len)`"
            }
            _ => "",
        }
    }
}

impl Expects {
    fn new(
        space: AddressQualifier,
        type_name: &str,
        qualifiers: TypeQualifier,
        has_access: bool,
    ) -> Self {
        let is_pointer = type_name.ends_with('*');
        let numeric = Numeric::named(type_name.trim_end_matches('*'));
        // Fault::QualifierInImageType
        let image = type_name
            .split_whitespace()
            .find(|word| word.starts_with("image") && word.ends_with("_t"));
        match space {
            _ if qualifiers.contains(TypeQualifier::PIPE) => Self::Pipe(numeric),
            _ if type_name == "sampler_t" => Self::Sampler,
            _ if !is_pointer && (image.is_some() || has_access) => {
                Self::Image(image.map(String::from))
            }
            AddressQualifier::GLOBAL | AddressQualifier::CONSTANT => Self::Buffer(numeric),
            AddressQualifier::LOCAL => Self::Local(numeric),
            AddressQualifier::PRIVATE => Self::Value(numeric),
            _ => Self::Anything,
        }
    }
}

#[inline]
fn is_scalar(wanted: Scalar, given: Scalar) -> bool {
    wanted == given || (wanted, given) == (Scalar::Half, Scalar::Ushort)
}

/// Memory may be read in vectors of any width, and as bytes whatever it holds.
#[inline]
fn same_elements(wanted: Option<Numeric>, given: Option<Numeric>) -> bool {
    let (Some(wanted), Some(given)) = (wanted, given) else { return true };
    let is_bytes = wanted.lanes == 1 && matches!(wanted.scalar, Scalar::Char | Scalar::Uchar);
    is_bytes || (is_scalar(wanted.scalar, given.scalar) && (wanted.lanes, given.lanes) != (3, 3))
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.declaration)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_a_type_name_the_address_space_still_counts() {
        let expects = |space| Expects::new(space, "", TypeQualifier::empty(), false);
        assert_eq!(expects(AddressQualifier::GLOBAL), Expects::Buffer(None));
        assert_eq!(expects(AddressQualifier::PRIVATE), Expects::Value(None));
        assert_eq!(expects(AddressQualifier::from_code(0)), Expects::Anything);
    }
}
