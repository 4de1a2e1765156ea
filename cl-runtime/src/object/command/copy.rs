use std::sync::Arc;

use bytemuck::Pod;

use super::{Command, Operation, Region};
use crate::error::{Error, Result};
use crate::ffi::{self, Enqueue};
use crate::object::Queue;
use crate::object::memory::{Layout, View};
use crate::object::queue::{CommandInfo, CommandKind, Submission};

impl Queue {
    /// Copies between buffers, images or parts of them. Two boxes must have one size, and anything
    /// else one number of elements.
    pub fn copy<'a, T: Pod>(
        &'a self,
        from: impl Region<'a, Item = T>,
        into: impl Region<'a, Item = T>,
    ) -> Command<'a, impl Operation> {
        let views = (from.view(), into.view());
        self.command(move |to: Submission<'_>| {
            let (from, into) = (views.0?, views.1?);
            let name = name_if_possible(&from, &into)?;
            if from.len() == 0 {
                return to.send_marker();
            }
            let command = CommandInfo { kind: CommandKind::Copy, name, size: from.bytes() };
            to.send(command, [&**from.memory, into.memory].into_iter(), |to| copy(to, &from, &into))
        })
    }
}

fn name_if_possible<T>(from: &View<'_, T>, into: &View<'_, T>) -> Result<&'static str> {
    let (from_size, into_size) = (from.grid.size, into.grid.size);
    let are_boxes = from.layout != Layout::Linear && into.layout != Layout::Linear;
    ensure!(
        if are_boxes { from_size == into_size } else { from.len() == into.len() },
        "cannot copy a region of {from_size:?} into one of {into_size:?}"
    );
    Ok(match (from.layout, into.layout) {
        (Layout::Linear, Layout::Linear) => {
            ensure!(
                !overlap(from, into),
                "the ranges of a copy overlap: go through a second buffer"
            );
            "copy buffer"
        }
        (Layout::Rect, Layout::Rect) => "copy buffer rect",
        (Layout::Image(_), Layout::Image(_)) => "copy image",
        (Layout::Image(_), Layout::Linear) => "copy image to buffer",
        (Layout::Linear, Layout::Image(_)) => "copy buffer to image",
        _ => {
            return Err(Error::InvalidInput(
                "a buffer's rect can only be copied to another".into(),
            ));
        }
    })
}

/// Not every driver sees an overlap between two sub-buffers.
fn overlap<T>(first: &View<'_, T>, second: &View<'_, T>) -> bool {
    let [(first_root, first_start), (second_root, second_start)] = [first, second].map(|view| {
        let (root, base) = view.memory.root();
        (Arc::as_ptr(root), base + view.offset())
    });
    first_root == second_root && first_start.abs_diff(second_start) < first.bytes()
}

fn copy<T>(to: Enqueue<'_>, from: &View<'_, T>, into: &View<'_, T>) -> Result<()> {
    let (source, target) = (from.memory.raw(), into.memory.raw());
    let (from_origin, into_origin) = (&from.grid.origin, &into.grid.origin);
    // SAFETY: both views are inside live objects of the kinds that their layouts say.
    unsafe {
        match (from.layout, into.layout) {
            (Layout::Image(_), Layout::Image(_)) => ffi::clEnqueueCopyImage(
                to,
                source,
                target,
                from_origin,
                into_origin,
                &from.grid.size,
            ),
            (Layout::Image(_), _) => ffi::clEnqueueCopyImageToBuffer(
                to,
                source,
                target,
                from_origin,
                &from.grid.size,
                into.offset(),
            ),
            (_, Layout::Image(_)) => ffi::clEnqueueCopyBufferToImage(
                to,
                source,
                target,
                from.offset(),
                into_origin,
                &into.grid.size,
            ),
            (Layout::Linear, _) => ffi::clEnqueueCopyBuffer(
                to,
                source,
                target,
                from.offset(),
                into.offset(),
                from.bytes(),
            ),
            (Layout::Rect, _) => {
                let (from, size, [from_row, from_slice]) = from.grid.in_bytes::<T>();
                let (into, _, [into_row, into_slice]) = into.grid.in_bytes::<T>();
                ffi::clEnqueueCopyBufferRect(
                    to, source, target, &from, &into, &size, from_row, from_slice, into_row,
                    into_slice,
                )
            }
        }
    }
}
