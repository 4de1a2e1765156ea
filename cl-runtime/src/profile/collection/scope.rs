use std::cell::RefCell;
use std::marker::PhantomData;

use super::host;
use super::recorder::Recorder;
use crate::profile::ledger::HostNs;

thread_local!(static OPEN: RefCell<OpenScopes> = const { RefCell::new(OpenScopes::NONE) });

struct OpenScopes {
    /// Each guard's id and path, outermost first.
    stack: Vec<(u64, String)>,
    next_id: u64,
}

impl OpenScopes {
    const NONE: Self = Self { stack: Vec::new(), next_id: 0 };
}

/// Files this thread's commands under `name` until the guard is dropped. Nested scopes give paths
/// such as `solve/step`.
///
/// Every profiler and instrument sees the scope, so a library can mark its work without knowing of
/// them. A profiler that is recording when the scope ends also keeps its time on the host. Each
/// thread has its own scopes, so do not hold one across an `.await`.
pub fn scope(name: &str) -> Scope {
    let id = OPEN.try_with(|open| {
        let OpenScopes { stack, next_id } = &mut *open.borrow_mut();
        let path =
            stack.last().map_or_else(|| name.to_owned(), |(_, outer)| [outer, "/", name].concat());
        *next_id += 1;
        stack.push((*next_id, path));
        *next_id
    });
    Scope { id: id.unwrap_or(0), start: host::now(), not_send: PhantomData }
}

/// The guard of [`scope`].
#[derive(Debug)]
#[must_use = "the scope ends when this is dropped"]
pub struct Scope {
    id: u64,
    start: HostNs,
    not_send: PhantomData<*const ()>,
}

impl Drop for Scope {
    fn drop(&mut self) {
        let closed = OPEN.try_with(|open| {
            let stack = &mut open.borrow_mut().stack;
            // Guards may be dropped in any order.
            let position = stack.iter().rposition(|(id, _)| *id == self.id)?;
            Some(stack.remove(position).1)
        });
        let Ok(Some(path)) = closed else { return };
        let end = host::now();
        Recorder::each(|recorder| {
            if recorder.is_recording() {
                recorder.ledger.lock().host_span(&path, host::thread(), self.start, end);
            }
        });
    }
}

/// Calls `visit` with this thread's path, which is empty outside any scope.
#[inline]
pub fn with_current_scope<R>(mut visit: impl FnMut(&str) -> R) -> R {
    let visited =
        OPEN.try_with(|open| visit(open.borrow().stack.last().map_or("", |(_, path)| path)));
    // The thread is ending.
    visited.unwrap_or_else(|_| visit(""))
}
