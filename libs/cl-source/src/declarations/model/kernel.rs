use super::{Type, Types};
use crate::declarations::text::{Place, Result};

pub struct Kernel<'a> {
    pub name: &'a str,
    pub doc: Option<&'a str>,
    pub place: Place<'a>,
    pub parameters: Vec<Parameter<'a>>,
}

pub struct Parameter<'a> {
    pub name: &'a str,
    pub doc: Option<&'a str>,
    /// Such as `global const float* x`, with macros expanded.
    pub declaration: String,
    pub ty: Type<'a>,
    pub passed: Passed<'a>,
}

/// What the host passes. An element of `None` is `void`.
pub enum Passed<'a> {
    Value(Type<'a>),
    Pointer { space: &'static str, element: Option<Type<'a>> },
    Image,
    Sampler,
    Pipe(Type<'a>),
}

impl<'a> Passed<'a> {
    pub fn new(ty: &Type<'a>, types: &Types<'a>, place: Place<'_>) -> Result<Self> {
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
