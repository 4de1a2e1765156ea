/// Declares the marker of a query that [`info`](crate::info) lacks. Name it in an attribute by a
/// path with `::`.
///
/// ```
/// use cl_runtime::{InfoSource, Status, cl_property, cl_query, kind};
///
/// cl_query!(pub CL_DEVICE_FAN_SPEED_ACME: kind::Device = 0x4F00, u32, needs "cl_acme_fan");
///
/// #[cl_property(self::CL_DEVICE_FAN_SPEED_ACME)]
/// struct Card;
/// # impl InfoSource<kind::Device> for Card {
/// #     fn read_info(&self, _: u32, out: &mut [u8]) -> Result<usize, Status> {
/// #         out.copy_from_slice(&900u32.to_ne_bytes());
/// #         Ok(4)
/// #     }
/// # }
///
/// fn main() {
///     assert_eq!(Card.fan_speed_acme(), Ok(900));
/// }
/// ```
///
/// The whole form, in which the parts in braces are optional:
///
/// ```text
/// NAME {| ALIAS}: kind = id, Format {[Unit]}
///     {, needs "2.1" | "extension"} {, since "0.9.3"} {, absent on STATUS}
/// ```
///
/// - `Format` is any [`Decode`](crate::types::Decode) type, and `Unit` a variant of
///   [`Unit`](crate::info::Unit).
/// - `properties()` asks only an object that advertises one of `needs`. Without `needs` it always
///   asks, and takes `CL_INVALID_VALUE` to mean unsupported.
/// - `since` is the extension's first revision with the query. An object that tells an older one is
///   not asked. One that tells none is asked, and `CL_INVALID_VALUE` means unsupported.
/// - `absent on` lists further [`Status`](crate::Status) constants that mean unsupported.
#[macro_export]
macro_rules! cl_query {
    (
        $(#[$attr:meta])*
        $vis:vis $key:ident $(| $alias:ident)* : $kind:ty = $id:expr, $format:ty $([$unit:ident])?
        $(, needs $($need:literal)|+)?
        $(, since $revision:literal)?
        $(, with $capability:ident)?
        $(, absent on $($status:ident)|+)?
    ) => {
        #[doc = concat!("The query `", stringify!($key), "`.")]
        #[doc = ""]
        $(#[$attr])*
        // A marker is only named, so it derives nothing: a thousand impls would slow every build.
        #[allow(non_camel_case_types, missing_debug_implementations, clippy::upper_case_acronyms)]
        $vis struct $key;

        $(
            #[allow(unused_imports)]
            $vis use $key as $alias;
        )*

        impl $crate::Query for $key {
            type Kind = $kind;
            type Value = <$format as $crate::types::Decode>::Value;
            type Format = $format;
            const INFO: &'static $crate::info::QueryInfo = &$crate::info::QueryInfo::new(
                stringify!($key),
                &[$(stringify!($alias)),*],
                $id,
                &[$($($crate::info::Need::parse($need)),+)?],
                &[$($crate::info::Unit::$unit)?],
                &[$($($crate::Status::$status),+)?],
                $crate::types::Codec::of::<$format>(),
            )
            $(.since($revision))?
            $(.with($crate::info::Capability::$capability))?;
        }
    };
}
