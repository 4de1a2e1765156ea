//! The program's buffers and images: where each lies, and what has been written to it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::order::Id;
use super::ranges::Ranges;
use crate::driver::{self, Handle, Query};
use crate::hooks::parents::{BUFFER, place_of};

/// `READ_WRITE`, `WRITE_ONLY` and `READ_ONLY`.
const ACCESS_FLAGS: u64 = 7;

/// Beyond this many written ranges of one root, the gaps between them count as written.
const MAX_WRITTEN_RANGES: usize = 1024;

/// A buffer or an image.
#[derive(Clone)]
pub struct Memory {
    /// The object that owns the bytes.
    pub root: Handle,
    /// Where the bytes lie in the root.
    pub range: Range<usize>,
    pub root_bytes: usize,
    /// The object's flags, with the access that it inherits.
    pub flags: u64,
    /// The site that made the object.
    pub made_at: u32,
    pub is_buffer: bool,
    /// An image's layout. An image that owns its memory is taken to have no gaps.
    pub(super) pixels: Option<Pixels>,
}

#[derive(Clone, Copy)]
pub struct Pixels {
    pub bytes: usize,
    /// The pitches of rows and of slices.
    pub pitches: [usize; 2],
    /// Whether the layout holds for every pixel. It does not with mipmaps, or in a plane of another image.
    pub is_known: bool,
    /// Whether the image has one dimension, so that an array's second coordinate is the layer.
    pub is_line: bool,
}

/// The bytes of a root that something other than a checked launch may have written.
pub enum Written {
    All,
    Ranges(Vec<Range<usize>>),
}

impl Memory {
    /// Asks the driver about a buffer or an image, which must be alive.
    pub(super) unsafe fn describe(object: Handle, made_at: u32) -> Option<Self> {
        // SAFETY: the caller vouches for the object, which keeps its root alive.
        unsafe {
            let driver = driver::of(object);
            let is_buffer = |it| driver.number(it, driver::MEM_TYPE) == Some(BUFFER);
            let size = |query: Query<usize>| driver.number(object, query).unwrap_or(0);
            let ((root, start), mut bytes) = (place_of(driver, object), size(driver::MEM_SIZE));
            let pixels = (!is_buffer(object)).then(|| {
                let (pixel, height) =
                    (size(driver::IMAGE_ELEMENT_SIZE), size(driver::IMAGE_HEIGHT));
                let own_row = if is_buffer(root) { size(driver::IMAGE_ROW_PITCH) } else { 0 };
                let row = own_row.max(pixel.saturating_mul(size(driver::IMAGE_WIDTH)));
                let slice = row.saturating_mul(height.max(1));
                let slices = size(driver::IMAGE_DEPTH).max(size(driver::IMAGE_LAYERS));
                bytes = slice.saturating_mul(slices.max(1));
                let has_levels = driver.number(object, driver::IMAGE_MIP_LEVELS) > Some(1);
                let is_known = !has_levels && (root == object || is_buffer(root));
                Pixels { bytes: pixel, pitches: [row, slice], is_known, is_line: height == 0 }
            });
            Some(Self {
                root,
                range: start..start.checked_add(bytes)?,
                root_bytes: bytes,
                flags: driver.number(object, driver::MEM_FLAGS)?,
                made_at,
                is_buffer: pixels.is_none(),
                pixels,
            })
        }
    }
}

#[derive(Default)]
pub struct Memories {
    all: BTreeMap<Handle, Entry>,
    /// The roots that have ended since the checked launch last asked.
    pub ended: BTreeSet<Handle>,
}

struct Entry {
    memory: Memory,
    /// The program counts as one holder, and so does each object that lies in this one.
    holders: u32,
    /// The first command that can name the object. An earlier one means another object at this address.
    since: Id,
    /// What has been written since the checked launch last asked, or `None` if the memory can be
    /// written unseen.
    written: Option<Ranges>,
    /// Whether the checked launch has asked about the root, and so wants to hear of its end.
    is_followed: bool,
}

impl Memories {
    pub fn get(&self, object: Handle) -> Option<&Memory> {
        self.all.get(&object).map(|entry| &entry.memory)
    }

    /// The memory, whose root will be listed in `ended` one day.
    pub fn follow(&mut self, object: Handle) -> Option<Memory> {
        let memory = self.get(object)?.clone();
        self.all.get_mut(&memory.root)?.is_followed = true;
        Some(memory)
    }

    /// The root that the command `id` has meant by this address, unless that root has ended.
    pub fn root_for(&self, root: Handle, id: Id) -> Option<&Memory> {
        self.all.get(&root).filter(|entry| entry.since <= id).map(|entry| &entry.memory)
    }

    /// `written` is as in the entry.
    pub fn add(&mut self, object: Handle, mut memory: Memory, since: Id, written: Option<Ranges>) {
        if memory.root != object {
            let Some(root) = self.all.get_mut(&memory.root) else { return };
            root.holders += 1;
            root.written.take_if(|_| !memory.is_buffer);
            memory.root_bytes = root.memory.root_bytes;
            if memory.flags & ACCESS_FLAGS == 0 {
                memory.flags |= root.memory.flags & ACCESS_FLAGS;
            }
        }
        self.all.insert(object, Entry { memory, holders: 1, since, written, is_followed: false });
    }

    pub fn hold(&mut self, object: Handle) {
        self.all.entry(object).and_modify(|entry| entry.holders += 1);
    }

    /// Takes a holder from the object, and gives its root if that has thereby ended.
    pub fn let_go(&mut self, object: Handle) -> Option<Handle> {
        let entry = self.all.get_mut(&object)?;
        entry.holders = entry.holders.saturating_sub(1);
        let Entry { memory, is_followed, .. } =
            (entry.holders == 0).then(|| self.all.remove(&object))??;
        if memory.root != object {
            return self.let_go(memory.root);
        }
        self.ended.extend(is_followed.then_some(object));
        Some(object)
    }

    pub fn note_written(&mut self, root: Handle, bytes: &Ranges) {
        let written = self.all.get_mut(&root).and_then(|entry| entry.written.as_mut());
        if let Some(written) = written.filter(|written| !written.covers(bytes)) {
            written.grow(bytes, MAX_WRITTEN_RANGES);
        }
    }

    /// From now on, any root may be written unseen.
    pub fn lose_track(&mut self) {
        self.all.values_mut().for_each(|entry| entry.written = None);
    }

    pub fn take_written(&mut self, root: Handle) -> Written {
        let Some(Entry { memory, written: Some(written), .. }) = self.all.get_mut(&root) else {
            return Written::All;
        };
        match std::mem::take(written) {
            written if written.covers(&memory.range.clone().into()) => Written::All,
            written => Written::Ranges(written.as_slice().to_vec()),
        }
    }
}
