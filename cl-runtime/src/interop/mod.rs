//! `RawHandle` and `Properties` for other bindings' objects.

/// Implements both traits. Each line gives a type, the kinds of query that its handle answers, the
/// function that reads its map, and how to get its handle.
macro_rules! foreign_types {
    (@handle [$($generics:tt)*] $type:ty: $kind:ident, |$this:ident| $handle:expr) => {
        // SAFETY: the object holds its handle for as long as it lives. A handle of another loader is
        // noticed before it is used. opencl3 lets safe code put any pointer there, which is the one
        // exception to this crate's soundness.
        unsafe impl<$($generics)*> crate::RawHandle<crate::kind::$kind> for $type {
            fn raw_handle(&self) -> *mut std::ffi::c_void {
                let $this = self;
                $handle
            }
        }
    };
    (@map [$($generics:tt)*] $type:ty, $map:path) => {
        impl<$($generics)*> crate::Properties for $type {
            fn properties(&self) -> crate::PropertyMap {
                $map(self)
            }
        }
    };
    ($($generics:tt $type:ty: $($kind:ident)&+, $map:path, |$this:ident| $handle:expr;)*) => {$(
        $(foreign_types!(@handle $generics $type: $kind, |$this| $handle);)+
        foreign_types!(@map $generics $type, $map);
    )*};
}

mod maps;
#[cfg(feature = "ocl")]
mod ocl;
#[cfg(feature = "opencl3")]
mod opencl3;
