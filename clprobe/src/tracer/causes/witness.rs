//! Watches one process's records, so that it can explain a failure or an interrupted call when one comes.

use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;

use cl_runtime::Status;
use clprobe_layer::protocol::capture::plain_name;
use clprobe_layer::protocol::records::{Record, Running};
use clprobe_layer::protocol::{Function, ObjectKind, Role, ThreadSlot};
use rustc_hash::FxHashMap;

use super::crash::Crash;
use super::facts::Facts;
use super::gates::Gates;
use super::kernels::Kernels;
use super::launches::{Launches, RunningCommand};
use super::parameters::{Parameter, Sources, Takes};
use super::refusal::Refusal;
use super::sentence::Sentence;
use crate::tracer::objects::Objects;
use crate::tracer::reader::Texts;
use crate::tracer::segment::Segment;
use crate::tracer::sites::site_id;

/// How drivers say that an earlier command has failed. NVIDIA has the last two for a kernel's stray access.
const LATE: [Status; 5] = [
    Status::OUT_OF_RESOURCES,
    Status::EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
    Status::DEVICE_NOT_AVAILABLE,
    Status::INVALID_COMMAND_QUEUE,
    Status::new(-9999),
];

#[derive(Clone)]
pub struct Witness {
    segment: Rc<Segment>,
    crash: Crash,
    gates: Gates,
    kernels: Kernels,
    launches: Launches,
    /// The facts of each thread's next call.
    refusals: FxHashMap<u32, Facts>,
}

/// What other parts of the tracer know.
pub struct Surroundings<'a> {
    pub objects: &'a Objects,
    pub sources: &'a mut Sources,
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Explanation {
    pub kernel: Option<String>,
    pub cause: Option<Sentence>,
}

impl Witness {
    pub fn new(segment: Rc<Segment>) -> Self {
        let (crash, gates, kernels, launches, refusals) = Default::default();
        Self { segment, crash, gates, kernels, launches, refusals }
    }

    #[inline]
    pub fn observe(&mut self, thread: u32, record: &Record, texts: Option<&Texts>) {
        match *record {
            Record::Call(call) => {
                let Some(&function) = Function::ALL.get(usize::from(call.function)) else { return };
                self.crash.add_call(&self.segment, thread, call.began);
                self.gates.end_call(thread, function, call.site, call.status == 0);
                self.launches.add_call(thread, function, call);
            }
            Record::Command(command) => self.launches.add_ended(thread, command),
            Record::Running(command) => self.launches.add_running(command),
            Record::Created(made) if made.kind == ObjectKind::Kernel as u16 => {
                self.kernels.add(made)
            }
            Record::Created(made) => self.gates.add_object(thread, made.object),
            Record::ArgumentSet(argument) => self.kernels.set(argument),
            Record::Waits(waits) => {
                self.gates.begin_call(thread, waits, texts.map_or(&[], |it| &it[0]))
            }
            Record::GateSet(gate) => self.gates.set(gate),
            Record::Refusal(_) => {
                self.refusals.extend(texts.map(|texts| (thread, Facts::read(texts))))
            }
            _ => {}
        }
    }

    /// Explains the call of `thread` that has just failed.
    pub fn explain(
        &mut self,
        thread: u32,
        function: Function,
        status: Status,
        around: Surroundings<'_>,
    ) -> Explanation {
        let Some(facts) = &self.refusals.remove(&thread) else { return Explanation::default() };
        let (kernel, count) =
            (facts.text("kernel.name").map(plain_name), facts.number("kernel.count"));
        let declared = kernel
            .zip(facts.number("kernel.build"))
            .and_then(|(kernel, build)| around.sources.parameters(build, kernel));
        let parameters = &best_parameters(declared.as_deref(), facts);
        let unset = facts
            .number("kernel")
            .zip(count)
            .and_then(|(kernel, count)| self.kernels.unset(kernel, count));
        let refusal =
            Refusal { function, status, facts, objects: around.objects, parameters, unset };
        let broken = refusal
            .broken_kernel_rule()
            .or_else(|| refusal.broken_memory_rule().map(Sentence::from));
        let cause = broken
            .or_else(|| refusal.broken_general_rule())
            .or_else(|| self.late_failure(status, facts));
        let cause = match kernel {
            Some(kernel) => Some(cause.unwrap_or("the driver has refused it".into()).about(kernel)),
            None => cause,
        };
        Explanation { kernel: kernel.map(String::from), cause }
    }

    fn late_failure(&self, status: Status, facts: &Facts) -> Option<Sentence> {
        let failed_gate = self
            .gates
            .failure_behind(facts)
            .filter(|_| status == Status::EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        let suspects = LATE.contains(&status).then(|| self.launches.suspects())?;
        let launches =
            suspects.iter().map(|(row, site)| (format!("`{}`", self.name_of(*row)), *site));
        let start = "an earlier command may have failed. These were launched since the last successful wait: ";
        failed_gate.or((!suspects.is_empty()).then(|| Sentence::from(start).listing(launches)))
    }

    /// Says what the call of `function` that this slot's thread is in was waiting for.
    pub fn explain_wait(&self, function: Function, slot: &ThreadSlot) -> Option<Sentence> {
        if function.role() == Role::Launch {
            return Some(
                format!(
                    "it was launching `{}`",
                    self.name_of(slot.row.load(Relaxed).checked_sub(1)?)
                )
                .into(),
            );
        }
        (function.role() == Role::Wait || function.is_enqueue()).then_some(())?;
        self.gates.holding(slot.thread.load(Relaxed)).or_else(|| {
            let awaited = slot.awaited.load(Relaxed);
            let own = Vec::from_iter(
                self.launches.running().filter(|it| [it.queue, it.event].contains(&awaited)),
            );
            let (start, running) = match own.is_empty() {
                true => ("it waited during ", Vec::from_iter(self.launches.running())),
                false => ("it waited for ", own),
            };
            let named = |it: &&Running| {
                (format!("`{}`, which was enqueued", self.name_of(it.row)), site_id(it.site))
            };
            (!running.is_empty()).then(|| Sentence::from(start).listing(running.iter().map(named)))
        })
    }

    /// The signal of a crash after which the process has shown no sign of life.
    pub fn last_signal(&self) -> Option<i32> {
        self.crash.signal(&self.segment)
    }

    pub fn running(&self) -> Vec<RunningCommand> {
        let command = |row, site| RunningCommand { name: self.name_of(row), site: site_id(site) };
        // Some devices run a kernel inside the call that launches it.
        let faulting = self.segment.faulting_thread.load(Relaxed);
        let inside_call = self
            .segment
            .threads
            .iter()
            .find(|it| faulting != 0 && it.thread.load(Relaxed) == faulting)
            .and_then(|slot| {
                let (_, site) =
                    slot.current_call().filter(|(function, _)| function.role() == Role::Launch)?;
                Some(command(slot.row.load(Relaxed).checked_sub(1)?, site))
            });
        let seen = Vec::from_iter(self.launches.running().map(|it| command(it.row, it.site)));
        if seen.is_empty() { Vec::from_iter(inside_call) } else { seen }
    }

    fn name_of(&self, row: u32) -> String {
        self.segment
            .rows()
            .get(row as usize)
            .map(|row| self.segment.text(&row.name))
            .unwrap_or_default()
    }
}

/// The source's parameters count only if the driver does not contradict them. Where the source gives
/// only a name, the driver may know the type.
fn best_parameters(declared: Option<&[Parameter]>, facts: &Facts) -> Vec<Parameter> {
    let agrees = |declared: &&[Parameter]| {
        Some(declared.len() as u64) == facts.number("kernel.count")
            && declared.iter().zip(&facts.parameters).all(|(ours, (_, name))| ours.name == *name)
    };
    let told = |(type_name, name): &(String, String)| Parameter {
        name: name.clone(),
        declaration: format!("{type_name} {name}").trim().to_owned(),
        takes: Takes::Unknown,
    };
    let Some(declared) = declared.filter(agrees) else {
        return facts.parameters.iter().map(told).collect();
    };
    let better = |(index, ours): (usize, &Parameter)| {
        let theirs = facts.parameters.get(index).filter(|_| ours.takes == Takes::Unknown);
        theirs.map_or_else(|| ours.clone(), told)
    };
    declared.iter().enumerate().map(better).collect()
}
