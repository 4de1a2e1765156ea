//! Keeps failed commands' events for as long as the driver may use them.
//!
//! With `Fault::FailedEventIsTouched`, a command that ends goes on to visit all that waited for it,
//! failed or not.

use std::collections::VecDeque;

use crate::object::Device;
use crate::object::handle::OwnedEvent;
use crate::object::order::aging::AGING;
use crate::sync::{Mutex, Rank};

/// More than can be added between two calls of [`release_old`], so that the list shrinks.
const CHECKS_AT_A_TIME: usize = 4;

#[derive(Default)]
pub(in crate::object::order) struct FailedEvents {
    pub events: Vec<OwnedEvent>,
    /// All that the failed commands waited for has ended when these have.
    pub waited_for: Vec<OwnedEvent>,
    /// For `Fault::SubDeviceIsNotKept`, the devices are dropped after the events.
    #[expect(dead_code, reason = "they are only kept alive")]
    pub devices: Vec<Device>,
}

static WAITING: Mutex<VecDeque<FailedEvents>> = Mutex::new(Rank::Leaf, VecDeque::new());

pub(in crate::object::order) fn keep(failed: FailedEvents) {
    WAITING.lock().push_front(failed);
}

pub(in crate::object::order) fn release_old() {
    for _ in 0..CHECKS_AT_A_TIME {
        let Some(mut failed) = WAITING.lock().pop_front() else { break };
        while failed.waited_for.pop_if(|event| event.has_ended()).is_some() {}
        if failed.waited_for.is_empty() {
            AGING.add(Box::new(failed));
        } else {
            WAITING.lock().push_back(failed);
        }
    }
    AGING.release_old();
}
