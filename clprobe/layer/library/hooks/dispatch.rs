//! Generates a hook for each row of the table of calls, and puts hooks where the program will call
//! them: in dispatch tables, and in the answers to its lookups of functions.

use std::mem::transmute;
use std::ptr::null_mut;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use clprobe_layer::protocol::{Function, note};

use super::argument::*;
use super::call::{Call, around, pass_on};
use super::{
    arguments, capture, command_buffers, commands, downloads, events, launches, programs, queues,
    replace, sanitize, uploads, waits,
};
use crate::driver::{self, Entry, Handle, Status};
use crate::folder;

/// Each driver and loader has its own function of a given name, and a call does not always show
/// whose function is meant. So each hook has this many copies, one for each such function.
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
                    unsafe fn run(arguments: arguments::$name, copy: usize, is_checked: bool) -> $result {
                        if sanitize::is_on() && !is_checked {
                            // SAFETY: see the module's docs.
                            return unsafe { sanitize::watch(arguments, move |it| run(it, copy, true)) };
                        }
                        let target = TARGETS[Function::$name as usize][copy % COPIES].load(Relaxed);
                        // SAFETY: see the module's docs. A copy is handed out only once it has a target.
                        unsafe { around(arguments, target, first!($($handler,)? pass_on)) }
                    }
                    unsafe extern "system" fn hook<const COPY: usize>($($argument: $type),*) -> $result {
                        // SAFETY: see the module's docs. A copy is handed out only once it has a target.
                        unsafe { run(arguments::$name { $($argument),* }, COPY, false) }
                    }
                    [hook::<0>, hook::<1>, hook::<2>, hook::<3>, hook::<4>, hook::<5>, hook::<6>, hook::<7>]
                        .map(|hook: unsafe extern "system" fn($($type),*) -> $result| hook as *const ())
                }
            )*}
        }
    };
}

clprobe_layer::with_calls!(hooks);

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
    // SAFETY: the copy is a function, and is called with the type that its name has.
    unsafe { transmute::<*const (), Entry>(copies[copy]) }
}

/// Replaces each wanted function of `table` with its hook. Empty entries stay empty.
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

/// A function that the program looks up is called past every table, so it gets a hook in its place.
unsafe fn look_up(it: arguments::clGetExtensionFunctionAddress, call: &mut Call) -> Opaque {
    // SAFETY: see the docs of `hooks`.
    unsafe { hooked(Handle::NULL, it.name, call.pass(it)) }
}

unsafe fn look_up_for_platform(
    it: arguments::clGetExtensionFunctionAddressForPlatform,
    call: &mut Call,
) -> Opaque {
    // SAFETY: see the docs of `hooks`.
    unsafe { hooked(it.platform, it.name, call.pass(it)) }
}

/// Gives the hook to hand out in the place of `found`, which is what the platform gave for `name`.
unsafe fn hooked(platform: Handle, name: Text, found: Opaque) -> Opaque {
    // SAFETY: `found` is null or a function.
    let Some(function) = (unsafe { transmute::<Opaque, Entry>(found) }) else { return found };
    // SAFETY: the driver has accepted the name and the platform.
    let (name, driver) = unsafe { (String::from_utf8_lossy(bytes_of(name)), driver::of(platform)) };
    let hook = Function::named(&name).and_then(|known| {
        // What a loader gives for a function with a slot leads back to us, and would be counted twice.
        hook_for(known, driver.entry(known).unwrap_or(function))
    });
    if hook.is_none() && name.starts_with("clEnqueue") {
        let _ = folder::leave_note(note::UNTRACED, &name);
    }
    hook.map_or(found, |hook| hook as Opaque)
}
