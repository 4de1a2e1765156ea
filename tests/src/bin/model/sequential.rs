//! The model: what each call may give, on any driver, if the calls ran one after another.
//!
//! It knows nothing of the runtime's graph. For each command it has the gates that are sure to hold
//! it, and those that some driver may let hold it.

use std::collections::{BTreeMap, BTreeSet};

use cl_runtime::Error;

use crate::call::{
    Call, Command, Ending, Host, Id, Log, Part, Reply, Round, Setting, Storage, Work,
};

pub type Gates = BTreeSet<Id>;
pub type Verdict = Result<(), String>;

#[derive(Clone, Debug, Default)]
pub struct Holds {
    /// Through wait lists alone.
    sure: Gates,
    pub maybe: Gates,
}

/// What the program has in its hands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Object {
    Queue {
        is_in_order: bool,
    },
    Buffer,
    Gate,
    /// An event, or a `Pending` with its event.
    Command,
    Guard,
}

/// What a command does to its logs. A map has that of its guard's unmap, and does nothing itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    None,
    Appends,
    Replaces,
}

/// A command that the runtime has taken.
#[derive(Debug)]
pub struct Sent {
    pub id: Id,
    /// The runtime chooses the queue of a dropped guard's unmap.
    pub queue: Option<Id>,
    pub work: Work,
    pub effect: Effect,
    pub part: Option<Part>,
    pub holds: Holds,
    /// The program knows so, from a wait.
    pub has_ended: bool,
    was_seen_to_run: Option<bool>,
}

#[derive(Default)]
pub struct Model {
    pub objects: BTreeMap<Id, Object>,
    /// In an order in which they may have run.
    pub sent: Vec<Sent>,
    /// At the start of the round.
    pub unset: Gates,
    /// By the end of the round.
    failed: Gates,
    mapped: Vec<Part>,
    pub svm: BTreeSet<Id>,
    /// Unused buffers that were dropped, each with the gates that its release may wait for.
    pub dropped: BTreeMap<Id, Gates>,
}

fn check(holds: bool, fault: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(fault()) }
}

impl Sent {
    pub fn uses(&self, buffer: Id) -> bool {
        self.part.as_ref().is_some_and(|part| part.buffer == buffer)
    }
}

impl Model {
    pub fn command(&self, id: Id) -> Option<&Sent> {
        self.sent.iter().find(|sent| sent.id == id)
    }

    pub fn is_mapped(&self, part: &Part) -> bool {
        self.mapped.iter().any(|mapped| mapped.overlaps(part))
    }

    /// `None` where drivers differ.
    pub fn runs(&self, sent: &Sent) -> Option<bool> {
        let Holds { sure, maybe } = &sent.holds;
        match (sure.is_disjoint(&self.failed), maybe.is_disjoint(&self.failed)) {
            (false, _) => Some(false),
            (true, true) => Some(true),
            (true, false) => sent.was_seen_to_run,
        }
    }

    fn may_be_held(&self, sent: &Sent) -> bool {
        !sent.holds.maybe.is_disjoint(&self.unset)
    }

    /// The unset gates that may hold one of these commands.
    pub fn gates_of(&self, is_meant: impl Fn(&Sent) -> bool) -> Gates {
        let gates = self.sent.iter().filter(|it| is_meant(it)).flat_map(|it| &it.holds.maybe);
        gates.filter(|gate| self.unset.contains(gate)).copied().collect()
    }

    /// What holds each command of a round. Any of them may have been enqueued first.
    pub fn holds_in(&self, round: &Round) -> BTreeMap<Id, Holds> {
        let commands = || round.iter().filter_map(|(id, call)| Some((*id, call.command()?)));
        let follows = |command: &Command, queue: Option<Id>, part: &Option<Part>| {
            let buffers = [&command.part, part].map(|part| part.as_ref().map(|part| part.buffer));
            queue == Some(command.queue) || (command.work == Work::Map && buffers[0] == buffers[1])
        };
        let mut all = BTreeMap::<Id, Holds>::new();
        for (id, command) in commands() {
            let mut sure = Gates::from_iter(command.after.iter().copied());
            sure.extend(
                self.sent
                    .iter()
                    .filter(|it| command.after.contains(&it.id))
                    .flat_map(|it| &it.holds.sure),
            );
            let sure = &sure & &self.unset;
            let is_in_front =
                |it: &Sent| command.after.contains(&it.id) || follows(command, it.queue, &it.part);
            all.insert(id, Holds { maybe: &sure | &self.gates_of(is_in_front), sure });
        }
        for (id, command) in round.iter().flat_map(|_| commands()) {
            let in_front = commands().filter(|(_, it)| follows(command, Some(it.queue), &it.part));
            let gates = Vec::from_iter(in_front.flat_map(|(other, _)| &all[&other].maybe).copied());
            all.entry(id).or_default().maybe.extend(gates);
        }
        all
    }

    /// Judges a round's replies, and goes on from them.
    pub fn follow(&mut self, round: &Round, replies: &[Reply]) -> Verdict {
        let (holds, earlier) = (self.holds_in(round), self.sent.len());
        let settings = round.iter().filter_map(|(_, call)| match call {
            Call::SetGate(gate, setting) => Some((*gate, *setting)),
            _ => None,
        });
        self.failed.extend(settings.clone().filter(|it| it.1 != Setting::Complete).map(|it| it.0));
        let may_refuse = BTreeMap::from_iter(
            round
                .iter()
                .filter_map(|(id, it)| Some((*id, self.may_refuse(it.command()?, round, &holds)))),
        );

        // A command that was taken came after the round's unmap of its memory, and before its map.
        let mut calls = Vec::from_iter(round.iter().zip(replies));
        calls.sort_by_key(|((_, call), _)| (call.takes().is_none(), is_map(call)));
        for ((id, call), reply) in calls {
            let verdict = match call {
                Call::Send(command) => self.send(*id, command, &holds[id], may_refuse[id], reply),
                Call::Finish(queue) => {
                    let may_fail = self.may_be_broken(round, &holds, |it, _| it == Some(*queue));
                    self.finish(*queue, earlier, may_fail, reply)
                }
                call => self.follow_other(*id, call, reply),
            };
            verdict.map_err(|fault| format!("call {id}: {fault}"))?;
        }

        for (id, _) in round.iter().filter(|(_, call)| matches!(call, Call::DropUnused)) {
            self.dropped.insert(*id, self.gates_of(|_| true));
        }
        settings.for_each(|(gate, _)| _ = self.unset.remove(&gate));
        let new_gates = round.iter().filter(|(_, call)| matches!(call, Call::NewGate));
        self.unset.extend(new_gates.map(|(id, _)| id));
        Ok(())
    }

    /// Whether one of the commands of some queue or memory may have failed, and one may be held.
    fn may_be_broken(
        &self,
        round: &Round,
        holds: &BTreeMap<Id, Holds>,
        is_meant: impl Fn(Option<Id>, &Option<Part>) -> bool,
    ) -> bool {
        let old = self.sent.iter().filter(|it| is_meant(it.queue, &it.part)).map(|it| &it.holds);
        let new = round.iter().filter_map(|(id, call)| {
            call.command().filter(|it| is_meant(Some(it.queue), &it.part)).map(|_| &holds[id])
        });
        let gates = Gates::from_iter(old.chain(new).flat_map(|it| &it.maybe).copied());
        !gates.is_disjoint(&self.failed) && !gates.is_disjoint(&self.unset)
    }

    /// Whether there is a state that will pass, for which the command may be refused.
    fn may_refuse(&self, command: &Command, round: &Round, holds: &BTreeMap<Id, Holds>) -> bool {
        let queue_is_broken = self.may_be_broken(round, holds, |it, _| it == Some(command.queue));
        let Some(own @ Part { buffer, .. }) = &command.part else { return queue_is_broken };
        if matches!(command.work, Work::Unmap(_)) {
            return queue_is_broken;
        }

        let is_here = |part: &Option<Part>| part.as_ref().is_some_and(|it| it.buffer == *buffer);
        let overlaps = |part: &Option<Part>| part.as_ref().is_some_and(|it| it.overlaps(own));
        let races = |other: &Command| {
            let is_transfer = matches!(other.work, Work::Read | Work::Overwrite);
            let is_blocking = is_transfer && other.ending == Ending::Wait;
            !std::ptr::eq(other, command)
                && overlaps(&other.part)
                && (other.work == Work::Map || (command.work == Work::Map && is_blocking))
        };
        let is_held_unmap = |it: &Sent| matches!(it.work, Work::Unmap(_)) && self.may_be_held(it);
        queue_is_broken
            || self.is_mapped(own)
            || round.iter().filter_map(|(_, call)| call.command()).any(races)
            || self.sent.iter().any(|it| overlaps(&it.part) && is_held_unmap(it))
            || (command.work == Work::Map && self.may_be_broken(round, holds, |_, it| is_here(it)))
    }

    fn send(
        &mut self,
        id: Id,
        command: &Command,
        holds: &Holds,
        may_refuse: bool,
        reply: &Reply,
    ) -> Verdict {
        let Command { queue, work, ref part, host, ref after, ending } = *command;
        let effect = match work {
            Work::Overwrite => Effect::Replaces,
            Work::Map if host == Host::Replacing => Effect::Replaces,
            Work::Append { .. } | Work::Map => Effect::Appends,
            Work::Unmap(map) => self.command(map).unwrap().effect,
            _ => Effect::None,
        };
        let awaited = Vec::from_iter(after.iter().map(|id| match self.command(*id) {
            Some(sent) => self.runs(sent),
            None => Some(!self.failed.contains(id)),
        }));
        let sent = Sent {
            id,
            queue: Some(queue),
            work,
            effect,
            part: part.clone(),
            holds: holds.clone(),
            has_ended: false,
            was_seen_to_run: None,
        };
        let may_fail_in_wait = ending == Ending::Wait && self.runs(&sent) != Some(true);
        let is_taken = match reply {
            Ok(_) => true,
            Err(error) if error.is_transient() && may_refuse => false,
            Err(Error::CommandFailed { .. }) if may_fail_in_wait => true,
            Err(Error::CommandFailed { .. }) if awaited.iter().any(|it| *it != Some(true)) => false,
            Err(error) => return Err(format!("nothing explains the error: {error}")),
        };
        match (work, part) {
            (Work::Unmap(map), _) if !is_taken => self.drop_result(id, map),
            (Work::Unmap(map), Some(part)) => {
                self.objects.remove(&map);
                self.mapped.retain(|mapped| !mapped.overlaps(part));
            }
            (_, Some(part)) if reply.is_ok() => {
                check(!self.is_mapped(part), || "it was taken while its memory is mapped".into())?;
                self.mapped.extend((work == Work::Map).then(|| part.clone()));
            }
            _ => {}
        }
        if !is_taken {
            return Ok(());
        }
        let is_behind_failure = awaited.contains(&Some(false)) && self.runs(&sent) == Some(true);
        check(!is_behind_failure, || "it was taken behind an event that had failed".into())?;
        self.sent.push(sent);
        match ending {
            Ending::Enqueue => {}
            Ending::Keep => _ = self.objects.insert(id, Object::Command),
            Ending::Wait => self.see_end(id, reply)?,
        }
        Ok(())
    }

    fn finish(&mut self, queue: Id, earlier: usize, may_fail: bool, reply: &Reply) -> Verdict {
        match reply {
            Ok(_) => {}
            Err(Error::CommandFailed { .. }) if may_fail => {}
            Err(error) => return Err(format!("nothing explains the error: {error}")),
        }
        let finished = self.sent[..earlier].iter_mut().filter(|it| it.queue == Some(queue));
        finished.for_each(|sent| sent.has_ended = true);
        Ok(())
    }

    fn follow_other(&mut self, id: Id, call: &Call, reply: &Reply) -> Verdict {
        match *call {
            Call::NewQueue { is_in_order } => {
                _ = self.objects.insert(id, Object::Queue { is_in_order })
            }
            Call::NewBuffer(storage) => {
                self.objects.insert(id, Object::Buffer);
                self.svm.extend((storage == Storage::Svm).then_some(id));
            }
            Call::NewGate => _ = self.objects.insert(id, Object::Gate),
            Call::SetGate(gate, _) => _ = self.objects.remove(&gate),
            Call::Drop(object) | Call::TimeOut(object) => self.drop_result(id, object),
            Call::Wait(command) | Call::Await(command) => {
                if reply.is_err() {
                    self.drop_result(id, command);
                }
                self.objects.remove(&command);
                return self.see_end(command, reply);
            }
            _ => {}
        }
        reply.as_ref().map(drop).map_err(|error| format!("it cannot fail: {error}"))
    }

    /// To drop what a map gave is to unmap.
    fn drop_result(&mut self, call: Id, object: Id) {
        let was_guard = self.objects.remove(&object) == Some(Object::Guard);
        let Some(map) = self.command(object).filter(|it| it.work == Work::Map) else { return };
        // Only a guard lets the host write, and its writes are never lost.
        let (effect, holds) = match was_guard {
            true => (map.effect, Holds::default()),
            false => (Effect::None, map.holds.clone()),
        };
        let part = map.part.clone();
        self.mapped.retain(|mapped| !part.iter().any(|part| mapped.overlaps(part)));
        self.sent.push(Sent {
            id: call,
            queue: None,
            work: Work::Unmap(object),
            effect,
            part,
            holds,
            has_ended: false,
            was_seen_to_run: None,
        });
    }

    fn see_end(&mut self, id: Id, reply: &Reply) -> Verdict {
        let position = self.sent.iter().position(|sent| sent.id == id).unwrap();
        let has_run = match reply {
            Ok(_) => true,
            Err(Error::CommandFailed { .. }) => false,
            Err(error) => return Err(format!("nothing explains the error: {error}")),
        };
        let runs = self.runs(&self.sent[position]);
        check(runs != Some(!has_run), || format!("command {id} ran: {has_run}, not {runs:?}"))?;
        let sent = &mut self.sent[position];
        (sent.has_ended, sent.was_seen_to_run) = (true, Some(has_run));
        let (Ok(seen), Some(part)) = (reply, sent.part.clone()) else { return Ok(()) };
        if sent.work == Work::Map {
            self.objects.insert(id, Object::Guard);
        }
        for (log, seen) in part.logs.clone().zip(seen) {
            let expected = self.log(Part { logs: log..log + 1, ..part }, position, seen);
            check(*seen == expected, || format!("log {log} is {seen:?}, not {expected:?}"))?;
        }
        let earlier = self.sent[..position].iter_mut();
        earlier.for_each(|it| {
            it.has_ended |= it
                .part
                .as_ref()
                .is_some_and(|it| it.overlaps(&part) && it.logs.len() <= part.logs.len())
        });
        Ok(())
    }

    /// One log after the first `count` commands. `seen` decides only where drivers differ.
    fn log(&self, log: Part, count: usize, seen: &Log) -> Log {
        let mut expected = Log::new();
        for sent in &self.sent[..count] {
            let runs = match (sent.work, self.runs(sent)) {
                // If its unmap fails, the host's writes may arrive or not.
                (Work::Unmap(_), Some(false)) | (_, None) => seen.contains(&sent.id),
                (_, Some(runs)) => runs,
            };
            match sent.effect {
                _ if !runs || sent.work == Work::Map => {}
                _ if !sent.part.as_ref().is_some_and(|it| it.overlaps(&log)) => {}
                Effect::Appends => expected.push(sent.id),
                Effect::Replaces => expected = vec![sent.id],
                Effect::None => {}
            }
        }
        expected
    }
}

fn is_map(call: &Call) -> bool {
    call.command().is_some_and(|command| command.work == Work::Map)
}
