//! The OpenCL functions that the layer stands in for.
//!
//! # Safety
//! A hook gets the arguments that the program gave OpenCL, and passes them on. It reads through a
//! pointer only where the specification says that OpenCL will, or once the driver has accepted it.

use crate::driver::Function;

struct Hook {
    slot: usize,
    name: &'static str,
    function: Function,
}

/// Declares hooks by their slots in the dispatch table. In a body, `driver` is the table of the
/// object after `for`, and `next` its function in that slot.
macro_rules! hooks {
    (|$driver:ident, $next:ident| $(
        $(#[$doc:meta])*
        $slot:literal => fn $name:ident($($argument:ident: $type:ty),* $(,)?) -> $result:ty,
            for $object:expr => $body:block
    )*) => {
        pub(super) fn hooks() -> Vec<super::Hook> {
            use crate::driver::Function;

            $(
                $(#[$doc])*
                #[allow(non_snake_case)]
                unsafe extern "system" fn $name($($argument: $type),*) -> $result {
                    // SAFETY: see the docs of `hooks`.
                    unsafe {
                        let $driver = crate::driver::of($object);
                        let $next: unsafe extern "system" fn($($type),*) -> $result =
                            $driver.get($slot);
                        $body
                    }
                }
            )*
            // SAFETY: the loader calls each slot with that slot's own type.
            unsafe {
                vec![$(super::Hook {
                    slot: $slot,
                    name: stringify!($name),
                    function: std::mem::transmute::<*const (), Function>($name as *const ()),
                }),*]
            }
        }
    };
}

// Each module imports only from those above it.
#[macro_use]
mod by_name;
mod enqueue;

mod calls;
mod commands;
mod queues;

mod command_buffers;
mod events;
mod programs;

mod extensions;

mod lookups;

pub use lookups::{OLD_LOOKUP_SLOT, hook_for};

/// Replaces the functions that `table` has.
pub fn install(table: &mut [Function]) {
    let hooks = [
        calls::hooks(),
        commands::hooks(),
        events::hooks(),
        lookups::hooks(),
        programs::hooks(),
        queues::hooks(),
    ];
    for Hook { slot, function, .. } in hooks.into_iter().flatten() {
        if let Some(entry @ Some(_)) = table.get_mut(slot) {
            *entry = function;
        }
    }
}
