//! A launch under `clprobe sanitize`.

use std::sync::Arc;

use clprobe_layer::protocol::Function;
use clprobe_layer::protocol::capture::plain_name;
use clprobe_layer::protocol::substitute::Variant;

use super::bench::Bench;
use super::bindings;
use super::running::{About, Running};
use super::shadows;
use super::substitutes::Original;
use crate::driver::{self, Handle, SUCCESS, Status};
use crate::hooks::argument::{Sizes, list};
use crate::hooks::arguments::*;
use crate::hooks::call::Call;
use crate::hooks::capture::{self, Launch, Refusal, ask, recipe_of};
use crate::hooks::commands;
use crate::hooks::sanitize::host;
use crate::hooks::substitute::Owned;
use crate::system;
use crate::thread::Thread;

/// With these statuses a driver refuses a kernel that has too many registers for its local size.
const TOO_LARGE: [Status; 2] = [-5, -54];

const NO_SOURCE: &str = "its program was made from IL, or from a binary that no build of this run gave. \
    If the program has a cache of kernels, empty it or turn it off";

#[cold]
pub unsafe fn launch<A: Launch>(it: A, call: &mut Call) -> Status {
    let (range, site) = (it.as_range(), call.record.site);
    let is_plausible = range.kernel != Handle::NULL && (1..=3).contains(&range.dimensions);
    // SAFETY: see the docs of `hooks`. The driver checks the kernel as it would the launch's.
    unsafe {
        let name =
            is_plausible.then(|| driver::of(range.queue).text(range.kernel, driver::KERNEL_NAME));
        let (Some(thread), Some(checks), Some(Some(name))) = (call.thread, call.checks(), name)
        else {
            return commands::run(it, call);
        };
        let sizes =
            |sizes, absent| sizes_of(sizes, range.dimensions, absent).unwrap_or([absent; 3]);
        let (offset, global) = (sizes(range.offset, 0), sizes(range.global, 1));
        let about = About {
            id: host::this_launch(),
            kernel: plain_name(&name).into(),
            site,
            offset,
            global,
        };
        let mut send = |range| commands::run(it.ordered_as(range), call);
        let mut send_checked = |range| {
            let outcome = match checks.skips(&name) {
                true => Err("it is skipped".into()),
                false => system::uncancelled(|| substitute(range, thread, &about, &mut send)),
            };
            outcome.map(|has_error| (SUCCESS, has_error)).unwrap_or_else(|cause| {
                // The program's own kernel runs instead, or gives the status that the program should see.
                let status = send(range);
                (status == SUCCESS).then(|| about.leave_unchecked(cause, &thread.writer));
                (status, false)
            })
        };
        match checks.captures {
            true => capture::if_faulty(range, &about.kernel, send_checked),
            false => send_checked(range).0,
        }
    }
}

/// A launch's list of sizes, with `absent` for each dimension that the launch lacks.
unsafe fn sizes_of(sizes: Sizes, dimensions: u32, absent: u64) -> Option<[u64; 3]> {
    // SAFETY: the driver is about to read the list.
    let sizes = unsafe { list(sizes, dimensions as usize) }?;
    Some(std::array::from_fn(|axis| sizes.get(axis).map_or(absent, |size| *size as u64)))
}

/// Launches the rewritten kernel, and says whether it is known to have had an error. After a refusal
/// nothing has been launched.
unsafe fn substitute(
    it: clEnqueueNDRangeKernel,
    thread: &Thread,
    about: &About,
    send: &mut impl FnMut(clEnqueueNDRangeKernel) -> Status,
) -> Result<bool, Refusal> {
    shadows::forget_ended();
    // SAFETY: see the docs of `hooks`. The program's arguments are alive, and the event is ours until
    // the program is given it.
    unsafe {
        let (bench, may_wait) = (Bench::of(it.queue)?, host::may_be_held());
        let (device, driver) = (&bench.device, bench.device.driver);
        let recipe = driver
            .handle(it.kernel, driver::KERNEL_PROGRAM)
            .and_then(|it| recipe_of(it, device.id));
        let units = recipe.ok_or(NO_SOURCE)?.units;
        let original = Original { units, name: about.kernel.clone() };
        let (mut bindings, mut desk) =
            (bindings::bind(&bench, it.kernel, may_wait)?, bench.take_desk()?);
        let local = sizes_of(it.local, it.dimensions, 1);
        let mut variant = Variant {
            tracks_writes: bindings.iter().any(|binding| binding.shadow.is_some()),
            tracks_footprints: host::needs_footprints(),
            group: local.filter(|local| bench.substitutes.has_group(&original, *local)),
        };
        if variant.tracks_footprints {
            bindings::add_footprints(&bench, &mut desk, &mut bindings)?;
        }
        let mut event = Handle::NULL;
        let mut enqueue = || loop {
            let substitute = bench.substitutes.get(thread.session, device, &original, variant)?;
            let arguments = bindings::arguments(&substitute, &bindings, &desk)?;
            let launch = |kernel| send(clEnqueueNDRangeKernel { kernel, event: &mut event, ..it });
            match substitute.built.with_kernel(device, (&original.name, &arguments), launch)? {
                SUCCESS => break Ok(substitute),
                status if TOO_LARGE.contains(&status) && variant.group != local => {
                    variant.group = local
                }
                status => break Err(Refusal::failed("its launch with checks", status)),
            }
        };
        let substitute = match enqueue() {
            Ok(substitute) => substitute,
            Err(cause) => {
                bench.give_back(desk);
                return Err(cause);
            }
        };
        if !it.event.is_null() {
            driver.retain_event(event);
            *it.event = event;
        }
        let event = Owned::new(driver, event, Function::clReleaseEvent);
        if !may_wait {
            let _ = ask(driver, clFlush { queue: it.queue });
        }
        let (bench, about) = (Arc::clone(&bench), about.clone());
        Ok(Running { bench, desk, substitute, bindings, event, about }
            .settle(may_wait, &thread.writer))
    }
}
