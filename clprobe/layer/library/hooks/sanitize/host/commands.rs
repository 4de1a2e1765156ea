//! Follows a command from before the driver has it until its call returns.

use clprobe_layer::protocol::Function::*;
use clprobe_layer::protocol::records::NO_SITE;
use clprobe_layer::protocol::sanitize::Access;
use clprobe_layer::protocol::{ObjectKind, Role};

use super::conflicts::{Use, User};
use super::footprint::{self, Footprint, Part};
use super::launches::{self, LaunchId, may_be_held, needs_footprints};
use super::order::{Id, Kind};
use super::released::argument_name;
use super::request::{Outcome, Request};
use super::state::{Host, with_host};
use super::transfers::Transfer;
use crate::driver::{self, Handle, SUCCESS};

struct Command<'a> {
    call: &'a Request<'a>,
    id: Id,
    site: u32,
    footprint: Footprint,
}

/// Checks a command. `pass` makes the call, with a place for an event if it is told that one is needed.
pub unsafe fn follow(call: &Request<'_>, pass: &mut dyn FnMut(bool) -> Outcome) {
    // SAFETY: the arguments are the program's.
    let command = unsafe { Command::begin(call) };
    let Command { id, site, .. } = command;
    let is_blocking = call.number("blocking") != 0;
    let is_launch = call.function.role() == Role::Launch;
    // After a download has ended, any change of its memory is the host's.
    let may_wait = !is_blocking
        && !is_launch
        && command.footprint.destination.as_ref().is_some_and(|it| it.is_exact)
        && !with_host(|host| host.transfers.awaits_host_code());
    let outcome = launches::during(LaunchId { id, site }, || pass(may_wait));
    let is_held = may_be_held();
    let event = outcome.event;
    // SAFETY: the driver has given the event, which the program has not seen yet.
    let has_ended = event.is_some_and(|event| unsafe {
        let driver = driver::of(call.handle("queue"));
        let has_ended = may_wait && !is_held && driver.wait_for_event(event) == SUCCESS;
        if outcome.is_event_ours {
            driver.release_event(event);
        }
        has_ended
    });
    with_host(|host| {
        if !(is_launch && is_held && outcome.status == SUCCESS) {
            host.open.remove(&id);
        }
        if has_ended || outcome.status != SUCCESS {
            host.transfers.end_change(id);
        }
        if outcome.status != SUCCESS {
            return;
        }
        if let Some(event) = event.filter(|_| !outcome.is_event_ours) {
            host.lives.created(event, ObjectKind::Event, site);
            host.order.name_event(event, id);
        }
        if !is_blocking {
            command.watch_host_memory(host, has_ended);
        }
        // SAFETY: the call has succeeded.
        unsafe { command.enter_uses(host, outcome.output) };
        if is_blocking {
            host.learn(&host.order.through(Some(id)), site);
        }
    });
}

impl<'a> Command<'a> {
    unsafe fn begin(call: &'a Request<'a>) -> Self {
        let kind = match call.function {
            clEnqueueMarker | clEnqueueMarkerWithWaitList => Kind::Marker,
            clEnqueueBarrier | clEnqueueBarrierWithWaitList | clEnqueueWaitForEvents => {
                Kind::Barrier
            }
            clEnqueueCommandBufferKHR => Kind::Opaque,
            _ => Kind::Plain,
        };
        let (site, kernel) = ((call.site)(), call.handle("kernel"));
        let arguments = with_host(|host| {
            let arguments = host.lives.arguments_of(kernel);
            Vec::from_iter(
                arguments
                    .filter_map(|(index, it, _)| Some((index, host.memories.get(it)?.clone()))),
            )
        });
        let needs_names = !arguments.is_empty() && needs_footprints();
        let name = |index| match needs_names {
            // SAFETY: a kernel that has arguments is alive.
            true => unsafe { argument_name(kernel, index) },
            false => index.to_string(),
        };
        let arguments =
            arguments.into_iter().map(|(index, memory)| (name(index), memory)).collect();
        with_host(|host| {
            let id = host.order.enqueue(call.handle("queue"), kind, call.list("wait_list"));
            while let Some(old) =
                host.open.first_entry().filter(|it| !host.order.is_in_window(*it.key()))
            {
                old.remove();
            }
            host.open.insert(id, arguments);
            host.transfers.drop_old(&host.order, site);
            let footprint = footprint::of(call, &host.memories);
            if let Some(destination) = &footprint.destination {
                host.transfers.expect_change(id, destination.bytes.clone(), site);
            }
            Self { call, id, site, footprint }
        })
    }

    fn watch_host_memory(&self, host: &mut Host, has_ended: bool) {
        let Self { call, id, site, footprint } = self;
        let made_at = footprint.parts.first().map_or(NO_SITE, |part| part.memory.made_at);
        // A program may fill the source of a held upload until it sets the gate.
        let source = footprint.source.clone().filter(|_| !host.order.is_held(*id));
        let destination = footprint.destination.clone().filter(|_| has_ended);
        for (region, access) in [(source, Access::Read), (destination, Access::Write)] {
            if let Some(region) = region {
                let (id, function, site) = (*id, call.function, *site);
                host.transfers.watch(Transfer {
                    id,
                    function,
                    site,
                    made_at,
                    host: region,
                    access,
                });
            }
        }
    }

    /// `output` is what the call has returned, which must be a success.
    unsafe fn enter_uses(self, host: &mut Host, output: usize) {
        let Self { call, id, site, footprint } = self;
        let function = call.function;
        for Part { memory, region, is_write } in footprint.parts {
            let is_map = matches!(function, clEnqueueMapBuffer | clEnqueueMapImage);
            // Drivers take a map without flags as one for reading and writing.
            if is_write || (is_map && call.number("flags") == 0) {
                host.memories.note_written(memory.root, &region.bytes);
            }
            let user = if is_map { User::Mapping(function) } else { User::Call(function) };
            let it = Use { user, id, site, made_at: memory.made_at, region, is_write };
            if is_map {
                // SAFETY: the map has succeeded.
                let bytes = unsafe { footprint::mapped_bytes(call) };
                let mapped = output..output.saturating_add(bytes);
                host.transfers.expect_change(id, mapped.clone().into(), site);
                host.conflicts.map(memory.root, it, mapped, &host.order);
            } else {
                host.add_use(memory.root, it);
            }
        }
        let root_of = |host: &Host, it: Handle| host.memories.get(it).map(|memory| memory.root);
        match function {
            clEnqueueUnmapMemObject => {
                let (root, address) =
                    (root_of(host, call.handle("memory")), call.number("address"));
                if let Some(mapped) = root.and_then(|root| host.conflicts.unmap(root, address, id))
                {
                    host.transfers.give_up(&mapped.into(), site);
                }
            }
            clEnqueueCommandBufferKHR => host.memories.lose_track(),
            // The other commands are migrations, native kernels, and the objects that GL hands over.
            _ => {
                for object in call.list("objects").iter().chain(call.list("buffers")) {
                    if let Some(root) = root_of(host, *object) {
                        host.memories.note_written(root, &(0..usize::MAX).into());
                    }
                }
            }
        }
    }
}
