//! Which of its row's variants a command counts under.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;

use crate::fingerprint::Fingerprint;
use crate::shared::Segment;

/// The profiler's limit.
const MOST_PER_ROW: usize = 64;

/// The fields of a [`Variant`](crate::shared::Variant) that tell it from the others of its row.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub global: [u64; 3],
    pub local: [u64; 3],
    pub dimensions: u8,
    pub program: u16,
}

impl Key {
    /// `None` for sizes that the driver will refuse.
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
            program: 0,
        })
    }

    /// As `==`, which would compare in memory and so wait for the sizes to be stored.
    #[inline(always)]
    fn is(&self, other: &Self) -> bool {
        (0..3).all(|axis| {
            self.global[axis] == other.global[axis] && self.local[axis] == other.local[axis]
        }) && (self.dimensions, self.program) == (other.dimensions, other.program)
    }

    #[inline]
    pub fn of_transfer(bytes: u64) -> Option<Self> {
        let class = bytes.checked_next_power_of_two().filter(|_| bytes > 0)?;
        Some(Self { global: [class, 0, 0], ..Self::default() })
    }
}

/// The writer of variants and their programs. It gives `None` once there is no room.
pub struct Variants {
    segment: &'static Segment,
    rows: Vec<OfRow>,
    count: usize,
    /// By their hashes.
    programs: BTreeMap<u64, u16>,
}

#[derive(Default)]
struct OfRow {
    last: Option<(Key, u16)>,
    all: BTreeMap<Key, u16>,
}

impl Variants {
    pub fn new(segment: &'static Segment) -> Self {
        Self { segment, rows: Vec::new(), count: 0, programs: BTreeMap::new() }
    }

    pub fn program(&mut self, Fingerprint { hash, options }: &Fingerprint) -> Option<u16> {
        let next = self.programs.len();
        if !self.programs.contains_key(hash) {
            let program = self.segment.programs.get(next)?;
            program.hash.store(*hash, Relaxed);
            program.options.iter().zip(options).for_each(|(cell, byte)| cell.store(*byte, Relaxed));
        }
        Some(*self.programs.entry(*hash).or_insert(next as u16))
    }

    #[inline(always)]
    pub fn find(&mut self, row: u32, key: &Key) -> Option<u16> {
        match self.rows.get(row as usize).and_then(|row| row.last.as_ref()) {
            Some((last, index)) if last.is(key) => Some(*index),
            _ => self.find_or_add(row, *key),
        }
    }

    #[inline(never)]
    fn find_or_add(&mut self, row: u32, key: Key) -> Option<u16> {
        self.rows.resize_with(self.rows.len().max(row as usize + 1), OfRow::default);
        let OfRow { last, all } = &mut self.rows[row as usize];
        let index = all.get(&key).copied().or_else(|| {
            let variant =
                self.segment.variants.get(self.count).filter(|_| all.len() < MOST_PER_ROW)?;
            variant.row.store(row, Relaxed);
            variant.program.store(key.program, Relaxed);
            variant.dimensions.store(key.dimensions, Relaxed);
            let sizes = key.global.into_iter().chain(key.local);
            let cells = variant.global.iter().chain(&variant.local);
            cells.zip(sizes).for_each(|(cell, size)| cell.store(size, Relaxed));
            let index = self.count as u16;
            self.count += 1;
            all.insert(key, index);
            Some(index)
        })?;
        *last = Some((key, index));
        Some(index)
    }
}
