//! The objects that a process has references to, and those that it makes again and again.

use std::collections::BTreeMap;
use std::ops::Range;

use cl_profile::LiveObjects;
use cl_profile::ledger::{Churned, NameSite, SiteId};
use clprobe_layer::protocol::records::{Created, Released};
use clprobe_layer::protocol::{HostNs, ObjectKind};
use rustc_hash::FxHashMap;

use super::memory::Memory;
use super::sites::site_id;

/// Past this many live objects, the older half is forgotten, and only counted from then on.
pub const MAX_OBJECTS: usize = 200_000;

/// The speed in GB/s at which a reused buffer would still have to be filled with its data.
const FILLING_SPEED: u64 = 5;

type Origin = (ObjectKind, Option<SiteId>);

/// So many released objects are remembered, to explain a call that still uses one.
const MAX_RELEASED: usize = 1 << 14;

/// What has become of the object at some address, and where it was made.
pub enum Fate {
    Alive(ObjectKind, Option<SiteId>),
    Released(Option<SiteId>),
    Unknown,
}

#[derive(Clone)]
pub struct Objects {
    pub memory: Memory,
    live: FxHashMap<u64, Object>,
    /// The count and the bytes of the objects that were forgotten.
    forgotten: BTreeMap<Origin, (u64, u64)>,
    /// The retains of forgotten objects that no release has undone yet.
    forgotten_retains: u64,
    /// How many objects of each origin were released and could be reused, and the size of the
    /// largest.
    spares: FxHashMap<Origin, (u64, u64)>,
    released: FxHashMap<u64, Option<SiteId>>,
    /// For each kind, how many objects are alive, and the most that ever were.
    alive: [(u64, u64); ObjectKind::ALL.len()],
    count: u64,
}

#[derive(Clone)]
struct Object {
    origin: Origin,
    /// The object's position in the order of creation.
    number: u64,
    bytes: u64,
    parent: u64,
    references: u32,
    /// How many objects, such as sub-buffers, keep this object's memory alive.
    children: u32,
    /// The time lost in creating the object, if a released one could have been reused.
    wasted_ns: Option<u32>,
    /// Whether the object is memory that the driver allocates only at its first use.
    is_lazy: bool,
}

impl Objects {
    pub fn new(window: Range<HostNs>) -> Self {
        let (live, forgotten, spares, released, alive) = Default::default();
        Self {
            memory: Memory::new(window),
            live,
            forgotten,
            forgotten_retains: 0,
            spares,
            released,
            alive,
            count: 0,
        }
    }

    /// Adds a new object. `call_ns` is the duration of the call that created it.
    pub fn create(&mut self, created: Created, call_ns: u64) {
        let Created { object, parent, bytes, at, .. } = created;
        let Some(&kind) = ObjectKind::ALL.get(usize::from(created.kind)) else { return };
        // If the address is still known, a release that the layer did not see has freed it.
        self.remove(object, at);
        if self.live.len() >= MAX_OBJECTS {
            self.forget_older_half();
        }
        let origin = (kind, site_id(created.site));
        let spares = is_costly(kind).then(|| self.spares.get_mut(&origin)).flatten();
        let wasted_ns =
            spares.filter(|(count, largest)| *count > 0 && *largest >= bytes).map(|(count, _)| {
                *count -= 1;
                let filling_ns = if created.is_filled != 0 { bytes / FILLING_SPEED } else { 0 };
                call_ns.saturating_sub(filling_ns).try_into().unwrap_or(u32::MAX)
            });
        let parent_object = self.live.get_mut(&parent).filter(|_| kind.is_memory());
        let parent = parent_object.map(|it| it.children += 1).map_or(0, |()| parent);
        let (alive, most) = &mut self.alive[kind as usize];
        (*alive, *most) = (*alive + 1, (*alive + 1).max(*most));
        self.count += 1;
        let (number, is_lazy) = (self.count, bytes > 0 && created.is_filled == 0);
        self.live.insert(
            object,
            Object {
                origin,
                number,
                bytes,
                parent,
                references: 1,
                children: 0,
                wasted_ns,
                is_lazy,
            },
        );
        self.memory.change(at, |held| held.saturating_add(bytes));
    }

    pub fn retain(&mut self, object: u64) {
        if let Some(object) = self.live.get_mut(&object) {
            object.references = object.references.saturating_add(1);
        } else if !self.forgotten.is_empty() {
            self.forgotten_retains += 1;
        }
    }

    /// Drops a reference. Returns the object if it is gone now and an earlier one could have been
    /// reused in its place.
    pub fn release(&mut self, Released { object: address, at }: Released) -> Option<Churned> {
        let Some(object) = self.live.get_mut(&address) else {
            self.release_forgotten(at);
            return None;
        };
        object.references = object.references.saturating_sub(1);
        if object.references > 0 || object.children > 0 {
            return None;
        }
        let Object { origin: (kind, site), bytes, wasted_ns, is_lazy, .. } =
            self.remove(address, at)?;
        if self.released.len() == MAX_RELEASED {
            self.released.clear();
        }
        self.released.insert(address, site);
        if is_costly(kind) {
            let (count, largest) = self.spares.entry((kind, site)).or_default();
            (*count, *largest) = (*count + 1, bytes.max(*largest));
        }
        Some(Churned { kind: kind_name(kind), site, bytes, making_ns: wasted_ns?.into(), is_lazy })
    }

    /// Nothing tells which object this was, so it counts as an average one of the commonest origin.
    fn release_forgotten(&mut self, at: HostNs) {
        if self.forgotten_retains > 0 {
            self.forgotten_retains -= 1;
        } else if let Some(((kind, _), (count @ 1.., bytes))) =
            self.forgotten.iter_mut().max_by_key(|(_, sum)| **sum)
        {
            self.alive[*kind as usize].0 -= 1;
            let freed = *bytes / *count;
            (*count, *bytes) = (*count - 1, *bytes - freed);
            self.memory.change(at, |held| held.saturating_sub(freed));
        }
    }

    /// Removes an object, and each parent that only this object kept alive.
    fn remove(&mut self, address: u64, at: HostNs) -> Option<Object> {
        let object = self.live.remove(&address)?;
        let (mut bytes, mut next) = (object.bytes, object.parent);
        self.alive[object.origin.0 as usize].0 -= 1;
        while let Some(parent) = self.live.get_mut(&next) {
            parent.children = parent.children.saturating_sub(1);
            if parent.references > 0 || parent.children > 0 {
                break;
            }
            bytes = bytes.saturating_add(parent.bytes);
            self.alive[parent.origin.0 as usize].0 -= 1;
            next = self.live.remove(&next).map_or(0, |parent| parent.parent);
        }
        self.memory.change(at, |held| held.saturating_sub(bytes));
        Some(object)
    }

    /// Leaks are what fills the table, so the kinds and sites that have few objects keep theirs.
    fn forget_older_half(&mut self) {
        let mut counts = FxHashMap::<Origin, usize>::default();
        self.live.values().for_each(|object| *counts.entry(object.origin).or_default() += 1);
        let rank = |object: &Object| (std::cmp::Reverse(counts[&object.origin]), object.number);
        let middle =
            *Vec::from_iter(self.live.values().map(rank)).select_nth_unstable(MAX_OBJECTS / 2).1;
        for (_, object) in self.live.extract_if(|_, object| rank(object) < middle) {
            object.add_to(&mut self.forgotten);
        }
    }

    pub fn fate_of(&self, address: u64) -> Fate {
        match (self.live.get(&address), self.released.get(&address)) {
            (Some(Object { origin: (kind, site), references: 1.., .. }), _) => {
                Fate::Alive(*kind, *site)
            }
            (Some(Object { origin: (_, site), .. }), _) | (None, Some(site)) => {
                Fate::Released(*site)
            }
            (None, None) => Fate::Unknown,
        }
    }

    /// The most objects of each kind that were alive at once.
    pub fn peaks(&self) -> BTreeMap<String, u64> {
        let peaks = ObjectKind::ALL.into_iter().zip(self.alive).filter(|(_, (_, most))| *most > 0);
        peaks.map(|(kind, (_, most))| (kind_name(kind).to_owned(), most)).collect()
    }

    pub fn has_forgotten(&self) -> bool {
        !self.forgotten.is_empty()
    }

    pub fn list(self, name: NameSite<'_>) -> Vec<LiveObjects> {
        let mut sums = self.forgotten;
        self.live.values().for_each(|object| object.add_to(&mut sums));
        let entry = |((kind, site), sum): (Origin, _)| {
            let mut live = LiveObjects::default();
            (live.kind, live.site) = (kind_name(kind).to_owned(), site.and_then(&mut *name));
            (live.count, live.bytes) = sum;
            live
        };
        sums.into_iter().filter(|(_, (count, _))| *count > 0).map(entry).collect()
    }
}

impl Object {
    fn add_to(&self, sums: &mut BTreeMap<Origin, (u64, u64)>) {
        let (count, bytes) = sums.entry(self.origin).or_default();
        (*count, *bytes) = (*count + 1, bytes.saturating_add(self.bytes));
    }
}

/// Whether making and releasing such an object counts as allocating.
pub fn is_costly(kind: ObjectKind) -> bool {
    kind.is_memory() || matches!(kind, ObjectKind::Kernel | ObjectKind::Queue)
}

pub fn kind_name(kind: ObjectKind) -> &'static str {
    match kind {
        ObjectKind::Context => "context",
        ObjectKind::Queue => "queue",
        ObjectKind::Buffer => "buffer",
        ObjectKind::Image => "image",
        ObjectKind::Pipe => "pipe",
        ObjectKind::Svm => "svm allocation",
        ObjectKind::Usm => "usm allocation",
        ObjectKind::Sampler => "sampler",
        ObjectKind::Program => "program",
        ObjectKind::Kernel => "kernel",
        ObjectKind::Event => "event",
        ObjectKind::CommandBuffer => "command buffer",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn objects_that_were_forgotten_and_then_released_are_no_leak() {
        let (mut objects, count) = (Objects::new(0..HostNs::MAX), MAX_OBJECTS as u64 + 10);
        let kind = ObjectKind::Buffer as u16;
        (1..=count).for_each(|object| {
            objects.create(Created { object, kind, bytes: 8, ..Created::default() }, 0)
        });
        objects.retain(1);
        (1..=count).for_each(|object| _ = objects.release(Released { object, at: 0 }));
        assert!(objects.has_forgotten());
        let left = objects.list(&mut |_| None);
        assert_eq!(Vec::from_iter(left.iter().map(|it| (it.count, it.bytes))), [(1, 8)]);
    }
}
