use std::borrow::Cow;
use std::fmt;

use super::identifiers::hex;
use super::{Handle, Luid, PciAddress, Uuid, Version};
use cl_profile::text::Printable;

/// A property's value, whatever its type.
///
/// A value read from a file has only the variants that JSON has. So values compare, display and
/// convert by that plain form, and the `as_*` methods give the same for both.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Value {
    /// Nothing, as for a null handle.
    Null,
    /// A `cl_bool`.
    Bool(bool),
    /// A count or a size, as the driver gave it.
    Unsigned(u64),
    /// A number that may be negative.
    Signed(i64),
    /// A computed number with a fraction.
    Float(f64),
    /// A string.
    Text(String),
    /// An array or a separated list.
    List(Vec<Value>),
    /// A struct's fields, in order.
    Record(Vec<(String, Value)>),
    /// A bitfield. It is saved and shown as the list of names.
    Flags {
        /// All of the driver's bits.
        bits: u64,
        /// The C name of each known bit, then any others as one hex string.
        names: Vec<String>,
    },
    /// One of a set of constants. It is saved and shown as the name.
    Enum {
        /// The driver's number.
        code: i64,
        /// The C name, or the number if it has none.
        name: String,
    },
    /// A numeric version, saved and shown as in `"3.0.0"`.
    Version(Version),
    /// An address on the PCI bus, saved and shown as in `"0000:86:00.0"`.
    PciAddress(PciAddress),
    /// A UUID, a LUID or binary code, saved and shown as lower-case hex.
    Bytes(Vec<u8>),
    /// An object's handle that is not null, saved and shown as in `"0x55d0c0de0000"`.
    Handle(Handle),
}

impl Value {
    /// The value of a boolean.
    pub fn as_bool(&self) -> Option<bool> {
        match *self {
            Self::Bool(value) => Some(value),
            _ => None,
        }
    }

    /// The value of an integer that is not negative.
    #[inline]
    pub fn as_u64(&self) -> Option<u64> {
        self.integer()?.try_into().ok()
    }

    /// The value of an integer that fits an `i64`.
    #[inline]
    pub fn as_i64(&self) -> Option<i64> {
        self.integer()?.try_into().ok()
    }

    /// The text of any value that is saved as text, such as `3.0.0` for a version.
    #[inline]
    pub fn as_text(&self) -> Option<Cow<'_, str>> {
        if let Plain::Text(text) = self.plain() { Some(text) } else { None }
    }

    /// The items of a list, or the names of flags.
    #[inline]
    pub fn as_list(&self) -> Option<Cow<'_, [Value]>> {
        match self {
            Self::List(items) => Some(items.into()),
            Self::Flags { names, .. } => Some(names.iter().cloned().map(Self::Text).collect()),
            _ => None,
        }
    }

    /// The field with this name, if the value is a record that has one.
    #[inline]
    pub fn field(&self, name: &str) -> Option<&Value> {
        let Self::Record(fields) = self else { return None };
        fields.iter().find(|(field, _)| field == name).map(|(_, value)| value)
    }

    pub(super) fn integer(&self) -> Option<i128> {
        match *self {
            Self::Unsigned(number) => Some(number.into()),
            Self::Signed(number) => Some(number.into()),
            _ => None,
        }
    }

    /// The one definition of the form that files, comparisons and `Display` share.
    #[inline]
    pub(crate) fn plain(&self) -> Plain<'_> {
        match self {
            Self::Null => Plain::Null,
            Self::Bool(value) => Plain::Bool(*value),
            Self::Unsigned(number) => Plain::Unsigned(*number),
            Self::Signed(number) => {
                (*number).try_into().map_or(Plain::Negative(*number), Plain::Unsigned)
            }
            Self::Float(number) if number.is_finite() => Plain::Float(*number),
            Self::Float(_) => Plain::Null,
            Self::Text(text) | Self::Enum { name: text, .. } => Plain::Text(text.into()),
            Self::List(_) | Self::Flags { .. } => Plain::List(self.as_list().unwrap_or_default()),
            Self::Record(fields) => Plain::Record(fields),
            Self::Version(version) => Plain::Text(version.to_string().into()),
            Self::PciAddress(address) => Plain::Text(address.to_string().into()),
            Self::Bytes(bytes) => Plain::Text(hex(bytes).into()),
            Self::Handle(handle) => Plain::Text(handle.to_string().into()),
        }
    }
}

#[derive(PartialEq)]
pub(crate) enum Plain<'a> {
    Null,
    Bool(bool),
    Unsigned(u64),
    Negative(i64),
    Float(f64),
    Text(Cow<'a, str>),
    List(Cow<'a, [Value]>),
    Record(&'a [(String, Value)]),
}

impl PartialEq for Value {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.plain() == other.plain()
    }
}

/// Shows the value on one line, with control characters escaped.
impl fmt::Display for Value {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.plain() {
            Plain::Null => f.pad("null"),
            Plain::Bool(value) => value.fmt(f),
            Plain::Unsigned(number) => number.fmt(f),
            Plain::Negative(number) => number.fmt(f),
            Plain::Float(number) => number.fmt(f),
            Plain::Text(text) => Printable(text).fmt(f),
            Plain::List(items) => {
                let items: Vec<_> = items.iter().map(Value::to_string).collect();
                f.pad(&format!("[{}]", items.join(", ")))
            }
            Plain::Record(fields) => {
                let show =
                    |(name, value): &(String, Value)| format!("{}: {value}", Printable(name));
                f.pad(&format!("{{{}}}", fields.iter().map(show).collect::<Vec<_>>().join(", ")))
            }
        }
    }
}

macro_rules! conversions {
    ($(|$value:ident: $($type:ty),+| $convert:expr;)*) => {$($(
        impl From<$type> for Value {
            fn from($value: $type) -> Self {
                $convert
            }
        }
    )+)*};
}

conversions! {
    |value: bool| Self::Bool(value);
    |number: u16, u32, u64, usize| Self::Unsigned(number as u64);
    |number: i8, i16, i32, i64, isize| Self::Signed(number as i64);
    |number: f32, f64| Self::Float(number as f64);
    |text: String| Self::Text(text);
    |text: &str| Self::Text(text.to_owned());
    |version: Version| Self::Version(version);
    |address: PciAddress| Self::PciAddress(address);
    |bytes: Vec<u8>| Self::Bytes(bytes);
    |id: Uuid, Luid| Self::Bytes(id.0.into());
    |handle: Handle| if handle.is_null() { Self::Null } else { Self::Handle(handle) };
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Self {
        Self::List(items.into_iter().map(T::into).collect())
    }
}

impl<T: Into<Value>, const N: usize> From<[T; N]> for Value {
    fn from(items: [T; N]) -> Self {
        Vec::from(items).into()
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, T::into)
    }
}
