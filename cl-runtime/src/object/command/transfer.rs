//! Reads and writes.

use std::marker::PhantomData;
use std::mem;

use bytemuck::Pod;

use super::{Command, Extent, Pending, Region, Submission};
use crate::error::Result;
use crate::ffi::Raw;
use crate::object::action::{Action, Area, HostArea};
use crate::object::memory::{Grid, ImageShape, Layout, View, zeros};
use crate::object::order::{Ending, Wants};
use crate::object::{Event, Queue};

/// A move between a region of `T`s and the host's memory `H`, in the direction `D`.
#[derive(Debug)]
pub struct Transfer<'a, T, H, D> {
    plan: Plan<'a, T>,
    host: H,
    direction: PhantomData<D>,
}

/// From the device to the host.
#[derive(Debug)]
pub enum Read {}

/// From the host to the device.
#[derive(Debug)]
pub enum Write {}

type MakeAction = fn(&Area, HostArea) -> Action<'_>;

impl Read {
    const ACTION: MakeAction = |area, host| Action::Read(area, host);
}

impl Write {
    const ACTION: MakeAction = |area, host| Action::Write(area, host);
}

#[derive(Debug)]
struct Plan<'a, T> {
    view: Result<View<'a, T>>,
    /// The shape of the host's array and the box's origin in it, if the box is not all of it.
    host_grid: Option<[[usize; 3]; 2]>,
}

impl Queue {
    /// Reads a buffer, an image or a part of one into `host`: a slice, an array or a `Vec` of the
    /// same length.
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

    /// Reads into a new `Vec`, and waits for it.
    pub fn read_to_vec<'a, T: Pod>(&'a self, from: impl Region<'a, Item = T>) -> Result<Vec<T>> {
        let view = from.view()?;
        let host = zeros(view.len())?;
        self.command(Transfer::<_, _, Read>::new(Ok(view), host)).wait()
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
    /// Reads, waits, and gives the host's memory back.
    pub fn wait(self) -> Result<H> {
        let Transfer { plan, mut host, .. } = self.operation;
        let to = self.target.submission(Wants::End);
        // SAFETY: `host` stays borrowed until the command has ended.
        let outcome =
            unsafe { plan.start(to, Read::ACTION, host.as_mut()) }.and_then(|event| event.wait());
        hand_back(host, outcome, to.queue).map(|(host, ())| host)
    }
}

impl<T: Pod, H: AsRef<[T]>> Command<'_, Transfer<'_, T, H, Write>> {
    /// Writes, waits, and gives the host's memory back.
    pub fn wait(self) -> Result<H> {
        let Transfer { plan, host, .. } = self.operation;
        let (to, data) = (self.target.submission(Wants::End), std::ptr::from_ref(host.as_ref()));
        // SAFETY: `host` stays borrowed until the command has ended, and a write only reads it.
        let outcome = unsafe { plan.start(to, Write::ACTION, data.cast_mut()) }
            .and_then(|event| event.wait());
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

fn free_after_end<T: Send + 'static>(host: Vec<T>, event: &Event) {
    event.after_end(|ending| if ending == Ending::Ended { drop(host) } else { mem::forget(host) });
}

// Only a `Vec` can go without waiting: a borrow would end if the result were forgotten.
macro_rules! owning_start {
    ($($direction:ident)*) => {$(
        impl<T: Pod + Send + Sync> Command<'_, Transfer<'_, T, Vec<T>, $direction>> {
            /// Enqueues the transfer. The result owns the `Vec` until the transfer has ended.
            pub fn start(self) -> Result<Pending<Vec<T>>> {
                let Transfer { plan, mut host, .. } = self.operation;
                let data = std::ptr::slice_from_raw_parts_mut(host.as_mut_ptr(), host.len());
                let to = self.target.submission(Wants::Event);
                // SAFETY: moving a `Vec` leaves its elements in place, and `Pending` keeps them.
                let started = unsafe { plan.start(to, $direction::ACTION, data) };
                let (host, event) = hand_back(host, started, to.queue)?;
                Ok(Pending::new(event, host, free_after_end))
            }
        }
    )*};
}

owning_start!(Read Write);

impl<T> Plan<'_, T> {
    /// # Safety
    /// Until the command has ended, `host` stays readable, and for a read writable and unused.
    unsafe fn start(self, to: Submission<'_>, action: MakeAction, host: *mut [T]) -> Result<Event> {
        let view = self.view?;
        if view.len() == 0 && host.is_empty() {
            return to.event(to.send_marker()?);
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
                ensure!(
                    ours == theirs,
                    "the host has {ours} elements and the device's region {theirs}"
                );
                Grid::whole(view.grid.size)
            }
        };
        if view.len() == 0 {
            return to.event(to.send_marker()?);
        }
        let (_, _, [row, slice]) = host_grid.in_bytes::<T>();
        let slice = match view.layout {
            Layout::Image(ImageShape::Line(_) | ImageShape::Plane(_)) => 0,
            Layout::Image(ImageShape::LineArray(_)) => row,
            _ => slice,
        };
        let start = Raw(host.cast::<T>().wrapping_add(host_grid.start()).cast());
        let (area, host) = (view.area(), HostArea { start, pitches: [row, slice] });
        // SAFETY: the view is inside a live object, and the host's grid is inside the memory for
        // which the caller vouches.
        to.event(unsafe { to.send(&action(&area, host), &[to.usage(view.memory)?]) }?)
    }
}
