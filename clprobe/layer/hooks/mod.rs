//! The functions that stand in for OpenCL's, generated from the table of calls.
//!
//! # Safety
//! A hook gets the arguments that the program gave OpenCL, and passes them on. It reads through a
//! pointer only where the specification says that OpenCL will, or once the driver has accepted it.
//! Every `unsafe fn` in here needs such arguments, and nothing else unless it says so.

// Each module imports only from those above it. Only `lookups` calls back to `hook_for`.
mod argument;
mod arguments;

mod call;

mod enqueue;
mod queues;
mod turns;
mod waits;

mod command_buffers;
mod commands;
mod events;
mod lookups;

mod capture;
mod uploads;

mod programs;

use std::mem::transmute;
use std::ptr::null_mut;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use self::argument::*;
use self::call::{around, pass_on};
use crate::driver::{Entry, Handle, Status};
use crate::folder;
use crate::protocol::{Function, note};

/// Each driver and loader has its own function of a name, and a call does not always show whose is
/// meant. So a hook has a copy for each of this many.
const COPIES: usize = 8;

/// The functions that the copies of each hook pass their calls on to.
static TARGETS: [[AtomicPtr<()>; COPIES]; Function::ALL.len()] =
    [const { [const { AtomicPtr::new(null_mut()) }; _] }; _];

macro_rules! first {
    ($first:path $(, $second:path)?) => {
        $first
    };
}

macro_rules! hooks {
    ($($($slot:literal:)? $name:ident($($argument:ident: $type:ty),*) -> $result:ty, $role:expr $(, $handler:path)?;)*) => {
        fn copies_of(function: Function) -> [*const (); COPIES] {
            match function {$(
                Function::$name => {
                    #[inline(never)]
                    unsafe fn run(arguments: arguments::$name, copy: usize) -> $result {
                        let target = TARGETS[Function::$name as usize][copy % COPIES].load(Relaxed);
                        // SAFETY: see the module's docs. A copy is handed out only once it has a target.
                        unsafe { around(arguments, target, first!($($handler,)? pass_on)) }
                    }
                    unsafe extern "system" fn hook<const COPY: usize>($($argument: $type),*) -> $result {
                        // SAFETY: the same.
                        unsafe { run(arguments::$name { $($argument),* }, COPY) }
                    }
                    [hook::<0>, hook::<1>, hook::<2>, hook::<3>, hook::<4>, hook::<5>, hook::<6>, hook::<7>]
                        .map(|hook: unsafe extern "system" fn($($type),*) -> $result| hook as *const ())
                }
            )*}
        }
    };
}

with_calls!(hooks);

/// A hook that passes calls on to `target`, unless all of its copies have other targets.
pub fn hook_for(function: Function, target: unsafe extern "system" fn()) -> Entry {
    let (target, copies) = (target as *mut (), copies_of(function));
    // A driver may hand out the entries of its table, in which our hooks are already.
    let own = copies.iter().position(|copy| *copy == target.cast_const());
    let copy = own.or_else(|| {
        TARGETS[function as usize].iter().position(|place| {
            place
                .compare_exchange(null_mut(), target, SeqCst, SeqCst)
                .err()
                .is_none_or(|it| it == target)
        })
    })?;
    // SAFETY: it is a function, and is called with the type that its name has.
    unsafe { transmute::<*const (), Entry>(copies[copy]) }
}

/// Replaces the functions that `table` has.
pub fn install(table: &mut [Entry], is_wanted: impl Fn(Function) -> bool) {
    for &function in Function::ALL.iter().filter(|function| is_wanted(**function)) {
        if let Some(Some(entry)) = function.slot().and_then(|slot| table.get_mut(slot)) {
            match hook_for(function, *entry) {
                Some(hook) => *entry = hook,
                None => _ = folder::leave_note(note::TOO_MANY_DRIVERS, ""),
            }
        }
    }
}
