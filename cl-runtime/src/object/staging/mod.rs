//! Moving ordinary memory at nearly the speed of the bus, by copying it through pinned memory on several threads.
//!
//! The pieces go between the host and memory that nothing else uses: a new buffer, or scratch memory. So they
//! run on a queue of the context's own, and wait for none of the caller's commands. A single copy on the
//! device then takes the transfer's place in the caller's queue.
//!
//! That copy needs compute units, which another queue's kernel may keep to itself. So beside a busy queue a
//! transfer stays one command of its own kind, and goes through pinned memory whole.

// Each module imports only from those above it.
mod copiers;

mod clearing;
mod host_rows;
mod pinned_pool;
mod scratch;
mod trial;

mod pipeline;

use std::sync::Arc;
use std::time::{Duration, Instant};

pub(super) use self::clearing::clear;
use self::copiers::THREADS;
pub(super) use self::host_rows::HostRows;
use self::pinned_pool::{BLOCK_SIZES, Loan, PinnedPool};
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
const SMALLEST_MEASURED: usize = BLOCK_SIZES[0];
const FEWEST_THREADS_MEASURED: usize = 4;

/// Elsewhere, the timing of a smaller transfer would say more of the calls than of the bus.
const SMALLEST_FOR_TRIAL: usize = 8 << 20;

const SMALLEST_RING: usize = BLOCK_SIZES[1];

/// The staged transfers of one device in one context.
pub(super) struct Lane {
    order: Arc<Order>,
    pub device: Device,
    is_measured: bool,
    /// For each direction.
    trials: Mutex<[Trial; 2]>,
    pinned: Arc<PinnedPool>,
    /// One transfer in pieces keeps all copying threads and the bus busy, so they take turns.
    turn: Mutex<()>,
}

impl Lane {
    pub fn new(order: &Arc<Order>, device: &Device) -> Self {
        let is_measured = device.facts().faults.has(Fault::OrdinaryMemoryIsSlow)
            && *THREADS >= FEWEST_THREADS_MEASURED;
        let trial = if is_measured { Trial::decided(Way::InPieces) } else { Trial::default() };
        Self {
            order: Arc::clone(order),
            device: device.clone(),
            is_measured,
            trials: Mutex::new(Rank::Leaf, [trial; 2]),
            pinned: PinnedPool::new(order, device),
            turn: Mutex::new(Rank::Bus, ()),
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

    /// Whether a transfer should be staged. Ask once for each transfer.
    pub fn wants(&self, direction: Direction, host: &HostRows) -> bool {
        let smallest = if self.is_measured { SMALLEST_MEASURED } else { SMALLEST_FOR_TRIAL };
        host.bytes() >= smallest
            && !self.device.facts().is_cpu
            && *THREADS > 1
            && self.verdict(direction) != Some(Way::Plain)
            && self.may_pin_for(host)
            && self.pinned.earn(host.bytes(), SMALLEST_RING)
    }

    fn verdict(&self, direction: Direction) -> Option<Way> {
        self.trials.lock()[direction as usize].verdict
    }

    fn may_pin_for(&self, host: &HostRows) -> bool {
        !self.order.is_frugal() && !PinnedBlock::has_pinned(&self.order, host.address())
    }

    /// Whether a write's pieces can move now. Some GPUs move no data while a kernel runs, and the pieces are
    /// waited for even by `start()`.
    pub fn can_write_pieces(&self) -> bool {
        self.is_measured || !self.order.may_be_busy()
    }

    pub fn scratch_for(&self, region: &Area) -> Option<Scratch> {
        Scratch::new(&self.order, &self.device, region)
    }

    /// Pinned memory for all of a transfer's bytes, if that is known to be faster than the plain way.
    pub fn block_for(&self, direction: Direction, host: HostRows) -> Option<WholeBlock> {
        self.verdict(direction).filter(|way| *way == Way::InPieces)?;
        let block = self.pinned.borrow(host.bytes(), host.bytes())?;
        Some(WholeBlock { block, direction, host })
    }

    /// Has `read` make a small read into pinned memory, and copies its bytes to the host. The driver's own way
    /// takes a seventh longer for 4 KiB, and a third longer for 1 MiB. Gives `None` if it has not called `read`.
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
                && run.len() < SMALLEST_MEASURED
                && self.may_pin_for(host)
                && self.pinned.earn(run.len(), SMALLEST_MEASURED)
        };
        let run = host.as_run().filter(pays)?;
        let block = self.pinned.borrow(run.len(), run.len())?;
        // SAFETY: a read that succeeds has put that many bytes into the block.
        let copy = |()| unsafe { block.start().copy_to_nonoverlapping(run.cast(), run.len()) };
        Some(read(HostArea::at(Raw(block.start().cast()))).map(copy))
    }

    /// Moves the bytes between the host and `memory`, a range at the start of its object. Returns when that
    /// is done, or when the context is lost, and says how long the bytes took.
    ///
    /// # Safety
    /// The memory is alive, has the host's number of bytes, and is used by no command. The host's rows are
    /// readable, and for a read writable and unused.
    pub unsafe fn carry(
        &self,
        direction: Direction,
        memory: Area,
        host: HostRows,
    ) -> Result<Duration> {
        // A clean-up may be waiting for this transfer or for the turn, so nothing here may wait for clean-ups.
        without_blocking(|| {
            let (order, device, _turn) = (&*self.order, &self.device, self.turn.lock());
            let way = self.trials.lock()[direction as usize].next_way();
            let borrow = || {
                self.pinned.borrow(SMALLEST_RING, ring_size_for(host.bytes()).max(SMALLEST_RING))
            };
            let ring = (way == Way::InPieces && !order.is_frugal()).then(borrow).flatten();
            let began = Instant::now();
            // SAFETY: as the caller promises, and the ring is ours.
            unsafe {
                match &ring {
                    Some(ring) => {
                        Pipeline { order, device, ring, direction, memory, host }.run()?
                    }
                    None => {
                        let (area, host) = host.in_one_command(memory);
                        order.run_aside(device, &Action::Transfer(direction, &area, host))?;
                    }
                }
            }
            let (time, way) = (began.elapsed(), if ring.is_some() { way } else { Way::Plain });
            drop(ring);
            self.note(direction, way, host.bytes(), time);
            Ok(time)
        })
    }

    fn note(&self, direction: Direction, way: Way, bytes: usize, time: Duration) {
        let mut trials = self.trials.lock();
        trials[direction as usize].note(way, bytes, time);
        let needs_pinned_memory = trials.iter().any(|trial| trial.verdict != Some(Way::Plain));
        drop(trials);
        if !needs_pinned_memory {
            self.release_pinned_memory();
        }
    }

    pub fn release_pinned_memory(&self) {
        self.pinned.release_idle();
    }
}

/// Pinned memory that takes the place of the host's in one command. Drop it only once that has ended.
pub(super) struct WholeBlock {
    block: Loan,
    direction: Direction,
    host: HostRows,
}

impl WholeBlock {
    pub fn area(&self) -> HostArea {
        HostArea::at(Raw(self.block.start().cast()))
    }

    /// Copies the bytes into the block for a write, or out of it for a read, and says how long that took.
    ///
    /// # Safety
    /// No command is using the block. The host's rows are readable, and for a read writable and unused.
    pub unsafe fn copy(&self) -> Duration {
        let (direction, host, began) = (self.direction, self.host, Instant::now());
        // SAFETY: as the caller promises, and the block has room for the rows.
        unsafe {
            if direction == Direction::Read {
                host.touch_pages();
            }
            host.copy_on_threads(direction, 0, self.area().start, host.bytes());
        }
        began.elapsed()
    }
}
