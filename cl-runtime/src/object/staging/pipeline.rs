//! Moving bytes in pieces through a ring of pinned memory. While the cores copy one piece, others are on the bus.

use std::collections::VecDeque;

use super::host_rows::{HostRows, PAGE};
use super::pinned_pool::Loan;
use crate::error::Result;
use crate::ffi::Raw;
use crate::object::Device;
use crate::object::action::{Action, Area, Direction, HostArea};
use crate::object::order::{End, Order};

/// The ring has room for this many pieces.
const SLOTS: usize = 4;

/// A smaller piece spends more time in the driver's calls than on the bus.
const SMALLEST_PIECE: usize = 512 << 10;

pub(super) struct Pipeline<'a> {
    pub order: &'a Order,
    pub device: &'a Device,
    pub ring: &'a Loan,
    pub direction: Direction,
    /// A range at the start of a buffer or of shared virtual memory.
    pub memory: Area,
    pub host: HostRows,
}

/// The ring size at which a transfer's pieces are as large as they should be.
pub(super) fn ring_size_for(bytes: usize) -> usize {
    bytes.max(SLOTS * SMALLEST_PIECE).next_multiple_of(SLOTS * PAGE)
}

impl Pipeline<'_> {
    /// Returns when no command uses the ring any more, or when the context is lost.
    ///
    /// # Safety
    /// The memory is alive and has the host's number of bytes. The source is readable, and nothing else
    /// uses the target or the ring.
    pub unsafe fn run(&self) -> Result<()> {
        let mut on_the_bus = VecDeque::with_capacity(SLOTS);
        // SAFETY: as the caller promises, and all commands are waited for.
        let outcome = unsafe {
            match self.direction {
                Direction::Write => self.write(&mut on_the_bus),
                Direction::Read => self.read(&mut on_the_bus),
            }
        };
        on_the_bus.into_iter().map(|piece| self.wait(Some(piece))).fold(outcome, Result::and)
    }

    unsafe fn write(&self, on_the_bus: &mut VecDeque<End>) -> Result<()> {
        for piece in 0..self.pieces() {
            if on_the_bus.len() == SLOTS {
                self.wait(on_the_bus.pop_front())?;
            }
            // SAFETY: the command that had this piece's slot has ended.
            unsafe {
                self.copy(piece);
                on_the_bus.push_back(self.send(piece)?);
            }
        }
        Ok(())
    }

    unsafe fn read(&self, on_the_bus: &mut VecDeque<End>) -> Result<()> {
        for piece in 0..self.pieces() {
            for later in piece + on_the_bus.len()..self.pieces().min(piece + SLOTS) {
                // SAFETY: the piece that had this slot has been copied.
                on_the_bus.push_back(unsafe { self.send(later) }?);
            }
            if piece == 0 {
                // SAFETY: the host's rows are the target.
                unsafe { self.host.touch_pages() };
            }
            self.wait(on_the_bus.pop_front())?;
            // SAFETY: the piece has arrived in its slot.
            unsafe { self.copy(piece) };
        }
        Ok(())
    }

    fn piece_size(&self) -> usize {
        ring_size_for(self.memory.bytes).min(self.ring.size()) / SLOTS
    }

    fn pieces(&self) -> usize {
        self.memory.bytes.div_ceil(self.piece_size())
    }

    /// A piece's offset in the transfer, its slot in the ring, and its size.
    fn place(&self, piece: usize) -> (usize, Raw, usize) {
        let size = self.piece_size();
        let slot = Raw(self.ring.start().wrapping_add(piece % SLOTS * size).cast());
        (piece * size, slot, size.min(self.memory.bytes - piece * size))
    }

    unsafe fn copy(&self, piece: usize) {
        let (offset, slot, bytes) = self.place(piece);
        // SAFETY: the piece is inside the rows and its slot, and no command is using the slot.
        unsafe { self.host.copy_on_threads(self.direction, offset, slot, bytes) }
    }

    unsafe fn send(&self, piece: usize) -> Result<End> {
        let (offset, slot, bytes) = self.place(piece);
        let area =
            Area { form: self.memory.form, ..Area::range(self.memory.memory, offset, bytes) };
        let transfer = Action::Transfer(self.direction, &area, HostArea::at(slot));
        // SAFETY: the piece is inside the memory, and its slot is left alone until the command has ended.
        unsafe { self.order.start_aside(self.device, &transfer) }
    }

    fn wait(&self, piece: Option<End>) -> Result<()> {
        piece.map_or(Ok(()), |(event, queue)| self.order.wait(&event, Some(&queue)))
    }
}
