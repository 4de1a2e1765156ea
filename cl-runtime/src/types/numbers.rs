use super::{FixedSize, Value};

// Each integer type accepts a reply of 4 or of 8 bytes, for Fault::WrongWidth.
macro_rules! integers {
    ($($integer:ty),* ; from $narrow:ty, $wide:ty) => {$(
        impl FixedSize for $integer {
            const SIZE: usize = size_of::<Self>();

            #[inline]
            fn from_bytes(bytes: &[u8]) -> Option<Self> {
                let value = match bytes.try_into() {
                    Ok(narrow) => <$narrow>::from_ne_bytes(narrow).into(),
                    Err(_) => <$wide>::from_ne_bytes(bytes.try_into().ok()?),
                };
                Self::try_from(value).ok()
            }

            #[inline]
            fn bytes_for(value: &Value) -> Option<Vec<u8>> {
                Some(Self::try_from(value.integer()?).ok()?.to_ne_bytes().into())
            }
        }
    )*};
}

integers!(u32, u64, usize; from u32, u64);
integers!(i32, i64, isize; from i32, i64);

impl FixedSize for bool {
    const SIZE: usize = size_of::<u32>();

    #[inline]
    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        match bytes {
            [c_bool] => Some(*c_bool != 0),
            _ => u64::from_bytes(bytes).map(|number| number != 0),
        }
    }

    #[inline]
    fn bytes_for(value: &Value) -> Option<Vec<u8>> {
        Some(u32::from(value.as_bool()?).to_ne_bytes().into())
    }
}
