//! How a reply is read as its C type, and how a C value is written back as a reply.

use std::ffi::c_void;
use std::ptr;

use super::decode::array;
use super::{Decode, FixedSize};

/// A format whose queries can be read with the option `raw`.
#[diagnostic::on_unimplemented(
    message = "the format `{Self}` has no C type that `raw` could give",
    label = "remove `raw`, and use `into` or `with` if you need a type of your own"
)]
pub trait RawFormat: Decode {
    /// The type that the specification gives the query, with `String` for `char[]` and `Vec` for
    /// other arrays.
    type Raw: CType;

    /// Reads the reply as its C type. A format overrides this to mend a driver's fault.
    #[doc(hidden)]
    #[inline]
    fn decode_raw(reply: &[u8]) -> Option<Self::Raw> {
        Self::Raw::from_reply(reply)
    }
}

/// A type that has the bytes of a reply. Any bytes are a valid value, and none is dereferenced.
pub trait CType: Clone {
    /// The value, or `None` if the reply has the wrong size.
    fn from_reply(reply: &[u8]) -> Option<Self>;

    /// Appends the bytes that a driver gives for this value.
    fn append_to(&self, reply: &mut Vec<u8>);
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl CType for $integer {
            #[inline]
            fn from_reply(reply: &[u8]) -> Option<Self> {
                Self::from_bytes(reply)
            }

            #[inline]
            fn append_to(&self, reply: &mut Vec<u8>) {
                reply.extend_from_slice(&self.to_ne_bytes());
            }
        }

        impl RawFormat for $integer {
            type Raw = Self;
        }
    )*};
}

integers!(u32, u64, usize, i32, i64, isize);

impl CType for u8 {
    #[inline]
    fn from_reply(reply: &[u8]) -> Option<Self> {
        reply.first().copied()
    }

    #[inline]
    fn append_to(&self, reply: &mut Vec<u8>) {
        reply.push(*self);
    }
}

impl CType for *mut c_void {
    #[inline]
    fn from_reply(reply: &[u8]) -> Option<Self> {
        usize::from_bytes(reply).map(ptr::with_exposed_provenance_mut)
    }

    #[inline]
    fn append_to(&self, reply: &mut Vec<u8>) {
        self.addr().append_to(reply);
    }
}

impl<const N: usize> CType for [u8; N] {
    fn from_reply(reply: &[u8]) -> Option<Self> {
        reply.try_into().ok()
    }

    fn append_to(&self, reply: &mut Vec<u8>) {
        reply.extend_from_slice(self);
    }
}

impl<T: CType + Copy> CType for Vec<T> {
    #[inline]
    fn from_reply(reply: &[u8]) -> Option<Self> {
        array(reply, size_of::<T>(), T::from_reply)
    }

    fn append_to(&self, reply: &mut Vec<u8>) {
        self.iter().for_each(|element| element.append_to(reply));
    }
}
