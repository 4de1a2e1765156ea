//! Which commands of a queue have ended.

use std::collections::{BTreeMap, VecDeque};

use super::ending::{CommandEvent, Outcome};

/// [`Backlog::take_awaited`] may ask about this many commands that no one waited for, on average.
const QUESTIONS_PER_WAIT: usize = 64;

/// The commands of one queue that have not been seen to end, each as its event and a record of yours.
///
/// Each `take_` method removes the commands that it finds ended, and shows each of them to `take`.
/// None of them waits for a command. They differ in which events they ask.
///
/// ```
/// use cl_profile::collect::{Backlog, CommandEvent, Stamp};
///
/// /// Stands in for a `cl_event`. The status 0 is `CL_COMPLETE`, and 1 is `CL_RUNNING`.
/// struct Event { address: usize, status: i32 }
///
/// impl CommandEvent for Event {
///     fn address(&self) -> usize { self.address }
///     fn raw_status(&self) -> Option<i32> { Some(self.status) }
///     fn stamp(&self, _: Stamp) -> Option<u64> { Some(5_000) }
///     fn wait_once(&self) -> Option<()> { Some(()) }
/// }
///
/// let mut backlog = Backlog::default();
/// backlog.commands.push_back((Event { address: 8, status: 0 }, "upload"));
/// backlog.commands.push_back((Event { address: 16, status: 1 }, "blur"));
/// let mut ended = Vec::new();
/// backlog.take_all(|_event, name, _outcome| ended.push(*name));
/// assert_eq!(ended, ["upload"]);
/// ```
#[derive(Debug)]
pub struct Backlog<E, R> {
    /// The commands, oldest first. Add each new command at the back.
    pub commands: VecDeque<(E, R)>,
    /// The commands that outlasted a call of `take_awaited`, by numbers that count up.
    indexed: BTreeMap<u64, (E, R)>,
    /// The number of each indexed command, by the address of its event.
    numbers: BTreeMap<usize, u64>,
    /// The questions that `take_awaited` has saved up for asking every event.
    allowance: usize,
}

impl<E, R> Default for Backlog<E, R> {
    fn default() -> Self {
        let (commands, indexed, numbers, allowance) = Default::default();
        Self { commands, indexed, numbers, allowance }
    }
}

impl<E: CommandEvent, R> Backlog<E, R> {
    /// Whether every command has been taken.
    pub fn is_empty(&self) -> bool {
        self.commands.is_empty() && self.indexed.is_empty()
    }

    /// The commands that have not been taken, the oldest first.
    pub fn oldest(&self) -> impl Iterator<Item = &(E, R)> {
        self.indexed.values().chain(&self.commands)
    }

    /// Whether the event at this address is that of a command in the backlog.
    pub fn holds(&self, address: usize) -> bool {
        self.numbers.contains_key(&address)
            || self.commands.iter().any(|(event, _)| event.address() == address)
    }

    /// Asks every event, so the commands may end in any order.
    pub fn take_all(&mut self, mut take: impl FnMut(&E, &R, Outcome)) {
        self.indexed.retain(|_, command| {
            let is_taken = take_if_ended(command, &mut take);
            if is_taken {
                self.numbers.remove(&command.0.address());
            }
            !is_taken
        });
        self.commands.retain(|command| !take_if_ended(command, &mut take));
        self.allowance = 0;
    }

    /// For an in-order queue: goes through the oldest `count` commands, and stops at the first that has
    /// not ended. If the last of them is complete, the others are asked only for their timestamps.
    pub fn take_in_order(&mut self, count: usize, mut take: impl FnMut(&E, &R, Outcome)) {
        let oldest = self.commands.iter().take(count);
        let have_all_ended = oldest.clone().next_back().is_some_and(|(last, _)| last.is_complete());
        let taken = oldest.map_while(|(event, record)| {
            let outcome = match have_all_ended.then(|| event.stamps()).flatten() {
                Some(stamps) if stamps.show_a_run() => Outcome::Complete(stamps),
                // rusticl completes the last command of a batch first, and the others some time after.
                stamps => event.outcome().or(stamps.map(Outcome::Complete))?,
            };
            take(event, record, outcome);
            Some(())
        });
        let taken = taken.count();
        self.commands.drain(..taken);
    }

    /// For an out-of-order queue after a wait: asks the events at the `awaited` addresses, and the
    /// oldest. The rest are asked only as often as keeps the cost of all waits linear in the commands.
    ///
    /// The commands that are left move from [`commands`](Self::commands) to an index, where only this
    /// method and [`take_all`](Self::take_all) find them.
    pub fn take_awaited(&mut self, awaited: &[usize], mut take: impl FnMut(&E, &R, Outcome)) {
        self.allowance += QUESTIONS_PER_WAIT + self.commands.len();
        if self.allowance >= self.indexed.len() + self.commands.len() {
            self.take_all(take);
            return self.index_commands();
        }
        self.index_commands();
        // After `clFinish`, the oldest commands are all there is.
        while let Some((&oldest, _)) = self.indexed.first_key_value()
            && self.take_indexed(oldest, &mut take)
        {}
        for address in awaited {
            if let Some(&number) = self.numbers.get(address) {
                self.take_indexed(number, &mut take);
            }
        }
    }

    fn index_commands(&mut self) {
        let first = self.indexed.last_key_value().map_or(0, |(last, _)| last + 1);
        for (command, number) in self.commands.drain(..).zip(first..) {
            self.numbers.insert(command.0.address(), number);
            self.indexed.insert(number, command);
        }
    }

    /// Says whether the command with this number had ended.
    fn take_indexed(&mut self, number: u64, take: &mut impl FnMut(&E, &R, Outcome)) -> bool {
        let Some((event, _)) = self.indexed.get(&number).filter(|it| take_if_ended(it, take))
        else {
            return false;
        };
        self.numbers.remove(&event.address());
        self.indexed.remove(&number);
        true
    }
}

fn take_if_ended<E: CommandEvent, R>(
    (event, record): &(E, R),
    take: &mut impl FnMut(&E, &R, Outcome),
) -> bool {
    event.outcome().map(|outcome| take(event, record, outcome)).is_some()
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::super::ending::Stamp;
    use super::*;

    const COMPLETE: i32 = 0;
    const RUNNING: i32 = 1;
    const FAILED: i32 = -5;

    /// An event that counts how often its status is asked for.
    struct Event {
        status: Cell<i32>,
        questions: Cell<usize>,
    }

    impl CommandEvent for &Event {
        fn address(&self) -> usize {
            std::ptr::from_ref::<Event>(self).addr()
        }

        fn raw_status(&self) -> Option<i32> {
            self.questions.set(self.questions.get() + 1);
            Some(self.status.get())
        }

        fn stamp(&self, _: Stamp) -> Option<u64> {
            (self.status.get() == COMPLETE).then_some(5000)
        }

        fn wait_once(&self) -> Option<()> {
            panic!("a backlog has waited for a command")
        }
    }

    fn events(statuses: &[i32]) -> Vec<Event> {
        statuses.iter().map(|it| Event { status: Cell::new(*it), questions: 0.into() }).collect()
    }

    fn backlog_of(events: &[Event]) -> Backlog<&Event, usize> {
        Backlog { commands: events.iter().zip(0..).collect(), ..Backlog::default() }
    }

    #[test]
    fn a_complete_last_command_spares_the_status_of_all_but_a_failed_one() {
        let events = events(&[COMPLETE, FAILED, COMPLETE, COMPLETE, COMPLETE]);
        let (mut backlog, mut failed) = (backlog_of(&events), Vec::new());
        backlog.take_in_order(4, |_, _, outcome| failed.push(matches!(outcome, Outcome::Failed)));
        assert_eq!(failed, [false, true, false, false]);
        assert_eq!(Vec::from_iter(events.iter().map(|it| it.questions.get())), [0, 1, 0, 1, 0]);
        assert_eq!(backlog.commands.len(), 1);
    }

    #[test]
    fn only_a_search_of_all_looks_past_a_command_that_is_running() {
        let events = events(&[COMPLETE, RUNNING, FAILED, RUNNING]);
        let (mut backlog, mut taken) = (backlog_of(&events), Vec::new());
        backlog.take_in_order(usize::MAX, |_, index, _| taken.push(*index));
        assert_eq!(taken, [0]);
        backlog.take_all(|_, index, _| taken.push(*index));
        assert_eq!(taken, [0, 2]);
    }

    #[test]
    fn waits_in_reverse_order_each_find_their_command_at_a_linear_cost() {
        let events = events(&[RUNNING; 2000]);
        let mut backlog = backlog_of(&events);
        for (index, event) in events.iter().enumerate().rev() {
            assert!(backlog.holds(event.address()));
            event.status.set(COMPLETE);
            let mut taken = Vec::new();
            backlog.take_awaited(&[event.address()], |_, index, _| taken.push(*index));
            assert_eq!(taken, [index]);
            assert!(!backlog.holds(event.address()));
        }
        assert!(backlog.is_empty());
        let questions: usize = events.iter().map(|it| it.questions.get()).sum();
        assert!(questions <= (QUESTIONS_PER_WAIT + 3) * events.len(), "{questions} questions");
    }
}
