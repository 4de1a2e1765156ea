//! What happens around every call.

use std::sync::atomic::Ordering::Relaxed;

use clprobe_layer::protocol::capture::Wanted;
use clprobe_layer::protocol::compare::Chosen;
use clprobe_layer::protocol::records::{self, Created, NO_SITE, Released, Retained};
use clprobe_layer::protocol::sanitize::Checks;
use clprobe_layer::protocol::{Function, ObjectKind, Role};

use super::argument::{Argument, Circumstances};
use super::arguments::Arguments;
use super::{gates, refused};
use crate::driver::{self, Handle, SUCCESS};
use crate::objects::objects;
use crate::thread::Thread;
use crate::{set_arguments, system};

pub const USE_HOST_PTR: u64 = 1 << 3;
pub const COPY_HOST_PTR: u64 = 1 << 5;
const SVM_FINE_GRAIN: u64 = 1 << 10;

/// One call, on its way through a handler.
#[derive(Clone)]
pub struct Call {
    /// The calling thread's state, or `None` once the tool has ended.
    pub thread: Option<&'static Thread>,
    /// Whether the call began inside the window.
    pub is_counted: bool,
    /// The call's record, to which a handler adds what it knows of a command.
    pub record: records::Call,
    /// What the call has waited for. Those commands are collected once the call's record is
    /// written.
    pub waited_for: Option<Waited>,
    is_timed: bool,
    target: *mut (),
}

#[derive(Clone, Copy)]
pub enum Waited {
    /// A queue and an event, of which one may be null.
    Queue(Handle, Handle),
    /// A list that lives as long as the call.
    Events(*const [Handle]),
}

impl Call {
    /// The launch to capture, if that is the tool's plan.
    #[inline(always)]
    pub fn wanted(&self) -> Option<&'static Wanted> {
        self.thread?.session.plan.capture.as_ref()
    }

    /// The kernels to compare, if that is the tool's plan.
    #[inline(always)]
    pub fn chosen(&self) -> Option<&'static Chosen> {
        self.thread?.session.plan.compare.as_ref()
    }

    /// The checks to make, if that is the tool's plan.
    #[inline(always)]
    pub fn checks(&self) -> Option<&'static Checks> {
        self.thread?.session.plan.sanitize.as_ref()
    }

    /// Whether the plan needs to know programs' sources and kernels' arguments.
    #[inline(always)]
    pub fn keeps_inventory(&self) -> bool {
        self.thread.is_some_and(|thread| thread.session.keeps_inventory)
    }

    /// Notes the queue or the event that the call may wait for, in case the process ends inside it.
    #[inline(always)]
    pub fn may_wait_for(&self, object: Handle) {
        self.thread.inspect(|thread| thread.slot.awaited.store(object.number(), Relaxed));
    }

    /// Calls the driver. If a handler does so several times, the call's time runs from the start of
    /// the first to the end of the last.
    #[inline(always)]
    pub unsafe fn pass<A: Arguments>(&mut self, arguments: A) -> A::Output {
        self.start_clock();
        // SAFETY: the target is the function that the program meant.
        let output = unsafe { arguments.pass_to(self.target) };
        self.stop_clock();
        output
    }

    #[inline(always)]
    pub fn start_clock(&mut self) {
        if let Some(thread) = self.thread.filter(|_| self.is_timed && self.record.began == 0) {
            self.record.began = system::now();
            thread.slot.since.store(self.record.began, Relaxed);
        }
    }

    #[inline(always)]
    pub fn stop_clock(&mut self) {
        if self.is_timed {
            self.record.returned = system::now();
        }
    }
}

/// The handler of most functions.
#[inline(always)]
pub unsafe fn pass_on<A: Arguments>(arguments: A, call: &mut Call) -> A::Output {
    // SAFETY: the arguments are the program's.
    unsafe { call.pass(arguments) }
}

/// Runs `handler` for one call, and records the call. It is counted before the driver has it,
/// because the driver may never return.
#[inline(always)]
pub unsafe fn around<A: Arguments>(
    mut arguments: A,
    target: *mut (),
    handler: unsafe fn(A, &mut Call) -> A::Output,
) -> A::Output {
    let (function, role) = (A::FUNCTION, A::FUNCTION.role());
    let mut own_status = SUCCESS;
    let depth = (&raw const own_status).addr();
    if let Some(place) = arguments.status_out().filter(|place| place.is_null()) {
        *place = &raw mut own_status;
    }
    let thread = Thread::current();
    let is_counted = thread.is_some_and(|thread| thread.session.is_in_window());
    let is_timed =
        thread.is_some_and(
            |thread| if is_counted { thread.count(function) } else { !function.is_quick() },
        );
    // SAFETY: `depth` is the address of this hook's variable.
    let site = |thread: &Thread| unsafe { thread.site(function, depth) };
    let record = records::Call {
        flags: if is_counted { 0 } else { records::call::IS_OUTSIDE_WINDOW },
        function: function as u8,
        site: thread.filter(|_| !function.is_quick()).map_or(NO_SITE, site),
        ..records::Call::default()
    };
    let mut call = Call { thread, is_counted, record, waited_for: None, is_timed, target };

    let object = Handle::at(arguments.named("object").unwrap_or(0) as usize);
    if matches!(role, Role::Release(_)) && call.keeps_inventory() {
        objects().inventory.released(object);
    }

    // A call from a callback is inside another call, whose place in the slot is restored
    // afterwards.
    let outer = thread.map(|Thread { slot, writer, .. }| {
        if let Role::Release(kind) = role {
            let at = if kind.is_memory() { system::now() } else { 0 };
            writer.write(Released { object: object.number(), at });
        }
        // SAFETY: the arguments are the program's.
        unsafe { gates::note_waits(arguments, writer) };
        let outer = (slot.call.load(Relaxed), slot.since.load(Relaxed));
        slot.since.store(0, Relaxed);
        slot.call.store(u64::from(record.site) << 32 | (function as u64 + 1), Relaxed);
        outer
    });
    // SAFETY: the arguments are the program's, except for the place of the status.
    let output = unsafe { handler(arguments, &mut call) };
    let Some((thread, (outer_call, outer_since))) = thread.zip(outer) else { return output };
    thread.slot.call.store(outer_call, Relaxed);
    thread.slot.since.store(outer_since, Relaxed);

    // SAFETY: the call has returned.
    call.record.status = unsafe { arguments.status(output) };
    if call.record.status != SUCCESS && function.is_quick() {
        call.record.site = site(thread);
        // A failed call has a place on the timeline, even if it was not timed.
        if !is_timed {
            call.record.returned = system::now();
        }
    }
    // SAFETY: the call has returned.
    unsafe {
        if call.record.status != SUCCESS {
            refused::describe(arguments, call.record.status, &thread.writer);
        }
        if is_counted && thread.session.plan.logs_calls {
            log(thread, call.record, arguments, output);
        } else if is_timed || call.record.status != SUCCESS {
            thread.writer.write(call.record);
        }
        note_objects(thread, &call.record, arguments, output);
    }
    match role {
        _ if !call.keeps_inventory() || call.record.status != SUCCESS => {}
        Role::Create(kind) => {
            let (object, inventory) =
                (Handle::at(output.number() as usize), &mut objects().inventory);
            inventory.created(object, kind, function);
            if function == Function::clCreateBuffer && arguments.named("host") == Some(0) {
                inventory.unused.insert(object);
            }
        }
        Role::Retain => objects().inventory.retained(object),
        _ => {}
    }
    match call.waited_for {
        Some(Waited::Queue(queue, event)) => thread.collect(queue, &[event]),
        // SAFETY: the call is not over.
        Some(Waited::Events(events)) => thread.collect(Handle::NULL, unsafe { &*events }),
        None => {}
    }
    thread.end_call();
    output
}

#[cold]
unsafe fn log<A: Arguments>(
    thread: &Thread,
    record: records::Call,
    arguments: A,
    output: A::Output,
) {
    let (dimensions, size) = (arguments.named("dimensions"), arguments.named("size"));
    let call = Circumstances { has_succeeded: record.status == SUCCESS, dimensions, size };
    let mut parts = Vec::new();
    // SAFETY: the arguments are the program's.
    unsafe { arguments.show(&call, &mut |name, shown| add_shown(&mut parts, name, shown)) };
    let result =
        if output.number() == 0 { String::new() } else { format!("{:#x}", output.number()) };
    thread.writer.write_with(record, &[parts.join(", ").as_bytes(), result.as_bytes()]);
}

#[inline(never)]
fn add_shown(parts: &mut Vec<String>, name: &str, shown: Option<String>) {
    parts.extend(shown.map(|shown| format!("{name}={shown}")));
}

#[inline(always)]
unsafe fn note_objects<A: Arguments>(
    thread: &Thread,
    record: &records::Call,
    mut arguments: A,
    output: A::Output,
) {
    let (site, has_succeeded) = (record.site, record.status == SUCCESS);
    let object = |kind: ObjectKind, object| Created {
        object,
        site,
        kind: kind as u16,
        ..Created::default()
    };
    if A::FUNCTION.role() == Role::Create(ObjectKind::Kernel) {
        set_arguments::note_new_kernel();
    }
    match A::FUNCTION.role() {
        // A link that fails may still make a program.
        Role::Create(kind) if output.number() != 0 => {
            let made = object(kind, output.number());
            if kind == ObjectKind::Program && A::FUNCTION != Function::clCreateProgramWithBinary {
                objects().binaries.remove(&Handle::at(made.object as usize));
            }
            let (flags, bytes) =
                (arguments.named("flags").unwrap_or(0), arguments.named("size").unwrap_or(0));
            let is_shared = flags & (USE_HOST_PTR | SVM_FINE_GRAIN) != 0
                || matches!(
                    A::FUNCTION,
                    Function::clHostMemAllocINTEL | Function::clSharedMemAllocINTEL
                );
            let (is_shared, is_filled) = (is_shared.into(), (flags & COPY_HOST_PTR != 0).into());
            thread.writer.write(match kind.is_memory() {
                // SAFETY: the driver has just made the object.
                true => unsafe { measured(kind, Created { bytes, is_shared, is_filled, ..made }) },
                false => Created { parent: arguments.named("kernel").unwrap_or(0), ..made },
            });
        }
        Role::Retain if has_succeeded => {
            thread.writer.write(Retained { object: arguments.named("object").unwrap_or(0) });
        }
        Role::Quick if has_succeeded => {
            if let Some((kernel, index)) = arguments.named("kernel").zip(arguments.named("index")) {
                thread.set_arguments.note(kernel, index, &thread.writer);
            }
        }
        _ => {}
    }
    if let Some(place) = arguments.event_out().filter(|place| has_succeeded && !place.is_null()) {
        // SAFETY: the driver has written an event there.
        thread.writer.write(object(ObjectKind::Event, unsafe { **place }.number()));
    }
}

/// Completes the record of new memory with the time, and with what only the driver knows. The
/// memory object must be alive.
#[inline(never)]
unsafe fn measured(kind: ObjectKind, made: Created) -> Created {
    let made = Created { at: system::now(), ..made };
    if matches!(kind, ObjectKind::Svm | ObjectKind::Usm) {
        return made;
    }
    let memory = Handle::at(made.object as usize);
    objects().uploads.remove(&memory);
    // A call with a size among its arguments makes a buffer that has memory of its own.
    if made.bytes > 0 {
        return made;
    }
    // SAFETY: the caller vouches for the memory.
    let ask = |query| unsafe { driver::of(memory).number(memory, query) }.unwrap_or(0) as u64;
    match ask(driver::MEM_PARENT) {
        0 => Created { bytes: ask(driver::MEM_SIZE), ..made },
        parent => Created { parent, ..made },
    }
}
