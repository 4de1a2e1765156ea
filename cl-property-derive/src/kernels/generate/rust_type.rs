//! A type of Rust's, as data that can be compared between variants.

use cl_source::built_in::{Numeric, Scalar};
use cl_source::declarations::Number;

use crate::kernels::args::OwnType;

#[derive(Clone, PartialEq)]
pub enum RustType {
    /// A primitive, such as `f32`.
    Primitive(&'static str),
    /// The user's type, by its index in `types(...)`.
    Own(usize),
    Array(Box<Self>, u64),
    /// An item of `mod types`, by its index in the catalogue.
    Item(usize),
    /// The type parameter of a generic, by its index in `generic(...)`.
    Parameter(usize),
    /// A type that follows a generic in no simpler way: one for each of the generic's types.
    Choice(usize, Vec<Self>),
}

impl RustType {
    /// The user's type for a C name.
    pub fn own(name: &str, own_types: &[OwnType]) -> Option<Self> {
        own_types.iter().position(|own| own.name == name).map(Self::Own)
    }

    pub fn number(number: Number<'_>, own_types: &[OwnType]) -> Self {
        Self::own(number.name, own_types).unwrap_or_else(|| {
            let scalar = Self::own(number.scalar_name(), own_types)
                .unwrap_or(Self::Primitive(number.numeric.scalar.rust_name()));
            match number.numeric.stored_lanes() {
                1 => scalar,
                lanes => Self::Array(Box::new(scalar), lanes as u64),
            }
        })
    }

    pub fn numeric(Numeric { scalar, lanes }: Numeric, own_types: &[OwnType]) -> Self {
        let name =
            if lanes == 1 { scalar.name().to_owned() } else { format!("{}{lanes}", scalar.name()) };
        Self::number(Number { name: &name, numeric: Numeric { scalar, lanes } }, own_types)
    }

    pub fn bytes(count: u64) -> Self {
        Self::Array(Box::new(Self::Primitive(Scalar::Uchar.rust_name())), count)
    }
}
