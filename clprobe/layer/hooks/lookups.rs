//! A function that the program looks up is called past every table, so it gets a hook in its place.

use std::mem::transmute;

use super::argument::{Opaque, Text, bytes_of};
use super::arguments::{clGetExtensionFunctionAddress, clGetExtensionFunctionAddressForPlatform};
use super::call::Call;
use super::hook_for;
use crate::driver::{self, Entry, Handle};
use crate::folder;
use crate::protocol::{Function, note};

pub unsafe fn without_platform(it: clGetExtensionFunctionAddress, call: &mut Call) -> Opaque {
    // SAFETY: see the docs of `hooks`.
    unsafe { hooked(Handle::NULL, it.name, call.pass(it)) }
}

pub unsafe fn for_platform(
    it: clGetExtensionFunctionAddressForPlatform,
    call: &mut Call,
) -> Opaque {
    // SAFETY: see the docs of `hooks`.
    unsafe { hooked(it.platform, it.name, call.pass(it)) }
}

/// `found` is what the platform gave for `name`.
unsafe fn hooked(platform: Handle, name: Text, found: Opaque) -> Opaque {
    // SAFETY: it is null or a function.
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
