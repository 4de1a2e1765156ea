//! What the checked launch asks of the host's checks, and what it tells them.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;

use clprobe_layer::protocol::records::NO_SITE;

use super::callbacks::is_in_callback;
use super::conflicts::{Use, User};
use super::memories::{Memory, Written};
use super::order::Id;
use super::ranges::Region;
use super::state::with_host;
use crate::driver::Handle;
use crate::hooks::capture::{READ_ONLY, WRITE_ONLY};

/// Bytes that a launch has read or written.
pub struct Touch {
    pub root: Handle,
    pub range: Range<usize>,
    pub is_write: bool,
    /// Whether the launch has touched every byte of the range, and not only may have.
    pub is_exact: bool,
    pub argument: String,
}

#[derive(Clone, Copy)]
pub struct LaunchId {
    pub(super) id: Id,
    pub(super) site: u32,
}

thread_local! {
    static THIS_LAUNCH: Cell<LaunchId> = const { Cell::new(LaunchId { id: Id::MAX, site: NO_SITE }) };
}

/// Runs the program's call that enqueues a command.
pub(super) fn during<T>(launch: LaunchId, call: impl FnOnce() -> T) -> T {
    let outer = THIS_LAUNCH.replace(launch);
    let result = call();
    THIS_LAUNCH.set(outer);
    result
}

/// The launch that this thread is enqueuing.
pub fn this_launch() -> LaunchId {
    THIS_LAUNCH.get()
}

/// Whether a wait for the command that this thread is enqueuing could last for ever. Some drivers let
/// a held command hold unrelated ones, so any held command counts.
pub fn may_be_held() -> bool {
    is_in_callback() || with_host(|host| host.order.holds_any())
}

/// Whether the bytes that a launch touches can matter: a race is possible, or something is mapped.
pub fn needs_footprints() -> bool {
    with_host(|host| host.order.allows_races || host.conflicts.has_mappings())
}

/// Whether the program has a reference to this object.
pub fn is_held(object: Handle) -> bool {
    with_host(|host| host.lives.is_held(object))
}

pub fn memory(handle: Handle) -> Option<Memory> {
    with_host(|host| host.memories.follow(handle))
}

/// What has been written to a root since the last call, by anything but a checked launch.
pub fn take_written(root: Handle) -> Written {
    with_host(|host| host.memories.take_written(root))
}

/// The roots of [`memory`] that have ended since the last call. Their addresses may be in use again.
pub fn take_ended() -> Vec<Handle> {
    with_host(|host| std::mem::take(&mut host.memories.ended)).into_iter().collect()
}

/// Enters the bytes that a launch has touched. Any thread may call this, also long after the launch.
pub fn touched(LaunchId { id, site }: LaunchId, kernel: &str, touches: Vec<Touch>) {
    let mut uses = BTreeMap::<_, Vec<_>>::new();
    for Touch { root, range, is_write, is_exact, argument } in touches {
        uses.entry((root, argument, is_write, is_exact)).or_default().push(range);
    }
    with_host(|host| {
        host.open.remove(&id);
        for ((root, argument, is_write, is_exact), ranges) in uses {
            let made_at = host.memories.get(root).map_or(NO_SITE, |root| root.made_at);
            let user = User::Launch { kernel: kernel.to_owned(), argument };
            let region = Region { bytes: ranges.into_iter().collect(), is_exact };
            host.add_use(root, Use { user, id, site, made_at, region, is_write });
        }
    });
}

/// Enters a launch that may have touched any byte of its arguments.
pub fn touched_unknown(launch: LaunchId, kernel: &str) {
    let touches = with_host(|host| {
        let arguments = host.open.get(&launch.id).cloned().unwrap_or_default();
        let touch = |(argument, Memory { root, range, flags, .. })| {
            if flags & READ_ONLY == 0 {
                host.memories.note_written(root, &range.clone().into());
            }
            // Only the flag proves that the kernel does more than read.
            Touch { root, range, is_write: flags & WRITE_ONLY != 0, is_exact: false, argument }
        };
        arguments.into_iter().map(touch).collect()
    });
    touched(launch, kernel, touches);
}
