use std::sync::Arc;

use bytemuck::Pod;

use super::{Command, Operation, Region, Sent, Submission};
use crate::error::{Error, Result};
use crate::object::Queue;
use crate::object::action::Action;
use crate::object::memory::{Layout, View};

struct Copy<'a, T> {
    from: Result<View<'a, T>>,
    into: Result<View<'a, T>>,
}

impl Queue {
    /// Copies between buffers, images or parts of them. Two boxes must have one size, and anything
    /// else one number of elements.
    pub fn copy<'a, T: Pod>(
        &'a self,
        from: impl Region<'a, Item = T>,
        into: impl Region<'a, Item = T>,
    ) -> Command<'a, impl Operation> {
        self.command(Copy { from: from.view(), into: into.view() })
    }
}

impl<T> Operation for Copy<'_, T> {
    fn submit(self, to: Submission<'_>) -> Result<Sent> {
        let (from, into) = (self.from?, self.into?);
        check(&from, &into)?;
        if from.len() == 0 {
            return to.send_marker();
        }
        let uses = [to.usage(from.memory)?, to.usage(into.memory)?];
        // SAFETY: both views are inside live objects.
        unsafe { to.send(&Action::Copy { from: &from.area(), into: &into.area() }, &uses) }
    }
}

fn check<T>(from: &View<'_, T>, into: &View<'_, T>) -> Result<()> {
    let (from_size, into_size) = (from.grid.size, into.grid.size);
    let are_boxes = from.layout != Layout::Linear && into.layout != Layout::Linear;
    ensure!(
        if are_boxes { from_size == into_size } else { from.len() == into.len() },
        "cannot copy a region of {from_size:?} into one of {into_size:?}"
    );
    let problem = match (from.layout, into.layout) {
        _ if from.memory.is_svm() != into.memory.is_svm() => {
            "shared virtual memory can only be copied to more of it: map it, and read or write the other"
        }
        (Layout::Linear, Layout::Linear) if overlap(from, into) => {
            "the ranges of a copy overlap: go through a second buffer"
        }
        (Layout::Image(_), _) | (_, Layout::Image(_)) if are_aliases(from, into) => {
            "the image is made of the memory that it is copied with: go through a second buffer"
        }
        (Layout::Rect, Layout::Rect) => return Ok(()),
        (Layout::Rect, _) | (_, Layout::Rect) => "a buffer's rect can only be copied to another",
        _ => return Ok(()),
    };
    Err(Error::InvalidInput(problem.into()))
}

/// Whether they are two objects that share bytes. The driver checks a copy inside one object.
fn are_aliases<T>(first: &View<'_, T>, second: &View<'_, T>) -> bool {
    !Arc::ptr_eq(first.memory, second.memory)
        && first.memory.usage().overlaps(second.memory.usage())
}

/// For `Fault::OverlapIsMissed`.
fn overlap<T>(first: &View<'_, T>, second: &View<'_, T>) -> bool {
    let [(first_root, first_start), (second_root, second_start)] = [first, second].map(|view| {
        let (root, base) = view.memory.root();
        (Arc::as_ptr(root), base + view.offset())
    });
    first_root == second_root && first_start.abs_diff(second_start) < first.bytes()
}
