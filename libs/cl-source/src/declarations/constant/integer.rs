//! C's integers and their arithmetic.

use crate::built_in::Scalar;

/// A value in the range of its type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Integer {
    pub value: i128,
    bits: u32,
    is_signed: bool,
}

impl Integer {
    /// Wraps `value` to the type, and promotes what is narrower than an `int`.
    pub fn new(value: i128, bits: u32, is_signed: bool) -> Self {
        let spare = 128 - bits;
        let value = if is_signed { value << spare >> spare } else { value & ((1 << bits) - 1) };
        Self { value, bits: bits.max(32), is_signed: is_signed || bits < 32 }
    }

    /// `value` after a cast to the integer type `scalar`.
    pub fn of(scalar: Scalar, value: i128) -> Self {
        Self::new(value, scalar.size() as u32 * 8, scalar.is_signed_integer())
    }

    /// `value` in the first of `int`, `uint`, `long` and `ulong` that holds it.
    pub fn fitting(value: i128) -> Option<Self> {
        Self::in_first([(32, true), (32, false), (64, true), (64, false)], value)
    }

    fn in_first(types: impl IntoIterator<Item = (u32, bool)>, value: i128) -> Option<Self> {
        let mut wrapped = types.into_iter().map(|(bits, signed)| Self::new(value, bits, signed));
        wrapped.find(|wrapped| wrapped.value == value)
    }

    /// A literal such as `0x10u` or `'a'`, where an `int` has `int_bits`.
    pub fn parse(text: &str, int_bits: u32) -> Option<Self> {
        if let Some(letter) = character(text) {
            return Some(Self::new(letter.into(), int_bits, true));
        }
        let text = text.to_ascii_lowercase();
        let number = text.trim_end_matches(['u', 'l']);
        let (digits, radix) = match number.as_bytes() {
            [b'0', b'x', ..] => (&number[2..], 16),
            [b'0', b'b', ..] => (&number[2..], 2),
            [b'0', ..] => (number, 8),
            _ => (number, 10),
        };
        let bits = if text.contains('l') { 64 } else { int_bits };
        let types = [(bits, true), (bits, false), (64, true), (64, false)];
        let allowed = types.into_iter().filter(|&(bits, is_signed)| match text.contains('u') {
            true => !is_signed,
            false => is_signed || radix != 10 || bits == 64,
        });
        Self::in_first(allowed, u64::from_str_radix(digits, radix).ok()?.into())
    }

    pub fn scalar(self) -> Scalar {
        match (self.bits, self.is_signed) {
            (32, true) => Scalar::Int,
            (32, false) => Scalar::Uint,
            (_, true) => Scalar::Long,
            (_, false) => Scalar::Ulong,
        }
    }

    pub fn is_true(self) -> bool {
        self.value != 0
    }

    pub fn with(self, value: i128) -> Self {
        Self::new(value, self.bits, self.is_signed)
    }

    /// This value after C's usual arithmetic conversions with `other`.
    pub fn beside(self, other: Self) -> Self {
        let bits = self.bits.max(other.bits);
        Self::new(self.value, bits, [self, other].iter().all(|it| it.is_signed || it.bits < bits))
    }

    /// `None` for a division by zero, or a shift by more than the width.
    pub fn apply(self, operator: &str, right: Self, int_bits: u32) -> Option<Self> {
        let left = self.beside(right);
        let (a, b) = (left.value, right.beside(self).value);
        let shift = u32::try_from(right.value).ok().filter(|shift| *shift < self.bits);
        let truth = |holds: bool| Self::new(holds.into(), int_bits, true);
        Some(match operator {
            "*" => left.with(a.wrapping_mul(b)),
            "/" => left.with(a.checked_div(b)?),
            "%" => left.with(a.checked_rem(b)?),
            "+" => left.with(a + b),
            "-" => left.with(a - b),
            "&" => left.with(a & b),
            "^" => left.with(a ^ b),
            "|" => left.with(a | b),
            "<<" => self.with(self.value << shift?),
            ">>" => self.with(self.value >> shift?),
            "<" => truth(a < b),
            ">" => truth(a > b),
            "<=" => truth(a <= b),
            ">=" => truth(a >= b),
            "==" => truth(a == b),
            "!=" => truth(a != b),
            "&&" => truth(a != 0 && b != 0),
            "||" => truth(a != 0 || b != 0),
            _ => return None,
        })
    }
}

fn character(literal: &str) -> Option<u8> {
    Some(match literal.strip_prefix('\'')?.strip_suffix('\'')?.as_bytes() {
        [b'\\', b'0'] => 0,
        [b'\\', b'n'] => b'\n',
        [b'\\', b'r'] => b'\r',
        [b'\\', b't'] => b'\t',
        [letter] | [b'\\', letter @ (b'\\' | b'\'' | b'"')] => *letter,
        _ => return None,
    })
}
