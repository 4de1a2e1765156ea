//! A number of either kind, and the conversions between the two.

use super::float::Float;
use super::integer::Integer;
use crate::built_in::Scalar;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    Integer(Integer),
    Float(Float),
}

impl Operand {
    /// The `int` that a comparison gives, where an `int` has `int_bits`.
    pub fn truth(holds: bool, int_bits: u32) -> Self {
        Self::Integer(Integer::new(holds.into(), int_bits, true))
    }

    pub fn scalar(self) -> Scalar {
        match self {
            Self::Integer(integer) => integer.scalar(),
            Self::Float(Float { is_double: true, .. }) => Scalar::Double,
            Self::Float(_) => Scalar::Float,
        }
    }

    pub fn is_true(self) -> bool {
        match self {
            Self::Integer(integer) => integer.is_true(),
            Self::Float(float) => float.value != 0.0,
        }
    }

    pub fn negated(self) -> Self {
        match self {
            Self::Integer(integer) => Self::Integer(integer.with(-integer.value)),
            Self::Float(float) => Self::Float(Float { value: -float.value, ..float }),
        }
    }

    /// `None` for `half`, and for a floating-point value that is outside the new type's range.
    pub fn cast(self, to: Scalar) -> Option<Self> {
        match (self, to) {
            (_, Scalar::Half) => None,
            (_, Scalar::Float | Scalar::Double) => {
                self.float(to == Scalar::Double).map(Self::Float)
            }
            (Self::Integer(integer), _) => Some(Self::Integer(Integer::of(to, integer.value))),
            (Self::Float(Float { value, .. }), _) => {
                let integer = Integer::of(to, value as i128);
                (integer.value == value as i128).then_some(Self::Integer(integer))
            }
        }
    }

    fn float(self, is_double: bool) -> Option<Float> {
        let value = match self {
            Self::Integer(integer) if is_double => integer.value as f64,
            Self::Integer(integer) => f64::from(integer.value as f32),
            Self::Float(float) => float.value,
        };
        Float::new(value, is_double)
    }

    fn is_double_beside(self, other: Self) -> bool {
        [self, other].iter().any(|it| it.scalar() == Scalar::Double)
    }

    /// This value after C's usual arithmetic conversions with `other`.
    pub fn beside(self, other: Self) -> Self {
        match (self, other) {
            (Self::Integer(own), Self::Integer(other)) => Self::Integer(own.beside(other)),
            _ => self.float(self.is_double_beside(other)).map_or(self, Self::Float),
        }
    }

    /// `None` if C gives the operation no value, or no finite one.
    pub fn apply(self, operator: &str, right: Self, int_bits: u32) -> Option<Self> {
        if let (Self::Integer(left), Self::Integer(right)) = (self, right) {
            return left.apply(operator, right, int_bits).map(Self::Integer);
        }
        let is_double = self.is_double_beside(right);
        let (a, b) = (self.float(is_double)?.value, right.float(is_double)?.value);
        let number = |value| Float::new(value, is_double).map(Self::Float);
        let truth = |holds| Some(Self::truth(holds, int_bits));
        match operator {
            "*" => number(a * b),
            "/" => number(a / b),
            "+" => number(a + b),
            "-" => number(a - b),
            "<" => truth(a < b),
            ">" => truth(a > b),
            "<=" => truth(a <= b),
            ">=" => truth(a >= b),
            "==" => truth(a == b),
            "!=" => truth(a != b),
            _ => None,
        }
    }
}

impl std::fmt::Display for Operand {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Integer(integer) => write!(f, "{}", integer.value),
            Self::Float(float) => write!(f, "{:?}", float.value),
        }
    }
}
