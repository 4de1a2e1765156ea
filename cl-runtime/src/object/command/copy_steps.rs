//! The commands of the driver that a copy becomes. Most copies are one.
//!
//! Where OpenCL has no command for a pair of regions, or the driver's is broken, the bytes go through
//! scratch memory: every driver can copy any region to and from the start of a plain buffer or image.

use std::sync::Arc;

use bytemuck::Pod;

use super::{Sent, Submission};
use crate::error::{Result, Status};
use crate::fault::Fault;
use crate::object::action::{Action, Area, Form};
use crate::object::memory::{ImageShape, Layout, Memory, Region, View};
use crate::object::order::Usage;
use crate::object::{Buffer, Image};

/// The regions have passed their checks, and are not empty.
pub(super) fn send_copy<T: Pod>(
    to: Submission<'_>,
    from: &View<'_, T>,
    into: &View<'_, T>,
) -> Result<Sent> {
    let uses = [to.usage(from.memory)?, to.usage(into.memory)?];
    let mut plan = Plan { to, uses, steps: Vec::new(), scratch: Vec::new() };
    let is_inside_storage = from.shares_storage_with(into);
    let are_ranges = from.layout == Layout::Linear && into.layout == Layout::Linear;
    let names_parents =
        (is_inside_storage || !are_ranges) && plan.has(Fault::SubBufferCopyIsBroken);
    let mut sides = [from, into].map(|view| Side::of(view, names_parents));

    let are_arrays = sides.map(|side| side.is_line_array);
    if plan.has(Fault::LayersNeedImageCopies) && are_arrays[0] != are_arrays[1] {
        // The array's layers go to or from a plane, which can then be copied as any other.
        let (array, index) = if are_arrays[0] { (from, 0) } else { (into, 1) };
        let [width, layers, _] = array.grid.size;
        let plane =
            Image::<T>::zeroed(to.queue.context(), array.memory.format()?, [width, layers])?;
        let middle = Side::of(&plane.view()?, false);
        plan.scratch.push(plane.memory);
        let mut layered = [middle; 2];
        layered[index] = std::mem::replace(&mut sides[index], middle);
        for pair in if index == 0 { [layered, sides] } else { [sides, layered] } {
            plan.add(pair, false)?;
        }
        return plan.send();
    }

    let aliases = is_inside_storage && !Arc::ptr_eq(from.memory, into.memory);
    plan.add(sides, aliases)?;
    match plan.send() {
        // Fault::OverlapIsImagined
        Err(error) if error.status() == Some(Status::MEM_COPY_OVERLAP) => {
            plan.steps.clear();
            plan.add_through_buffer(sides)?;
            plan.send()
        }
        sent => sent,
    }
}

/// The source or the target of a copy.
#[derive(Clone, Copy)]
struct Side {
    area: Area,
    is_line_array: bool,
}

impl Side {
    fn of<T>(view: &View<'_, T>, names_parent: bool) -> Self {
        let area = match view.layout {
            Layout::Linear | Layout::Rect if names_parent => view.memory.in_parent(view.area()),
            _ => view.area(),
        };
        Self { area, is_line_array: matches!(view.layout, Layout::Image(ImageShape::LineArray(_))) }
    }
}

struct Plan<'a> {
    to: Submission<'a>,
    uses: [&'a Usage; 2],
    /// Each command's source and target.
    steps: Vec<[Area; 2]>,
    scratch: Vec<Arc<Memory>>,
}

impl Plan<'_> {
    fn has(&self, fault: Fault) -> bool {
        self.to.queue.ordered().faults.has(fault)
    }

    /// `aliases` says that the sides are two objects of one storage.
    fn add(&mut self, sides @ [from, into]: [Side; 2], aliases: bool) -> Result<()> {
        let is_offset = |side: Side| side.area.origin[0] > 0 && self.has(Fault::OffsetCountsPixels);
        let has_array = from.is_line_array || into.is_line_array;
        let needs_buffer = match (from.area.form, into.area.form) {
            (Form::Image, Form::Image) => {
                aliases || has_array && self.has(Fault::LayersAreMisplaced)
            }
            (Form::Image, Form::Range) => aliases || is_offset(into),
            (Form::Range, Form::Image) => aliases || is_offset(from),
            (Form::Image, _) | (_, Form::Image) => true,
            (Form::Range | Form::Svm, Form::Range | Form::Svm) => false,
            // OpenCL allows only one shape in one buffer.
            (first, second) => from.area.memory == into.area.memory && first != second,
        };
        if needs_buffer {
            return self.add_through_buffer(sides);
        }
        self.add_direct(sides);
        Ok(())
    }

    fn add_through_buffer(&mut self, [from, into]: [Side; 2]) -> Result<()> {
        // SAFETY: the first steps write all of the buffer, and the later ones wait for them.
        let buffer = unsafe { Buffer::<u8>::uninit(self.to.queue.context(), from.area.bytes) }?;
        let middle = Side::of(&buffer.view()?, false);
        self.scratch.push(buffer.memory);
        self.add_direct([from, middle]);
        self.add_direct([middle, into]);
        Ok(())
    }

    fn add_direct(&mut self, sides: [Side; 2]) {
        let by_layer =
            self.has(Fault::LayersAreMisplaced) || self.has(Fault::LayersNeedImageCopies);
        let array = sides.iter().find(|side| side.is_line_array && by_layer);
        let count = array.map_or(1, |side| side.area.size[1]);
        self.steps.extend((0..count).map(|layer| sides.map(|side| side.area.layer(layer, count))));
    }

    fn send(&self) -> Result<Sent> {
        let scratch = self.scratch.iter().map(|memory| memory.usage());
        let uses = Vec::from_iter(self.uses.into_iter().chain(scratch));
        let copies = self.steps.iter().map(|[from, into]| Action::Copy { from, into });
        // SAFETY: each area is inside one of the two live objects, or inside scratch memory.
        unsafe { self.to.send_chain(&Vec::from_iter(copies), &uses) }
    }
}
