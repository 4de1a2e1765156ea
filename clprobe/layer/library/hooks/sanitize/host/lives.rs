//! Which objects the program still has a reference to.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use clprobe_layer::protocol::ObjectKind;

use crate::driver::Handle;

/// How many released objects are remembered.
const MAX_GRAVES: usize = 1 << 16;

/// Tells apart the objects that have had one address.
type Serial = u64;

#[derive(Default)]
pub struct Lives {
    lives: BTreeMap<Handle, Life>,
    graves: BTreeMap<Serial, Grave>,
    /// The objects that have lost their last reference, with the latest last.
    released: VecDeque<(Handle, Serial)>,
    /// The arguments of each kernel that are objects, by index.
    arguments: BTreeMap<Handle, BTreeMap<u32, (Handle, Serial)>>,
    /// The kinds that a function without a hook may make, perhaps at a released object's address.
    pub unseen_kinds: BTreeSet<ObjectKind>,
    latest: Serial,
}

struct Life {
    kind: ObjectKind,
    serial: Serial,
    references: u32,
    made_at: u32,
    /// Whether a query or a callback has given the handle out. The program may then use it for as long
    /// as another object keeps it alive.
    is_lent: bool,
}

#[derive(Clone, Copy)]
pub struct Grave {
    pub kind: ObjectKind,
    pub made_at: u32,
    pub released_at: u32,
}

impl Lives {
    pub fn created(&mut self, object: Handle, kind: ObjectKind, made_at: u32) {
        self.latest += 1;
        let life = Life { kind, serial: self.latest, references: 1, made_at, is_lent: false };
        self.lives.insert(object, life);
        self.arguments.remove(&object);
    }

    /// Says whether the program had no reference before.
    pub fn retained(&mut self, object: Handle) -> bool {
        let Some(life) = self.lives.get_mut(&object) else { return false };
        life.references = life.references.saturating_add(1);
        life.references == 1
    }

    /// Says whether that was the program's last reference.
    pub fn released(&mut self, object: Handle, released_at: u32) -> bool {
        let Some(life) = self.lives.get_mut(&object).filter(|it| it.references > 0) else {
            return false;
        };
        life.references -= 1;
        let Life { kind, serial, references: 0, made_at, is_lent } = *life else { return false };
        self.graves.extend((!is_lent).then_some((serial, Grave { kind, made_at, released_at })));
        self.arguments.remove(&object);
        self.released.push_back((object, serial));
        if self.released.len() > MAX_GRAVES
            && let Some((oldest, serial)) = self.released.pop_front()
        {
            self.graves.remove(&serial);
            if self.lives.get(&oldest).is_some_and(|it| it.serial == serial && it.references == 0) {
                self.lives.remove(&oldest);
            }
        }
        true
    }

    pub fn is_held(&self, object: Handle) -> bool {
        self.lives.get(&object).is_some_and(|life| life.references > 0)
    }

    pub fn lend(&mut self, object: Handle) {
        if let Some(life) = self.lives.get_mut(&object) {
            life.is_lent = true;
            self.graves.remove(&life.serial);
        }
    }

    /// Forgets the released objects of a kind, because a new one is about to appear unannounced.
    pub fn forget_released(&mut self, kind: ObjectKind) {
        self.graves.retain(|_, grave| grave.kind != kind);
    }

    pub fn grave_of(&self, object: Handle) -> Option<Grave> {
        let grave = self.graves.get(&self.lives.get(&object)?.serial).copied();
        grave.filter(|grave| !self.unseen_kinds.contains(&grave.kind))
    }

    /// Notes a kernel's argument, whose `value` may be no object at all.
    pub fn set_argument(&mut self, kernel: Handle, index: u32, value: Option<Handle>) {
        let life = value.filter(|it| self.graves_lack(*it)).and_then(|it| self.lives.get(&it));
        let arguments = self.arguments.entry(kernel).or_default();
        match value.zip(life.filter(|life| can_be_argument(life.kind))) {
            Some((object, life)) => arguments.insert(index, (object, life.serial)),
            None => arguments.remove(&index),
        };
    }

    pub fn copy_arguments(&mut self, from: Handle, to: Handle) {
        self.arguments.insert(to, self.arguments.get(&from).cloned().unwrap_or_default());
    }

    /// The index and the handle of each argument that is an object, and its grave if it has one.
    pub fn arguments_of(
        &self,
        kernel: Handle,
    ) -> impl Iterator<Item = (u32, Handle, Option<Grave>)> {
        let arguments = self.arguments.get(&kernel).into_iter().flatten();
        arguments
            .map(|(index, (object, serial))| (*index, *object, self.graves.get(serial).copied()))
    }

    fn graves_lack(&self, object: Handle) -> bool {
        self.lives.get(&object).is_none_or(|life| !self.graves.contains_key(&life.serial))
    }
}

pub fn can_be_argument(kind: ObjectKind) -> bool {
    kind.is_memory() || kind == ObjectKind::Sampler
}
