//! The capability bits without which a device lacks some of an extension's queries.

use crate::types::{ControlledTerminationArm, SchedulingControlsArm};

/// One bit in the reply to a device's query.
#[derive(Clone, Copy, Debug)]
pub struct Capability {
    /// The bit's C name.
    pub(super) name: &'static str,
    pub(super) query_id: u32,
    pub(super) mask: u64,
}

macro_rules! capabilities {
    ($($name:ident: $flag:expr, in $query_id:literal;)*) => {
        impl Capability {
            $(
                #[doc = concat!("`", stringify!($name), "`")]
                pub const $name: Self =
                    Self { name: stringify!($name), query_id: $query_id, mask: $flag.bits() };
            )*

            /// Whether this query's reply holds any of them.
            pub(super) fn is_in_reply_to(id: u32) -> bool {
                [$($query_id),*].contains(&id)
            }
        }
    };
}

capabilities! {
    CL_DEVICE_SCHEDULING_REGISTER_ALLOCATION_ARM: SchedulingControlsArm::REGISTER_ALLOCATION, in 0x41E4;
    CL_DEVICE_SCHEDULING_WARP_THROTTLING_ARM: SchedulingControlsArm::WARP_THROTTLING, in 0x41E4;
    CL_DEVICE_CONTROLLED_TERMINATION_QUERY_ARM: ControlledTerminationArm::QUERY, in 0x41EE;
}
