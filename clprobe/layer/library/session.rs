//! What the threads of one traced process share.

use std::io::{self, Write};
use std::sync::OnceLock;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};

use clprobe_layer::protocol::records::DriversLoaded;
use clprobe_layer::protocol::{Plan, Segment, note};

use crate::catalogue::Catalogue;
use crate::collection::Collection;
use crate::scopes::Scopes;
use crate::sites::Sites;
use crate::stream::Writer;
use crate::{folder, names, system};

pub struct Session {
    pub segment: &'static Segment,
    pub plan: Plan,
    /// Whether the plan copies, checks or replaces launches. One flag keeps a plain trace to one branch.
    pub keeps_inventory: bool,
    pub sites: Sites,
    pub scopes: Scopes,
    pub catalogue: Catalogue,
    pub collection: Collection,
}

type Slot = OnceLock<Option<&'static Session>>;

static FIRST: Slot = Slot::new();
/// The slot of this process. A forked child gets a new one, because the parent's locks may be held,
/// and the parent's events are not the child's.
static CURRENT: AtomicPtr<Slot> = AtomicPtr::new((&raw const FIRST).cast_mut());

fn slot() -> &'static Slot {
    // SAFETY: `CURRENT` only ever points to slots that live for good.
    unsafe { &*CURRENT.load(Acquire) }
}

/// The session of this process, which starts on first use. There is none if the tool had ended by
/// then.
pub fn current() -> Option<&'static Session> {
    *slot().get_or_init(Session::start)
}

/// The session, if it has started. A signal's handler may call this.
#[inline]
pub fn started() -> Option<&'static Session> {
    *slot().get()?
}

pub extern "C" fn stop_watching() {
    started().inspect(|session| session.collection.stop_watching());
}

/// A session usually starts at the first call, and the time before that is start-up. If a mark of a phase
/// has started it earlier, this tells the tool how long start-up has really lasted.
pub fn note_drivers_loaded() {
    started()
        .inspect(|it| Writer::new(it.segment, 0, 0).write(DriversLoaded { at: system::now() }));
}

pub fn start_afresh() {
    CURRENT.store(Box::into_raw(Box::default()), Release);
}

/// Tells the tool that this process cannot be traced. Stderr is the last resort, because it is the
/// program's, and may be a file that has reached its size limit.
fn report(error: &io::Error) {
    if folder::leave_note(note::NO_MEMORY, &error.raw_os_error().unwrap_or(0).to_string()).is_err()
    {
        let pid = std::process::id();
        let _ = writeln!(io::stderr(), "clprobe: cannot trace process {pid}: {error}");
    }
}

impl Session {
    #[cold]
    fn start() -> Option<&'static Self> {
        let plan = folder::plan()?;
        let names = names::create_segment().inspect_err(report).ok()?;
        let segment = names.segment;
        Some(Box::leak(Box::new(Self {
            segment,
            sites: Sites::new(segment),
            scopes: Scopes::default(),
            catalogue: Catalogue::new(names, plan.kinds.clone()),
            collection: Collection::new(segment, stop_watching),
            keeps_inventory: plan.capture.is_some()
                || plan.sanitize.is_some()
                || plan.compare.is_some()
                || plan.replace.is_some(),
            plan,
        })))
    }

    /// Whether a call that begins now is counted.
    #[inline]
    pub fn is_in_window(&self) -> bool {
        self.plan.window.as_ref().is_none_or(|window| window.contains(&system::now()))
    }
}
