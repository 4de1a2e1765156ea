//! Queries that take more than one handle.

/// Makes a view an `InfoSource`. `$handle` and `$argument` go before the query's id, and `$input` any
/// between it and the buffer. The view's `absence` says why the device lacks the function.
macro_rules! view_source {
    (
        $kind:ident for $type:ty, $function:ident,
        |$this:ident| ($handle:expr, $argument:expr) ($($input:expr),*), $absence:expr,
        |$query:ident| $support:expr
    ) => {
        impl $crate::InfoSource<$crate::kind::$kind> for $type {
            fn read_info(&self, id: u32, out: &mut [u8]) -> Result<usize, $crate::Status> {
                let $this = self;
                let absence: Option<$crate::Error> = $absence;
                let function = $crate::ffi::functions().$function.filter(|_| absence.is_none());
                let function = function.ok_or($crate::Status::INVALID_OPERATION)?;
                // SAFETY: the view borrows its objects, the device has the function, and `fill`
                // vouches for the buffer.
                $crate::ffi::fill(out, |room, value, size| unsafe {
                    let _turn = $crate::ffi::turn_for($handle);
                    function($handle, $argument, id, $($input,)* room, value, size)
                })
            }

            fn support(&self, $query: &$crate::info::QueryInfo) -> Option<$crate::query::Support> {
                let $this = self;
                Some($support)
            }

            fn obstacle(&self) -> Option<$crate::Error> {
                let $this = self;
                let _ = $this;
                let absence: Option<$crate::Error> = $absence;
                absence.or_else(|| $crate::ffi::function!($function).err())
            }
        }
    };
}

pub(super) use view_source;
