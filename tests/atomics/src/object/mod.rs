//! Commands, maps and gates that race. `RwLock` is the context's, taken as `Order` takes it.

#[path = "../../../../cl-runtime/src/object/order/event.rs"]
mod event;
#[path = "../../../../cl-runtime/src/object/order/parts.rs"]
mod parts;
pub mod stand_ins;
#[path = "../../../../cl-runtime/src/object/order/usage.rs"]
mod usage;

use std::rc::Rc;
use std::sync::Arc;
use std::thread;

use loom::cell::UnsafeCell;
use loom::sync::RwLock;

use self::event::{NodeState, TrackedEvent};
use self::id::Id;
pub use self::stand_ins::handle;
use self::stand_ins::handle::OwnedEvent;
use self::stand_ins::types::ExecutionStatus;
use self::usage::{Change, Usage};
use crate::in_every_order;

/// Loom has no atomic that a static can hold.
mod id {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub struct Id(pub u64);

    impl Id {
        pub fn next() -> Self {
            Self(1)
        }
    }
}

mod bus_leg {
    use crate::error::Result;

    /// No event of these tests has one.
    #[derive(Debug)]
    pub enum BusLeg {}

    impl BusLeg {
        pub fn is_ahead(&self) -> bool {
            match *self {}
        }

        pub fn conclude(&self, _: Result<()>) -> Result<()> {
            match *self {}
        }

        pub fn widen(&self, _: &super::OwnedEvent, _: u32, _: u64) -> Option<u64> {
            match *self {}
        }
    }
}

mod blank {
    #[derive(Debug)]
    pub struct Blank;
}

const QUEUE: Id = Id(2);

#[test]
fn a_command_is_refused_or_the_map_waits_for_its_queue() {
    in_every_order(|| {
        let shared = Arc::new((RwLock::new(()), Usage::default()));
        let (for_command, for_drop) = (Arc::clone(&shared), Arc::clone(&shared));
        let command = thread::spawn(move || {
            let (_shared, usage) = (for_command.0.read().unwrap(), &for_command.1);
            let is_refused = usage.needs_check() && usage.unmaps_under_way().is_err();
            (!is_refused).then(|| usage.note(QUEUE, None, |_| true))
        });
        let dropped_guard = thread::spawn(move || for_drop.1.forget_ended_unmaps());
        let (alone, usage) = (shared.0.write().unwrap(), &shared.1);
        let users = usage.users();
        usage.begin_mapping();
        drop(alone);
        assert_eq!(users, Vec::from_iter(command.join().unwrap().map(|()| QUEUE)));
        dropped_guard.join().unwrap();
    });
}

#[test]
fn a_command_that_waits_for_no_unmap_sees_what_the_unmap_wrote() {
    in_every_order(|| {
        let (usage, memory, unmap) =
            (Arc::new(Usage::default()), Rc::new(UnsafeCell::new(0)), OwnedEvent::default());
        usage.begin_mapping();
        usage.end_mapping(Change { event: unmap.clone().into(), queue: QUEUE });
        let (of_other, of_driver) = (Arc::clone(&usage), Rc::clone(&memory));
        let driver = thread::spawn(move || {
            // SAFETY: loom fails the test if this races.
            of_driver.with_mut(|byte| unsafe { *byte = 1 });
            unmap.end();
        });
        let other = thread::spawn(move || of_other.forget_ended_unmaps());
        if !usage.needs_check() || usage.unmaps_under_way().unwrap().is_empty() {
            // SAFETY: the same.
            assert_eq!(memory.with(|byte| unsafe { *byte }), 1);
        }
        [driver, other].into_iter().for_each(|thread| thread.join().unwrap());
    });
}

#[test]
fn a_command_that_a_gate_has_failed_never_looks_free_and_sound() {
    in_every_order(|| {
        let (node, handle) = (NodeState::new(), OwnedEvent::default());
        let event = TrackedEvent::of(&node, handle.clone());
        let gate = thread::spawn(move || {
            node.fail();
            handle.end();
            node.end_hold();
        });
        assert!(event.is_held() || event.is_failing());
        assert_ne!(event.status().unwrap(), ExecutionStatus::Complete);
        gate.join().unwrap();
    });
}
