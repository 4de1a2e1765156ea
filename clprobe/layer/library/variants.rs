//! Which of its row's variants a command counts under.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;

use clprobe_layer::protocol::Segment;

/// The most variants of one row, as in the profiler's ledger.
const MOST_PER_ROW: usize = 64;

/// The sizes of a [`Variant`](clprobe_layer::protocol::Variant).
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub global: [u64; 3],
    pub local: [u64; 3],
    pub dimensions: u8,
}

impl Key {
    /// The key of a command that is counted in its row, and in no variant.
    pub const NONE: Self = Self { global: [0; 3], local: [0; 3], dimensions: 0 };

    /// The key of a launch, or `None` for sizes that the driver will refuse.
    ///
    /// # Safety
    /// Each list is null or has a size for each dimension.
    #[inline]
    pub unsafe fn of_launch(
        dimensions: u32,
        global: *const usize,
        local: *const usize,
    ) -> Option<Self> {
        let size = |sizes: *const usize, axis| match !sizes.is_null() && axis < dimensions as usize
        {
            // SAFETY: the caller vouches for the length.
            true => unsafe { *sizes.add(axis) as u64 },
            false => 0,
        };
        let read = |sizes| std::array::from_fn(|axis| size(sizes, axis));
        ((1..=3).contains(&dimensions) && !global.is_null()).then(|| Self {
            global: read(global),
            local: read(local),
            dimensions: dimensions as u8,
        })
    }

    /// Compares as `==` does, but in registers. `==` would compare in memory, and so wait for the
    /// sizes to be stored.
    #[inline(always)]
    pub fn is(&self, other: &Self) -> bool {
        (0..3).all(|axis| {
            self.global[axis] == other.global[axis] && self.local[axis] == other.local[axis]
        }) && self.dimensions == other.dimensions
    }

    #[inline]
    pub fn of_transfer(bytes: u64) -> Self {
        let class = bytes.checked_next_power_of_two().filter(|_| bytes > 0);
        Self { global: [class.unwrap_or(0), 0, 0], ..Self::NONE }
    }
}

/// The writer of variants.
pub struct Variants {
    segment: &'static Segment,
    /// The variants of each row, by their builds and keys.
    rows: BTreeMap<u32, BTreeMap<(u64, Key), u16>>,
    count: usize,
}

impl Variants {
    pub fn new(segment: &'static Segment) -> Self {
        Self { segment, rows: BTreeMap::new(), count: 0 }
    }

    /// Finds or adds a variant, and gives its index. Gives `None` once there is no room for a new
    /// one.
    pub fn find(&mut self, row: u32, build: u64, key: Key) -> Option<u16> {
        let known = self.rows.entry(row).or_default();
        known.get(&(build, key)).copied().or_else(|| {
            let variant =
                self.segment.variants.get(self.count).filter(|_| known.len() < MOST_PER_ROW)?;
            variant.row.store(row, Relaxed);
            variant.build.store(build, Relaxed);
            variant.dimensions.store(key.dimensions, Relaxed);
            let sizes = key.global.into_iter().chain(key.local);
            let cells = variant.global.iter().chain(&variant.local);
            cells.zip(sizes).for_each(|(cell, size)| cell.store(size, Relaxed));
            let index = self.count as u16;
            self.count += 1;
            known.insert((build, key), index);
            Some(index)
        })
    }
}
