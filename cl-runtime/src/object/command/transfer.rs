//! Reads and writes.

use std::ffi::c_void;
use std::iter::once;
use std::marker::PhantomData;

use bytemuck::Pod;
use opencl_sys::{CL_BLOCKING, CL_NON_BLOCKING, cl_bool};

use super::{Command, Extent, Pending, Region, Target};
use crate::error::Result;
use crate::ffi::{self, Enqueue};
use crate::object::handle::OwnedEvent;
use crate::object::memory::{Grid, ImageShape, Layout, View, zeros};
use crate::object::queue::{CommandInfo, CommandKind, Submission};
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
        // SAFETY: `host` stays borrowed until the command has ended.
        unsafe { plan.start(&self.target, CommandKind::Read, host.as_mut(), Caller::Waits) }?
            .wait()?;
        Ok(host)
    }
}

impl<T: Pod, H: AsRef<[T]>> Command<'_, Transfer<'_, T, H, Write>> {
    /// Writes, waits, and gives the host's memory back.
    pub fn wait(self) -> Result<H> {
        let Transfer { plan, host, .. } = self.operation;
        let data = std::ptr::from_ref(host.as_ref()).cast_mut();
        // SAFETY: `host` stays borrowed until the command has ended, and a write only reads it.
        unsafe { plan.start(&self.target, CommandKind::Write, data, Caller::Waits) }?.wait()?;
        Ok(host)
    }
}

// Only a `Vec` can go without waiting: a borrow would end if the result were forgotten.
macro_rules! owning_start {
    ($($direction:ident)*) => {$(
        impl<T: Pod + Send + Sync> Command<'_, Transfer<'_, T, Vec<T>, $direction>> {
            /// Enqueues the transfer. The result owns the `Vec` until the transfer has ended.
            pub fn start(self) -> Result<Pending<Vec<T>>> {
                let Transfer { plan, mut host, .. } = self.operation;
                let data = std::ptr::slice_from_raw_parts_mut(host.as_mut_ptr(), host.len());
                // SAFETY: moving a `Vec` leaves its elements in place, and `Pending` keeps them.
                let event = unsafe { plan.start(&self.target, CommandKind::$direction, data, Caller::GoesOn) }?;
                Ok(Pending::new(event, host))
            }
        }
    )*};
}

owning_start!(Read Write);

#[derive(PartialEq)]
enum Caller {
    Waits,
    GoesOn,
}

impl<T> Plan<'_, T> {
    /// # Safety
    /// Until the command has ended, `host` stays readable, and for a read writable and unused.
    unsafe fn start(
        self,
        target: &Target<'_>,
        kind: CommandKind,
        host: *mut [T],
        caller: Caller,
    ) -> Result<Event> {
        let view = self.view?;
        if view.len() == 0 && host.is_empty() {
            return target.event(|to| to.send_marker());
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
        target.event(|to: Submission<'_>| -> Result<Option<OwnedEvent>> {
            if view.len() == 0 {
                return to.send_marker();
            }
            let command = CommandInfo { kind, name: name(kind, view.layout), size: view.bytes() };
            let first = host.cast::<T>().wrapping_add(host_grid.start()).cast();
            // SAFETY: the host's grid is inside `host`, for which the caller vouches.
            let call = |to: Enqueue<'_>, blocking| unsafe {
                transfer(to, (kind, blocking), &view, &host_grid, first)
            };
            if caller == Caller::Waits
                && let Some(sent) = to.send_blocking(view.memory, |to| call(to, CL_BLOCKING))
            {
                return sent;
            }
            to.send(command, once(&**view.memory), |to| call(to, CL_NON_BLOCKING))
        })
    }
}

fn name(kind: CommandKind, layout: Layout) -> &'static str {
    let [read, write] = match layout {
        Layout::Linear => ["read buffer", "write buffer"],
        Layout::Rect => ["read buffer rect", "write buffer rect"],
        Layout::Image(_) => ["read image", "write image"],
    };
    if kind == CommandKind::Read { read } else { write }
}

/// # Safety
/// `host` is the first element of `host_grid`'s box, in memory that outlives the command.
unsafe fn transfer<T>(
    to: Enqueue<'_>,
    (kind, blocking): (CommandKind, cl_bool),
    view: &View<'_, T>,
    host_grid: &Grid,
    host: *mut c_void,
) -> Result<()> {
    let (is_read, memory) = (kind == CommandKind::Read, view.memory.raw());
    let (_, _, [host_row, host_slice]) = host_grid.in_bytes::<T>();
    // SAFETY: the view is inside a live object of its layout's kind, and the caller vouches for `host`.
    unsafe {
        match view.layout {
            Layout::Linear => {
                let call =
                    if is_read { ffi::clEnqueueReadBuffer } else { ffi::clEnqueueWriteBuffer };
                call(to, memory, blocking, view.offset(), view.bytes(), host)
            }
            Layout::Rect => {
                let call = if is_read {
                    ffi::clEnqueueReadBufferRect
                } else {
                    ffi::clEnqueueWriteBufferRect
                };
                let (origin, size, [row, slice]) = view.grid.in_bytes::<T>();
                call(
                    to, memory, blocking, &origin, &[0; 3], &size, row, slice, host_row,
                    host_slice, host,
                )
            }
            Layout::Image(shape) => {
                let call = if is_read { ffi::clEnqueueReadImage } else { ffi::clEnqueueWriteImage };
                let host_slice = match shape {
                    ImageShape::Line(_) | ImageShape::Plane(_) => 0,
                    ImageShape::LineArray(_) => host_row,
                    ImageShape::Volume(_) | ImageShape::PlaneArray(_) => host_slice,
                };
                call(
                    to,
                    memory,
                    blocking,
                    &view.grid.origin,
                    &view.grid.size,
                    host_row,
                    host_slice,
                    host,
                )
            }
        }
    }
}
