use crate::built_in::Scalar;

/// A macro, a `constant` variable or an enumerator whose value is a number that the files alone decide.
#[derive(Clone, Debug, PartialEq)]
pub struct Constant<'a> {
    /// The constant's name.
    pub name: &'a str,
    /// The text of the constant's doc comment.
    pub doc: Option<&'a str>,
    /// The type that the constant has in OpenCL C.
    pub scalar: Scalar,
    /// The constant's value, which `scalar` holds exactly.
    pub value: Value,
    /// Whether the constant is a `#define`.
    pub is_macro: bool,
    /// Whether the value is computed with a `double`, which a device may lack.
    pub needs_doubles: bool,
    /// Whether the constant is or uses a floating-point variable, which an old compiler cannot read
    /// in an assertion.
    pub has_float_variable: bool,
}

/// The value of a [`Constant`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    /// The value of an integer type.
    Integer(i128),
    /// The finite value of a `float` or a `double`.
    Float(f64),
}

impl Constant<'_> {
    /// The constant's type, name and value, such as `uint TILE = 16`.
    pub fn declaration(&self) -> String {
        format!("{} {} = {}", self.scalar.name(), self.name, self.digits())
    }

    /// The value in decimal, with as many digits as tell it from the other values of its type.
    pub fn digits(&self) -> String {
        match (self.value, self.scalar) {
            (Value::Integer(value), _) => value.to_string(),
            (Value::Float(value), Scalar::Float) => format!("{:?}", value as f32),
            (Value::Float(value), _) => format!("{value:?}"),
        }
    }
}
