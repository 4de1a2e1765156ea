//! Copies on the device, and their checks.

use bytemuck::Pod;

use super::copy_steps::send_copy;
use super::{Command, Operation, Region, Sent, Submission};
use crate::error::Result;
use crate::object::Queue;
use crate::object::memory::{Layout, View};

struct Copy<'a, T> {
    from: Result<View<'a, T>>,
    into: Result<View<'a, T>>,
}

impl Queue {
    /// Copies between buffers, images or parts of them. Two boxes must have one size, and a slice
    /// must have as many elements as the other side.
    ///
    /// The two regions may be in the same memory, as long as they share no element. Shared virtual
    /// memory can only be copied to more of it.
    pub fn copy<'a, T: Pod>(
        &'a self,
        from: impl Region<'a, Item = T>,
        into: impl Region<'a, Item = T>,
    ) -> Command<'a, impl Operation> {
        self.command(Copy { from: from.view(), into: into.view() })
    }
}

impl<T: Pod> Operation for Copy<'_, T> {
    fn submit(self, to: Submission<'_>) -> Result<Sent> {
        let (from, into) = (self.from?, self.into?);
        check(&from, &into)?;
        if from.len() == 0 { to.send_marker() } else { send_copy(to, &from, &into) }
    }
}

fn check<T>(from: &View<'_, T>, into: &View<'_, T>) -> Result<()> {
    let (from_size, into_size) = (from.grid.size, into.grid.size);
    let are_boxes = from.layout != Layout::Linear && into.layout != Layout::Linear;
    ensure!(
        if are_boxes { from_size == into_size } else { from.len() == into.len() },
        "cannot copy a region of {from_size:?} into one of {into_size:?}"
    );
    ensure!(
        from.memory.is_svm() == into.memory.is_svm(),
        "shared virtual memory can only be copied to more of it: map it, and read or write the other"
    );
    ensure!(!from.overlaps(into), "the regions of a copy overlap: go through a second buffer");
    Ok(())
}
