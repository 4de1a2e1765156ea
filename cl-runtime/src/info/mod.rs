//! A marker type for each OpenCL info query, under each of its C names.
//!
//! `#[cl_property("CL_DEVICE_NAME")]` means [`CL_DEVICE_NAME`] here. Each marker implements
//! [`Query`](crate::Query), and its page gives its type, its requirements and its specification.

/// Declares queries through [`cl_query!`](crate::cl_query), grouped by kind and by the page of the
/// Khronos registry that specifies them.
macro_rules! table {
    ($($kind:ident in $page:literal {$(
        $key:ident $(| $alias:ident)* = $id:literal, $format:ty $([$unit:ident])?,
        needs $first_need:literal $(| $need:literal)* $(, since $revision:literal)?
        $(, with $capability:ident)? $(, absent on $($status:ident)|+)?;
    )*})*) => {
        $($(
            crate::cl_query! {
                #[doc = concat!(
                    "Id ", stringify!($id), ", of kind [`", stringify!($kind), "`](crate::kind::",
                    stringify!($kind), "), decoded as `", stringify!($format), "`. Needs ",
                    $first_need, $(" or ", $need,)* $(", from its revision ", $revision,)?
                    $(", with `", stringify!($capability), "`",)? ". [Specification]",
                    "(https://registry.khronos.org/OpenCL/", $page, "#", stringify!($key), ")",
                )]
                pub $key $(| $alias)*: crate::kind::$kind = $id, $format $([$unit])?,
                needs $first_need $(| $need)* $(, since $revision)? $(, with $capability)?
                $(, absent on $($status)|+)?
            }
        )*)*

        pub(super) const TABLE: &[&super::QueryInfo] = &[$($(<$key as crate::Query>::INFO,)*)*];
    };
}

macro_rules! tables {
    ($($table:ident),*) => {
        $(pub use $table::*;)*

        /// Every query in this module, each once however many names it has.
        pub fn all() -> impl Iterator<Item = &'static QueryInfo> {
            [$($table::TABLE),*].into_iter().flatten().copied()
        }
    };
}

mod context;
mod device;
mod device_vendor;
mod event;
mod kernel;
mod memory;
mod platform;
mod program;
mod queue;
mod sampler;

#[doc(hidden)]
pub use crate::query::Capability;
pub use crate::query::{Need, QueryInfo, Unit};

tables!(platform, device, device_vendor, context, queue, memory, sampler, program, kernel, event);

/// Finds a query by any of its C names.
///
/// ```
/// let query = cl_runtime::info::find("CL_DEVICE_UUID").unwrap();
/// assert_eq!((query.key, query.id), ("CL_DEVICE_UUID_KHR", 0x106A));
/// ```
#[inline]
pub fn find(name: &str) -> Option<&'static QueryInfo> {
    all().find(|query| query.is_spelled(name))
}
