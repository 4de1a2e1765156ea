use super::Value;

/// A way to turn a reply, the bytes that a `clGet*Info` call returns, into a value.
///
/// Most types decode themselves. Where one Rust type has several encodings, as `Vec<String>` has, a
/// separate type such as [`SemicolonSeparated`](super::SemicolonSeparated) names the encoding. To
/// decode a vendor's struct, implement [`FixedSize`] instead of this trait.
pub trait Decode {
    /// What an accessor returns.
    type Value: Clone + Into<Value>;

    /// How large the reply is likely to be.
    const SHAPE: Shape;

    /// Decodes the reply, or returns `None` if it is not a value of this type. An implementation
    /// must not panic, whatever the bytes.
    fn decode(reply: &[u8]) -> Option<Self::Value>;

    /// A reply that decodes to the value, if the type can be rebuilt from a saved value.
    #[doc(hidden)]
    fn reply_for(_value: &Value) -> Option<Vec<u8>> {
        None
    }
}

/// How large a reply is likely to be, which decides the buffer for the first attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shape {
    /// Exactly this many bytes.
    Fixed(usize),
    /// Any length, but usually short, like a name.
    Short,
    /// Any length, and often several kilobytes, like a list of extensions.
    Long,
    /// Pointers to strings, which may be dereferenced only if the reply comes from a real driver.
    #[doc(hidden)]
    StringPointers,
    /// The driver writes through pointers that the caller puts in the buffer.
    #[doc(hidden)]
    CallerPointers,
}

/// A value whose C type has a fixed size, so that it can also be an element of an array.
pub trait FixedSize: Clone + Into<Value> {
    /// The size of the C type, with its padding.
    const SIZE: usize;

    /// Decodes the bytes, or returns `None` if they are not a value of this type. Check the length:
    /// drivers do send other lengths than `SIZE`.
    fn from_bytes(bytes: &[u8]) -> Option<Self>;

    /// `SIZE` bytes that give the value, if the type can be rebuilt from a saved value.
    #[doc(hidden)]
    fn bytes_for(_value: &Value) -> Option<Vec<u8>> {
        None
    }
}

impl<T: FixedSize> Decode for T {
    type Value = Self;
    const SHAPE: Shape = Shape::Fixed(T::SIZE);

    #[inline]
    fn decode(reply: &[u8]) -> Option<Self> {
        T::from_bytes(reply)
    }

    fn reply_for(value: &Value) -> Option<Vec<u8>> {
        T::bytes_for(value)
    }
}

/// Implements [`Decode`]. Each row has a format, its value and its shape, then how a reply is decoded
/// and how one is rebuilt.
macro_rules! formats {
    ($(
        $(#[$doc:meta])* $format:ty => $value:ty, $shape:ident,
        |$reply:ident| $decode:expr, |$saved:ident| $encode:expr;
    )*) => {$(
        $(#[$doc])*
        impl Decode for $format {
            type Value = $value;
            const SHAPE: Shape = Shape::$shape;

            #[inline]
            fn decode($reply: &[u8]) -> Option<$value> {
                $decode
            }

            #[inline]
            fn reply_for($saved: &Value) -> Option<Vec<u8>> {
                $encode
            }
        }
    )*};
}
pub(super) use formats;

/// Decodes an array whose elements have `size` bytes each.
#[inline]
pub(super) fn array<T>(
    reply: &[u8],
    size: usize,
    element: impl Fn(&[u8]) -> Option<T>,
) -> Option<Vec<T>> {
    let elements = reply.chunks_exact(size);
    // With Fault::PartialElement, the bytes after the last whole element are a terminating zero
    // of the wrong width. If they are not zero, data has been lost.
    if elements.remainder().iter().any(|byte| *byte != 0) {
        return None;
    }
    let mut array = Vec::with_capacity(elements.len());
    for bytes in elements {
        array.push(element(bytes)?);
    }
    Some(array)
}

/// Reads a C struct's fields in order.
pub(super) struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    #[inline]
    pub fn bytes(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    pub fn next<T: FixedSize>(&mut self) -> Option<T> {
        T::from_bytes(self.bytes(T::SIZE)?)
    }
}
