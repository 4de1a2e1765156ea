//! A struct for the arguments of each function, under that function's name.

use std::mem::transmute;

use clprobe_layer::protocol::records::NULL_POINTER;
use clprobe_layer::protocol::{Function, Role};

use super::argument::*;
use crate::driver::{Handle, SUCCESS, Status, Table};

pub trait Arguments: Copy {
    const FUNCTION: Function;
    type Output: Argument;

    /// Calls `target`, which must be a function of this name.
    unsafe fn pass_to(self, target: *mut ()) -> Self::Output;

    /// The argument of that name, as a number.
    fn named(self, name: &str) -> Option<u64>;

    /// Adds the name and the value of each argument that is a handle.
    fn list_handles(self, handles: &mut Vec<(&'static str, Handle)>);

    fn status_out(&mut self) -> Option<&mut StatusOut>;

    fn event_out(&mut self) -> Option<&mut EventOut>;

    /// Gives `take` each argument's name, and how a log shows the argument.
    unsafe fn show(self, circumstances: &Circumstances, take: &mut dyn FnMut(&str, Option<String>));

    /// Makes this call as one of the layer's own. Gives `None` if `driver` lacks the function.
    unsafe fn send_to(self, driver: &Table) -> Option<Self::Output> {
        // SAFETY: the entry is a function of this name, and the caller vouches for the arguments.
        Some(unsafe { self.pass_to(driver.entry(Self::FUNCTION)? as *mut ()) })
    }

    /// The status of a call that has returned `output`, whichever way the function reports it.
    #[inline]
    unsafe fn status(mut self, output: Self::Output) -> Status {
        // SAFETY: the driver has written there.
        let written = self.status_out().and_then(|place| unsafe { place.as_ref() }.copied());
        let has_made_nothing =
            matches!(Self::FUNCTION.role(), Role::Create(_)) && output.number() == 0;
        match output.as_status().or(written).unwrap_or(SUCCESS) {
            SUCCESS if has_made_nothing && output.as_status().is_none() => NULL_POINTER,
            status => status,
        }
    }
}

macro_rules! arguments {
    ($($($slot:literal:)? $name:ident($($argument:ident: $type:ty),*) -> $result:ty, $role:expr $(, $handler:path)?;)*) => {$(
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy)]
        pub struct $name {
            $(pub $argument: $type,)*
        }

        #[allow(unused_variables, reason = "one function has no arguments")]
        impl Arguments for $name {
            const FUNCTION: Function = Function::$name;
            type Output = $result;

            #[inline(always)]
            unsafe fn pass_to(self, target: *mut ()) -> $result {
                type Target = unsafe extern "system" fn($($type),*) -> $result;
                // SAFETY: the caller vouches for the function.
                unsafe { transmute::<*mut (), Target>(target)($(self.$argument),*) }
            }

            #[inline(always)]
            fn named(self, name: &str) -> Option<u64> {
                None$(.or((name == stringify!($argument)).then_some(self.$argument.number())))*
            }

            fn list_handles(self, handles: &mut Vec<(&'static str, Handle)>) {
                $(if let Some(handle) = self.$argument.as_handle() {
                    handles.push((stringify!($argument), handle));
                })*
            }

            #[inline(always)]
            fn status_out(&mut self) -> Option<&mut StatusOut> {
                None$(.or(self.$argument.as_status_out()))*
            }

            #[inline(always)]
            fn event_out(&mut self) -> Option<&mut EventOut> {
                None$(.or(self.$argument.as_event_out()))*
            }

            unsafe fn show(self, circumstances: &Circumstances, take: &mut dyn FnMut(&str, Option<String>)) {
                // SAFETY: the caller vouches for the arguments.
                $(take(stringify!($argument), unsafe { self.$argument.shown(stringify!($argument), circumstances) });)*
            }
        }
    )*};
}

clprobe_layer::with_calls!(arguments);
