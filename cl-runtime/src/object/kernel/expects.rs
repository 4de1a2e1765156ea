//! The arguments that a parameter takes. Where its type is not known, an argument passes.

use cl_source::built_in::{IMAGE_TYPES, Numeric, Scalar};

use super::argument::{Argument, Payload};
use super::data_type::DataType;
use crate::object::program::{Declaration, ImageAccess, Meaning};
use crate::types::AddressQualifier;

#[derive(Clone, Copy, Debug, PartialEq)]
// A plain tag is quicker to read than one that hides in a field.
#[repr(u8)]
pub(super) enum Expects {
    Anything,
    Value(DataType),
    Buffer(DataType),
    Local(DataType),
    Image(Option<&'static str>),
    BufferOrImage,
    Sampler,
    Pipe(DataType),
}

impl Expects {
    /// `meaning` is that of the value's type, or of the elements behind the pointer.
    pub fn new(declared: &Declaration, meaning: Option<&Meaning>) -> Self {
        let is = |name: &str| matches!(meaning, Some(Meaning::BuiltIn(it)) if it == name);
        let (data, image) = (DataType::new(meaning), IMAGE_TYPES.into_iter().find(|it| is(it)));
        let (is_pointer, has_access) =
            (declared.type_name.ends_with('*'), declared.access != ImageAccess::None);
        // Fault::PointerIsOpaque
        let is_opaque = declared.type_name.starts_with("__opaque_ptr");
        match AddressQualifier::from_code(declared.space_code) {
            _ if declared.is_pipe() => Self::Pipe(data),
            _ if is("sampler_t") => Self::Sampler,
            AddressQualifier::GLOBAL if is_opaque && has_access => Self::BufferOrImage,
            _ if !is_pointer && !is_opaque && (image.is_some() || has_access) => Self::Image(image),
            AddressQualifier::GLOBAL | AddressQualifier::CONSTANT => Self::Buffer(data),
            AddressQualifier::LOCAL => Self::Local(data),
            AddressQualifier::PRIVATE => Self::Value(data),
            _ => Self::Anything,
        }
    }

    /// Whether both the kind of argument and its type are known.
    pub fn is_exact(self) -> bool {
        match self {
            Self::Value(data) | Self::Buffer(data) | Self::Local(data) | Self::Pipe(data) => {
                data != DataType::Unknown
            }
            Self::Image(shape) => shape.is_some(),
            Self::Sampler => true,
            Self::Anything | Self::BufferOrImage => false,
        }
    }

    #[inline(always)]
    pub fn accepts(&self, argument: &Argument<'_>) -> bool {
        match (self, argument.payload) {
            (Self::Buffer(element), Payload::Buffer(_) | Payload::Svm(_))
            | (Self::Pipe(element), Payload::Pipe(_)) => element.takes_elements(argument.rust_type),
            (Self::Value(wanted), Payload::Value(_)) => wanted.takes_value(argument.rust_type),
            (_, Payload::Value([])) => false,
            (Self::Local(element), Payload::Local { .. }) => {
                argument.suits_any_type() || element.takes_elements(argument.rust_type)
            }
            (Self::Image(wanted), Payload::Image(_, shape)) => {
                wanted.is_none_or(|name| name == shape)
            }
            (Self::Sampler | Self::Value(DataType::Unknown), Payload::Sampler(_))
            | (Self::Buffer(_), Payload::Null)
            | (Self::BufferOrImage, Payload::Buffer(_) | Payload::Svm(_) | Payload::Null)
            | (Self::BufferOrImage, Payload::Image(..))
            | (Self::Anything, _)
            | (_, Payload::Unchecked { .. } | Payload::UncheckedAddress(_)) => true,
            _ => false,
        }
    }

    /// Whether the parameter is a vector of three. `None` if that is not known.
    pub fn is_vector_of_three(&self) -> Option<bool> {
        match self {
            Self::Value(DataType::Numeric(wanted)) => Some(wanted.lanes == 3),
            Self::Value(DataType::Unknown) | Self::Anything => None,
            _ => Some(false),
        }
    }

    /// What to do about an argument that it does not accept.
    pub fn way_out(self, argument: &Argument<'_>) -> Option<String> {
        let (given, size) = (argument.rust_type.numeric, argument.rust_type.layout.size());
        Some(match (self, argument.payload) {
            (Self::Buffer(DataType::Numeric(wanted)), Payload::Buffer(_)) => {
                let name = wanted.rust_name();
                let cast = format!("pass `&buffer.cast::<{name}>()?`");
                if wanted.lanes == 3 && size == 3 * wanted.scalar.size() {
                    format!("in memory, a vector of three takes the room of four: `{name}`")
                } else if given.is_some_and(Numeric::is_byte) {
                    format!("{cast}, or cast it to `[u8; 1]`, which suits any pointer")
                } else {
                    format!("to read its bytes as that, {cast}")
                }
            }
            (Self::Buffer(DataType::Bool), Payload::Buffer(_)) => {
                "a `bool` is one byte, so pass a `Buffer<u8>`".into()
            }
            (Self::Buffer(_), Payload::Buffer(_)) => {
                "to pass its bytes as they are, cast it to `[u8; 1]`, which suits any pointer"
                    .into()
            }
            (Self::Buffer(_), Payload::Value(bytes)) if is_word(given) => {
                match bytes.iter().all(|byte| *byte == 0) {
                    true => "for a null pointer, pass `Nullable(None)`".into(),
                    false if bytes.len() == size_of::<usize>() => {
                        "for another binding's handle, pass a `RawArg`".into()
                    }
                    false => return None,
                }
            }
            (Self::Value(DataType::Numeric(wanted)), _)
                if wanted.lanes == 1 && argument.is_usize() =>
            {
                format!("convert it with `as {}`", wanted.rust_name())
            }
            (Self::Value(DataType::Numeric(wanted)), Payload::Value(_)) if wanted.lanes == 1 => {
                let (name, given) = (wanted.rust_name(), given.filter(|given| given.lanes == 1)?);
                match (wanted.scalar, given.scalar) {
                    (Scalar::Half, _) => "pass the bits of a half as a `u16`".into(),
                    // These are what a literal becomes by itself.
                    (Scalar::Float | Scalar::Double, Scalar::Double) | (_, Scalar::Int) => {
                        format!(
                            "give a literal its suffix, as in `1{name}`, or convert with `as {name}`"
                        )
                    }
                    _ => format!("convert it with `as {name}`"),
                }
            }
            (Self::Local(DataType::Numeric(wanted)), Payload::Local { .. }) => {
                format!("pass `Local::<{}>::new(len)`", wanted.rust_name())
            }
            (Self::Local(_), Payload::Local { .. }) => "pass `Local::<u8>::new(bytes)`".into(),
            (Self::Local(_), _) => "pass `Local::new(len)`".into(),
            (Self::Image(Some("image1d_buffer_t")), Payload::Buffer(_) | Payload::Image(..)) => {
                "`Image::from_buffer` makes one".into()
            }
            _ => return None,
        })
    }
}

/// Whether people would write a pointer as this type. `usize` is none of OpenCL's.
fn is_word(given: Option<Numeric>) -> bool {
    use Scalar::{Int, Long, Uint, Ulong};
    given.is_none_or(|it| it.lanes == 1 && matches!(it.scalar, Int | Uint | Long | Ulong))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expects(space: AddressQualifier, type_name: &str, access: ImageAccess) -> Expects {
        let (space_code, type_name, name) = (space.code(), type_name.to_owned(), String::new());
        Expects::new(&Declaration { space_code, qualifier_bits: 0, access, type_name, name }, None)
    }

    #[test]
    fn without_a_type_name_the_address_space_still_counts() {
        let expects = |space| expects(space, "", ImageAccess::None);
        assert_eq!(expects(AddressQualifier::GLOBAL), Expects::Buffer(DataType::Unknown));
        assert_eq!(expects(AddressQualifier::PRIVATE), Expects::Value(DataType::Unknown));
        assert_eq!(expects(AddressQualifier::from_code(0)), Expects::Anything);
    }

    #[test]
    fn an_opaque_pointer_is_not_taken_for_an_image() {
        let expects = |space, access| expects(space, "__opaque_ptr;8", access);
        let (any, access) = (DataType::Unknown, ImageAccess::ReadWrite);
        assert_eq!(expects(AddressQualifier::GLOBAL, ImageAccess::None), Expects::Buffer(any));
        assert_eq!(expects(AddressQualifier::GLOBAL, access), Expects::BufferOrImage);
        assert_eq!(expects(AddressQualifier::CONSTANT, access), Expects::Buffer(any));
        assert_eq!(expects(AddressQualifier::LOCAL, access), Expects::Local(any));
    }
}
