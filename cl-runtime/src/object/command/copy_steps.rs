//! The commands of the driver that a copy becomes. Most copies are one.
//!
//! Where OpenCL has no command for a pair of regions, or the driver's is broken, the bytes go through
//! a scratch buffer: every driver can copy any region to and from the start of a plain buffer.

use std::sync::Arc;

use super::{Sent, Submission};
use crate::error::{Result, Status};
use crate::fault::{Fault, Faults};
use crate::object::Buffer;
use crate::object::action::{Action, Area, Form};
use crate::object::memory::{ImageShape, Layout, View};
use crate::object::order::{Usage, Wants};

/// One command's source and target.
type Step = [Area; 2];

/// The regions have passed their checks, and are not empty.
pub(super) fn send_copy<T>(
    to: Submission<'_>,
    from: &View<'_, T>,
    into: &View<'_, T>,
) -> Result<Sent> {
    let faults = to.queue.device().facts().faults;
    let copy = Copy {
        areas: [from, into].map(|view| area_for_driver(view, faults)),
        by_layer: [from, into].map(|view| {
            matches!(view.layout, Layout::Image(ImageShape::LineArray(_)))
                && faults.has(Fault::LayersAreMisplaced)
        }),
        uses: [to.usage(from.memory)?, to.usage(into.memory)?],
    };
    let aliases = from.shares_storage_with(into) && !Arc::ptr_eq(from.memory, into.memory);
    if copy.needs_scratch(aliases, faults) {
        return copy.send_through_scratch(to);
    }
    match copy.send(to, &copy.steps(copy.areas)) {
        // Fault::OverlapIsImagined
        Err(error) if error.status() == Some(Status::MEM_COPY_OVERLAP) => {
            copy.send_through_scratch(to)
        }
        sent => sent,
    }
}

fn area_for_driver<T>(view: &View<'_, T>, faults: Faults) -> Area {
    let is_of_buffer = !matches!(view.layout, Layout::Image(_));
    match is_of_buffer && faults.has(Fault::SubBufferCopyIsBroken) {
        true => view.memory.in_parent(view.area()),
        false => view.area(),
    }
}

struct Copy<'a> {
    areas: Step,
    /// For each side, whether it is an array of lines that takes one command for each layer.
    by_layer: [bool; 2],
    uses: [&'a Usage; 2],
}

impl Copy<'_> {
    /// `aliases` says that the sides are two objects of one storage.
    fn needs_scratch(&self, aliases: bool, faults: Faults) -> bool {
        let [from, into] = &self.areas;
        let is_offset = |area: &Area| area.origin[0] > 0 && faults.has(Fault::OffsetCountsPixels);
        match (from.form, into.form) {
            (Form::Image, Form::Image) => aliases || self.by_layer.contains(&true),
            (Form::Image, Form::Range) => aliases || is_offset(into),
            (Form::Range, Form::Image) => aliases || is_offset(from),
            (Form::Image, _) | (_, Form::Image) => true,
            (Form::Range | Form::Svm, Form::Range | Form::Svm) => false,
            // OpenCL allows only one shape in one buffer.
            (first, second) => from.memory == into.memory && first != second,
        }
    }

    fn send_through_scratch(&self, to: Submission<'_>) -> Result<Sent> {
        let [from, into] = self.areas;
        // SAFETY: the first steps write all of the buffer, and the later ones wait for them.
        let scratch = unsafe { Buffer::<u8>::uninit(to.queue.context(), from.bytes) }?;
        let middle = Area::range(scratch.memory.raw(), 0, from.bytes);
        self.send(to, &[self.steps([from, middle]), self.steps([middle, into])].concat())
    }

    /// The commands that copy one area to the other.
    fn steps(&self, areas: Step) -> Vec<Step> {
        let lines = (0..2).find(|&side| self.by_layer[side] && areas[side].form == Form::Image);
        let layers = lines.map_or(1, |side| areas[side].size[1]);
        (0..layers).map(|layer| areas.map(|area| area.layer(layer, layers))).collect()
    }

    /// Each step waits for the one before, so the last one's event speaks for all.
    fn send(&self, to: Submission<'_>, steps: &[Step]) -> Result<Sent> {
        // A map between two steps would leave the copy half done.
        let _claims = (steps.len() > 1).then(|| self.uses.map(Usage::claim));
        let mut previous = None;
        for (index, [from, into]) in steps.iter().enumerate() {
            let (after, is_last) = (Vec::from_iter(&previous), index + 1 == steps.len());
            let to = Submission {
                after: if index == 0 { to.after } else { &after },
                wants: if is_last { to.wants } else { Wants::Event },
                ..to
            };
            // SAFETY: each area is inside one of the two live objects, or inside the scratch buffer.
            let sent = unsafe { to.send(&Action::Copy { from, into }, &self.uses) }?;
            if is_last {
                return Ok(sent);
            }
            previous = Some(to.event(sent)?);
        }
        to.send_marker()
    }
}
