//! Dropped memory that a context keeps for a later allocation of the same recipe.
//!
//! A GPU takes a tenth of a millisecond to allocate and free a buffer, and a CPU takes a page fault for
//! each page. The limits below make sure that keeping memory costs nobody an allocation.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

use super::aging::AGING;
use super::checkpoint::Checkpoint;
use super::exit::{ticket_for_exit, ticket_unless_exiting};
use super::worker::Worker;
use super::{Order, Recipe, Reference, Usage};
use crate::fault::Fault;
use crate::sync::{Mutex, Rank};

/// Spares take at most one part in this many of the device's memory.
const PARTS_FOR_SPARES: usize = 4;

/// Spares and live memory together take at most one part in this many. A program that needs more may
/// need everything, and an allocation that a gate has put off cannot be tried again.
const PARTS_FOR_ALL: usize = 2;

/// Spares may take a context this far past the most that it has had alive. A CPU device reports all of
/// the machine's memory, of which a container may allow little.
const MOST_PAST_PEAK: usize = 256 << 20;

/// The list is searched from end to end.
const MOST_SPARES: usize = 256;

const LIFETIME: Duration = Duration::from_secs(2);
const CHECK_INTERVAL: Duration = Duration::from_millis(250);

static EXPIRY: Worker = Worker::new("cl-runtime expiry");
static IS_CHECK_DUE: AtomicBool = AtomicBool::new(false);

/// The contexts that have had a spare.
static KEEPERS: Mutex<Vec<Weak<Order>>> = Mutex::new(Rank::Leaf, Vec::new());

pub(in crate::object) struct Spare {
    pub handle: Reference,
    /// The earlier commands on the memory have ended when these are reached.
    pub earlier: Vec<Checkpoint>,
    recipe: Recipe,
    since: Instant,
}

/// Whether a spare will do while earlier commands are still using it.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::object) enum IfBusy {
    /// The new owner's first command can wait for the earlier ones on the device.
    Take,
    Leave,
}

#[derive(Default)]
pub(super) struct Spares {
    /// The oldest is first.
    list: VecDeque<Spare>,
    kept_bytes: usize,
    live_bytes: usize,
    peak_bytes: usize,
    is_frugal: bool,
    is_among_keepers: bool,
}

impl Spares {
    /// The most bytes that may be kept, if `more` are about to come alive.
    fn limit(&self, device_bytes: usize, more: usize) -> usize {
        let live = self.live_bytes.saturating_add(more);
        let near_peak = self.peak_bytes.saturating_sub(live).saturating_add(MOST_PAST_PEAK);
        let beside_live = (device_bytes / PARTS_FOR_ALL).saturating_sub(live);
        if self.is_frugal {
            0
        } else {
            near_peak.min(beside_live).min(device_bytes / PARTS_FOR_SPARES)
        }
    }

    fn remove(&mut self, index: usize) -> Option<Spare> {
        self.list.remove(index).inspect(|spare| self.kept_bytes -= spare.recipe.size)
    }
}

impl Order {
    /// Counts memory that the program has, or had. `size` is 0 for a part of other memory.
    pub(in crate::object) fn count_alive(&self, size: usize, is_alive: bool) {
        let spares = &mut *self.spares.lock();
        let live = spares.live_bytes;
        spares.live_bytes =
            if is_alive { live.wrapping_add(size) } else { live.wrapping_sub(size) };
        spares.peak_bytes = spares.peak_bytes.max(spares.live_bytes);
    }

    pub(in crate::object) fn kept_bytes(&self) -> usize {
        self.spares.lock().kept_bytes
    }

    pub(in crate::object) fn is_frugal(&self) -> bool {
        self.spares.lock().is_frugal
    }

    /// Whether the device can spare this much for a moment, beside all that is alive.
    pub(in crate::object) fn has_room_for_scratch(&self, size: usize) -> bool {
        let device_bytes = self.device_bytes();
        self.spares.lock().live_bytes.saturating_add(size)
            <= device_bytes - device_bytes / PARTS_FOR_SPARES
    }

    pub(in crate::object) fn set_frugal(self: &Arc<Self>, is_frugal: bool) {
        self.spares.lock().is_frugal = is_frugal;
        self.make_room_for(0);
    }

    /// Releases the spares that a new allocation would put over the limits.
    pub(in crate::object) fn make_room_for(self: &Arc<Self>, size: usize) {
        let device_bytes = self.device_bytes();
        self.release_oldest_while(|spares| {
            spares.kept_bytes > spares.limit(device_bytes, size) || spares.list.len() > MOST_SPARES
        });
    }

    fn device_bytes(&self) -> usize {
        let smallest = self.devices.iter().map(|device| device.facts().global_mem_size).min();
        smallest.unwrap_or(0).try_into().unwrap_or(usize::MAX)
    }

    pub(in crate::object) fn take_spare(&self, recipe: &Recipe, if_busy: IfBusy) -> Option<Spare> {
        // With several queues, to wait for the spare's earlier commands could hold up unrelated work.
        let may_be_busy = if_busy == IfBusy::Take && self.has_single_queue(&self.state.read());
        let mut spares = self.spares.lock();
        let fitting =
            || spares.list.iter().enumerate().rev().filter(|(_, it)| it.recipe == *recipe);
        let idle = fitting().find(|(_, spare)| spare.earlier.iter().all(Checkpoint::is_reached));
        if let Some((index, _)) = idle.or_else(|| fitting().next().filter(|_| may_be_busy)) {
            return spares.remove(index);
        }
        let has_open = fitting().any(|(_, spare)| spare.earlier.iter().any(Checkpoint::is_open));
        drop(spares);
        if has_open {
            // The host may never wait for the queue, and then only a marker can tell that it has got there.
            self.close_checkpoints();
        }
        None
    }

    /// Keeps memory that was dropped, or gives its handle back if that would be wrong or over a limit.
    pub(in crate::object) fn keep(
        self: &Arc<Self>,
        recipe: Recipe,
        handle: Reference,
        usage: &Usage,
    ) -> Option<Reference> {
        let checkpoints = self.would_keep(&recipe).then(|| self.checkpoints(&usage.users()));
        let Some(mut earlier) = checkpoints.flatten() else { return Some(handle) };
        earlier.append(&mut self.take_unseen_users(usage));
        self.add_spare(Spare { handle, earlier, recipe, since: Instant::now() });
        None
    }

    /// Keeps memory that no command is using, or releases it.
    pub(in crate::object) fn keep_idle(self: &Arc<Self>, recipe: Recipe, handle: Reference) {
        if self.would_keep(&recipe) {
            self.add_spare(Spare { handle, earlier: Vec::new(), recipe, since: Instant::now() });
        }
    }

    fn would_keep(&self, recipe: &Recipe) -> bool {
        // Oclgrind would run the queue inside the drop, and should see each allocation anyway.
        recipe.size <= self.spares.lock().limit(self.device_bytes(), 0)
            && !self.faults.has(Fault::RunsInsideCalls)
            && !self.is_lost()
    }

    fn add_spare(self: &Arc<Self>, spare: Spare) {
        let mut spares = self.spares.lock();
        spares.kept_bytes += spare.recipe.size;
        spares.list.push_back(spare);
        let is_known = std::mem::replace(&mut spares.is_among_keepers, true);
        drop(spares);
        if !is_known {
            let mut keepers = KEEPERS.lock();
            keepers.retain(|keeper| keeper.strong_count() > 0);
            keepers.push(Arc::downgrade(self));
        }
        let will_expire = schedule_check();
        self.release_oldest_while(|_| !will_expire);
        self.make_room_for(0);
    }

    /// Says whether there was any to release.
    fn release_oldest_while(self: &Arc<Self>, is_due: impl Fn(&Spares) -> bool) -> bool {
        let take_oldest = || Some(self.spares.lock()).filter(|it| is_due(it))?.remove(0);
        let mut has_released = false;
        while let Some(Spare { handle, earlier, recipe, .. }) = take_oldest() {
            self.drop_behind(&earlier, recipe.is_svm(), handle.beyond_gates());
            has_released = true;
        }
        has_released
    }
}

fn keepers() -> Vec<Arc<Order>> {
    KEEPERS.lock().iter().filter_map(Weak::upgrade).collect()
}

/// Gives the spares of all contexts back to their drivers, and says whether there were any.
pub(in crate::object) fn release_all_spares() -> bool {
    let mut keepers = keepers();
    keepers.retain(|order| order.release_oldest_while(|_| true));
    // A clean-up that waits for a spare's commands may hand the release on to a second.
    for order in keepers.iter().chain(&keepers) {
        order.wait_for_sure_clean_ups();
    }
    !keepers.is_empty()
}

/// Says whether old spares and aged references are going to be released.
pub(super) fn schedule_check() -> bool {
    if IS_CHECK_DUE.swap(true, Ordering::SeqCst) {
        return true;
    }
    // The first ticket makes the process's exit stop the thread.
    drop(ticket_for_exit());
    let started = EXPIRY.start().map(|thread| thread.send(Box::new(release_old_spares)));
    started.inspect_err(|_| IS_CHECK_DUE.store(false, Ordering::SeqCst)).is_ok()
}

fn release_old_spares() {
    thread::sleep(CHECK_INTERVAL);
    IS_CHECK_DUE.store(false, Ordering::SeqCst);
    let Some(_keeps_process) = ticket_unless_exiting() else { return };
    let is_old =
        |spares: &Spares| spares.list.front().is_some_and(|it| it.since.elapsed() > LIFETIME);
    for order in keepers() {
        let _keeps_context = order.clean_ups.ticket();
        order.release_oldest_while(is_old);
        if order.kept_bytes() > 0 {
            schedule_check();
        }
    }
    AGING.release_old();
    if !AGING.is_empty() {
        schedule_check();
    }
}
