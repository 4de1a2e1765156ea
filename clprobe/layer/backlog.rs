//! The commands of one thread and queue that have not been seen to end.

use std::collections::{BTreeMap, VecDeque};

use crate::driver::Handle;
use crate::ending::{CommandEvent, Outcome};
use crate::event::HeldEvent;
use crate::protocol::records::Command;

/// A collection may ask about this many commands that no one waited for, on average.
const QUESTIONS_PER_COLLECTION: usize = 64;

#[derive(Clone, Copy)]
pub struct Pending {
    pub event: HeldEvent,
    pub is_in_order: bool,
    pub record: Command,
}

/// Which commands of out-of-order queues a collection asks about.
#[derive(Clone, Copy)]
pub enum Search<'a> {
    All,
    /// Those of these events and the oldest, and the rest as often as keeps the cost linear.
    Awaited(&'a [Handle]),
}

#[derive(Default)]
pub struct Backlog {
    in_order: VecDeque<Pending>,
    /// By their numbers, which count up.
    out_of_order: BTreeMap<u64, Pending>,
    numbers: BTreeMap<Handle, u64>,
    last_number: u64,
    /// The questions that have been saved up for a search of all.
    allowance: usize,
}

impl Backlog {
    /// For commands that are all in order, or all out of order.
    pub fn extend(&mut self, commands: &[Pending]) {
        if commands.first().is_some_and(|first| first.is_in_order) {
            return self.in_order.extend(commands);
        }
        for pending in commands {
            self.last_number += 1;
            self.out_of_order.insert(self.last_number, *pending);
            self.numbers.insert(pending.event.handle, self.last_number);
        }
        self.allowance += commands.len();
    }

    pub fn is_empty(&self) -> bool {
        self.in_order.is_empty() && self.out_of_order.is_empty()
    }

    pub fn holds(&self, event: Handle) -> bool {
        self.numbers.contains_key(&event) || self.in_order.iter().any(|it| it.event.handle == event)
    }

    /// Removes the commands that it finds ended, and gives each to `take`.
    pub fn search(&mut self, search: Search<'_>, mut take: impl FnMut(&Pending, Outcome)) {
        self.search_in_order(&mut take);
        let mut take_if_ended = |pending: &Pending| {
            pending.event.outcome().map(|outcome| take(pending, outcome)).is_some()
        };
        self.allowance += QUESTIONS_PER_COLLECTION;
        match search {
            Search::Awaited(events) if self.allowance < self.out_of_order.len() => {
                // After `clFinish`, the oldest are all there is.
                while let Some((&oldest, _)) = self.out_of_order.first_key_value()
                    && self.remove_if(oldest, &mut take_if_ended)
                {}
                for event in events {
                    let number = self.numbers.get(event).copied();
                    number.inspect(|number| _ = self.remove_if(*number, &mut take_if_ended));
                }
            }
            _ => {
                self.out_of_order.retain(|_, pending| {
                    let is_taken = take_if_ended(pending);
                    if is_taken {
                        self.numbers.remove(&pending.event.handle);
                    }
                    !is_taken
                });
                self.allowance = 0;
            }
        }
    }

    fn search_in_order(&mut self, take: &mut impl FnMut(&Pending, Outcome)) {
        let have_all_ended = self.in_order.back().is_some_and(|last| last.event.is_complete());
        while let Some(oldest) = self.in_order.front() {
            let outcome = match have_all_ended.then(|| oldest.event.stamps()).flatten() {
                Some(stamps) if stamps.show_a_run() => Some(Outcome::Complete(stamps)),
                // rusticl completes the last command of a batch first, and the others some time after.
                stamps => oldest.event.outcome().or(stamps.map(Outcome::Complete)),
            };
            let Some(outcome) = outcome else { return };
            take(oldest, outcome);
            self.in_order.pop_front();
        }
    }

    fn remove_if(&mut self, number: u64, is_taken: impl FnOnce(&Pending) -> bool) -> bool {
        let Some(ended) = self.out_of_order.get(&number).filter(|it| is_taken(it)) else {
            return false;
        };
        self.numbers.remove(&ended.event.handle);
        self.out_of_order.remove(&number);
        true
    }
}
