use super::{Type, Types};
use crate::declarations::text::{Place, Result};

/// A kernel's signature.
#[derive(Debug)]
pub struct Kernel<'a> {
    /// The kernel's name.
    pub name: &'a str,
    /// The text of the kernel's doc comment.
    pub doc: Option<&'a str>,
    /// The line that has the kernel's name.
    pub place: Place<'a>,
    /// The parameters, in order.
    pub parameters: Vec<Parameter<'a>>,
    /// Whether a macro that the device may define decides a name or a comma of the signature. If none
    /// does, a device that counts as many parameters has the same names in the same order.
    pub has_guessed_names: bool,
    /// The kernel's `reqd_work_group_size`, if the files alone decide it.
    pub group_size: Option<[u32; 3]>,
}

/// One parameter of a kernel.
#[derive(Debug)]
pub struct Parameter<'a> {
    /// The parameter's name.
    pub name: &'a str,
    /// The text of the parameter's doc comment.
    pub doc: Option<&'a str>,
    /// The declaration with macros expanded, such as `global const float* x`.
    pub declaration: String,
    /// The type as it was declared.
    pub ty: Type<'a>,
    /// What the host passes for the parameter.
    pub passed: Passed<'a>,
    /// Whether a macro that the device may define decides the declaration, or a type that it names.
    pub is_guessed: bool,
}

/// What the host passes for a parameter.
#[derive(Debug)]
pub enum Passed<'a> {
    /// A value of this type.
    Value(Type<'a>),
    /// A buffer, or the size of local memory.
    Pointer {
        /// `global`, `constant` or `local`.
        space: &'static str,
        /// The type of the elements, or `None` for `void`.
        element: Option<Type<'a>>,
    },
    /// An image.
    Image,
    /// A sampler.
    Sampler,
    /// A pipe with packets of this type.
    Pipe(Type<'a>),
}

impl<'a> Passed<'a> {
    pub(crate) fn new(ty: &Type<'a>, types: &Types<'a>, place: Place<'_>) -> Result<Self> {
        let data = |ty: &Type<'a>| types.layout(ty, place).map(|_| ty.clone());
        Ok(match types.resolve(ty) {
            Type::Pointer(_, None) => {
                return Err(
                    place.problem("a kernel's pointer must be `global`, `constant` or `local`")
                );
            }
            Type::Pointer(element, Some(space)) => {
                let is_void = *types.resolve(element) == Type::Void;
                Self::Pointer { space, element: (!is_void).then(|| data(element)).transpose()? }
            }
            Type::Number(number) if number.name == "bool" => {
                return Err(place.problem("a kernel cannot take a `bool`: make it an `int`"));
            }
            Type::Image(_) => Self::Image,
            Type::Sampler => Self::Sampler,
            Type::Pipe(packet) => Self::Pipe(data(packet)?),
            _ => Self::Value(data(ty)?),
        })
    }

    /// The type of the data that the host and the device share.
    pub fn data(&self) -> Option<&Type<'a>> {
        match self {
            Self::Value(ty) | Self::Pipe(ty) => Some(ty),
            Self::Pointer { element, .. } => element.as_ref(),
            Self::Image | Self::Sampler => None,
        }
    }
}
