//! What a kernel expects, as far as the driver tells. Where it cannot decide, an argument passes.

use std::fmt;

use super::argument::{Argument, Payload};
use super::scalar::{Numeric, Scalar};
use crate::object::program::{Access, Declaration};
use crate::types::{AddressQualifier, MemFlags, TypeQualifier};

pub(super) struct Parameter {
    expects: Expects,
    /// The flags of memory that the parameter's qualifiers contradict.
    refused_flags: MemFlags,
    /// Such as `global const float* x`.
    declaration: String,
}

const IMAGE_TYPES: [&str; 12] = [
    "image1d_t",
    "image1d_array_t",
    "image1d_buffer_t",
    "image2d_t",
    "image2d_array_t",
    "image2d_depth_t",
    "image2d_array_depth_t",
    "image2d_msaa_t",
    "image2d_array_msaa_t",
    "image2d_msaa_depth_t",
    "image2d_array_msaa_depth_t",
    "image3d_t",
];

/// A type of `None` is a typedef, a struct or untold.
#[derive(Debug, PartialEq)]
// A plain tag is quicker to read than one that hides in the string.
#[repr(u8)]
enum Expects {
    Anything,
    Value(Option<Numeric>),
    Buffer(Option<Numeric>),
    Local(Option<Numeric>),
    Image(Option<&'static str>),
    BufferOrImage,
    Sampler,
    Pipe(Option<Numeric>),
}

impl Parameter {
    pub fn new(declared: Option<&Declaration>) -> Self {
        let Some(Declaration { space_code, qualifier_bits, access, type_name, name }) = declared
        else {
            let (refused_flags, declaration) = (MemFlags::empty(), "?".to_owned());
            return Self { expects: Expects::Anything, refused_flags, declaration };
        };
        let space = AddressQualifier::from_code(*space_code);
        let qualifiers = TypeQualifier::from_bits_retain(*qualifier_bits);
        let expects = Expects::new(space, type_name, qualifiers, *access != Access::None);

        let (is_constant, is_const) =
            (space == AddressQualifier::CONSTANT, qualifiers.contains(TypeQualifier::CONST));
        let (qualifier, refused_flags) = match (&expects, access) {
            (Expects::Buffer(_), _) if is_constant => ("constant", MemFlags::WRITE_ONLY),
            (Expects::Buffer(_), _) if is_const => ("global const", MemFlags::WRITE_ONLY),
            (Expects::Buffer(_), _) => ("global", MemFlags::empty()),
            (Expects::Local(_), _) => ("local", MemFlags::empty()),
            (Expects::Pipe(_), _) => ("pipe", MemFlags::empty()),
            (Expects::Image(_), Access::ReadOnly) => ("read_only", MemFlags::WRITE_ONLY),
            (Expects::Image(_), Access::WriteOnly) => ("write_only", MemFlags::READ_ONLY),
            (Expects::Image(_), Access::ReadWrite) => {
                ("read_write", MemFlags::READ_ONLY | MemFlags::WRITE_ONLY)
            }
            _ => ("", MemFlags::empty()),
        };
        // Fault::QualifierInImageType
        let qualifier =
            if type_name.contains(&format!("{qualifier} image")) { "" } else { qualifier };
        let words = [qualifier, type_name, name].join(" ");
        let declaration = Vec::from_iter(words.split_whitespace()).join(" ");
        Self { expects, refused_flags, declaration }
    }

    /// The flag of the argument's memory that forbids what the parameter's qualifier declares.
    #[inline(always)]
    pub fn contradicted_flag(&self, argument: &Argument<'_>) -> Option<MemFlags> {
        Some(argument.memory()?.access_limit & self.refused_flags).filter(|it| !it.is_empty())
    }

    pub fn is_known(&self) -> bool {
        self.expects != Expects::Anything
    }

    #[inline(always)]
    pub fn accepts(&self, argument: &Argument<'_>) -> bool {
        let given = argument.numeric;
        match (&self.expects, argument.payload) {
            (Expects::Buffer(element), Payload::Buffer(_) | Payload::Svm(_))
            | (Expects::Pipe(element), Payload::Pipe(_)) => same_elements(*element, given),
            (_, Payload::Value([])) => false,
            (Expects::Local(element), Payload::Local { .. }) => {
                given.is_some_and(Numeric::is_byte) || same_elements(*element, given)
            }
            (Expects::Value(Some(wanted)), Payload::Value(bytes)) => match given {
                Some(given) => {
                    is_scalar(wanted.scalar, given.scalar)
                        && given.size() == wanted.size()
                        && (given.lanes != 3 || wanted.lanes == 3)
                }
                None => bytes.len() == wanted.size(),
            },
            (Expects::Image(wanted), Payload::Image(_, shape)) => {
                wanted.is_none_or(|name| name == shape)
            }
            (Expects::Value(None), Payload::Value(_) | Payload::Sampler(_))
            | (Expects::Buffer(_), Payload::Null)
            | (Expects::Sampler, Payload::Sampler(_))
            | (Expects::BufferOrImage, Payload::Buffer(_) | Payload::Svm(_) | Payload::Null)
            | (Expects::BufferOrImage, Payload::Image(..))
            | (Expects::Anything, _)
            | (_, Payload::Unchecked { .. } | Payload::UncheckedAddress(_)) => true,
            _ => false,
        }
    }

    /// Whether it is known to be a vector of three. A typedef may hide that.
    #[inline]
    pub fn is_vector_of_three(&self) -> bool {
        matches!(self.expects, Expects::Value(Some(wanted)) if wanted.lanes == 3)
    }

    /// What to do about an argument that it does not accept.
    pub fn way_out(&self, argument: &Argument<'_>) -> Option<String> {
        let given = argument.numeric;
        Some(match (&self.expects, argument.payload) {
            (Expects::Buffer(Some(wanted)), Payload::Buffer(_))
                if given.is_some_and(|given| given == *wanted) =>
            {
                format!(
                    "in memory, a vector of three takes the room of four: `{}`",
                    wanted.rust_name()
                )
            }
            (Expects::Buffer(Some(wanted)), Payload::Buffer(_))
                if given.is_some_and(Numeric::is_byte) =>
            {
                format!(
                    "pass `&buffer.cast::<{}>()?`, or cast it to `[u8; 1]`, which suits any pointer",
                    wanted.rust_name()
                )
            }
            (Expects::Buffer(Some(wanted)), Payload::Buffer(_)) => {
                format!(
                    "to read its bytes as that, pass `&buffer.cast::<{}>()?`",
                    wanted.rust_name()
                )
            }
            (Expects::Buffer(_), Payload::Value(bytes)) if is_word(given) => {
                match bytes.iter().all(|byte| *byte == 0) {
                    true => "for a null pointer, pass `Nullable(None)`".into(),
                    false if bytes.len() == size_of::<usize>() => {
                        "for another binding's handle, pass a `RawArg`".into()
                    }
                    false => return None,
                }
            }
            (Expects::Value(Some(wanted)), _) if wanted.lanes == 1 && argument.is_usize() => {
                format!("convert it with `as {}`", wanted.rust_name())
            }
            (Expects::Value(Some(wanted)), Payload::Value(_)) if wanted.lanes == 1 => {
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
            (Expects::Local(Some(wanted)), Payload::Local { .. }) => {
                format!("pass `Local::<{}>::new(len)`", wanted.rust_name())
            }
            (Expects::Local(_), _) => "pass `Local::new(len)`".into(),
            (Expects::Image(Some("image1d_buffer_t")), Payload::Buffer(_) | Payload::Image(..)) => {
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
        let image = IMAGE_TYPES.into_iter().find(|it| type_name.split(' ').any(|word| word == *it));
        // Fault::PointerIsOpaque
        let is_opaque = type_name.starts_with("__opaque_ptr");
        match space {
            _ if qualifiers.contains(TypeQualifier::PIPE) => Self::Pipe(numeric),
            _ if type_name == "sampler_t" => Self::Sampler,
            AddressQualifier::GLOBAL if is_opaque && has_access => Self::BufferOrImage,
            _ if !is_pointer && !is_opaque && (image.is_some() || has_access) => Self::Image(image),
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
    wanted.is_byte()
        || (is_scalar(wanted.scalar, given.scalar) && (wanted.lanes, given.lanes) != (3, 3))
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

    #[test]
    fn an_opaque_pointer_is_not_taken_for_an_image() {
        let expects = |space, has_access| {
            Expects::new(space, "__opaque_ptr;8", TypeQualifier::empty(), has_access)
        };
        assert_eq!(expects(AddressQualifier::GLOBAL, false), Expects::Buffer(None));
        assert_eq!(expects(AddressQualifier::GLOBAL, true), Expects::BufferOrImage);
        assert_eq!(expects(AddressQualifier::CONSTANT, true), Expects::Buffer(None));
        assert_eq!(expects(AddressQualifier::LOCAL, true), Expects::Local(None));
    }
}
