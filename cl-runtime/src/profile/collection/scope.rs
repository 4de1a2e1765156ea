use std::cell::RefCell;
use std::marker::PhantomData;
use std::pin::pin;
use std::sync::Arc;

use super::host;
use super::recorder::Recorder;
#[cfg(feature = "tracing")]
use super::spans::Place;
use super::tracer::TRACER;
use cl_profile::ledger::HostNs;

thread_local!(static OPEN: RefCell<OpenScopes> = const { RefCell::new(OpenScopes { stack: Vec::new(), next_id: 0 }) });

struct OpenScopes {
    /// The outermost is first.
    stack: Vec<OpenScope>,
    next_id: u64,
}

struct OpenScope {
    /// The id of its guard.
    id: u64,
    path: ScopePath,
    #[cfg(feature = "tracing")]
    among_spans: Place,
}

impl OpenScopes {
    /// The path that this thread's commands are filed under, if that is not the innermost scope's own.
    #[cfg(feature = "tracing")]
    fn path_with_spans(&self) -> Option<String> {
        match self.stack.last() {
            Some(scope) => scope.among_spans.extend(scope.path.as_str()),
            None => Place::OUTSIDE.extend(""),
        }
    }
}

/// Files this thread's commands under `name` until the guard is dropped. Nested scopes give paths
/// such as `solve/step`.
///
/// Every profiler and instrument sees the scope, and so does `clprobe trace`, so a library can mark its work without knowing of
/// them. A profiler that is recording when the scope ends also keeps its time on the host. Each
/// thread has its own scopes: [`scoped`] is for a future, and [`ScopePath`] for another thread.
pub fn scope(name: &str) -> Scope {
    ScopePath::nested(name).open(Some(host::now()))
}

/// Files the commands of `future` under `name`, on whichever threads it is polled. The new scope is
/// nested in the scope in which `scoped` is called. Its time on the host runs from the future's
/// first poll to its end.
///
/// Inside a future, nest calls of `scoped`, and hold no guard of [`scope`] across an `.await`.
pub fn scoped<F: IntoFuture>(name: &str, future: F) -> impl Future<Output = F::Output> + use<F> {
    let (path, future) = (ScopePath::nested(name), future.into_future());
    async move {
        let (start, mut future) = (host::now(), pin!(future));
        let polled = std::future::poll_fn(|context| {
            let _scope = path.enter();
            future.as_mut().poll(context)
        });
        let output = polled.await;
        path.record(start);
        output
    }
}

/// A scope's path, to take to another thread.
///
/// ```
/// use cl_runtime::profile::{ScopePath, scope};
///
/// let _solve = scope("solve");
/// let path = ScopePath::current();
/// std::thread::spawn(move || {
///     let _solve = path.enter();
///     // Commands are filed under `solve` here too.
/// });
/// ```
#[derive(Clone, Debug)]
pub struct ScopePath(Option<Arc<str>>);

impl ScopePath {
    /// The path of this thread's innermost scope. Outside any scope, the path is empty.
    pub fn current() -> Self {
        let innermost = OPEN.try_with(|open| {
            #[cfg(feature = "tracing")]
            if let Some(path) = open.borrow().path_with_spans() {
                return Some(Self(Some(path.into())));
            }
            Some(open.borrow().stack.last()?.path.clone())
        });
        innermost.ok().flatten().unwrap_or(Self(None))
    }

    /// Files this thread's commands under the path until the guard is dropped. This adds no time on
    /// the host, because the scope that the path came from measures its own.
    pub fn enter(&self) -> Scope {
        self.clone().open(None)
    }

    fn nested(name: &str) -> Self {
        Self(Some(match Self::current().0 {
            Some(outer) => [&outer, "/", name].concat().into(),
            None => name.into(),
        }))
    }

    fn as_str(&self) -> &str {
        self.0.as_deref().unwrap_or("")
    }

    fn open(self, start: Option<HostNs>) -> Scope {
        let id = OPEN.try_with(|open| {
            let OpenScopes { stack, next_id } = &mut *open.borrow_mut();
            *next_id += 1;
            TRACER.iter().for_each(|tracer| tracer.set_scope(self.as_str()));
            stack.push(OpenScope {
                id: *next_id,
                path: self,
                #[cfg(feature = "tracing")]
                among_spans: Place::current(),
            });
            *next_id
        });
        Scope { id: id.unwrap_or(0), start, not_send: PhantomData }
    }

    fn record(&self, start: HostNs) {
        let end = host::now();
        TRACER.iter().for_each(|tracer| tracer.end_scope(self.as_str(), end - start));
        Recorder::each(|recorder| {
            if recorder.is_recording() {
                recorder.ledger.lock().host_span(self.as_str(), host::thread(), start, end);
            }
        });
    }
}

/// Keeps a scope open until it is dropped. [`scope`] and [`ScopePath::enter`] give this guard.
#[derive(Debug)]
#[must_use = "the scope ends when this is dropped"]
pub struct Scope {
    id: u64,
    /// When the scope began, or `None` if its time on the host is not measured.
    start: Option<HostNs>,
    not_send: PhantomData<*const ()>,
}

impl Drop for Scope {
    fn drop(&mut self) {
        let closed = OPEN.try_with(|open| {
            let stack = &mut open.borrow_mut().stack;
            // Guards may be dropped in any order.
            let position = stack.iter().rposition(|scope| scope.id == self.id)?;
            let closed = stack.remove(position).path;
            let innermost = stack.last().map_or("", |scope| scope.path.as_str());
            TRACER.iter().for_each(|tracer| tracer.set_scope(innermost));
            Some(closed)
        });
        if let (Ok(Some(path)), Some(start)) = (closed, self.start) {
            path.record(start);
        }
    }
}

/// Calls `visit` with this thread's path, which is empty outside any scope.
pub fn with_current_scope<R>(mut visit: impl FnMut(&str) -> R) -> R {
    let visited = OPEN.try_with(|open| {
        let open = open.borrow();
        #[cfg(feature = "tracing")]
        if let Some(path) = open.path_with_spans() {
            return visit(&path);
        }
        visit(open.stack.last().map_or("", |scope| scope.path.as_str()))
    });
    // The thread's scopes are gone if the thread is ending.
    visited.unwrap_or_else(|_| visit(""))
}
