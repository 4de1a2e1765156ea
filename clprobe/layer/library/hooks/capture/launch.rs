//! The wanted launch, between two copies of its memory.

use std::collections::BTreeMap;
use std::path::Path;
use std::ptr::null;
use std::sync::Mutex;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::{fs, io};

use clprobe_layer::protocol::capture::{
    CLAIM, FAULTY, GATE_FAILED, LAUNCH, Moment, REFUSAL, STAGES, Stage, Wanted, plain_name,
};

use super::copier::{Copier, Pace};
use super::description::{describe, waits_of};
use super::memory::Block;
use super::refusal::Refusal;
use crate::driver::{self, Handle, SUCCESS, Status};
use crate::hooks::argument::Sizes;
use crate::hooks::arguments::*;
use crate::hooks::call::Call;
use crate::hooks::commands::{self, Enqueue};
use crate::hooks::gates::UNSET_GATES;
use crate::system::Mapping;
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
    // SAFETY: see the docs of `hooks`.
    unsafe {
        let begun = waits_of(it).and_then(|waits| Ok((waits, Copies::begin(it, waits)?)));
        let (waits, mut copies) = match begun {
            Ok(begun) => begun,
            Err(refusal) => {
                refuse(refusal);
                return send(it);
            }
        };
        let event = match copies.copier.launch(it, waits, send) {
            Ok(event) => event,
            Err(status) => return status,
        };
        // Without this mark, the tool knows that the kernel has crashed.
        let has_ended = copies.mark(Stage::LaunchEnded, &[]).is_ok();
        let saved = has_ended.then(|| {
            copies.save(Moment::After)?;
            // The program may get this event, which must fail if a gate fails the launch.
            copies.mark(Stage::OutputsSaved, if copies.copier.is_deferred { waits } else { &[] })
        });
        let last = saved.and_then(|saved| saved.map_err(refuse).ok());
        copies.copier.hand_over_event(event, last, it.event);
        SUCCESS
    }
}

/// The files of a capture's memory, and the copier that fills them.
struct Copies {
    copier: Copier,
    /// Each block, with its files for before and after the launch.
    blocks: Vec<(Block, [Mapping; 2])>,
    stages: Mapping,
}

impl Copies {
    /// Describes the launch, takes all the files' room on the disk, and saves the inputs.
    unsafe fn begin(it: clEnqueueNDRangeKernel, waits: &[Handle]) -> Result<Self, Refusal> {
        let create = |file: &Path, len| Mapping::create(file, len).map_err(Refusal::unwritten);
        let save = |name: &str, code: &[u8]| system::write_file(&folder::memory_file(name), code);
        // SAFETY: the driver checks the handles as it would the launch's.
        unsafe {
            let (description, blocks) = describe(it, waits, &mut { save })?;
            folder::leave_file(LAUNCH, description.as_bytes()).map_err(Refusal::unwritten)?;
            let blocks = blocks.into_iter().enumerate().map(|(index, block)| {
                let len = block.range.len();
                let file = |at: Moment| create(&folder::memory_file(&at.file_of(index)), len);
                Ok((block, [file(Moment::Before)?, file(Moment::After)?]))
            });
            let mut copies = Self {
                blocks: blocks.collect::<Result<_, Refusal>>()?,
                stages: create(&folder::path(STAGES), Stage::COUNT)?,
                copier: Copier::new(it.queue, waits, Pace::Piecewise)?,
            };
            copies.save(Moment::Before)?;
            copies.mark(Stage::InputsSaved, &[]).map(|_| copies)
        }
    }

    unsafe fn save(&mut self, at: Moment) -> Result<(), Refusal> {
        // SAFETY: the caller vouches for the memory, and each file has room for its block.
        self.blocks.iter().try_for_each(|(block, files)| unsafe {
            self.copier.save(block, files[at as usize].start())
        })
    }

    unsafe fn mark(&mut self, stage: Stage, waits: &[Handle]) -> Result<Handle, Refusal> {
        // SAFETY: the file has a byte for each stage.
        unsafe { self.copier.mark(self.stages.start().wrapping_add(stage as usize), waits) }
    }
}

impl Drop for Copies {
    fn drop(&mut self) {
        if self.copier.is_over() {
            let files = self.blocks.iter().flat_map(|(_, files)| files).chain([&self.stages]);
            // SAFETY: no command uses the files.
            files.for_each(|file| unsafe { file.unmap() });
        }
    }
}
