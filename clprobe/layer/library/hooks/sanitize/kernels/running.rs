//! A checked launch from its enqueue until we have read what its checks found.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Once};

use clprobe_layer::protocol::HostNs;
use clprobe_layer::protocol::records::{Awaited, KernelFault, NO_SITE, Unchecked};
use clprobe_layer::protocol::substitute::*;

use super::bench::{Bench, Desk};
use super::bindings::Binding;
use super::footprints::{self, Run};
use super::substitutes::Substitute;
use crate::driver::{self, COMPLETE};
use crate::hooks::capture::Refusal;
use crate::hooks::sanitize::host::{self, LaunchId, Touch};
use crate::hooks::substitute::Owned;
use crate::stream::Writer;
use crate::system;
use crate::system::lock;
use crate::thread::Thread;

/// A short kernel ends sooner than a sleep would.
const SPIN_NS: HostNs = 1_000_000;

/// After this long, the launch may be behind something that needs this thread, such as a callback that
/// waits for a lock of the program's.
const PATIENCE_NS: HostNs = 10_000_000_000;

/// How many late launches that are still running are asked after each call.
const MOST_ASKED: usize = 64;

/// The launches that had not ended when their calls returned, and how many they are.
static LATE: Mutex<Vec<Running>> = Mutex::new(Vec::new());
static LATE_COUNT: AtomicUsize = AtomicUsize::new(0);

pub struct Running {
    pub bench: Arc<Bench>,
    pub desk: Desk,
    pub substitute: Arc<Substitute>,
    pub bindings: Vec<Binding>,
    pub event: Owned,
    pub about: About,
}

/// What a report says of a launch.
#[derive(Clone)]
pub struct About {
    pub id: LaunchId,
    pub kernel: String,
    pub site: u32,
    pub offset: [u64; 3],
    pub global: [u64; 3],
}

impl About {
    /// Tells the tool and the host's checks that nothing is known of what the launch did.
    pub fn leave_unchecked(&self, Refusal(cause): Refusal, writer: &Writer) {
        writer.write_with(
            Unchecked { site: self.site.into() },
            &[self.kernel.as_bytes(), cause.as_bytes()],
        );
        host::touched_unknown(self.id, &self.kernel);
    }

    fn work_item(&self, position: u64) -> [u64; 3] {
        let [width, height, _] = self.global.map(|size| size.max(1));
        let item = [position % width, position / width % height, position / width / height];
        std::array::from_fn(|axis| item[axis].wrapping_add(self.offset[axis]))
    }
}

/// Reads the results of the late launches that have ended. That waits for the device, so a driver's
/// callback leaves it to a later call, or to the program's exit.
pub extern "C" fn collect_ended() {
    let is_due = LATE_COUNT.load(Relaxed) > 0 && !host::is_callback_running();
    let Some(Thread { writer, .. }) = is_due.then(Thread::current).flatten() else { return };
    let mut late = std::mem::take(&mut *lock(&LATE));
    // Launches mostly end in order, so a program that holds thousands is not slowed by asking them all.
    let looked_at = late.iter().take_while(|it| it.status() <= COMPLETE).count() + MOST_ASKED;
    let later = late.split_off(looked_at.min(late.len()));
    let (ended, running): (Vec<_>, Vec<_>) =
        late.into_iter().partition(|it| it.status() <= COMPLETE);
    lock(&LATE).splice(..0, running.into_iter().chain(later));
    for launch in ended {
        LATE_COUNT.fetch_sub(1, Relaxed);
        match launch.status() {
            COMPLETE => _ = launch.conclude(writer),
            failure => {
                launch.about.leave_unchecked(Refusal::failed("the launch", failure), writer);
                // If a user event has failed the launch, drivers still use the launch's objects later.
                std::mem::forget(launch);
            }
        }
        writer.write(Awaited { change: -1 });
    }
}

impl Running {
    fn status(&self) -> i32 {
        // SAFETY: the event is ours.
        unsafe { self.bench.device.driver.number(self.event.handle, driver::EVENT_STATUS) }
            .unwrap_or(-1)
    }

    /// Waits for the launch if that is safe, and says whether it is known to have had an error.
    pub fn settle(self, may_wait: bool, writer: &Writer) -> bool {
        let began = system::now();
        if !may_wait {
            while self.status() > COMPLETE && system::now() - began < SPIN_NS {
                std::thread::yield_now();
            }
            system::poll(PATIENCE_NS, || self.status() <= COMPLETE);
        }
        if may_wait || self.status() > COMPLETE {
            static AT_EXIT: Once = Once::new();
            AT_EXIT.call_once(|| _ = system::atexit(collect_ended));
            writer.write(Awaited { change: 1 });
            LATE_COUNT.fetch_add(1, Relaxed);
            lock(&LATE).push(self);
            return false;
        }
        if self.bindings.iter().all(|binding| binding.shadow.is_none()) {
            self.substitute.spare_ns.fetch_add(system::now() - began, Relaxed);
        }
        self.conclude(writer)
    }

    fn conclude(self, writer: &Writer) -> bool {
        let outcome = match self.status() {
            COMPLETE => self.read_results(writer),
            failure => Err(Refusal::failed("the launch", failure)),
        };
        match outcome {
            Ok(has_error) => {
                self.bench.give_back(self.desk);
                has_error
            }
            Err(cause) => {
                self.about.leave_unchecked(cause, writer);
                false
            }
        }
    }

    fn read_results(&self, writer: &Writer) -> Result<bool, Refusal> {
        let (Self { bench, desk, bindings, .. }, mut has_error) = (self, false);
        // SAFETY: any bits are a number.
        let flags = unsafe { bench.device.read::<u32>(&desk.state, 0, FIRST_SLOT as usize) }?;
        let is_set = |word: u32| flags.get(word as usize).is_some_and(|flag| *flag != 0);
        if is_set(HAS_FAULTS) {
            let mut passed = bindings.iter().zip(&self.substitute.parameters);
            let has_read_nan =
                is_set(HAS_READ_NAN) || passed.any(|(it, (_, passed))| it.is_not_finite(*passed));
            // SAFETY: a slot is made of numbers.
            let mut slots = unsafe {
                bench.device.read::<Slot>(&desk.state, 4 * FIRST_SLOT as usize, SLOTS as usize)
            }?;
            slots.retain(|slot| slot.key != 0 && !(has_read_nan && slot.fault >> 1 == NOT_FINITE));
            slots.sort_by_key(|slot| (slot.access, slot.fault));
            slots.iter().for_each(|slot| {
                writer.write_with(self.fault(slot), &[self.about.kernel.as_bytes()])
            });
            has_error = slots.iter().any(|slot| slot.fault >> 1 != UNFOLLOWED);
        }
        if is_set(HAS_FAULTS) || is_set(HAS_READ_NAN) {
            bench.device.clear(&desk.state, STATE_BYTES)?;
        }
        if is_set(HAS_LOST_FAULTS) {
            return Err(Refusal(format!(
                "it has over {SLOTS} different faults, and the rest are not listed"
            )));
        }
        for shadow in bindings.iter().filter_map(|binding| binding.shadow.as_ref()) {
            shadow.drop_if_full(bench, desk)?;
        }
        host::touched(self.about.id, &self.about.kernel, self.touches()?);
        Ok(has_error)
    }

    fn fault(&self, slot: &Slot) -> KernelFault {
        let fault = slot.as_record();
        let memory =
            self.bindings.get(fault.object as usize).and_then(|binding| binding.memory.as_ref());
        KernelFault {
            program: self.substitute.id,
            work_item: self.about.work_item(slot.work_item),
            site: self.about.site,
            made_at: memory.map_or(NO_SITE, |memory| memory.made_at),
            ..fault
        }
    }

    fn touches(&self) -> Result<Vec<Touch>, Refusal> {
        let arguments = self.bindings.iter().zip(&self.substitute.parameters);
        let with_memory = arguments
            .filter_map(|(it, parameter)| Some((it.memory.as_ref()?, &it.footprint, parameter)));
        let (mut touches, mut buffers, mut words) = (Vec::new(), Vec::new(), Vec::new());
        for (memory, footprint, (name, passed)) in with_memory {
            if let Some(footprint) = footprint {
                buffers.push((memory, name));
                words.push(footprint.clone());
            } else if matches!(passed, Passed::ReadImage | Passed::WriteImage) {
                let (root, range, is_write) =
                    (memory.root, memory.range.clone(), *passed == Passed::WriteImage);
                touches.push(Touch {
                    root,
                    range,
                    is_write,
                    is_exact: false,
                    argument: name.clone(),
                });
            }
        }
        let touch = |Run { footprint, bytes, is_write }| {
            let &(memory, name) = buffers.get(footprint)?;
            let range = memory.range.start + bytes.start..memory.range.start + bytes.end;
            Some(Touch {
                root: memory.root,
                range,
                is_write,
                is_exact: true,
                argument: name.clone(),
            })
        };
        touches.extend(
            footprints::take(&self.bench, &self.desk, &words)?.into_iter().filter_map(touch),
        );
        Ok(touches)
    }
}
