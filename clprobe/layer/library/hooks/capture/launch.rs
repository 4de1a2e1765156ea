//! The wanted launch, between two copies of its memory.

use std::collections::BTreeMap;
use std::ptr::null;
use std::sync::Mutex;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::{fs, io};

use clprobe_layer::protocol::capture::{
    CLAIM, FAULTY, GATE_FAILED, LAUNCH, Moment, REFUSAL, STAGES, Stage, Wanted, plain_name,
};

use super::copier::Copier;
use super::memory::Block;
use super::refusal::Refusal;
use super::{arguments, code, json};
use crate::driver::{self, Handle, SUCCESS, Status};
use crate::hooks::argument::{Sizes, list};
use crate::hooks::arguments::*;
use crate::hooks::call::Call;
use crate::hooks::commands::{self, Enqueue};
use crate::hooks::events;
use crate::hooks::gates::UNSET_GATES;
use crate::objects::objects;
use crate::{folder, system};

/// The launches of the wanted kernel so far, without those that the driver has refused.
static LAUNCHES: AtomicU64 = AtomicU64::new(0);

pub trait Launch: Enqueue<Output = Status> {
    fn as_range(self) -> clEnqueueNDRangeKernel;

    /// This launch, with the kernel, the wait list and the event of `other`.
    fn ordered_as(self, other: clEnqueueNDRangeKernel) -> Self;
}

impl Launch for clEnqueueNDRangeKernel {
    fn as_range(self) -> Self {
        self
    }

    fn ordered_as(self, other: Self) -> Self {
        other
    }
}

impl Launch for clEnqueueTask {
    fn as_range(self) -> clEnqueueNDRangeKernel {
        let Self { queue, kernel, waits, wait_list, event } = self;
        let (offset, global, local): (Sizes, Sizes, Sizes) = (null(), &1, &1);
        clEnqueueNDRangeKernel {
            queue,
            kernel,
            dimensions: 1,
            offset,
            global,
            local,
            waits,
            wait_list,
            event,
        }
    }

    fn ordered_as(self, other: clEnqueueNDRangeKernel) -> Self {
        let clEnqueueNDRangeKernel { kernel, waits, wait_list, event, .. } = other;
        Self { kernel, waits, wait_list, event, ..self }
    }
}

#[cold]
pub unsafe fn launch<A: Launch>(it: A, wanted: &Wanted, call: &mut Call) -> Status {
    let range = it.as_range();
    // SAFETY: see the docs of `hooks`.
    let mut send = |range| unsafe { commands::run(it.ordered_as(range), call) };
    // SAFETY: the driver checks the kernel as it would the launch's.
    let name = || unsafe { driver::of(range.queue).text(range.kernel, driver::KERNEL_NAME) };
    if IS_TAKEN.load(SeqCst) || name().as_deref().map(plain_name) != Some(&wanted.kernel) {
        return send(range);
    }
    let is_ours = LAUNCHES.fetch_add(1, SeqCst) + 1 >= wanted.launch && system::uncancelled(claim);
    let status = match is_ours {
        // SAFETY: see the docs of `hooks`.
        true => system::uncancelled(|| unsafe { capture(range, send) }),
        false => send(range),
    };
    if status != SUCCESS {
        LAUNCHES.fetch_sub(1, SeqCst);
        if is_ours {
            system::uncancelled(withdraw);
        }
    }
    status
}

/// Sends a launch, and keeps a capture of it if it is the run's first that has an error. `send` gives
/// the launch's status, and whether it is known to have had one.
///
/// Nothing tells beforehand, so each launch is captured, and a good one's capture is removed again.
pub unsafe fn if_faulty(
    it: clEnqueueNDRangeKernel,
    kernel: &str,
    mut send: impl FnMut(clEnqueueNDRangeKernel) -> (Status, bool),
) -> Status {
    static COUNTS: Mutex<BTreeMap<String, u64>> = Mutex::new(BTreeMap::new());
    let mut is_faulty = false;
    let mut send = |range| {
        let status;
        (status, is_faulty) = send(range);
        status
    };
    // A launch that may wait for the host is judged too late, and its copies could not be taken back.
    let is_ours = UNSET_GATES.load(SeqCst) == 0
        && system::uncancelled(|| fs::File::create_new(folder::path(CLAIM)).is_ok());
    let status = match is_ours {
        // SAFETY: see the docs of `hooks`.
        true => system::uncancelled(|| unsafe { capture(it, send) }),
        false => send(it),
    };
    let number = {
        let mut counts = system::lock(&COUNTS);
        let count = counts.entry(kernel.to_owned()).or_default();
        *count += u64::from(status == SUCCESS);
        *count
    };
    if is_ours && is_faulty {
        let _ = system::uncancelled(|| {
            folder::leave_file(FAULTY, format!("{number} {kernel}").as_bytes())
        });
    } else if is_ours {
        system::uncancelled(withdraw);
    }
    status
}

/// Whether a thread of this process has asked for the claim.
static IS_TAKEN: AtomicBool = AtomicBool::new(false);

fn claim() -> bool {
    !IS_TAKEN.swap(true, SeqCst) && fs::File::create_new(folder::path(CLAIM)).is_ok()
}

/// Gives the claim back. A launch that the driver has refused does not count, so the next one gets
/// its turn.
fn withdraw() {
    let memory = fs::read_dir(folder::memory_file("")).into_iter().flatten().flatten();
    let notes = [LAUNCH, REFUSAL, STAGES, GATE_FAILED, CLAIM].map(folder::path);
    memory.map(|entry| entry.path()).chain(notes).for_each(|file| _ = fs::remove_file(file));
    IS_TAKEN.store(false, SeqCst);
}

fn refuse(Refusal(reason): Refusal) {
    let _: io::Result<()> = folder::leave_file(REFUSAL, reason.as_bytes());
}

/// Captures the launch. It is sent to the driver exactly once, whatever becomes of the capture.
unsafe fn capture(
    it: clEnqueueNDRangeKernel,
    mut send: impl FnMut(clEnqueueNDRangeKernel) -> Status,
) -> Status {
    // SAFETY: see the docs of `hooks`. The wait lists outlive the calls, and the event is ours until
    // the program is given it.
    unsafe {
        let (driver, waits) = (driver::of(it.queue), list(it.wait_list, it.waits as usize));
        let waits = waits.unwrap_or_default();
        if (it.waits == 0) != it.wait_list.is_null() {
            refuse("its wait list is not valid".into());
            return send(it);
        }
        let (mut copier, blocks) = match save_inputs(it, waits) {
            Ok(saved) => saved,
            Err(refusal) => {
                refuse(refusal);
                return send(it);
            }
        };
        let (behind, mut event) = ([waits, copier.waits()].concat(), Handle::NULL);
        let wait_list = if behind.is_empty() { null() } else { behind.as_ptr() };
        let status = send(clEnqueueNDRangeKernel {
            waits: behind.len() as u32,
            wait_list,
            event: &mut event,
            ..it
        });
        if status != SUCCESS {
            return status;
        }

        copier.follow(event);
        // Without this mark, the tool knows that the kernel has crashed.
        let has_ended = copier.mark(Stage::LaunchEnded, &[]).is_ok();
        let saved = has_ended.then(|| {
            copier.save(&blocks, Moment::After)?;
            // The program may get this event, which must fail if a gate fails the launch.
            copier.mark(Stage::OutputsSaved, if copier.is_deferred { waits } else { &[] })
        });
        let last = saved.and_then(|saved| saved.map_err(refuse).ok());
        match (last.filter(|_| copier.is_deferred), it.event.is_null()) {
            // What waits for the launch must not change its memory under the second copy.
            (Some(last), false) if driver.retain_event(last) == SUCCESS => {
                events::let_stand_in(last, event);
                *it.event = last;
            }
            (_, false) => *it.event = event,
            // Drivers use a held command's event after a gate has failed it.
            (Some(_), true) => {}
            (None, true) => _ = driver.release_event(event),
        }
        status
    }
}

unsafe fn save_inputs(
    it: clEnqueueNDRangeKernel,
    waits: &[Handle],
) -> Result<(Copier, Vec<Block>), Refusal> {
    // SAFETY: the driver checks the handles as it would the launch's.
    unsafe {
        let driver = driver::of(it.queue);
        if waits.iter().any(|event| driver.number(*event, driver::EVENT_STATUS) < Some(0)) {
            return Err("an event that it waits for has failed".into());
        }
        let (description, blocks) = describe(it, waits)?;
        folder::leave_file(LAUNCH, description.as_bytes()).map_err(Refusal::unwritten)?;
        let mut copier = Copier::new(it.queue, &blocks, waits)?;
        copier.save(&blocks, Moment::Before)?;
        copier.mark(Stage::InputsSaved, &[])?;
        Ok((copier, blocks))
    }
}

unsafe fn describe(
    it: clEnqueueNDRangeKernel,
    waits: &[Handle],
) -> Result<(String, Vec<Block>), Refusal> {
    const UNTOLD: &str = "the driver does not describe its queue and its kernel";
    let settings = objects().inventory.kernels.get(&it.kernel).cloned().unwrap_or_default();
    // SAFETY: the driver checks the handles as it would the launch's, and reads the same sizes.
    unsafe {
        let driver = driver::of(it.queue);
        let device = driver.handle(it.queue, driver::QUEUE_DEVICE).ok_or(UNTOLD)?;
        let program = driver.handle(it.kernel, driver::KERNEL_PROGRAM).ok_or(UNTOLD)?;
        let count = driver.number(it.kernel, driver::KERNEL_NUM_ARGS).ok_or(UNTOLD)?;
        if let Some(unset) = (0..count).find(|index| !settings.arguments.contains_key(index)) {
            return Err(Refusal(format!("argument {unset} was set through an unknown function")));
        }
        if !(1..=3).contains(&it.dimensions) || it.global.is_null() {
            return Err("it has no size in one to three dimensions".into());
        }
        // Behind a gate, our copies would hold the queue up after the driver has refused the launch.
        let local = list(it.local, it.dimensions as usize).unwrap_or_default();
        let most = driver.number(device, driver::DEVICE_MAX_GROUP_SIZE).unwrap_or(usize::MAX);
        let is_over = local.iter().fold(1, |items, size| size.saturating_mul(items)) > most;
        if is_over && !waits.is_empty() {
            return Err(
                "it waits for an event, and its local size is over the device's limit".into()
            );
        }
        let sizes = |sizes: Sizes| {
            let sizes = list(sizes, it.dimensions as usize);
            json::or_null(sizes.map(|sizes| json::list(sizes.iter().map(usize::to_string))))
        };
        let text = |query| json::text(&driver.text(device, query).unwrap_or_default());
        // A driver may crash on a query that is newer than its device.
        let version = driver.text(device, driver::DEVICE_VERSION).unwrap_or_default();
        let has_variables =
            *version >= *"OpenCL 2.0" && driver.has_global_variables(program, device);
        let is_told = *version >= *"OpenCL 1.2";
        let (arguments, blocks) = arguments::describe(driver, it.kernel, &settings, is_told)?;
        let description = json::object(&[
            ("device", &text(driver::DEVICE_NAME)),
            ("driver", &text(driver::DRIVER_VERSION)),
            ("code", &code::describe(driver, program, device)?),
            ("global", &sizes(it.global)),
            ("local", &sizes(it.local)),
            ("offset", &sizes(it.offset)),
            ("arguments", &arguments),
            ("has_variables", &has_variables),
            ("blocks", &blocks.len()),
        ]);
        Ok((description, blocks))
    }
}
