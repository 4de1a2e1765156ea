//! Hooks for functions that have no slot in a table.

use std::ptr::null_mut;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::SeqCst;

/// Each driver has its own function of a name, and a call does not always show whose is meant. So a
/// hook has a copy for each of this many.
pub const COPIES: usize = 4;

/// The drivers' functions that the copies of one hook call.
pub type Targets = [AtomicPtr<()>; COPIES];

/// The copy that calls `target`, or a free one that will from now on.
pub fn copy_for(targets: &Targets, target: *mut ()) -> Option<usize> {
    targets.iter().position(|place| {
        place
            .compare_exchange(null_mut(), target, SeqCst, SeqCst)
            .err()
            .is_none_or(|it| it == target)
    })
}

/// Declares hooks by their names. In a body, `next` is the driver's function.
macro_rules! hooks_by_name {
    (|$next:ident| $(
        fn $name:ident($($argument:ident: $type:ty),* $(,)?) -> $result:ty $body:block
    )*) => {
        pub fn hook_for(name: &str, target: unsafe extern "system" fn()) -> crate::driver::Function {
            use std::mem::transmute;
            use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};

            use super::by_name::{COPIES, Targets, copy_for};
            use crate::driver::Function;

            $(if name == stringify!($name) {
                type Next = unsafe extern "system" fn($($type),*) -> $result;
                static TARGETS: Targets = [const { AtomicPtr::new(std::ptr::null_mut()) }; COPIES];

                unsafe extern "system" fn hook<const COPY: usize>($($argument: $type),*) -> $result {
                    // SAFETY: see the docs of `hooks`. A copy is handed out only once it has a target.
                    unsafe {
                        let $next = transmute::<*mut (), Next>(TARGETS[COPY].load(SeqCst));
                        $body
                    }
                }
                let copies: [Next; COPIES] = [hook::<0>, hook::<1>, hook::<2>, hook::<3>];
                let copy = copies[copy_for(&TARGETS, target as *mut ())?];
                // SAFETY: the program casts it back to the type that the name has.
                return unsafe { transmute::<Next, Function>(copy) };
            })*
            None
        }
    };
}
