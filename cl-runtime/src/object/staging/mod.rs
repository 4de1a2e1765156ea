//! Moving ordinary memory at nearly the speed of the bus, by copying it through pinned memory on several threads.
//!
//! The pieces go between the host and memory that nothing else uses: a new buffer, or scratch memory. So they
//! run on a queue of the context's own, and wait for none of the caller's commands. A single copy on the
//! device then takes the transfer's place in the caller's queue.

// Each module imports only from those above it.
mod copiers;

mod clearing;
mod host_rows;
mod landing;
mod scratch;
mod trial;

mod pipeline;

use std::mem;
use std::sync::Arc;
use std::time::Instant;

pub(super) use self::clearing::clear;
use self::copiers::THREADS;
pub(super) use self::host_rows::HostRows;
use self::landing::Landing;
use self::pipeline::{Pipeline, ring_size_for};
pub(super) use self::scratch::Scratch;
use self::trial::{Trial, Way};
use super::Device;
use super::action::{Action, Area, Direction, HostArea};
use super::order::{Order, without_blocking};
use super::pinned_block::PinnedBlock;
use crate::error::Result;
use crate::fault::Fault;
use crate::ffi::Raw;
use crate::sync::{Mutex, Rank};
use crate::types::MemFlags;

/// From this size on, staging was measured to pay on a driver with `Fault::OrdinaryMemoryIsSlow`.
const SMALLEST_MEASURED: usize = landing::SIZE;
const FEWEST_THREADS_MEASURED: usize = 4;

/// Elsewhere, the timing of a smaller transfer would say more of the calls than of the bus.
const SMALLEST_FOR_TRIAL: usize = 8 << 20;

const RING_SIZES: [usize; 3] = [4 << 20, 16 << 20, 32 << 20];

/// Pinning a byte takes as long as staging saves on about this many. So a ring is pinned only once that
/// much has been moved, and a program with one modest transfer loses nothing.
const BYTES_TO_EARN_ONE: usize = 8;

/// The staged transfers of one device in one context.
pub(super) struct Lane {
    order: Arc<Order>,
    pub device: Device,
    is_measured: bool,
    history: Mutex<History>,
    /// One transfer has the ring at a time, and it keeps all copying threads busy.
    ring: Mutex<Option<PinnedBlock>>,
    landing: Landing,
}

struct History {
    bytes_moved: usize,
    /// For each direction.
    trials: [Trial; 2],
}

impl Lane {
    pub fn new(order: &Arc<Order>, device: &Device) -> Self {
        let is_measured = device.facts().faults.has(Fault::OrdinaryMemoryIsSlow)
            && *THREADS >= FEWEST_THREADS_MEASURED;
        let trial = if is_measured { Trial::decided(Way::InPieces) } else { Trial::default() };
        let history = Mutex::new(Rank::Leaf, History { bytes_moved: 0, trials: [trial; 2] });
        let (order, device) = (Arc::clone(order), device.clone());
        Self {
            order,
            device,
            is_measured,
            history,
            ring: Mutex::new(Rank::Ring, None),
            landing: Landing::default(),
        }
    }

    /// Whether a copy on the device may stand in for a transfer to or from such memory.
    pub fn can_stage(&self, flags: MemFlags, is_line_array: bool) -> bool {
        // The driver must get to refuse what these flags forbid, and the host's own memory crosses no bus.
        let plain_flags = MemFlags::HOST_READ_ONLY
            | MemFlags::HOST_WRITE_ONLY
            | MemFlags::HOST_NO_ACCESS
            | MemFlags::USE_HOST_PTR
            | MemFlags::ALLOC_HOST_PTR;
        let has = |fault| self.device.facts().faults.has(fault);
        let is_miscopied = has(Fault::LayersAreMisplaced) || has(Fault::LayersNeedImageCopies);
        !(flags.intersects(plain_flags) || is_line_array && is_miscopied)
    }

    /// Whether a transfer should go through [`carry`](Self::carry). Ask once for each transfer.
    pub fn wants(&self, direction: Direction, host: &HostRows) -> bool {
        let smallest = if self.is_measured { SMALLEST_MEASURED } else { SMALLEST_FOR_TRIAL };
        if host.bytes() < smallest
            || self.device.facts().is_cpu
            || *THREADS == 1
            || self.order.is_frugal()
            || PinnedBlock::has_pinned(&self.order, host.address())
        {
            return false;
        }
        // Some GPUs move no data while a kernel runs, and a write's pieces are waited for even by `start()`.
        let would_wait =
            !self.is_measured && direction == Direction::Write && self.order.may_be_busy();
        let mut history = self.history.lock();
        history.bytes_moved = history.bytes_moved.saturating_add(host.bytes());
        history.bytes_moved / BYTES_TO_EARN_ONE >= RING_SIZES[0]
            && history.trials[direction as usize].verdict != Some(Way::Plain)
            && !would_wait
    }

    /// Has `read` make a small read into pinned memory, and copies its bytes to the host. Gives `None`, without
    /// calling `read`, if a read straight into the host's memory is as fast.
    ///
    /// # Safety
    /// The host's rows are writable and unused. `read` returns when it has ended, or when the context is lost.
    pub unsafe fn land(
        &self,
        host: &HostRows,
        read: impl FnOnce(HostArea) -> Result<()>,
    ) -> Option<Result<()>> {
        let pays = |run: &*mut [u8]| {
            self.device.facts().faults.has(Fault::OrdinaryMemoryIsSlow)
                && run.len() < landing::SIZE
                && !self.order.is_frugal()
                && !PinnedBlock::has_pinned(&self.order, run.addr())
        };
        let (host, block) =
            (host.as_run().filter(pays)?, self.landing.take(&self.order, &self.device)?);
        let outcome = read(HostArea::at(Raw(block.start().cast())));
        if outcome.is_ok() {
            // SAFETY: the read has put that many bytes into the block.
            unsafe { block.start().copy_to_nonoverlapping(host.cast(), host.len()) };
        }
        if self.order.is_lost() {
            mem::forget(block)
        } else {
            self.landing.give_back(block)
        }
        Some(outcome)
    }

    pub fn scratch_for(&self, region: &Area) -> Option<Scratch> {
        Scratch::new(&self.order, &self.device, region)
    }

    /// Moves the bytes between the host and `memory`, a range at the start of its object. Returns when that
    /// is done, or when the context is lost.
    ///
    /// # Safety
    /// The memory is alive, has the host's number of bytes, and is used by no command. The host's rows are
    /// readable, and for a read writable and unused.
    pub unsafe fn carry(&self, direction: Direction, memory: Area, host: HostRows) -> Result<()> {
        // A clean-up may be waiting for this transfer or for the ring, so nothing here may wait for clean-ups.
        without_blocking(|| {
            let (order, device, mut ring) = (&*self.order, &self.device, self.ring.lock());
            self.grow(&mut ring, host.bytes());
            let way = self.history.lock().trials[direction as usize].next_way();
            let began = Instant::now();
            // SAFETY: as the caller promises, and the ring is ours.
            let outcome = unsafe {
                match ring.as_ref().filter(|_| way == Way::InPieces) {
                    Some(ring) => Pipeline { order, device, ring, direction, memory, host }.run(),
                    None => {
                        let (area, host) = host.in_one_command(memory);
                        order.run_aside(device, &Action::Transfer(direction, &area, host))
                    }
                }
            };
            if order.is_lost() {
                // The driver may still be using the ring.
                mem::forget(ring.take());
            } else if outcome.is_ok() && self.note(direction, way, host.bytes(), began) {
                *ring = None;
            }
            outcome
        })
    }

    /// Says whether the trials have shown that no ring is needed.
    fn note(&self, direction: Direction, way: Way, bytes: usize, began: Instant) -> bool {
        let trials = &mut self.history.lock().trials;
        trials[direction as usize].note(way, bytes, began.elapsed());
        trials.iter().all(|trial| trial.verdict == Some(Way::Plain))
    }

    /// Pins a larger ring, if this transfer can use one and enough has been moved to pay for it.
    fn grow(&self, ring: &mut Option<PinnedBlock>, bytes: usize) {
        let earned = self.history.lock().bytes_moved / BYTES_TO_EARN_ONE;
        let useful = RING_SIZES.into_iter().find(|size| *size >= ring_size_for(bytes));
        let allowed = earned.min(useful.unwrap_or(usize::MAX));
        let size = RING_SIZES.into_iter().rfind(|size| *size <= allowed).unwrap_or(0);
        if size <= ring.as_ref().map_or(0, PinnedBlock::size) || self.order.is_frugal() {
            return;
        }
        match PinnedBlock::new(&self.order, &self.device, size) {
            Ok(larger) => *ring = Some(larger),
            // The system may limit pinned memory. The ring must be earned again before the next try.
            Err(_) => self.history.lock().bytes_moved = 0,
        }
    }

    /// Waits for a transfer that has the ring.
    pub fn release_pinned_memory(&self) {
        self.landing.release();
        let ring = self.ring.lock().take();
        drop(ring);
    }
}
