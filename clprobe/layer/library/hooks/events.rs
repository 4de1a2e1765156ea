//! Shows events as they would be untraced, and notices the program waiting by polling or by callback.

use std::collections::VecDeque;
use std::ffi::c_void;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use clprobe_layer::protocol::capture::{GATE_FAILED, STAGES, Stage};
use clprobe_layer::protocol::records::GateSet;

use super::argument::{Argument, Opaque};
use super::arguments::*;
use super::call::{Call, Waited};
use super::gates::UNSET_GATES;
use super::queues;
use crate::collection::CALLBACKS;
use crate::driver::{self, COMPLETE, Handle, SUCCESS, Status, Table};
use crate::thread::Thread;
use crate::{folder, system};

const PROFILING_INFO_NOT_AVAILABLE: Status = -7;
const COMMAND_TYPE: u32 = 0x11d1;
const REFERENCE_COUNT: u32 = 0x11d2;

/// The events that the program was given for copied launches, each with the launch's own. We hold a
/// reference to both, so no other event gets their addresses.
static STAND_INS: Mutex<VecDeque<[Handle; 2]>> = Mutex::new(VecDeque::new());
static HAS_STAND_INS: AtomicBool = AtomicBool::new(false);

/// An older stand-in answers for itself.
const MOST_STAND_INS: usize = 4096;

pub type Notify = unsafe extern "system" fn(Handle, i32, *mut c_void);

struct Callback {
    notify: Notify,
    data: *mut c_void,
}

/// Collects and then calls the program's callback, because the program may take the callback as the
/// end of its wait, and exit.
unsafe extern "system" fn relay(event: Handle, status: i32, callback: *mut c_void) {
    // SAFETY: this is the box that was registered, and a callback is called once.
    let Callback { notify, data } = *unsafe { Box::from_raw(callback.cast()) };
    if status <= COMPLETE {
        Thread::current().inspect(|thread| thread.collect(Handle::NULL, &[event]));
    }
    // SAFETY: this is the call that the program asked for.
    unsafe { notify(event, status, data) };
    CALLBACKS.fetch_sub(1, SeqCst);
}

/// Makes queries of the event `given`, which the program has for a copied launch, answer for the
/// `launch` itself. This takes over a reference to `launch`.
pub unsafe fn let_stand_in(driver: &Table, given: Handle, launch: Handle) {
    // SAFETY: the caller vouches for the event.
    unsafe { driver.retain_event(given) };
    HAS_STAND_INS.store(true, SeqCst);
    let mut stand_ins = system::lock(&STAND_INS);
    stand_ins.push_back([given, launch]);
    let oldest = (stand_ins.len() > MOST_STAND_INS).then(|| stand_ins.pop_front()).flatten();
    drop(stand_ins);
    for event in oldest.into_iter().flatten() {
        // SAFETY: the reference is ours. Drivers use a held command's event after a gate has failed it.
        unsafe {
            let driver = driver::of(event);
            if driver.number(event, driver::EVENT_STATUS) == Some(COMPLETE) {
                driver.release_event(event);
            }
        }
    }
}

#[inline]
fn meant_by(event: Handle) -> Handle {
    if !HAS_STAND_INS.load(SeqCst) {
        return event;
    }
    system::lock(&STAND_INS).iter().rfind(|[given, _]| *given == event).map_or(event, |it| it[1])
}

#[inline]
pub unsafe fn get_info(mut it: clGetEventInfo, call: &mut Call) -> Status {
    if it.query == COMMAND_TYPE {
        it.event = meant_by(it.event);
    }
    let thread = call.thread.filter(|_| !it.value.is_null());
    let is_one_too_many = it.query == REFERENCE_COUNT
        && thread.is_some_and(|thread| thread.session.collection.holds(it.event));
    // SAFETY: see the docs of `hooks`. The driver has written a number for these queries.
    unsafe {
        let (status, number) = (call.pass(it), it.value.cast::<i32>());
        if status == SUCCESS && thread.is_some() {
            if is_one_too_many {
                number.write_unaligned((number.read_unaligned() - 1).max(1));
            } else if it.query == driver::EVENT_STATUS.1 && number.read_unaligned() <= COMPLETE {
                call.waited_for = Some(Waited::Queue(Handle::NULL, it.event));
            }
        }
        status
    }
}

#[inline]
pub unsafe fn get_profiling_info(it: clGetEventProfilingInfo, call: &mut Call) -> Status {
    // SAFETY: see the docs of `hooks`.
    unsafe {
        let queue = || driver::of(it.event).handle(it.event, driver::EVENT_QUEUE);
        if queues::any_is_disguised() && queue().is_some_and(queues::is_disguised) {
            call.start_clock();
            call.stop_clock();
            return PROFILING_INFO_NOT_AVAILABLE;
        }
        call.pass(clGetEventProfilingInfo { event: meant_by(it.event), ..it })
    }
}

pub unsafe fn set_callback(it: clSetEventCallback, call: &mut Call) -> Status {
    // SAFETY: see the docs of `hooks`. The driver keeps the box unless it refuses.
    unsafe {
        let Some(notify) = std::mem::transmute::<Opaque, Option<Notify>>(it.notify) else {
            return call.pass(it);
        };
        let callback = Box::into_raw(Box::new(Callback { notify, data: it.data }));
        CALLBACKS.fetch_add(1, SeqCst);
        let status =
            call.pass(clSetEventCallback { notify: relay as Opaque, data: callback.cast(), ..it });
        if status != SUCCESS {
            drop(Box::from_raw(callback));
            CALLBACKS.fetch_sub(1, SeqCst);
        }
        status
    }
}

/// For a callback that is not relayed. Nothing tells when it has run, so it counts in `CALLBACKS`
/// for good.
pub unsafe fn set_lasting_callback<A: Arguments>(it: A, call: &mut Call) -> A::Output {
    CALLBACKS.fetch_add(1, SeqCst);
    // SAFETY: see the docs of `hooks`.
    unsafe { call.pass(it) }
}

pub unsafe fn create_gate(it: clCreateUserEvent, call: &mut Call) -> Handle {
    // SAFETY: see the docs of `hooks`.
    let gate = unsafe { call.pass(it) };
    UNSET_GATES.fetch_add((gate != Handle::NULL).into(), SeqCst);
    gate
}

pub unsafe fn set_gate(it: clSetUserEventStatus, call: &mut Call) -> Status {
    // When a gate fails, some drivers call the launch complete and go on to copy its memory, though
    // the kernel has not run.
    if it.outcome < COMPLETE && call.wanted().is_some() && is_capture_waiting() {
        let _ = folder::leave_note(GATE_FAILED, "");
    }
    if it.outcome < COMPLETE && call.chosen().is_some() {
        let _ = folder::leave_note(GATE_FAILED, &system::now().to_string());
    }
    // The record comes first, because a thread that waits for the event may fail at once.
    if let Some(thread) = call.thread.filter(|_| it.outcome <= COMPLETE) {
        thread.writer.write(GateSet {
            event: it.event.number(),
            status: it.outcome,
            site: call.record.site,
        });
    }
    // SAFETY: see the docs of `hooks`.
    let status = unsafe { call.pass(it) };
    UNSET_GATES.fetch_sub((status == SUCCESS).into(), SeqCst);
    status
}

fn is_capture_waiting() -> bool {
    let stages = system::uncancelled(|| std::fs::read(folder::path(STAGES)));
    stages.is_ok_and(|stages| stages.get(Stage::InputsSaved as usize) == Some(&0))
}
