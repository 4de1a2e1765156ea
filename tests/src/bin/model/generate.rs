//! Random rounds that have no data race, and no wait for a gate that nobody sets.

use fastrand::Rng;

use crate::call::{Call, Command, Ending, Host, Id, LOGS, Part, Round, Setting, Storage, Work};
use crate::sequential::{Effect, Gates, Model, Object};

const MOST_QUEUES: usize = 4;
const MOST_BUFFERS: usize = 3;
const MOST_GATES: usize = 4;

/// The last outlasts several rounds, so that a later command has time to overtake it.
const SPINS: [u32; 9] = [0, 0, 1000, 1000, 30_000, 30_000, 300_000, 300_000, 10_000_000];

pub struct Generator {
    random: Rng,
    next_id: Id,
    threads: usize,
    /// With a single queue, memory is reused while its commands still run.
    most_queues: usize,
    device: Abilities,
}

#[derive(Clone, Copy)]
pub struct Abilities {
    pub has_out_of_order: bool,
    pub has_host_memory: bool,
    pub has_svm: bool,
    /// The longest loop that the device ends well before the watchdog takes it for a hang.
    pub most_spins: u32,
}

impl Generator {
    pub fn new(seed: u64, device: Abilities) -> Self {
        let mut random = Rng::with_seed(seed);
        let most_queues = if random.u8(..4) == 0 { 1 } else { MOST_QUEUES };
        Self { threads: random.usize(2..=4), most_queues, random, next_id: 0, device }
    }

    /// A call for each thread, or for fewer if few are legal.
    pub fn round(&mut self, model: &Model) -> Vec<(Id, Call)> {
        let mut round = Vec::new();
        for _ in 0..100 {
            let Some(call) = self.call(model) else { continue };
            round.push((self.next_id, call));
            if is_legal(model, &round) {
                self.next_id += 1;
            } else {
                round.pop();
            }
            if round.len() == self.threads {
                break;
            }
        }
        round
    }

    /// The next step towards a program that has nothing left, and has seen all of its buffers.
    pub fn closing_round(&mut self, model: &Model) -> Option<[(Id, Call); 1]> {
        let first = |kind| model.objects.iter().find(|it| *it.1 == kind).map(|it| *it.0);
        let is_seen = |buffer| {
            let last = model.sent.iter().rev().find(|it| it.uses(buffer));
            last.is_none_or(|it| {
                it.effect == Effect::Appends
                    && matches!(it.work, Work::Unmap(_))
                    && it.part.iter().all(|it| it.logs.len() == LOGS)
            })
        };
        let call = if let Some(gate) = first(Object::Gate) {
            Call::SetGate(gate, self.setting())
        } else if let Some(command) = first(Object::Command) {
            Call::Wait(command)
        } else if let Some(guard) = first(Object::Guard) {
            Call::Drop(guard)
        } else if let Some(buffer) = first(Object::Buffer) {
            match self.pick(model, is_queue).filter(|_| !is_seen(buffer)) {
                None => Call::Drop(buffer),
                Some(queue) => {
                    let (part, after) = (Some(Part { buffer, logs: 0..LOGS }), Vec::new());
                    Call::Send(Command {
                        queue,
                        work: Work::Map,
                        part,
                        host: Host::Plain,
                        after,
                        ending: Ending::Wait,
                    })
                }
            }
        } else {
            Call::Drop(self.pick(model, is_queue)?)
        };
        self.next_id += 1;
        Some([(self.next_id, call)])
    }

    fn pick(&mut self, model: &Model, is_meant: impl Fn(Object) -> bool) -> Option<Id> {
        let ids = model.objects.iter().filter(|it| is_meant(*it.1)).map(|it| *it.0);
        self.random.choice(Vec::from_iter(ids))
    }

    fn setting(&mut self) -> Setting {
        match self.random.u8(..5) {
            0 => Setting::Fail,
            1 => Setting::Drop,
            _ => Setting::Complete,
        }
    }

    fn call(&mut self, model: &Model) -> Option<Call> {
        let count = |is_meant: fn(Object) -> bool| {
            model.objects.values().filter(|object| is_meant(**object)).count()
        };
        let is_command = |object| object == Object::Command;
        Some(match self.random.u8(..100) {
            0..6 if count(is_queue) < self.most_queues => Call::NewQueue {
                is_in_order: !self.device.has_out_of_order || self.random.u8(..3) > 0,
            },
            6..12 if count(|it| it == Object::Buffer) < MOST_BUFFERS => {
                let host =
                    if self.device.has_host_memory { Storage::Host } else { Storage::Device };
                let kinds =
                    [Storage::Device, Storage::Device, Storage::Uploaded, host, Storage::Svm];
                Call::NewBuffer(
                    *self.random.choice(&kinds[..4 + usize::from(self.device.has_svm)])?,
                )
            }
            12..20 if model.unset.len() < MOST_GATES => Call::NewGate,
            20..27 => Call::SetGate(self.pick(model, |it| it == Object::Gate)?, self.setting()),
            27..31 => Call::Wait(self.pick(model, is_command)?),
            31..33 => Call::Await(self.pick(model, is_command)?),
            33..35 => Call::TimeOut(self.pick(model, is_command)?),
            35..37 => Call::Drop(self.pick(model, |it| it != Object::Gate)?),
            37..45 => Call::Drop(self.pick(model, |it| it == Object::Guard)?),
            45..47 => Call::Finish(self.pick(model, is_queue)?),
            47 => Call::DropUnused,
            48 => Call::BlockClosures,
            49..52 => Call::Drop(self.pick(model, |it| it == Object::Buffer)?),
            52.. => Call::Send(self.command(model)?),
            _ => return None,
        })
    }

    fn command(&mut self, model: &Model) -> Option<Command> {
        let queue = self.pick(model, is_queue)?;
        let work = match self.random.u8(..20) {
            0..7 => Work::Append { spins: self.random.choice(SPINS)?.min(self.device.most_spins) },
            7 => Work::Overwrite,
            8..11 => Work::Read,
            11..14 => Work::Map,
            14..18 => Work::Unmap(self.pick(model, |it| it == Object::Guard)?),
            18 => Work::Marker,
            _ => Work::Barrier,
        };
        let part = match work {
            Work::Marker | Work::Barrier => None,
            Work::Unmap(map) => model.command(map)?.part.clone(),
            _ => {
                let buffer = self.pick(model, |it| it == Object::Buffer)?;
                let logs = self.random.choice([0..LOGS, 0..1, 1..2])?;
                Some(Part {
                    buffer,
                    logs: if model.svm.contains(&buffer) { 0..LOGS } else { logs },
                })
            }
        };
        let is_mapped = part.iter().any(|part| model.is_mapped(part));
        if is_mapped && !matches!(work, Work::Unmap(_)) && self.random.u8(..8) > 0 {
            return None;
        }
        let needs_host = matches!(work, Work::Overwrite | Work::Read | Work::Map);
        let ending = match self.random.u8(..5) {
            0 if !needs_host => Ending::Enqueue,
            0 | 1 => Ending::Wait,
            _ => Ending::Keep,
        };
        let hosts: &[Host] = match (work, ending) {
            (Work::Map, Ending::Wait) => &[Host::Plain, Host::Plain, Host::Replacing],
            (Work::Read | Work::Overwrite, Ending::Wait) => &[Host::Plain, Host::Pinned],
            (Work::Read, _) => &[Host::Plain, Host::Boxed, Host::Pinned],
            (Work::Overwrite, _) => &[Host::Plain, Host::Boxed, Host::Pinned, Host::Shared],
            _ => &[Host::Plain],
        };
        let host = *self.random.choice(hosts)?;

        let mut after = Vec::new();
        for (kind, chance) in [(Object::Gate, 3), (Object::Gate, 12), (Object::Command, 6)] {
            after.extend(
                self.pick(model, |it| it == kind).filter(|_| self.random.u8(..chance) == 0),
            );
        }
        // Maps and unmaps are the runtime's to order, and the rest is the program's.
        let is_ours = |work| !matches!(work, Work::Map | Work::Unmap(_));
        let is_in_order = model.objects[&queue] == Object::Queue { is_in_order: true };
        for earlier in model.sent.iter().filter(|it| is_ours(work) && is_ours(it.work)) {
            let conflicts = earlier.part.iter().zip(&part).any(|(a, b)| a.overlaps(b));
            let is_implied = is_in_order && earlier.queue == Some(queue);
            if conflicts && !is_implied && !earlier.has_ended && model.runs(earlier) != Some(false)
            {
                after.push(*model.objects.get_key_value(&earlier.id)?.0);
            }
        }
        Some(Command { queue, work, part, host, after, ending })
    }
}

fn is_queue(object: Object) -> bool {
    matches!(object, Object::Queue { .. })
}

fn is_legal(model: &Model, round: &Round) -> bool {
    let (holds, mut set) = (model.holds_in(round), Gates::new());
    for (_, call) in round {
        if let Call::SetGate(gate, _) = call {
            set.insert(*gate);
        }
    }
    let waits_for = |id: &Id, call: &Call| match *call {
        Call::Wait(command) | Call::Await(command) => model.gates_of(|it| it.id == command),
        Call::Send(Command { ending: Ending::Wait, .. }) => holds[id].maybe.clone(),
        Call::Finish(queue) => {
            let is_there = |call: &Call| call.command().is_some_and(|it| it.queue == queue);
            let new = round.iter().filter(|(_, call)| is_there(call));
            let new = new.flat_map(|(id, _)| &holds[id].maybe).copied();
            new.chain(model.gates_of(|it| it.queue == Some(queue))).collect()
        }
        _ => Gates::new(),
    };
    let Some(((_, last), others)) = round.split_last() else { return true };
    round.iter().all(|(id, call)| waits_for(id, call).is_subset(&set))
        && !others.iter().any(|(_, other)| clash(last, other))
}

fn clash(a: &Call, b: &Call) -> bool {
    let races = |command: &&Command| !matches!(command.work, Work::Map | Work::Unmap(_));
    let parts = [a, b].map(|call| call.command().filter(races).and_then(|it| it.part.as_ref()));
    (a.takes().is_some() && a.takes() == b.takes())
        || matches!(parts, [Some(a), Some(b)] if a.overlaps(b))
}
