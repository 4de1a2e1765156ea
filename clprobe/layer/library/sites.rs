//! Numbering the stacks from which calls come. The tool turns them into lines of source.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use clprobe_layer::protocol::records::{Mappings, NO_SITE, Site};
use clprobe_layer::protocol::{Function, MAX_SITES, Segment};

use crate::objects::objects;
use crate::stack::Stack;
use crate::stream::Writer;
use crate::system::{self, lock};

/// A thread remembers this many stacks for each of this many classes of call.
const STACKS_PER_CLASS: usize = 128;
const CLASSES: usize = 61;

/// The sites of the process.
pub struct Sites {
    segment: &'static Segment,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    ids: BTreeMap<Vec<usize>, u32>,
    /// The mappings that the tool has been told of.
    code: Vec<Range<usize>>,
    /// How many libraries had been closed when `code` was read. If one has been closed since then,
    /// another library may have its addresses.
    unloads: u64,
}

impl Sites {
    pub fn new(segment: &'static Segment) -> Self {
        Self { segment, known: Mutex::default() }
    }

    fn id_of(&self, stack: &Stack, writer: &Writer) -> u32 {
        // A fork waits for the lock of `objects`, so no child finds the dynamic linker's list
        // locked by us.
        let unloads = (objects(), system::unloads()).1;
        let (addresses, mut known) = (Vec::from_iter(stack.return_addresses()), lock(&self.known));
        if let Some(id) = known.ids.get(&addresses) {
            return *id;
        }
        if known.ids.len() == MAX_SITES {
            self.segment.has_too_many_sites.store(1, Relaxed);
            return NO_SITE;
        }
        let is_mapped = |address| known.code.iter().any(|code| code.contains(address));
        if known.unloads != unloads || !addresses.iter().all(is_mapped) {
            (known.code, known.unloads) = (send_mappings(writer), unloads);
        }
        let id = known.ids.len() as u32 + 1;
        let text = Vec::from_iter(addresses.iter().flat_map(|it| (*it as u64).to_ne_bytes()));
        writer.write_with(Site { id: id.into() }, &[&text]);
        known.ids.insert(addresses, id);
        id
    }
}

/// Sends the tool the executable mappings, and gives their ranges. They come from `/proc`, because
/// `dladdr` would take the dynamic linker's lock, which a thread that waits for our lock may hold.
fn send_mappings(writer: &Writer) -> Vec<Range<usize>> {
    let maps = system::uncancelled(|| std::fs::read("/proc/self/maps")).unwrap_or_default();
    let (mut ranges, mut text) = (Vec::new(), Vec::new());
    let code_in = |line: &[u8]| {
        let mut fields = line.splitn(3, |byte| *byte == b' ').map(str::from_utf8);
        let (start, end) = fields.next()?.ok()?.split_once('-')?;
        let range = usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?;
        fields.next()?.ok()?.contains('x').then_some(range)
    };
    for line in maps.split_inclusive(|byte| *byte == b'\n') {
        if let Some(range) = code_in(line) {
            ranges.push(range);
            text.extend(line);
        }
    }
    writer.write_with(Mappings {}, &[&text]);
    ranges
}

/// The stacks that one thread has had lately.
pub struct RecentSites([Vec<Recent>; CLASSES]);

struct Recent {
    function: Function,
    depth: usize,
    stack: Stack,
    id: u32,
}

impl Default for RecentSites {
    fn default() -> Self {
        Self([const { Vec::new() }; CLASSES])
    }
}

impl RecentSites {
    /// # Safety
    /// `depth` is the address of a variable of the running hook of `function`, and always of the
    /// same variable.
    #[inline]
    pub unsafe fn find(
        &mut self,
        function: Function,
        depth: usize,
        all: &Sites,
        writer: &Writer,
    ) -> u32 {
        let class = &mut self.0[(depth / 16 + function as usize) % CLASSES];
        let found = class.iter().position(|recent| {
            // SAFETY: the stack was walked from the same hook at the same depth.
            (recent.function, recent.depth) == (function, depth)
                && unsafe { recent.stack.is_current() }
        });
        match found {
            Some(0) => class[0].id,
            Some(index) => {
                // Stacks in frequent use drift to the front.
                class.swap(index, index / 2);
                class[index / 2].id
            }
            None => add(class, function, depth, all, writer),
        }
    }
}

#[cold]
fn add(
    class: &mut Vec<Recent>,
    function: Function,
    depth: usize,
    all: &Sites,
    writer: &Writer,
) -> u32 {
    let stack = Stack::walk(depth);
    let id = all.id_of(&stack, writer);
    if stack.can_be_recognised() {
        class.truncate(STACKS_PER_CLASS - 1);
        class.insert(0, Recent { function, depth, stack, id });
    }
    id
}
