//! Copies memory to files, with commands in the launch's own queue.
//!
//! The device writes into mappings of the files, so the copy goes on whether or not the hook waits
//! for it. The hook waits, unless the copy might be waiting for the hook's own thread.

use std::ptr::{null, null_mut, slice_from_raw_parts_mut};
use std::sync::atomic::Ordering::SeqCst;

use clprobe_layer::protocol::HostNs;

use super::memory::{Block, Source};
use super::piece::{PIECE, Piece};
use super::refusal::{Refusal, ask};
use super::sweeper::Sweeper;
use crate::driver::{self, COMPLETE, Handle, SUCCESS, Status, Table};
use crate::hooks::argument::{EventOut, Handles};
use crate::hooks::arguments::*;
use crate::hooks::events;
use crate::hooks::gates::{OUT_OF_ORDER, UNSET_GATES};
use crate::hooks::turns::Hold;
use crate::system;

/// A smaller piece is not worth the sweeper's thread.
const SMALL_PIECE: usize = 256 << 10;

/// After this long, the command may be behind a callback that this thread is in.
pub const PATIENCE_NS: HostNs = 5_000_000_000;

const READ_WRITE: u64 = 1;
const COPY_HOST_PTR: u64 = 1 << 5;
/// `CL_MEM_HOST_WRITE_ONLY` and `CL_MEM_HOST_NO_ACCESS`.
const HIDDEN_FROM_HOST: u64 = 1 << 7 | 1 << 9;

/// When a copier waits for its commands.
#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    /// After each piece, whose pages then leave the process. So a copy of any size takes little memory.
    Piecewise,
    /// Only in [`Copier::wait_for_all`].
    AtOnce,
}

pub struct Copier {
    driver: &'static Table,
    queue: Handle,
    is_in_order: bool,
    pace: Pace,
    hold: Option<Hold>,
    /// A buffer of ours, through which memory that the host may not read is copied.
    scratch: Handle,
    /// A buffer that holds the byte 1, which the device copies to mark its progress.
    one: Handle,
    /// What the next command waits for.
    waits: Vec<Handle>,
    events: Vec<Handle>,
    sweeper: Option<Sweeper>,
    /// Whether commands may outlast the hook.
    pub is_deferred: bool,
}

impl Copier {
    /// The copier's first command will wait for `waits`. Other threads stay out of the queue meanwhile.
    pub unsafe fn new(queue: Handle, waits: &[Handle], pace: Pace) -> Result<Self, Refusal> {
        // SAFETY: the caller vouches for the queue, and the driver copies the byte now.
        unsafe {
            let driver = driver::of(queue);
            let flags = driver.number(queue, driver::QUEUE_PROPERTIES).unwrap_or(OUT_OF_ORDER);
            let mut copier = Self {
                driver,
                queue,
                is_in_order: flags & OUT_OF_ORDER == 0,
                pace,
                hold: Some(Hold::on(queue)),
                scratch: Handle::NULL,
                one: Handle::NULL,
                waits: waits.to_vec(),
                events: Vec::new(),
                sweeper: None,
                is_deferred: UNSET_GATES.load(SeqCst) != 0,
            };
            copier.one = copier.new_buffer(COPY_HOST_PTR, 1, &mut 1)?;
            Ok(copier)
        }
    }

    /// Puts our later commands behind the command of `event`. The event stays the caller's.
    fn follow(&mut self, event: Handle) {
        // Drivers mishandle a command whose events fail one after another, so none is named twice.
        self.waits = Vec::from_iter((!self.is_in_order).then_some(event));
    }

    /// Copies a block to `to`, which must have room for it until the copy has ended.
    pub unsafe fn save(&mut self, block: &Block, to: *mut u8) -> Result<(), Refusal> {
        block.views.iter().try_for_each(|view| {
            let to = to.wrapping_add(view.range.start - block.range.start);
            // SAFETY: the caller vouches for the memory and the room.
            unsafe { self.copy(view.from, view.range.len(), to) }
        })
    }

    /// Sends the launch behind our commands and its own `waits`, and gives its event.
    pub fn launch(
        &mut self,
        it: clEnqueueNDRangeKernel,
        waits: &[Handle],
        send: impl FnOnce(clEnqueueNDRangeKernel) -> Status,
    ) -> Result<Handle, Status> {
        // Without a command of ours, the launch's own events are still in our list.
        let ours = if self.events.is_empty() { &[] } else { &self.waits[..] };
        let (behind, mut event) = ([waits, ours].concat(), Handle::NULL);
        let wait_list = if behind.is_empty() { null() } else { behind.as_ptr() };
        let waits = behind.len() as u32;
        match send(clEnqueueNDRangeKernel { waits, wait_list, event: &mut event, ..it }) {
            SUCCESS => {
                self.follow(event);
                Ok(event)
            }
            refusal => Err(refusal),
        }
    }

    /// Has the device set `byte` to 1, after our earlier commands and `waits`. The event that this gives
    /// stays the copier's.
    pub unsafe fn mark(&mut self, byte: *mut u8, waits: &[Handle]) -> Result<Handle, Refusal> {
        self.waits.extend(waits);
        // SAFETY: the caller vouches for the byte.
        unsafe {
            let event = self.set(byte)?;
            if self.pace == Pace::Piecewise {
                self.require_mark(byte)?;
            }
            Ok(event)
        }
    }

    /// NVIDIA calls every command complete once a kernel has crashed, so only a mark shows that the
    /// commands before it have run.
    pub unsafe fn require_mark(&self, byte: *mut u8) -> Result<(), Refusal> {
        // SAFETY: the caller vouches for the byte, which the device has written if we have waited.
        match self.is_deferred || unsafe { byte.read_volatile() } != 0 {
            true => Ok(()),
            false => Err("the device has stopped working".into()),
        }
    }

    /// Gives the program its event, if it has asked for one at `place`. `last` is the event of the mark
    /// behind the second copy, if there is one.
    pub unsafe fn hand_over_event(
        &mut self,
        launch: Handle,
        last: Option<Handle>,
        place: EventOut,
    ) {
        // SAFETY: the events are ours, and the caller vouches for the place.
        unsafe {
            match (last.filter(|_| self.is_deferred), place.as_mut()) {
                // What waits for the launch must not change its memory under the second copy.
                (Some(last), Some(place)) if self.driver.retain_event(last) == SUCCESS => {
                    events::let_stand_in(self.driver, last, launch);
                    *place = last;
                }
                (_, Some(place)) => *place = launch,
                (_, None) => self.events.insert(0, launch),
            }
        }
    }

    /// The status of our last command, after which no other of ours runs.
    pub fn status(&self) -> i32 {
        // SAFETY: the event is ours.
        let status = |last: &Handle| unsafe { self.driver.number(*last, driver::EVENT_STATUS) };
        self.events.last().map_or(COMPLETE, |last| status(last).unwrap_or(-1))
    }

    /// Whether it is known that no command of ours will write again.
    pub fn is_over(&self) -> bool {
        !self.is_deferred && self.status() == COMPLETE
    }

    unsafe fn copy(&mut self, from: Source, len: usize, to: *mut u8) -> Result<(), Refusal> {
        let (Source::Buffer(memory) | Source::Image(memory, ..)) = from;
        // SAFETY: the caller vouches for the memory.
        let flags = unsafe { self.driver.number(memory, driver::MEM_FLAGS) }.unwrap_or(0);
        let mut done = 0;
        while done < len {
            let piece = Piece::of(from, done, len);
            let place = slice_from_raw_parts_mut(to.wrapping_add(done), piece.len());
            // SAFETY: the piece is inside the memory, and fits our buffer and the file. A deferred
            // copy's files stay mapped.
            unsafe {
                let readable =
                    if flags & HIDDEN_FROM_HOST == 0 { piece } else { self.reveal(piece)? };
                self.read(readable, place.cast())?;
                match self.pace {
                    Pace::Piecewise if !self.is_deferred => system::forget_pages(place),
                    Pace::Piecewise if place.len() >= SMALL_PIECE => {
                        let sweeper = self.sweeper.get_or_insert_with(Sweeper::start);
                        let is_written = sweeper.watch(place);
                        self.set(is_written)?;
                    }
                    _ => {}
                }
            }
            done += piece.len();
        }
        Ok(())
    }

    /// Copies a piece that the host may not read into a buffer of ours.
    unsafe fn reveal(&mut self, piece: Piece) -> Result<Piece, Refusal> {
        // SAFETY: the caller vouches for the piece, and none is larger than the buffer.
        unsafe {
            if self.scratch == Handle::NULL {
                self.scratch = self.new_buffer(READ_WRITE, PIECE, null_mut())?;
            }
            let (queue, to) = (self.queue, self.scratch);
            match piece {
                Piece::Bytes { buffer: from, offset: from_offset, size } => {
                    self.enqueue(|waits, wait_list, event| clEnqueueCopyBuffer {
                        queue,
                        from,
                        to,
                        from_offset,
                        to_offset: 0,
                        size,
                        waits,
                        wait_list,
                        event,
                    })
                }
                Piece::Pixels { image, ref origin, ref region, .. } => {
                    self.enqueue(|waits, wait_list, event| clEnqueueCopyImageToBuffer {
                        queue,
                        image,
                        buffer: to,
                        origin: origin.as_ptr(),
                        region: region.as_ptr(),
                        offset: 0,
                        waits,
                        wait_list,
                        event,
                    })
                }
            }?;
            Ok(Piece::Bytes { buffer: to, offset: 0, size: piece.len() })
        }
    }

    unsafe fn new_buffer(&self, flags: u64, size: usize, host: *mut u8) -> Result<Handle, Refusal> {
        // SAFETY: the queue is alive, and the caller vouches for the host's bytes.
        unsafe {
            let context =
                self.driver.handle(self.queue, driver::QUEUE_CONTEXT).unwrap_or(Handle::NULL);
            ask(
                self.driver,
                clCreateBuffer { context, flags, size, host: host.cast(), status: null_mut() },
            )
        }
    }

    /// Has the device write a 1 to `byte`.
    unsafe fn set(&mut self, byte: *mut u8) -> Result<Handle, Refusal> {
        // SAFETY: the caller vouches for the byte.
        unsafe { self.read(Piece::Bytes { buffer: self.one, offset: 0, size: 1 }, byte) }
    }

    /// Reads a piece to `to`.
    unsafe fn read(&mut self, piece: Piece, to: *mut u8) -> Result<Handle, Refusal> {
        let (queue, host) = (self.queue, to.cast());
        // SAFETY: the caller vouches for the piece and the room.
        unsafe {
            let event = match piece {
                Piece::Bytes { buffer, offset, size } => {
                    self.enqueue(|waits, wait_list, event| clEnqueueReadBuffer {
                        queue,
                        buffer,
                        blocking: 0,
                        offset,
                        size,
                        host,
                        waits,
                        wait_list,
                        event,
                    })
                }
                Piece::Pixels { image, ref origin, ref region, .. } => {
                    self.enqueue(|waits, wait_list, event| clEnqueueReadImage {
                        queue,
                        image,
                        blocking: 0,
                        origin: origin.as_ptr(),
                        region: region.as_ptr(),
                        row: 0,
                        slice: 0,
                        host,
                        waits,
                        wait_list,
                        event,
                    })
                }
            }?;
            if self.pace == Pace::Piecewise && !self.is_deferred {
                self.wait_for_all(PATIENCE_NS)?;
            }
            Ok(event)
        }
    }

    unsafe fn enqueue<A: Arguments>(
        &mut self,
        command: impl FnOnce(u32, Handles, EventOut) -> A,
    ) -> Result<Handle, Refusal> {
        let (mut event, count) = (Handle::NULL, self.waits.len() as u32);
        let list = if count == 0 { null() } else { self.waits.as_ptr() };
        self.hold.as_ref().inspect(|hold| hold.renew());
        // SAFETY: the caller vouches for the command.
        unsafe { ask(self.driver, command(count, list, &mut event)) }?;
        self.events.push(event);
        self.follow(event);
        Ok(event)
    }

    /// Waits for our commands, unless a gate may hold them. If they have not ended by then, the copy is
    /// deferred from now on.
    pub fn wait_for_all(&mut self, patience: HostNs) -> Result<(), Refusal> {
        // Whatever goes wrong from here, the commands may still write.
        self.is_deferred = true;
        // SAFETY: the queue is alive.
        unsafe { ask(self.driver, clFlush { queue: self.queue }) }?;
        system::poll(patience, || self.status() <= COMPLETE || UNSET_GATES.load(SeqCst) != 0);
        match self.status() {
            failure @ ..COMPLETE => Err(Refusal::failed("a copy of its memory", failure)),
            status => {
                self.is_deferred = status != COMPLETE;
                Ok(())
            }
        }
    }

    /// Lets other threads into the queue again.
    pub fn let_others_in(&mut self) {
        self.hold = None;
    }
}

/// What commands may still use is leaked: a release can wait for them, and so for this thread. Drivers
/// also use a held command's event after a gate has failed it.
impl Drop for Copier {
    fn drop(&mut self) {
        if !self.is_over() {
            return;
        }
        // SAFETY: these are ours, and no command uses them.
        unsafe {
            self.events.iter().for_each(|event| _ = self.driver.release_event(*event));
            for object in [self.scratch, self.one].into_iter().filter(|it| *it != Handle::NULL) {
                let _ = ask(self.driver, clReleaseMemObject { object });
            }
        }
    }
}
