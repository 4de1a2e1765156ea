//! Which bytes of each buffer have been written, kept on the device where kernels can ask.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use super::bench::{Bench, Desk};
use super::tools::BLOCK;
use crate::driver::Handle;
use crate::hooks::capture::Refusal;
use crate::hooks::sanitize::host::{self, Memory, Written};
use crate::hooks::substitute::Owned;
use crate::system::lock;

/// The bytes of a buffer that one byte of its shadow stands for.
pub const GRANULE: usize = 4;

/// The shadow of each root that a kernel has had, or `None` once all of the root counts as written.
static SHADOWS: Mutex<BTreeMap<Handle, Option<Arc<Shadow>>>> = Mutex::new(BTreeMap::new());

/// A byte for each granule of a buffer, which is 1 if any byte of the granule has been written.
pub struct Shadow {
    pub marks: Owned,
    blocks: usize,
    root: Handle,
    device: Handle,
    launches: AtomicU64,
}

// SAFETY: the handles are only compared.
unsafe impl Sync for Shadow {}

/// Frees the shadows of the buffers that are gone.
pub fn forget_ended() {
    for root in host::take_ended() {
        let shadow = lock(&SHADOWS).remove(&root);
        drop(shadow);
    }
}

/// Makes all of a root count as written.
pub fn drop_shadow(root: Handle) {
    let shadow = lock(&SHADOWS).insert(root, None);
    drop(shadow);
}

/// The shadow of this memory's root, with all that the host's commands have written. There is none if
/// that is every byte.
pub fn shadow_of(bench: &Bench, memory: &Memory) -> Result<Option<Arc<Shadow>>, Refusal> {
    let (root, known) = (memory.root, lock(&SHADOWS).get(&memory.root).cloned());
    let is_whole = |range: &Range<usize>| range.start == 0 && range.end >= memory.root_bytes;
    let written = match (&known, host::take_written(root)) {
        (Some(None), _) => return Ok(None),
        // Two devices would each mark a copy of their own, and one's marks could be lost.
        (Some(Some(shadow)), _) if shadow.device != bench.device.id => None,
        (_, Written::Ranges(ranges)) if !ranges.iter().any(is_whole) => Some(ranges),
        _ => None,
    };
    let shadow = written.map(|written| {
        let shadow = known.flatten().map_or_else(|| Shadow::add(bench, memory), Ok)?;
        for range in &written {
            let granules =
                range.start / GRANULE..range.end.div_ceil(GRANULE).min(shadow.blocks * BLOCK);
            bench.tools()?.mark(&bench.device, &shadow.marks, granules, 1)?;
        }
        if written.is_empty() { Ok(shadow) } else { bench.device.finish().map(|()| shadow) }
    });
    if !matches!(shadow, Some(Ok(_))) {
        drop_shadow(root);
    }
    shadow.transpose()
}

impl Shadow {
    fn add(bench: &Bench, memory: &Memory) -> Result<Arc<Self>, Refusal> {
        let (device, granules) = (&bench.device, memory.root_bytes.div_ceil(GRANULE));
        let blocks = granules.div_ceil(BLOCK);
        let marks = device.buffer(blocks * BLOCK)?;
        bench.tools()?.mark(device, &marks, 0..granules, 0)?;
        bench.tools()?.mark(device, &marks, granules..blocks * BLOCK, 1)?;
        device.finish()?;
        let new = Arc::new(Self {
            marks,
            blocks,
            root: memory.root,
            device: device.id,
            launches: 0.into(),
        });
        // If another thread has been quicker, its launch marks the other shadow.
        let mut shadows = lock(&SHADOWS);
        let first = shadows.entry(memory.root).or_insert_with(|| Some(Arc::clone(&new))).clone();
        drop(shadows);
        Ok(first.unwrap_or(new))
    }

    /// Frees the shadow if a launch has filled it. One that stays partly empty is searched ever more rarely.
    pub fn drop_if_full(self: &Arc<Self>, bench: &Bench, desk: &Desk) -> Result<(), Refusal> {
        let is_due = (self.launches.fetch_add(1, Relaxed) + 1).is_power_of_two();
        if is_due
            && !bench.tools()?.has_zero(&bench.device, &self.marks, self.blocks, &desk.list)?
        {
            // The buffer may be gone by now, and another have its address.
            let mut shadows = lock(&SHADOWS);
            shadows.get_mut(&self.root).map(|kept| kept.take_if(|it| Arc::ptr_eq(it, self)));
        }
        Ok(())
    }
}
