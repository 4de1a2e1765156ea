//! Encodes a [`Value`], live or loaded, back into the driver's reply that would decode to it.

use super::{Decode, FixedSize, Value};

/// The functions that decode and encode one query's replies, with the value's type erased.
#[derive(Clone, Copy, Debug)]
pub struct Codec {
    pub(crate) reply_for: fn(&Value) -> Option<Vec<u8>>,
    pub(crate) decode: fn(&[u8]) -> Option<Value>,
}

impl Codec {
    #[cfg(feature = "runtime")]
    pub(crate) const NONE: Self = Self { reply_for: |_| None, decode: |_| None };

    /// The codec of the format `F`.
    pub const fn of<F: Decode>() -> Self {
        Self { reply_for: F::reply_for, decode: decode_to_value::<F> }
    }
}

pub(crate) fn decode_to_value<F: Decode>(reply: &[u8]) -> Option<Value> {
    F::decode(reply).map(Into::into)
}

/// A number, or the `0x` text under which unknown bits and constants are saved.
#[inline]
pub(super) fn number(value: &Value) -> Option<u64> {
    let hex = || u64::from_str_radix(value.as_text()?.strip_prefix("0x")?, 16).ok();
    value.as_u64().or_else(hex)
}

#[inline]
pub(super) fn from_hex(text: &str) -> Option<Vec<u8>> {
    let digit = |letter: u8| char::from(letter).to_digit(16);
    let (pairs, []) = text.as_bytes().as_chunks() else { return None };
    pairs.iter().map(|&[high, low]| Some((digit(high)? << 4 | digit(low)?) as u8)).collect()
}

/// The bytes of each item of a list, one after another.
#[inline]
pub(super) fn each(list: &Value, item: fn(&Value) -> Option<Vec<u8>>) -> Option<Vec<u8>> {
    Some(list.as_list()?.iter().map(item).collect::<Option<Vec<_>>>()?.concat())
}

pub(super) fn field<T: FixedSize>(record: &Value, name: &str) -> Option<Vec<u8>> {
    T::bytes_for(record.field(name)?)
}

/// Implements serde's traits for each type. A type is saved as its [`Value`] is, and loaded by
/// rebuilding the driver's reply and decoding that.
macro_rules! saved_as_value {
    ($($type:ty),*) => {$(
        #[cfg(feature = "serde")]
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                $crate::Value::from(self.clone()).serialize(serializer)
            }
        }

        #[cfg(feature = "serde")]
        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                $crate::types::encode::load::<Self, D>(deserializer, stringify!($type))
            }
        }
    )*};
}

pub(super) use saved_as_value;

#[cfg(feature = "serde")]
pub(super) fn load<'de, F: Decode, D: serde::Deserializer<'de>>(
    deserializer: D,
    name: &str,
) -> Result<F::Value, D::Error> {
    let value: Value = serde::Deserialize::deserialize(deserializer)?;
    let typed = F::reply_for(&value).and_then(|reply| F::decode(&reply));
    typed.ok_or_else(|| serde::de::Error::custom(format_args!("{value:.80} is not a {name}")))
}
