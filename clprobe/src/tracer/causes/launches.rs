//! The commands that are running, and the launches that no successful wait has covered yet.

use std::collections::BTreeMap;

use cl_profile::ledger::SiteId;
use clprobe_layer::protocol::records::{Call, Command, Running, call, outcome};
use clprobe_layer::protocol::{Function, HostNs, Role};
use rustc_hash::FxHashMap;

use crate::tracer::sites::site_id;

/// A command that was running when its process was last seen.
#[derive(Clone)]
pub struct RunningCommand {
    pub name: String,
    pub site: Option<SiteId>,
}

#[derive(Clone, Default)]
pub struct Launches {
    /// By the start of the enqueuing call, and its thread.
    running: BTreeMap<(HostNs, u32), Running>,
    /// When the latest launch of each kind was enqueued.
    latest: FxHashMap<Launch, HostNs>,
    /// By the queue's number.
    queues: FxHashMap<u16, Progress>,
    /// The thread whose last call was a successful wait, and whether that was for a whole queue. Before the
    /// thread goes on, it records the commands that the wait has covered.
    waiter: Option<(u32, bool)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Launch {
    row: u16,
    site: u32,
    queue: u16,
    is_in_order: bool,
}

/// How far a queue has come, as the times at which commands were enqueued. After a kernel has crashed, NVIDIA
/// calls every command complete. So a command is cleared only once a wait has succeeded too.
#[derive(Clone, Copy, Default)]
struct Progress {
    complete: HostNs,
    /// The latest complete command at a successful wait of any kind, and at a successful `clFinish`.
    cleared: [HostNs; 2],
}

impl Launches {
    #[inline]
    pub fn add_call(&mut self, thread: u32, function: Function, record: Call) {
        self.waiter.take_if(|(waiter, _)| *waiter == thread);
        let has = |flag| record.flags & flag != 0;
        if record.status != 0 {
            return;
        }
        if function.role() == Role::Launch && has(call::HAS_ROW) {
            let Call { row, site, queue, began, .. } = record;
            self.latest
                .insert(Launch { row, site, queue, is_in_order: has(call::IS_IN_ORDER) }, began);
        } else if function.role() == Role::Wait || has(call::IS_BLOCKING) {
            let is_whole = function == Function::clFinish;
            self.waiter = Some((thread, is_whole));
            self.latest.retain(|launch, began| {
                let queue = self.queues.entry(launch.queue).or_default();
                queue.clear(is_whole);
                !queue.has_cleared(launch, *began)
            });
        }
    }

    #[inline]
    pub fn add_ended(&mut self, thread: u32, command: Command) {
        self.running.remove(&(command.began, command.thread));
        if command.outcome != outcome::FAILED {
            let queue = self.queues.entry(command.queue as u16).or_default();
            queue.complete = queue.complete.max(command.began);
            if let Some((_, is_whole)) = self.waiter.filter(|(waiter, _)| *waiter == thread) {
                queue.clear(is_whole);
            }
        }
    }

    pub fn add_running(&mut self, command: Running) {
        self.running.insert((command.began, command.thread), command);
    }

    /// A command can wait only for earlier ones, so the earliest of all is sure to be running.
    pub fn running(&self) -> impl Iterator<Item = &Running> {
        let commands = self.running.values().enumerate();
        commands.filter(|(index, it)| *index == 0 || it.may_wait == 0).map(|(_, it)| it)
    }

    /// The row and the site of each kind of launch that may have failed, the earliest first.
    pub fn suspects(&self) -> Vec<(u32, Option<SiteId>)> {
        let is_cleared = |launch: &Launch, began| {
            self.queues.get(&launch.queue).is_some_and(|it| it.has_cleared(launch, began))
        };
        let mut suspects =
            Vec::from_iter(self.latest.iter().filter(|(it, began)| !is_cleared(it, **began)));
        suspects.sort_by_key(|(_, began)| **began);
        suspects.into_iter().map(|(launch, _)| (launch.row.into(), site_id(launch.site))).collect()
    }
}

impl Progress {
    fn clear(&mut self, is_whole: bool) {
        self.cleared = [self.complete, if is_whole { self.complete } else { self.cleared[1] }];
    }

    /// Out of order, a later command's end says nothing of an earlier one.
    fn has_cleared(&self, launch: &Launch, began: HostNs) -> bool {
        began <= self.cleared[usize::from(!launch.is_in_order)]
    }
}
