//! What each thread of the program has to itself, so that a call takes no lock of the process.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, OnceLock};

use cl_profile::collect::RandomDraw;
use clprobe_layer::protocol::records::NO_SITE;
use clprobe_layer::protocol::{Function, ThreadSlot};

use crate::catalogue::RecentPlaces;
use crate::driver::Handle;
use crate::scopes::OpenRanges;
use crate::session::{self, Session};
use crate::set_arguments::SetArguments;
use crate::sites::RecentSites;
use crate::stream::Writer;
use crate::system::{self, ThreadKey};

/// The first this many calls of a quick function are timed, and then one in `ONE_QUICK_CALL_IN`.
const FIRST_QUICK_CALLS: u64 = 1000;
const ONE_QUICK_CALL_IN: u32 = 32;

/// The state of one thread. The driver is not called while a `RefCell` here is borrowed, since a
/// callback can bring the thread back into a hook. A signal's handler can too, so a borrow may
/// fail.
pub struct Thread {
    pub session: &'static Session,
    pub id: u32,
    pub slot: &'static ThreadSlot,
    pub writer: Writer,
    pub places: RefCell<RecentPlaces>,
    pub ranges: Arc<OpenRanges>,
    pub set_arguments: SetArguments,
    shares_slot: bool,
    sites: RefCell<RecentSites>,
    quick_calls: RefCell<RandomDraw>,
    launches: RefCell<RandomDraw>,
}

thread_local! {
    /// This thread's state. The variable has no destructor, since programs call OpenCL from their
    /// own destructors.
    static CURRENT: Cell<*mut Thread> = const { Cell::new(null_mut()) };
}

static KEY: OnceLock<Option<ThreadKey>> = OnceLock::new();

/// Creates the key that frees a thread's state. This runs before any hook, so that no fork finds it
/// half done.
pub fn prepare() {
    KEY.get_or_init(|| ThreadKey::new(end));
}

/// Makes the only thread of a forked child start afresh, because its state so far is the parent's.
pub fn forget() {
    set_current(null_mut());
}

fn set_current(thread: *mut Thread) {
    CURRENT.set(thread);
    if let Some(Some(key)) = KEY.get() {
        // SAFETY: `end` takes such a value.
        unsafe { key.set(thread.cast()) };
    }
}

unsafe extern "C" fn end(thread: *mut c_void) {
    CURRENT.set(null_mut());
    // SAFETY: this is the box of `Thread::start`, and no hook is running.
    let thread = unsafe { Box::from_raw(thread.cast::<Thread>()) };
    if !thread.shares_slot {
        thread.slot.call.store(0, Relaxed);
        thread.slot.thread.store(0, Release);
    }
}

impl Thread {
    /// The state of the calling thread, or `None` once the tool has ended. The state lives as long
    /// as the thread, and so through any hook.
    #[inline]
    pub fn current() -> Option<&'static Self> {
        // SAFETY: only `end` frees the box, as the thread ends.
        let thread =
            unsafe { CURRENT.get().as_ref() }.or_else(|| system::uncancelled(Self::start))?;
        (thread.session.segment.is_closed.load(Relaxed) == 0).then_some(thread)
    }

    #[cold]
    fn start() -> Option<&'static Self> {
        let (session, id) = (session::current()?, system::thread_id());
        let slots = &session.segment.threads;
        let is_taken =
            |index: &usize| slots[*index].thread.compare_exchange(0, id, Acquire, Relaxed).is_ok();
        let index = (1..slots.len()).find(is_taken).unwrap_or(0);
        let thread = Box::into_raw(Box::new(Self {
            session,
            id,
            slot: &slots[index],
            writer: Writer::new(session.segment, id, index as u32),
            places: RefCell::default(),
            ranges: Arc::default(),
            set_arguments: SetArguments::default(),
            shares_slot: index == 0,
            sites: RefCell::default(),
            quick_calls: RandomDraw::new(ONE_QUICK_CALL_IN).into(),
            launches: RandomDraw::new(session.plan.one_launch_in).into(),
        }));
        set_current(thread);
        // SAFETY: only `end` frees the box, as the thread ends.
        unsafe { thread.as_ref() }
    }

    /// Counts a call, and says whether to time it.
    #[inline(always)]
    pub fn count(&self, function: Function) -> bool {
        let counter = &self.slot.counts[function as usize];
        let earlier = counter.load(Relaxed);
        match self.shares_slot {
            true => _ = counter.fetch_add(1, Relaxed),
            false => counter.store(earlier.wrapping_add(1), Relaxed),
        }
        !function.is_quick()
            || earlier < FIRST_QUICK_CALLS
            || self.session.plan.logs_calls
            || draw(&self.quick_calls)
    }

    /// A thread without a slot of its own gives its chunk back after each call, because there are
    /// only enough chunks for the threads that have slots.
    #[inline]
    pub fn end_call(&self) {
        if self.shares_slot {
            self.writer.leave_chunk();
        }
    }

    /// Whether sampling times this launch.
    #[inline]
    pub fn draws_launch(&self) -> bool {
        draw(&self.launches)
    }

    /// # Safety
    /// As for [`RecentSites::find`].
    #[inline]
    pub unsafe fn site(&self, function: Function, depth: usize) -> u32 {
        let Ok(mut recent) = self.sites.try_borrow_mut() else { return NO_SITE };
        // SAFETY: the caller has promised what this call needs.
        unsafe { recent.find(function, depth, &self.session.sites, &self.writer) }
    }

    /// Records the commands that a wait has covered, as
    /// [`Collection::after_wait`](crate::collection::Collection::after_wait) does.
    pub fn collect(&self, queue: Handle, awaited: &[Handle]) {
        self.session.collection.after_wait(queue, awaited, &self.writer);
    }
}

#[inline]
fn draw(from: &RefCell<RandomDraw>) -> bool {
    from.try_borrow_mut().is_ok_and(|mut from| from.draw())
}
