//! A call of any function, so that the checks are compiled once and not for each function.

use std::ptr::with_exposed_provenance;

use clprobe_layer::protocol::Function;

use crate::driver::{Handle, Status};
use crate::hooks::argument::list;

/// The lists of objects that a call may have: the name of each, and the name of its length.
const LISTS: [(&str, &str); 6] = [
    ("wait_list", "waits"),
    ("events", "count"),
    ("objects", "count"),
    ("buffers", "count"),
    ("inputs", "input_count"),
    ("headers", "header_count"),
];

/// A call that the program is making. Its pointers stay valid for as long as this value lives.
pub struct Request<'a> {
    pub function: Function,
    pub named: &'a dyn Fn(&str) -> Option<u64>,
    /// The arguments that are handles, with their names.
    pub handles: Vec<(&'static str, Handle)>,
    /// Finds the site of the call.
    pub site: &'a dyn Fn() -> u32,
}

/// What has come of a call.
pub struct Outcome {
    pub status: Status,
    /// The handle or the address that the call has returned.
    pub output: usize,
    /// The event of a command that the driver has accepted.
    pub event: Option<Handle>,
    /// Whether only the checks have asked for that event, and so must release it.
    pub is_event_ours: bool,
}

impl Request<'_> {
    /// The argument of that name, or 0 if there is none.
    pub fn number(&self, name: &str) -> usize {
        (self.named)(name).unwrap_or(0) as usize
    }

    pub fn handle(&self, name: &str) -> Handle {
        Handle::at(self.number(name))
    }

    /// One of the [`LISTS`], which is empty if the call lacks it.
    pub fn list(&self, name: &str) -> &[Handle] {
        let count = LISTS.iter().find(|it| it.0 == name).map_or(0, |it| self.number(it.1));
        // SAFETY: the specification says that the driver reads that many handles.
        unsafe { list(with_exposed_provenance(self.number(name)), count) }.unwrap_or_default()
    }

    /// Every object that the call names, with the name of its argument.
    pub fn objects(&self) -> impl Iterator<Item = (&'static str, Handle)> {
        let listed =
            LISTS.iter().flat_map(|(name, _)| self.list(name).iter().map(|it| (*name, *it)));
        let single =
            self.handles.iter().filter(|(name, _)| !matches!(*name, "device" | "platform"));
        single.copied().chain(listed)
    }

    /// What the argument of that name points to, unless it is null.
    ///
    /// # Safety
    /// The specification says that a `T` is there.
    pub unsafe fn read<T>(&self, name: &str) -> Option<T> {
        let place = with_exposed_provenance::<T>(self.number(name));
        // SAFETY: the caller vouches for the type.
        (!place.is_null()).then(|| unsafe { place.read_unaligned() })
    }
}
