//! The phases that a program marks. The names of a thread's open ranges make the scope of its commands.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU64};
use std::sync::{Arc, Mutex};

use clprobe_layer::protocol::records::{RangeBegan, RangeEnded};

use crate::stream::Writer;
use crate::system::{self, lock};

/// Names such as `frame 17` have no end, so further scopes share one.
const MAX_SCOPES: usize = 2000;
/// A path has the names of this many ranges, so that it stays short if the program never ends any.
const MAX_DEPTH: usize = 16;

/// A path such as `solve/step`. Each exists once, so its address stands for it.
pub type Scope = &'static String;

/// The scope, or the name, that counts everything past a limit.
pub const OTHER: &str = "(other)";

static NO_SCOPE: String = String::new();

/// The scopes of the process.
#[derive(Default)]
pub struct Scopes {
    paths: Mutex<BTreeSet<Scope>>,
    last_id: AtomicU64,
    /// The thread of each open range that any thread may end.
    started: Mutex<BTreeMap<u64, Arc<OpenRanges>>>,
}

/// The ranges that one thread has begun, and that have not ended.
#[derive(Default)]
pub struct OpenRanges {
    /// Null for [`NO_SCOPE`]. Each command reads this, without the lock.
    scope: AtomicPtr<String>,
    open: Mutex<Open>,
}

#[derive(Default)]
struct Open {
    ranges: Vec<Range>,
    /// The path of cl-runtime's innermost scope, which comes after the ranges' names.
    of_runtime: String,
}

struct Range {
    id: u64,
    /// The NVTX domain on whose stack the range was pushed, or `None` if it is ended by its id.
    stack: Option<usize>,
    name: String,
}

impl OpenRanges {
    #[inline]
    pub fn scope(&self) -> Scope {
        // SAFETY: a scope is never freed.
        unsafe { self.scope.load(Acquire).as_ref() }.unwrap_or(&NO_SCOPE)
    }
}

impl Open {
    fn path_to(&self, last: &str) -> String {
        let names = self.ranges.iter().take(MAX_DEPTH).map(|range| &*range.name);
        Vec::from_iter(names.chain([last]).filter(|name| !name.is_empty())).join("/")
    }

    fn depth_in(&self, domain: usize) -> i32 {
        const MOST_COUNTED: usize = 1000;
        self.ranges.iter().take(MOST_COUNTED).filter(|it| it.stack == Some(domain)).count() as i32
    }
}

impl Scopes {
    /// Begins a range that [`pop`](Self::pop) ends, and gives how many ranges of the domain are around it.
    pub fn push(&self, thread: &OpenRanges, domain: usize, name: String, writer: &Writer) -> i32 {
        self.change(thread, |open| {
            let depth = open.depth_in(domain);
            self.begin(open, Some(domain), name, writer);
            depth
        })
    }

    /// Ends the thread's innermost range of the domain, and gives how many are left.
    pub fn pop(&self, thread: &OpenRanges, domain: usize, writer: &Writer) -> Option<i32> {
        self.change(thread, |open| {
            end(open, |range| range.stack == Some(domain), writer).map(|()| open.depth_in(domain))
        })
    }

    /// Begins a range that any thread may [`end`](Self::end), and gives its id.
    pub fn start(&self, thread: &Arc<OpenRanges>, name: String, writer: &Writer) -> u64 {
        let id = self.change(thread, |open| self.begin(open, None, name, writer));
        lock(&self.started).insert(id, Arc::clone(thread));
        id
    }

    pub fn end(&self, id: u64, writer: &Writer) {
        let Some(thread) = lock(&self.started).remove(&id) else { return };
        self.change(&thread, |open| end(open, |range| range.id == id, writer));
    }

    pub fn set_runtimes_path(&self, thread: &OpenRanges, path: &str) {
        self.change(thread, |open| path.clone_into(&mut open.of_runtime));
    }

    /// Records the time of a scope of cl-runtime's that has just ended.
    pub fn add_runtimes_span(&self, thread: &OpenRanges, path: &str, ns: i64, writer: &Writer) {
        let (id, now) = (self.new_id(), system::now());
        let path = lock(&thread.open).path_to(path);
        writer.write_with(RangeBegan { id, at: now.saturating_sub(ns) }, &[path.as_bytes()]);
        writer.write(RangeEnded { id, at: now });
    }

    fn begin(&self, open: &mut Open, stack: Option<usize>, name: String, writer: &Writer) -> u64 {
        let id = self.new_id();
        writer.write_with(RangeBegan { id, at: system::now() }, &[open.path_to(&name).as_bytes()]);
        open.ranges.push(Range { id, stack, name });
        id
    }

    fn new_id(&self) -> u64 {
        self.last_id.fetch_add(1, Relaxed) + 1
    }

    fn change<T>(&self, thread: &OpenRanges, change: impl FnOnce(&mut Open) -> T) -> T {
        let mut open = lock(&thread.open);
        let result = change(&mut open);
        let scope = self.scope_of(open.path_to(&open.of_runtime));
        thread.scope.store(std::ptr::from_ref(scope).cast_mut(), Release);
        result
    }

    fn scope_of(&self, mut path: String) -> Scope {
        if path.is_empty() {
            return &NO_SCOPE;
        }
        let mut paths = lock(&self.paths);
        if paths.len() >= MAX_SCOPES && !paths.contains(&path) {
            path = OTHER.to_owned();
        }
        interned(&mut paths, path)
    }
}

/// The one copy of `text` that `texts` has. A new copy lives for good.
pub fn interned(texts: &mut BTreeSet<&'static String>, text: String) -> &'static String {
    texts.get(&text).copied().unwrap_or_else(|| {
        let text = &*Box::leak(Box::new(text));
        texts.insert(text);
        text
    })
}

fn end(open: &mut Open, is_meant: impl Fn(&Range) -> bool, writer: &Writer) -> Option<()> {
    let Range { id, .. } = open.ranges.remove(open.ranges.iter().rposition(is_meant)?);
    writer.write(RangeEnded { id, at: system::now() });
    Some(())
}
