//! Reads and writes.

use std::marker::PhantomData;
use std::sync::Arc;
use std::{mem, ptr};

use bytemuck::Pod;

use super::pinned::Pinned;
use super::transfer_ways::Checked;
use super::{Command, Extent, Pending, Region, Submission};
use crate::error::Result;
use crate::ffi::Raw;
use crate::object::action::{Direction, HostArea};
use crate::object::memory::{Grid, ImageShape, Layout, View, room_for};
use crate::object::order::Wants;
use crate::object::staging::HostRows;
use crate::object::{Event, Queue};

/// A transfer of this many bytes takes little longer than one of a single byte.
const LARGEST_IMMINENT: usize = 64 << 10;

/// A read or a write between a region of `T`s and the host's memory `H`, in the direction `D`.
#[derive(Debug)]
pub struct Transfer<'a, T, H, D> {
    plan: Plan<'a, T>,
    host: H,
    direction: PhantomData<D>,
}

/// The direction of a [`Transfer`] from the device to the host.
#[derive(Debug)]
pub enum Read {}

/// The direction of a [`Transfer`] from the host to the device.
#[derive(Debug)]
pub enum Write {}

#[derive(Debug)]
struct Plan<'a, T> {
    view: Result<View<'a, T>>,
    /// The shape of the host's array and the box's origin in it, if the box is not all of it.
    host_grid: Option<[[usize; 3]; 2]>,
}

impl Queue {
    /// Reads a buffer, an image or a part of one into `host`: a slice, an array, a `Vec` or a
    /// [`Pinned`] of the same length.
    pub fn read<'a, T: Pod, H: AsMut<[T]>>(
        &'a self,
        from: impl Region<'a, Item = T>,
        host: H,
    ) -> Command<'a, Transfer<'a, T, H, Read>> {
        self.command(Transfer::new(from.view(), host))
    }

    /// Writes `host` into a buffer, an image or a part of one, of the same length.
    pub fn write<'a, T: Pod, H: AsRef<[T]>>(
        &'a self,
        into: impl Region<'a, Item = T>,
        host: H,
    ) -> Command<'a, Transfer<'a, T, H, Write>> {
        self.command(Transfer::new(into.view(), host))
    }

    /// Reads a buffer, an image or a part of one into a new `Vec`, and waits for the read.
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::Error::InvalidInput) if the region is out of bounds, or
    ///   the memory is of another context.
    /// - [`Busy`](crate::Error::Busy) while the memory is mapped.
    /// - [`CommandFailed`](crate::Error::CommandFailed) or [`ContextLost`](crate::Error::ContextLost)
    ///   if the transfer fails on the device.
    pub fn read_to_vec<'a, T: Pod>(&'a self, from: impl Region<'a, Item = T>) -> Result<Vec<T>> {
        let view = from.view()?;
        let (len, to) = (view.len(), Submission::new(self, &[], Wants::End));
        let mut host = room_for::<T>(len)?;
        let elements = ptr::slice_from_raw_parts_mut(host.as_mut_ptr(), len);
        // SAFETY: the vector has room for the elements, and a read that succeeds has written them all.
        unsafe {
            let outcome =
                Plan { view: Ok(view), host_grid: None }.run(to, Direction::Read, elements);
            let (mut host, ()) = hand_back(host, outcome, self)?;
            host.set_len(len);
            Ok(host)
        }
    }
}

impl<'a, T, H, D> Transfer<'a, T, H, D> {
    fn new(view: Result<View<'a, T>>, host: H) -> Self {
        Self { plan: Plan { view, host_grid: None }, host, direction: PhantomData }
    }
}

impl<T, H, D> Command<'_, Transfer<'_, T, H, D>> {
    /// For a rect or an image: the host's memory is an array of `shape`, with the box at `origin`.
    pub fn host_rect<E: Extent>(mut self, shape: E, origin: E) -> Self {
        self.operation.plan.host_grid = Some([shape.padded(1), origin.padded(0)]);
        self
    }
}

impl<T: Pod, H: AsMut<[T]>> Command<'_, Transfer<'_, T, H, Read>> {
    /// Enqueues the read, waits for it, and gives the host's memory back.
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::Error::InvalidInput) if the lengths differ, the region is out of
    ///   bounds, or the memory is of another context.
    /// - [`Busy`](crate::Error::Busy) while the memory is mapped.
    /// - [`CommandFailed`](crate::Error::CommandFailed) or [`ContextLost`](crate::Error::ContextLost)
    ///   if the transfer fails on the device.
    pub fn wait(self) -> Result<H> {
        let Transfer { plan, mut host, .. } = self.operation;
        let to = self.target.submission(Wants::End);
        // SAFETY: `host` stays borrowed until the command has ended.
        let outcome = unsafe { plan.run(to, Direction::Read, writable(&mut host)) };
        hand_back(host, outcome, to.queue).map(|(host, ())| host)
    }
}

impl<T: Pod, H: AsRef<[T]>> Command<'_, Transfer<'_, T, H, Write>> {
    /// Enqueues the write, waits for it, and gives the host's memory back.
    ///
    /// # Errors
    /// The same as those of a read.
    pub fn wait(self) -> Result<H> {
        let Transfer { plan, mut host, .. } = self.operation;
        let to = self.target.submission(Wants::End);
        // SAFETY: `host` stays borrowed until the command has ended, and a write only reads it.
        let outcome = unsafe { plan.run(to, Direction::Write, readable(&mut host)) };
        hand_back(host, outcome, to.queue).map(|(host, ())| host)
    }
}

/// Gives `host` back, or disposes of it after an error. The driver of a lost context may still have it.
fn hand_back<H, T>(host: H, outcome: Result<T>, queue: &Queue) -> Result<(H, T)> {
    match outcome {
        Ok(value) => Ok((host, value)),
        Err(error) if queue.context().order().is_lost() => {
            mem::forget(host);
            Err(error)
        }
        Err(error) => Err(error),
    }
}

fn free_after_end<H: Send + 'static>(host: Box<H>, event: &Event) {
    event.after_end(|ending| ending.dispose_of(host));
}

/// Host memory that a transfer in the direction `D` can own while it runs: a `Vec<T>`, a `Box<[T]>`,
/// a [`Pinned<T>`], or for a write an `Arc<[T]>`.
///
/// Borrowed memory can only be waited for, because the borrow would end if the [`Pending`] were forgotten.
#[diagnostic::on_unimplemented(
    message = "`start()` needs host memory that the transfer can own, and `{Self}` is not that",
    label = "call `wait()` instead, or pass a `Vec`, a `Box<[T]>` or a `Pinned` by value"
)]
pub trait OwnedMemory<T, D>: sealed::Elements<T, D> + Send + Sync + 'static {}

mod sealed {
    /// Only for types whose elements stay where they are for as long as the owner is left alone.
    pub trait Elements<T, D> {
        const IS_READ: bool;

        fn elements(&mut self) -> *mut [T];
    }
}

macro_rules! owned_memory {
    ($($direction:ident $host:ty: $elements:ident;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Pod + Send + Sync> OwnedMemory<T, $direction> for $host {}

        impl<T> sealed::Elements<T, $direction> for $host {
            const IS_READ: bool = matches!(Direction::$direction, Direction::Read);

            fn elements(&mut self) -> *mut [T] {
                $elements(self)
            }
        }
    )*};
}

owned_memory! {
    Read Vec<T>: writable;
    Read Box<[T]>: writable;
    Read Pinned<T>: writable;
    Write Vec<T>: readable;
    Write Box<[T]>: readable;
    Write Pinned<T>: readable;
    Write Arc<[T]>: readable;
}

fn writable<T>(host: &mut impl AsMut<[T]>) -> *mut [T] {
    host.as_mut()
}

fn readable<T>(host: &mut impl AsRef<[T]>) -> *mut [T] {
    ptr::from_ref(host.as_ref()).cast_mut()
}

impl<T, H, D> Command<'_, Transfer<'_, T, H, D>> {
    /// Enqueues the transfer without waiting for earlier commands. A [staged](crate::guide::memory#moving-data) write
    /// first moves its bytes to the device, which takes some tens of microseconds for each MiB.
    ///
    /// The result owns the host's memory until the transfer has
    /// ended, and then hands it back.
    ///
    /// # Errors
    /// As for `wait`, except that a failure on the device shows only in the [`Pending`].
    pub fn start(self) -> Result<Pending<H>>
    where
        H: OwnedMemory<T, D>,
    {
        let direction = if H::IS_READ { Direction::Read } else { Direction::Write };
        let (mut host, to) = (Box::new(self.operation.host), self.target.submission(Wants::Event));
        let elements = H::elements(&mut host);
        let is_imminent = elements.len() * size_of::<T>() <= LARGEST_IMMINENT
            && to.after.is_empty()
            && !to.queue.ordered().may_be_busy();
        // SAFETY: `Pending` keeps the owner, which has its elements alone or shares them only for reading.
        let started = unsafe { self.operation.plan.start(to, direction, elements) };
        let (host, event) = hand_back(host, started, to.queue)?;
        Ok(Pending::new(event, host, free_after_end).imminent(is_imminent))
    }
}

impl<'a, T> Plan<'a, T> {
    /// # Safety
    /// As for [`start`](Self::start). The command has ended when this returns.
    unsafe fn run(self, to: Submission<'_>, direction: Direction, host: *mut [T]) -> Result<()> {
        match self.check(direction, host)? {
            // SAFETY: as the caller promises.
            Some(transfer) => unsafe { transfer.run(to) },
            None => to.event(to.send_marker()?)?.wait(),
        }
    }

    /// # Safety
    /// Until the command has ended, `host` stays readable, and for a read writable and unused.
    unsafe fn start(
        self,
        to: Submission<'_>,
        direction: Direction,
        host: *mut [T],
    ) -> Result<Event> {
        match self.check(direction, host)? {
            // SAFETY: as the caller promises.
            Some(transfer) => unsafe { transfer.start(to) },
            None => to.event(to.send_marker()?),
        }
    }

    /// Gives `None` if there is nothing to move.
    fn check(self, direction: Direction, host: *mut [T]) -> Result<Option<Checked<'a>>> {
        let view = self.view?;
        if view.len() == 0 && host.is_empty() {
            return Ok(None);
        }
        let host_grid = match (self.host_grid, view.layout) {
            (Some([shape, origin]), Layout::Rect | Layout::Image(_)) => {
                Grid { shape, origin, size: view.grid.size }.checked(host.len())?
            }
            (grid, _) => {
                ensure!(
                    grid.is_none(),
                    "`host_rect` goes with a rect or an image, not with a slice"
                );
                let (ours, theirs) = (host.len(), view.len());
                let takes_slice = ours < theirs && view.layout == Layout::Linear;
                ensure!(
                    ours == theirs,
                    "the host has {ours} elements and the device's region {theirs}{}",
                    if takes_slice { ": name a part of the buffer with `slice`" } else { "" }
                );
                Grid::whole(view.grid.size)
            }
        };
        if view.len() == 0 {
            return Ok(None);
        }
        let (_, size, pitches @ [row, slice]) = host_grid.in_bytes::<T>();
        let start = Raw(host.cast::<T>().wrapping_add(host_grid.start()).cast());
        let rows = HostRows::new(HostArea { start, pitches }, size);
        let is_line_array = matches!(view.layout, Layout::Image(ImageShape::LineArray(_)));
        let slice = match view.layout {
            Layout::Image(ImageShape::Line(_) | ImageShape::Plane(_)) => 0,
            _ if is_line_array => row,
            _ => slice,
        };
        let (memory, area, host) =
            (view.memory, view.area(), HostArea { start, pitches: [row, slice] });
        Ok(Some(Checked { direction, memory, is_line_array, area, host, rows }))
    }
}
