//! Whether two regions share a byte. Drivers miss that between two objects of one storage, and
//! between rects of two shapes: `Fault::OverlapIsMissed`.

use std::ops::Range;
use std::sync::Arc;

use super::View;

impl<T> View<'_, T> {
    pub(in crate::object) fn shares_storage_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(self.memory.root().0, other.memory.root().0)
    }

    /// Regions that only interleave, such as two columns of a matrix, do not overlap.
    pub(in crate::object) fn overlaps(&self, other: &Self) -> bool {
        if !self.shares_storage_with(other) || self.len() == 0 || other.len() == 0 {
            return false;
        }
        let (ours, theirs) = (self.grid, other.grid);
        if self.memory.offset == other.memory.offset && ours.shape == theirs.shape {
            let meet = |axis: usize| {
                ours.origin[axis] < theirs.origin[axis] + theirs.size[axis]
                    && theirs.origin[axis] < ours.origin[axis] + ours.size[axis]
            };
            return (0..3).all(meet);
        }
        any_two_meet(self.rows(), other.rows())
    }

    /// The bytes of each row in the storage, in rising order.
    fn rows(&self) -> impl Iterator<Item = Range<usize>> + use<T> {
        let (_, [width, height, depth], [row, slice]) = self.grid.in_bytes::<T>();
        let first = self.memory.offset + self.grid.start() * size_of::<T>();
        let starts = (0..depth).flat_map(move |z| (0..height).map(move |y| y * row + z * slice));
        starts.map(move |start| first + start..first + start + width)
    }
}

/// Each list rises, and has no two ranges that overlap.
fn any_two_meet(
    mut ours: impl Iterator<Item = Range<usize>>,
    theirs: impl Iterator<Item = Range<usize>>,
) -> bool {
    let mut theirs = theirs.peekable();
    let first_clash = ours.find(|row| {
        while theirs.next_if(|other| other.end <= row.start).is_some() {}
        theirs.peek().is_none_or(|other| other.start < row.end)
    });
    first_clash.is_some() && theirs.peek().is_some()
}
