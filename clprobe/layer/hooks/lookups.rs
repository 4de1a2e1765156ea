//! A function that the program looks up is called past every table, so it gets a hook in its place.

use std::ffi::{CStr, c_char};

use super::{commands, extensions};
use crate::driver::{self, Function, Handle, Table};
use crate::home;
use crate::shared::note;

pub const OLD_LOOKUP_SLOT: usize = 65;

hooks! { |driver, next|
    65 => fn clGetExtensionFunctionAddress(name: *const c_char) -> Function, for Handle::NULL => {
        hooked(driver, name, next(name))
    }

    107 => fn clGetExtensionFunctionAddressForPlatform(platform: Handle, name: *const c_char) -> Function,
    for platform => {
        hooked(driver, name, next(platform, name))
    }
}

// The one that a driver exports.
hooks_by_name! { |next|
    fn clGetExtensionFunctionAddress(name: *const c_char) -> Function {
        hooked(driver::of(Handle::NULL), name, next(name))
    }
}

/// `found` is what `driver` gave for `name`.
unsafe fn hooked(driver: &Table, name: *const c_char, found: Function) -> Function {
    let found = found?;
    // SAFETY: the driver has accepted the name.
    let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
    let in_the_table = || {
        let hook = commands::hooks().into_iter().find(|hook| hook.name == name)?;
        driver.0[hook.slot].and(hook.function)
    };
    let hook = extensions::hook_for(&name, found).or_else(in_the_table);
    if hook.is_none() && name.starts_with("clEnqueue") {
        let _ = home::leave_note(note::UNTRACED, &name);
    }
    hook.or(Some(found))
}
