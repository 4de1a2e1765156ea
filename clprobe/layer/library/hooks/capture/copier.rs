//! Copies memory to files, with commands in the launch's own queue.
//!
//! The device writes into mappings of the files, so the copy goes on whether or not the hook waits
//! for it. The hook waits, unless the copy might be waiting for the hook's own thread.

use std::path::Path;
use std::ptr::{null, null_mut, slice_from_raw_parts_mut};
use std::sync::atomic::Ordering::SeqCst;

use clprobe_layer::protocol::HostNs;
use clprobe_layer::protocol::capture::{Moment, STAGES, Stage};

use super::memory::{Block, Source};
use super::piece::{PIECE, Piece};
use super::refusal::{Refusal, ask};
use super::sweeper::Sweeper;
use crate::driver::{self, COMPLETE, Handle, Table};
use crate::folder;
use crate::hooks::argument::{EventOut, Handles};
use crate::hooks::arguments::*;
use crate::hooks::gates::UNSET_GATES;
use crate::hooks::turns::Hold;
use crate::system::{self, Mapping};

/// A smaller piece is not worth the sweeper's thread.
const SMALL_PIECE: usize = 256 << 10;

/// After this long, the command may be behind a callback that this thread is in.
const PATIENCE_NS: HostNs = 5_000_000_000;

const OUT_OF_ORDER: u64 = 1;
const READ_WRITE: u64 = 1;
const COPY_HOST_PTR: u64 = 1 << 5;
/// `CL_MEM_HOST_WRITE_ONLY` and `CL_MEM_HOST_NO_ACCESS`.
const HIDDEN_FROM_HOST: u64 = 1 << 7 | 1 << 9;

pub struct Copier {
    driver: &'static Table,
    queue: Handle,
    is_in_order: bool,
    hold: Hold,
    /// A buffer of ours, through which memory that the host may not read is copied.
    scratch: Handle,
    /// A buffer that holds the byte 1, which the device copies to mark its progress.
    one: Handle,
    stages: Mapping,
    /// The files of each block, for before and after the launch.
    files: Vec<[Mapping; 2]>,
    /// What the next command waits for.
    waits: Vec<Handle>,
    events: Vec<Handle>,
    sweeper: Option<Sweeper>,
    /// Whether commands may outlast the hook.
    pub is_deferred: bool,
}

impl Copier {
    /// Creates the files, and takes all their room on the disk now. The copier's first command will
    /// wait for `waits`.
    pub unsafe fn new(queue: Handle, blocks: &[Block], waits: &[Handle]) -> Result<Self, Refusal> {
        let create = |file: &Path, len| Mapping::create(file, len).map_err(Refusal::unwritten);
        let files = blocks.iter().enumerate().map(|(index, block)| {
            let file =
                |at: Moment| create(&folder::memory_file(&at.file_of(index)), block.range.len());
            Ok([file(Moment::Before)?, file(Moment::After)?])
        });
        // SAFETY: the caller vouches for the queue, and the driver copies the byte now.
        unsafe {
            let driver = driver::of(queue);
            let flags = driver.number(queue, driver::QUEUE_PROPERTIES).unwrap_or(OUT_OF_ORDER);
            let mut copier = Self {
                driver,
                queue,
                is_in_order: flags & OUT_OF_ORDER == 0,
                files: files.collect::<Result<_, Refusal>>()?,
                stages: create(&folder::path(STAGES), Stage::COUNT)?,
                hold: Hold::on(queue),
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

    /// What a command must wait for to come after all of ours.
    pub fn waits(&self) -> &[Handle] {
        &self.waits
    }

    /// Puts our later commands behind the command of `event`. The event stays the caller's.
    pub fn follow(&mut self, event: Handle) {
        // Drivers mishandle a command whose events fail one after another, so none is named twice.
        self.waits = Vec::from_iter((!self.is_in_order).then_some(event));
    }

    pub unsafe fn save(&mut self, blocks: &[Block], at: Moment) -> Result<(), Refusal> {
        for (index, block) in blocks.iter().enumerate() {
            let file = self.files[index][at as usize].start();
            for view in &block.views {
                let to = file.wrapping_add(view.range.start - block.range.start);
                // SAFETY: the caller vouches for the memory, and the file has room for the block.
                unsafe { self.copy(view.from, view.range.len(), to) }?;
            }
        }
        Ok(())
    }

    /// Has the device mark `stage` as reached, after our earlier commands and `waits`. The event
    /// that this gives stays the copier's.
    pub unsafe fn mark(&mut self, stage: Stage, waits: &[Handle]) -> Result<Handle, Refusal> {
        self.waits.extend(waits);
        let byte = self.stages.start().wrapping_add(stage as usize);
        // SAFETY: the file has a byte for each stage, which the device has written if we have waited.
        unsafe {
            let event = self.set(byte)?;
            // NVIDIA calls every command complete once a kernel has crashed.
            match self.is_deferred || byte.read_volatile() != 0 {
                true => Ok(event),
                false => Err("the device has stopped working".into()),
            }
        }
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
                if !self.is_deferred {
                    system::forget_pages(place);
                } else if place.len() >= SMALL_PIECE {
                    let is_written = self.sweeper.get_or_insert_with(Sweeper::start).watch(place);
                    self.set(is_written)?;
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

    /// Reads a piece to `to`, and waits for the read if that is safe. If not, the copy is deferred
    /// from now on.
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
            if !self.is_deferred {
                self.wait_for(event)?;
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
        self.hold.renew();
        // SAFETY: the caller vouches for the command.
        unsafe { ask(self.driver, command(count, list, &mut event)) }?;
        self.events.push(event);
        self.follow(event);
        Ok(event)
    }

    unsafe fn wait_for(&mut self, event: Handle) -> Result<(), Refusal> {
        // Whatever goes wrong from here, the command may still write.
        self.is_deferred = true;
        // SAFETY: the queue is alive, and the event is ours.
        let status = || unsafe { self.driver.number(event, driver::EVENT_STATUS) }.unwrap_or(-1);
        // SAFETY: the queue is alive, and the event is ours.
        unsafe { ask(self.driver, clFlush { queue: self.queue }) }?;
        system::poll(PATIENCE_NS, || status() <= COMPLETE || UNSET_GATES.load(SeqCst) != 0);
        match status() {
            failure @ ..COMPLETE => Err(Refusal::failed("a copy of its memory", failure)),
            status => {
                self.is_deferred = status != COMPLETE;
                Ok(())
            }
        }
    }
}

/// What commands may still use is leaked: a release can wait for them, and so for this thread.
impl Drop for Copier {
    fn drop(&mut self) {
        let has_unread_copy = self.events.last().is_some_and(|last| {
            // SAFETY: the event is ours.
            unsafe { self.driver.number(*last, driver::EVENT_STATUS) != Some(COMPLETE) }
        });
        if self.is_deferred || has_unread_copy {
            return;
        }
        // SAFETY: these are ours, and no command uses them.
        unsafe {
            self.events.iter().for_each(|event| _ = self.driver.release_event(*event));
            for object in [self.scratch, self.one].into_iter().filter(|it| *it != Handle::NULL) {
                let _ = ask(self.driver, clReleaseMemObject { object });
            }
            self.files.iter().flatten().chain([&self.stages]).for_each(|file| file.unmap());
        }
    }
}
