//! A chosen launch, between two copies of its memory.

use std::fmt::Display;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Arc, Mutex};

use cl_profile::collect::digest;
use clprobe_layer::protocol::HostNs;
use clprobe_layer::protocol::capture::plain_name;
use clprobe_layer::protocol::compare::Chosen;

use super::outbox::{Outbox, Sent};
use super::snapshots::Snapshot;
use crate::collection::CALLBACKS;
use crate::driver::{self, Handle, SUCCESS, Status};
use crate::hooks::arguments::clEnqueueNDRangeKernel;
use crate::hooks::call::Call;
use crate::hooks::capture::{self, Block, Copier, Launch, PATIENCE_NS, Pace, Refusal, json};
use crate::hooks::{commands, uses};
use crate::objects::objects;
use crate::session::Session;
use crate::system;

/// `CL_MEM_USE_HOST_PTR` and `CL_MEM_ALLOC_HOST_PTR`. Programs do write such memory without a command.
const IN_HOST_MEMORY: u64 = 1 << 3 | 1 << 4;

static OUTBOX: Mutex<Option<Outbox>> = Mutex::new(None);

/// The thread that has the outbox, or 0.
static OWNER: AtomicU32 = AtomicU32::new(0);

#[cold]
pub unsafe fn launch<A: Launch>(it: A, chosen: &Chosen, call: &mut Call) -> Status {
    let (range, site, session) =
        (it.as_range(), call.record.site, call.thread.map(|it| it.session));
    // SAFETY: see the docs of `hooks`.
    let mut send = |range| unsafe { commands::run(it.ordered_as(range), call) };
    // SAFETY: the driver checks the kernel as it would the launch's.
    let name = unsafe { driver::of(range.queue).text(range.kernel, driver::KERNEL_NAME) };
    let kernel = name.as_deref().map(plain_name).filter(|name| chosen.has(name));
    // A driver may call the program back from inside one of our calls. The tool misses such a launch.
    let is_nested = OWNER.load(SeqCst) == system::thread_id();
    let (Some(kernel), Some(session), false) = (kernel, session, is_nested) else {
        return send(range);
    };
    system::uncancelled(|| {
        let mut guard = system::lock(&OUTBOX);
        OWNER.store(system::thread_id(), SeqCst);
        // The commands and the files of a parent are not its forked child's.
        std::mem::forget(guard.take_if(|outbox| outbox.pid != std::process::id()));
        let outbox = guard.get_or_insert_with(Outbox::new);
        let header = Header { kernel, site, at: system::now() };
        // SAFETY: see the docs of `hooks`.
        let status = unsafe { hand_over(range, send, header, outbox, session) };
        OWNER.store(0, SeqCst);
        status
    })
}

/// What every ticket says, whether or not its launch could be copied.
struct Header<'a> {
    kernel: &'a str,
    site: u32,
    at: HostNs,
}

/// One block of a launch's memory.
struct Copied {
    block: Block,
    /// Stays the same from launch to launch, so that the reference can keep the block's buffer.
    id: u64,
    is_unused: bool,
    /// Whether `before` is the last launch's `after`, since nothing has run in between.
    is_known: bool,
    before: Arc<Snapshot>,
    after: Arc<Snapshot>,
}

/// A launch whose inputs are being copied.
struct Copying {
    description: String,
    /// The name of the file that has the program's IL or binary, if it has no source.
    code_file: Option<String>,
    blocks: Vec<Copied>,
    /// A byte that the device sets behind the second copy.
    done: Arc<Snapshot>,
    copier: Copier,
}

/// Sends the launch to the driver exactly once, and leaves its ticket if the driver takes it.
unsafe fn hand_over(
    it: clEnqueueNDRangeKernel,
    mut send: impl FnMut(clEnqueueNDRangeKernel) -> Status,
    header: Header<'_>,
    outbox: &mut Outbox,
    session: &Session,
) -> Status {
    // SAFETY: see the docs of `hooks`. The snapshots stay in the outbox until the copies have ended.
    unsafe {
        let prepared = outbox.make_room(session).and_then(|()| capture::waits_of(it));
        let prepared = prepared.and_then(|waits| Ok((waits, Copying::prepare(it, waits, outbox)?)));
        let (waits, mut copying) = match prepared {
            Ok(prepared) => prepared,
            Err(refusal) => {
                let status = send(it);
                (status == SUCCESS).then(|| header.leave_ticket(Err(refusal), outbox));
                return status;
            }
        };
        let Copying { blocks, done, copier, .. } = &mut copying;
        let inputs = blocks
            .iter()
            .filter(|it| !it.is_known)
            .try_for_each(|it| copier.save(&it.block, it.before.start()));
        let event = match copier.launch(it, waits, send) {
            Ok(event) => event,
            Err(status) => {
                outbox.keep(copying.into_sent(0));
                return status;
            }
        };
        let state = uses::state_of_memory();
        let last = inputs.and_then(|()| {
            blocks.iter().try_for_each(|it| copier.save(&it.block, it.after.start()))?;
            // The program may get this event, which must fail if a gate fails the launch.
            copier.mark(done.start(), if copier.is_deferred { waits } else { &[] })
        });
        let began = system::now();
        let last = last.and_then(|last| {
            wait(copier).and_then(|()| copier.require_mark(done.start())).map(|()| last)
        });
        copier.hand_over_event(event, last.as_ref().ok().copied(), it.event);
        let took = system::now() - began;
        let new_bytes = if last.is_ok() { copying.settle(outbox) } else { 0 };
        if last.is_ok() && copying.copier.is_over() {
            outbox.current =
                (state, copying.blocks.iter().map(|it| (it.id, Arc::clone(&it.after))).collect());
        }
        let ticket = header.leave_ticket(last.map(|_| copying.to_json(took)), outbox);
        outbox.keep(Sent { ticket, ..copying.into_sent(new_bytes) });
        SUCCESS
    }
}

/// A callback may be waiting for this thread, and keep the driver from running anything meanwhile. So
/// while there are callbacks, a wait is short, and is not tried again once it has been in vain.
fn wait(copier: &mut Copier) -> Result<(), Refusal> {
    static WAS_IN_VAIN: AtomicBool = AtomicBool::new(false);
    if CALLBACKS.load(SeqCst) == 0 {
        return copier.wait_for_all(PATIENCE_NS);
    }
    let is_held = copier.is_deferred;
    copier.wait_for_all(if WAS_IN_VAIN.load(Relaxed) { 0 } else { PATIENCE_NS / 5 })?;
    WAS_IN_VAIN.fetch_or(copier.is_deferred && !is_held, Relaxed);
    Ok(())
}

impl Copying {
    unsafe fn prepare(
        it: clEnqueueNDRangeKernel,
        waits: &[Handle],
        outbox: &mut Outbox,
    ) -> Result<Self, Refusal> {
        let (Outbox { folder, snapshots, current, .. }, mut code_file) = (outbox, None);
        let mut save = |_: &str, code: &[u8]| {
            let path = folder.join(code_file.insert(format!("code-{:x}", digest([code]))));
            if path.exists() { Ok(()) } else { system::write_file(&path, code) }
        };
        // SAFETY: see the docs of `hooks`.
        let (description, blocks) = unsafe { capture::describe(it, waits, &mut save) }?;
        // SAFETY: see the docs of `hooks`. From here on no other thread enqueues a command in this queue.
        let copier = unsafe { Copier::new(it.queue, waits, Pace::AtOnce) }?;
        let (state, mut known) = std::mem::take(current);
        if state.is_none() || state != uses::state_of_memory() || copier.is_deferred {
            known.drain(..).for_each(|(_, it)| snapshots.give_back(it));
        }
        let mut take = |len| snapshots.take(folder, len).map_err(Refusal::unwritten);
        let done = take(1)?;
        // SAFETY: nothing else uses the byte yet.
        unsafe { done.start().write_volatile(0) };
        let copied = |block: Block| {
            let Block { root, range, .. } = &block;
            let place = [root.address(), range.start, range.end].map(usize::to_ne_bytes);
            let id = u128::from(digest([place.as_flattened()])) as u64;
            let is_unused = objects().inventory.unused.contains(root);
            // SAFETY: the root is alive.
            let flags = unsafe { driver::of(it.queue).number(*root, driver::MEM_FLAGS) };
            let is_devices_own = flags.is_some_and(|it| it & IN_HOST_MEMORY == 0);
            let known = known.iter().find(|(own, _)| *own == id && is_devices_own);
            let (is_known, after) = (known.is_some(), take(range.len())?);
            let before = known.map_or_else(|| take(range.len()), |(_, it)| Ok(Arc::clone(it)))?;
            Ok(Copied { id, is_unused, is_known, before, after, block })
        };
        let blocks = blocks.into_iter().map(copied).collect::<Result<_, Refusal>>()?;
        known.into_iter().for_each(|(_, it)| snapshots.give_back(it));
        Ok(Self { description, code_file, blocks, done, copier })
    }

    /// Replaces each copy that shows no change with the earlier one, and gives the size of the others.
    fn settle(&mut self, outbox: &mut Outbox) -> usize {
        if !self.copier.is_over() {
            return self.blocks.iter().map(|it| 2 * it.before.len).sum();
        }
        let mut new_bytes = 0;
        let settle_block = |copied: Copied| {
            let [before, after] = [copied.before, copied.after].map(|new| {
                let is_unshared = Arc::strong_count(&new) == 1;
                let address = Arc::as_ptr(&new);
                // SAFETY: the copies have ended.
                let kept = unsafe { outbox.snapshots.settle(copied.id, new) };
                new_bytes +=
                    if is_unshared && Arc::as_ptr(&kept) == address { kept.len } else { 0 };
                kept
            });
            Copied { before, after, ..copied }
        };
        self.blocks = std::mem::take(&mut self.blocks).into_iter().map(settle_block).collect();
        new_bytes
    }

    fn to_json(&self, took: HostNs) -> String {
        let block = |Copied { id, is_unused, before, after, .. }: &Copied| {
            json::object(&[
                ("id", id),
                ("bytes", &before.len),
                ("is_unused", is_unused),
                ("before", &before.to_json()),
                ("after", &after.to_json()),
            ])
        };
        json::object(&[
            ("draft", &self.description),
            ("code_file", &json::or_null(self.code_file.as_deref().map(json::text))),
            ("blocks", &json::list(self.blocks.iter().map(block))),
            ("done", &json::or_null(self.copier.is_deferred.then(|| self.done.to_json()))),
            // A second queue may still be made while the launch is held.
            ("may_overlap", &(uses::may_overlap() || self.copier.is_deferred)),
            ("took_ns", &took),
        ])
    }

    fn into_sent(self, new_bytes: usize) -> Sent {
        let snapshots = self.blocks.into_iter().flat_map(|it| [it.before, it.after]);
        Sent {
            copier: self.copier,
            snapshots: snapshots.collect(),
            done: self.done,
            new_bytes,
            ticket: None,
        }
    }
}

impl Header<'_> {
    /// Counts the launch, and tells the tool of its copy or of why there is none.
    fn leave_ticket(
        &self,
        copy: Result<String, Refusal>,
        outbox: &mut Outbox,
    ) -> Option<std::path::PathBuf> {
        let number = outbox.counts.entry(self.kernel.to_owned()).or_default();
        *number += 1;
        let (key, value) = match copy {
            Ok(json) => ("Ok", json),
            Err(Refusal(cause)) => ("Err", json::text(&cause)),
        };
        let ticket = json::object(&[
            ("kernel", &json::text(self.kernel) as &dyn Display),
            ("number", number),
            ("site", &self.site),
            ("at", &self.at),
            ("copy", &json::object(&[(key, &value)])),
        ]);
        outbox.leave_ticket(&ticket).ok()
    }
}
