//! Every `clEnqueue*` call of the crate.

use opencl_sys::{CL_NON_BLOCKING, cl_bool};

use super::{Action, Area, Direction, Form, HostArea};
use crate::error::Result;
use crate::fault::Fault;
use crate::ffi::{self, Enqueue};
use crate::object::Device;
use crate::sync::{Mutex, Rank};

impl Action<'_> {
    /// `blocks` is for a read or a write.
    ///
    /// # Safety
    /// All handles are alive, and `to` holds a queue of `device`. Each area is inside its memory.
    /// The host's memory outlives the command.
    #[inline(always)]
    pub(in crate::object) unsafe fn call(
        &self,
        to: Enqueue<'_>,
        device: &Device,
        blocks: bool,
    ) -> Result<()> {
        // SAFETY: as the caller promises.
        unsafe {
            match *self {
                Self::Launch { kernel, dimensions, offset, global, local, .. } => {
                    ffi::clEnqueueNDRangeKernel(to, kernel, dimensions, offset, global, local)
                }
                other => other.call_out_of_line(to, device, blocks),
            }
        }
    }

    #[inline(never)]
    unsafe fn call_out_of_line(self, to: Enqueue<'_>, device: &Device, blocks: bool) -> Result<()> {
        static FILLING: Mutex<()> = Mutex::new(Rank::Filling, ());
        let is_fill = matches!(self, Self::FillBuffer(..) | Self::FillImage(..));
        let _alone =
            (is_fill && device.facts().faults.has(Fault::FillsRace)).then(|| FILLING.lock());
        // SAFETY: as for `call`. The driver copies a pattern or a color at once.
        unsafe {
            match self {
                Self::Launch { .. } => self.call(to, device, blocks),
                Self::Transfer(way, area, host) => transfer(to, way, blocks.into(), area, host),
                Self::Copy { from, into } => copy(to, from, into),
                Self::FillBuffer(area @ Area { form: Form::Svm, .. }, pattern) => {
                    let start = pattern.as_ptr().cast();
                    ffi::clEnqueueSVMMemFill(to, area.svm_start(), start, pattern.len(), area.bytes)
                }
                Self::FillBuffer(&Area { memory, origin, bytes, .. }, pattern) => {
                    let start = pattern.as_ptr().cast();
                    ffi::clEnqueueFillBuffer(to, memory, start, pattern.len(), origin[0], bytes)
                }
                Self::FillImage(area, color) => {
                    ffi::clEnqueueFillImage(to, area.memory, &color, &area.origin, &area.size)
                }
                Self::Map { area, flags, reply } => {
                    map(to, area, flags).map(|host| reply.set(host))
                }
                Self::Unmap { area: Area { form: Form::Svm, .. }, host, .. } => {
                    ffi::clEnqueueSVMUnmap(to, host.start)
                }
                Self::Unmap { area, host, .. } => {
                    ffi::clEnqueueUnmapMemObject(to, area.memory, host.start.0)
                }
                Self::Marker => marker(to, device),
                Self::Barrier => barrier(to, device),
            }
        }
    }
}

unsafe fn transfer(
    to: Enqueue<'_>,
    direction: Direction,
    blocks: cl_bool,
    area @ &Area { memory, form, ref origin, ref size, bytes }: &Area,
    HostArea { start, pitches: [host_row, host_slice] }: HostArea,
) -> Result<()> {
    let (reads, host) = (direction == Direction::Read, start.0);
    // SAFETY: as for `call`.
    unsafe {
        match form {
            Form::Range => {
                let call = if reads { ffi::clEnqueueReadBuffer } else { ffi::clEnqueueWriteBuffer };
                call(to, memory, blocks, origin[0], bytes, host)
            }
            Form::Rect([row, slice]) => {
                let call = if reads {
                    ffi::clEnqueueReadBufferRect
                } else {
                    ffi::clEnqueueWriteBufferRect
                };
                call(
                    to, memory, blocks, origin, &[0; 3], size, row, slice, host_row, host_slice,
                    host,
                )
            }
            Form::Image => {
                let call = if reads { ffi::clEnqueueReadImage } else { ffi::clEnqueueWriteImage };
                call(to, memory, blocks, origin, size, host_row, host_slice, host)
            }
            Form::Svm if reads => {
                ffi::clEnqueueSVMMemcpy(to, blocks, start, area.svm_start(), bytes)
            }
            Form::Svm => ffi::clEnqueueSVMMemcpy(to, blocks, area.svm_start(), start, bytes),
        }
    }
}

unsafe fn copy(to: Enqueue<'_>, from: &Area, into: &Area) -> Result<()> {
    let (source, target) = (from.memory, into.memory);
    let (out_of, at) = (&from.origin, &into.origin);
    // SAFETY: as for `call`.
    unsafe {
        match (from.form, into.form) {
            (Form::Svm, _) => {
                let (source, target) = (from.svm_start(), into.svm_start());
                ffi::clEnqueueSVMMemcpy(to, CL_NON_BLOCKING, target, source, from.bytes)
            }
            (Form::Image, Form::Image) => {
                ffi::clEnqueueCopyImage(to, source, target, out_of, at, &from.size)
            }
            (Form::Image, _) => {
                ffi::clEnqueueCopyImageToBuffer(to, source, target, out_of, &from.size, at[0])
            }
            (_, Form::Image) => {
                ffi::clEnqueueCopyBufferToImage(to, source, target, out_of[0], at, &into.size)
            }
            (Form::Rect(_), _) | (_, Form::Rect(_)) => {
                let size @ [width, height, _] =
                    if matches!(from.form, Form::Rect(_)) { &from.size } else { &into.size };
                // A range is a rect whose rows leave no gaps.
                let [[from_row, from_slice], [into_row, into_slice]] =
                    [from.form, into.form].map(|form| match form {
                        Form::Rect(pitches) => pitches,
                        _ => [*width, width * height],
                    });
                ffi::clEnqueueCopyBufferRect(
                    to, source, target, out_of, at, size, from_row, from_slice, into_row,
                    into_slice,
                )
            }
            _ => ffi::clEnqueueCopyBuffer(to, source, target, out_of[0], at[0], from.bytes),
        }
    }
}

unsafe fn map(to: Enqueue<'_>, area: &Area, flags: u64) -> Result<HostArea> {
    let &Area { memory, form, ref origin, ref size, bytes } = area;
    let mut pitches = [0; 2];
    let [row, slice] = &mut pitches;
    // SAFETY: as for `call`.
    let start = unsafe {
        match form {
            Form::Image => {
                ffi::clEnqueueMapImage(to, memory, CL_NON_BLOCKING, flags, origin, size, row, slice)
            }
            Form::Svm => {
                let start = area.svm_start();
                ffi::clEnqueueSVMMap(to, CL_NON_BLOCKING, flags, start, bytes).map(|()| start)
            }
            _ => ffi::clEnqueueMapBuffer(to, memory, CL_NON_BLOCKING, flags, origin[0], bytes),
        }
    }?;
    Ok(HostArea { start, pitches })
}

unsafe fn marker(to: Enqueue<'_>, device: &Device) -> Result<()> {
    // SAFETY: as for `call`, and the device has each function that is called.
    unsafe {
        if device.facts().can_call(1, 2) {
            return ffi::clEnqueueMarkerWithWaitList(to);
        }
        if !to.wait_list.is_empty() {
            let events = to.wait_list;
            ffi::clEnqueueWaitForEvents(to.queue, events.len() as u32, events.as_ptr())?;
        }
        if to.event.is_null() { Ok(()) } else { ffi::clEnqueueMarker(to.queue, to.event) }
    }
}

unsafe fn barrier(to: Enqueue<'_>, device: &Device) -> Result<()> {
    // SAFETY: as for `marker`.
    unsafe {
        if device.facts().can_call(1, 2) {
            return ffi::clEnqueueBarrierWithWaitList(to);
        }
        ffi::clEnqueueBarrier(to.queue)?;
        marker(to, device)
    }
}
