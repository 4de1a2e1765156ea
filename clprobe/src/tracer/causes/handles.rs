//! The rules about objects, events and programs, which hold for many functions.

use cl_runtime::Status;
use clprobe_layer::protocol::{Function, ObjectKind};

use super::refusal::Refusal;
use super::sentence::Sentence;
use crate::tracer::objects::{Fate, kind_name};

/// For each status that says "not a valid object", the arguments that it can mean and their kinds.
const OBJECTS: [(Status, &[&str], &[ObjectKind]); 7] = {
    use ObjectKind::*;
    [
        (
            Status::INVALID_MEM_OBJECT,
            &["buffer", "image", "memory", "from", "to", "object"],
            &[Buffer, Image, Pipe],
        ),
        (Status::INVALID_KERNEL, &["kernel", "object"], &[Kernel]),
        (Status::INVALID_PROGRAM, &["program", "object"], &[Program]),
        (Status::INVALID_COMMAND_QUEUE, &["queue", "object"], &[Queue]),
        (Status::INVALID_CONTEXT, &["context", "object"], &[Context]),
        (Status::INVALID_EVENT, &["event", "object"], &[Event]),
        (Status::INVALID_SAMPLER, &["sampler", "object"], &[Sampler]),
    ]
};

impl Refusal<'_> {
    pub fn broken_general_rule(&self) -> Option<Sentence> {
        let Self { function, status, facts, .. } = *self;
        self.invalid_argument().or_else(|| self.invalid_event()).or_else(|| {
            Some(Sentence::from(match status {
                Status::INVALID_CONTEXT if function.is_enqueue() => {
                    "the queue belongs to another context than the command's kernel, memory or events".to_owned()
                }
                Status::INVALID_KERNEL_NAME => {
                    let (name, kernels) = (facts.text("name")?, facts.text("program.kernels")?);
                    let kernels = if kernels.is_empty() { "none".to_owned() } else { kernels.replace(';', ", ") };
                    format!("the program has no kernel `{name}`: it has {kernels:.500}")
                }
                Status::INVALID_PROGRAM_EXECUTABLE if function.is_enqueue() => {
                    "its program has not been built for the queue's device".to_owned()
                }
                Status::INVALID_PROGRAM_EXECUTABLE => "the program has not been built, or its build has failed".to_owned(),
                Status::INVALID_BUILD_OPTIONS | Status::INVALID_COMPILER_OPTIONS | Status::INVALID_LINKER_OPTIONS => {
                    format!("the driver does not take the options `{}`", facts.text("options")?)
                }
                Status::INVALID_OPERATION if function == Function::clSetUserEventStatus => {
                    "the user event has been set before".to_owned()
                }
                Status::INVALID_OPERATION if facts.number("program.build").is_some() => {
                    "the program has been built before, and cannot be built again while it has kernels or a build that runs".to_owned()
                }
                Status::PROFILING_INFO_NOT_AVAILABLE => self.why_no_timestamps()?.to_owned(),
                _ => return None,
            }))
        })
    }

    fn why_no_timestamps(&self) -> Option<&'static str> {
        if self.facts.number("event.queue") == Some(0) {
            Some("a user event has no timestamps")
        } else if self.facts.number("queue.lacks_profiling")? == 1 {
            Some("the event's queue was made without CL_QUEUE_PROFILING_ENABLE")
        } else {
            let is_complete = self.facts.number("event.is_complete")? == 1;
            (!is_complete).then_some("the event's command had not ended: wait for the event first")
        }
    }

    fn invalid_argument(&self) -> Option<Sentence> {
        let (_, names, kinds) = OBJECTS.iter().find(|(status, ..)| *status == self.status)?;
        names.iter().find_map(|name| {
            let subject = match *name {
                "from" => "the source".to_owned(),
                "to" => "the destination".to_owned(),
                _ => format!("the {name}"),
            };
            let kinds = match *name {
                "buffer" => &[ObjectKind::Buffer],
                "image" => &[ObjectKind::Image],
                _ => *kinds,
            };
            self.fault_of(self.facts.number(name)?, kinds, subject)
        })
    }

    fn invalid_event(&self) -> Option<Sentence> {
        let list = match self.status {
            Status::INVALID_EVENT_WAIT_LIST => "wait_list",
            Status::INVALID_EVENT | Status::INVALID_VALUE
                if self.function == Function::clWaitForEvents =>
            {
                "events"
            }
            _ => return None,
        };
        let count = self.facts.number("waits").or(self.facts.number("count"))?;
        match (count, self.facts.is_null(list)) {
            (0, _) if list == "events" => Some("the list of events is empty".into()),
            (0, false) => Some("the wait list is not null, though its count is 0".into()),
            (1.., true) => {
                Some(format!("the list of events is null, though its count is {count}").into())
            }
            _ => {
                (0..).zip(self.facts.list(&format!("{list}.items"))?).find_map(|(index, event)| {
                    self.fault_of(event, &[ObjectKind::Event], format!("event {index} of the list"))
                })
            }
        }
    }

    /// Says what is wrong with a handle, unless it is a live object of one of the `kinds`.
    pub fn fault_of(
        &self,
        address: u64,
        kinds: &[ObjectKind],
        subject: String,
    ) -> Option<Sentence> {
        let (subject, wanted) = (Sentence::from(subject), kind_name(*kinds.first()?));
        match self.objects.fate_of(address) {
            _ if address == 0 => Some(subject.then(" is null")),
            Fate::Alive(kind, _) if kinds.contains(&kind) => None,
            Fate::Alive(kind, site) => Some(
                subject
                    .then(format!(" is no {wanted}, but the {} that was made", kind_name(kind)))
                    .at(site),
            ),
            Fate::Released(site) => {
                Some(subject.then(" has been released since it was made").at(site))
            }
            Fate::Unknown => Some(subject.then(format!(" is no live {wanted}"))),
        }
    }
}
