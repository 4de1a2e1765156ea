//! The way of every call through the checks.

use clprobe_layer::protocol::Function::*;

use super::callbacks::{nested, note_status};
use super::request::{Outcome, Request};
use super::state::with_host;
use super::{commands, objects, released};
use crate::driver::{self, Handle, INVALID_VALUE, SUCCESS, Status};
use crate::hooks::argument::Argument;
use crate::hooks::arguments::Arguments;
use crate::session;
use crate::thread::Thread;

/// A wait has ended, and one of its commands has failed.
const FAILED_EVENTS: Status = -14;

const PROFILING_END: usize = 0x1283;

/// Whether calls are checked. A process's very first call is not, but that can name no object of ours.
#[inline(always)]
pub fn is_on() -> bool {
    session::started().is_some_and(|session| session.plan.sanitize.is_some())
}

/// Checks a call, which `pass` hands to the rest of the layer.
#[cold]
#[inline(never)]
pub unsafe fn watch<A: Arguments>(it: A, pass: impl Fn(A) -> A::Output) -> A::Output {
    let Some(thread) = Thread::current() else { return pass(it) };
    let (mut output, mut handles) = (None, Vec::new());
    let depth = (&raw const output).addr();
    it.list_handles(&mut handles);
    // SAFETY: `depth` is the address of this function's variable.
    let site = &|| unsafe { thread.site(A::FUNCTION, depth) };
    let call = Request { function: A::FUNCTION, named: &|name| it.named(name), handles, site };
    let mut pass_once = |needs_event: bool| {
        let (mut it, mut status, mut event) = (it, SUCCESS, Handle::NULL);
        it.status_out().filter(|it| it.is_null()).into_iter().for_each(|it| *it = &raw mut status);
        let own_place = it.event_out().filter(|place| needs_event && place.is_null());
        let is_event_ours = own_place.map(|place| *place = &raw mut event).is_some();
        let result = *output.insert(pass(it));
        // SAFETY: the call has returned, and has written its event if it has succeeded.
        unsafe {
            let status = it.status(result);
            let event =
                it.event_out().filter(|_| status == SUCCESS).and_then(|it| it.as_ref().copied());
            Outcome { status, output: result.number() as usize, event, is_event_ours }
        }
    };
    // SAFETY: the arguments are the program's.
    let refusal = unsafe { check(&call, thread, &mut pass_once) };
    output.unwrap_or_else(|| {
        // SAFETY: the driver would have written there.
        let place = { it }.status_out().and_then(|place| unsafe { place.as_mut() });
        place.into_iter().for_each(|place| *place = refusal);
        A::Output::refusal(refusal)
    })
}

/// Calls `pass`, or else gives the status with which the call is refused.
#[inline(never)]
unsafe fn check(
    call: &Request<'_>,
    thread: &Thread,
    pass: &mut dyn FnMut(bool) -> Outcome,
) -> Status {
    // SAFETY: the arguments are the program's.
    unsafe {
        if let Some((fault, status)) = released::find(call) {
            fault.send(&thread.writer);
            thread.end_call();
            return status;
        }
        objects::before(call);
        nested(|| match call.function.is_enqueue() {
            true => commands::follow(call, pass),
            false => follow(call, &mut || pass(false)),
        });
    }
    thread.end_call();
    SUCCESS
}

/// Follows a call that enqueues nothing.
unsafe fn follow(call: &Request<'_>, pass: &mut dyn FnMut() -> Outcome) {
    // A wait covers only what was enqueued before it began.
    let awaited = match call.function {
        clFinish => Some(with_host(|host| host.order.through_queue(call.handle("queue")))),
        clWaitForEvents => with_host(|host| {
            let pasts =
                call.list("events").iter().map(|it| host.order.through(host.order.id_of(*it)));
            pasts.reduce(|mut all, past| {
                all.join(&past);
                all
            })
        }),
        // What the gate holds may run before the call returns.
        clSetUserEventStatus => with_host(|host| {
            host.order.set_gate(call.handle("event"));
            host.conflicts.review(&host.order);
            None
        }),
        _ => None,
    };
    let Outcome { status, output, .. } = pass();
    if let Some(ended) = awaited.filter(|_| matches!(status, SUCCESS | FAILED_EVENTS)) {
        let site = (call.site)();
        with_host(|host| host.learn(&ended, site));
    }
    if call.function == clSetUserEventStatus && status == INVALID_VALUE {
        with_host(|host| host.order.unset_gate(call.handle("event")));
    }
    // A link that fails may still make a program.
    if status != SUCCESS && (call.function != clLinkProgram || output == 0) {
        return;
    }
    let seen = match call.function {
        // SAFETY: the driver has written the status.
        clGetEventInfo if call.number("query") == driver::EVENT_STATUS.1 as usize => unsafe {
            call.read("value")
        },
        // The time at which a command has ended shows that it has.
        clGetEventProfilingInfo if call.number("query") >= PROFILING_END => Some(0),
        _ => None,
    };
    if let Some(seen) = seen {
        let site = (call.site)();
        with_host(|host| note_status(host, host.order.id_of(call.handle("event")), seen, site));
    }
    // SAFETY: the call has succeeded.
    unsafe { objects::after(call, output) };
}
