//! Follows which commands wait for a user event that is not set, directly or through other commands.

use std::collections::BTreeMap;
use std::rc::Rc;

use cl_profile::ledger::SiteId;
use clprobe_layer::protocol::Function;
use clprobe_layer::protocol::records::{GateSet, Waits};
use rustc_hash::FxHashMap;

use super::facts::Facts;
use super::sentence::Sentence;
use crate::tracer::sites::site_id;

/// A command remembers this many of the gates that hold it. It keeps the oldest and the latest ones.
const MOST_HOLDERS: usize = 16;

/// The numbers of some gates, which count up as gates are made.
type Holders = Vec<u64>;

#[derive(Clone, Default)]
pub struct Gates {
    made: u64,
    /// Where each unset gate was made.
    unset: BTreeMap<u64, Option<SiteId>>,
    /// The number of each unset gate, by its address.
    addresses: FxHashMap<u64, u64>,
    /// What holds each event, by its address. A gate holds itself.
    events: FxHashMap<u64, Holders>,
    queues: FxHashMap<u64, Queue>,
    /// What holds the call that each thread is in.
    calls: FxHashMap<u32, (Waits, Holders)>,
    /// What holds the event that each thread's last call has made.
    new_events: FxHashMap<u32, Holders>,
    /// The number of the gate that each thread's last call has made.
    new_gates: FxHashMap<u32, u64>,
    /// The failure of the gate that held each event or queue, by its address.
    failures: FxHashMap<u64, Rc<Sentence>>,
}

#[derive(Clone, Default)]
struct Queue {
    /// What holds any of the queue's commands.
    of_any: Holders,
    /// What holds every later command: the queue's order, or a barrier.
    of_later: Holders,
}

impl Gates {
    /// Notes a call that is about to reach the driver. `list` has the addresses of its events.
    pub fn begin_call(&mut self, thread: u32, waits: Waits, list: &[u8]) {
        let events =
            list.as_chunks().0.iter().filter_map(|it| self.events.get(&u64::from_ne_bytes(*it)));
        let waits_for_all = match Function::ALL.get(waits.function as usize) {
            Some(Function::clEnqueueWaitForEvents) => false,
            Some(function) if is_barrier(*function) || function.name().contains("Marker") => {
                list.is_empty()
            }
            function => function == Some(&Function::clFinish),
        };
        let queue = self
            .queues
            .get(&waits.queue)
            .map(|it| if waits_for_all { &it.of_any } else { &it.of_later });
        self.calls.insert(thread, (waits, still_unset(events.chain(queue), &self.unset)));
    }

    #[inline]
    pub fn end_call(&mut self, thread: u32, function: Function, site: u32, has_succeeded: bool) {
        if function == Function::clCreateUserEvent && has_succeeded {
            self.made += 1;
            self.unset.insert(self.made, site_id(site));
            self.new_events.insert(thread, vec![self.made]);
            self.new_gates.insert(thread, self.made);
        } else if !(self.calls.is_empty() && self.new_events.is_empty()) {
            self.new_events.remove(&thread);
            // A call from a callback ends inside another call.
            let is_meant =
                self.calls.get(&thread).is_some_and(|(it, _)| it.function == function as u32);
            let call = is_meant.then(|| self.calls.remove(&thread)).flatten();
            if let Some((waits, holders)) = call.filter(|_| has_succeeded && function.is_enqueue())
            {
                self.hold_queue(waits, is_barrier(function), &holders);
                self.new_events.insert(thread, holders);
            }
        }
    }

    fn hold_queue(&mut self, waits: Waits, is_barrier: bool, holders: &Holders) {
        let Queue { of_any, of_later } = self.queues.entry(waits.queue).or_default();
        *of_any = still_unset([&*of_any, holders], &self.unset);
        if waits.is_in_order != 0 || is_barrier {
            of_later.clone_from(holders);
        }
    }

    /// Notes a new event or queue, which may have the address of an earlier one.
    #[inline]
    pub fn add_object(&mut self, thread: u32, address: u64) {
        if !self.failures.is_empty() {
            self.failures.remove(&address);
        }
        if !self.unset.is_empty() {
            self.queues.remove(&address);
            match self.new_gates.remove(&thread) {
                Some(gate) => self.addresses.insert(address, gate),
                None => self.addresses.remove(&address),
            };
            match self.new_events.remove(&thread).filter(|holders| !holders.is_empty()) {
                Some(holders) => self.events.insert(address, holders),
                None => self.events.remove(&address),
            };
        }
    }

    pub fn set(&mut self, GateSet { event, status, site }: GateSet) {
        let Some(gate) = self.addresses.remove(&event) else { return };
        let Some(made) = self.unset.remove(&gate) else { return };
        if status < 0 {
            let failure = Sentence::from("the user event that was made").at(made);
            let failure =
                Rc::new(failure.then(format!(" was given the error {status}")).at(site_id(site)));
            let queues = self.queues.iter().map(|(address, queue)| (address, &queue.of_later));
            for (address, _) in self.events.iter().chain(queues).filter(|it| it.1.contains(&gate)) {
                self.failures.insert(*address, Rc::clone(&failure));
            }
        }
        if self.unset.is_empty() {
            (self.events, self.queues) = Default::default();
        }
    }

    /// The failed gate that a call has waited for, through one of its events or else through its queue.
    pub fn failure_behind(&self, call: &Facts) -> Option<Sentence> {
        let events = ["events.items", "wait_list.items"].into_iter().filter_map(|it| call.list(it));
        let mut awaited = events.flatten().chain(call.number("queue"));
        awaited.find_map(|address| self.failures.get(&address)).map(|it| Sentence::clone(it))
    }

    /// The unset gates that hold the call which `thread` is in.
    pub fn holding(&self, thread: u32) -> Option<Sentence> {
        let holders = self.calls.get(&thread)?.1.iter().filter_map(|gate| self.unset.get(gate));
        let mut sites = Vec::from_iter(holders.copied());
        sites.dedup();
        let gates = sites.iter().map(|site| ("a user event that was made".to_owned(), *site));
        (!sites.is_empty())
            .then(|| Sentence::from("it waited for ").listing(gates).then(" and never set"))
    }
}

fn is_barrier(function: Function) -> bool {
    use Function::*;
    matches!(function, clEnqueueBarrier | clEnqueueBarrierWithWaitList | clEnqueueWaitForEvents)
}

fn still_unset<'a>(
    lists: impl IntoIterator<Item = &'a Holders>,
    unset: &BTreeMap<u64, Option<SiteId>>,
) -> Holders {
    let mut holders =
        Vec::from_iter(lists.into_iter().flatten().copied().filter(|it| unset.contains_key(it)));
    holders.sort_unstable();
    holders.dedup();
    if holders.len() > MOST_HOLDERS {
        holders.drain(MOST_HOLDERS / 2..holders.len() - MOST_HOLDERS / 2);
    }
    holders
}
