//! The ways of a checked transfer to the driver: plain, through pinned memory, or staged.

use std::sync::Arc;

use super::Submission;
use crate::error::Result;
use crate::fault::Fault;
use crate::object::Event;
use crate::object::action::{Action, Area, Direction, Form, HostArea};
use crate::object::memory::Memory;
use crate::object::order::{BusLeg, IfHeld, TrackedEvent, Usage, no_event};
use crate::object::staging::{HostRows, Lane, Scratch};

/// A transfer that has passed its checks, without its element type.
pub(super) struct Checked<'a> {
    pub direction: Direction,
    pub memory: &'a Memory,
    pub is_line_array: bool,
    pub area: Area,
    pub host: HostArea,
    pub rows: HostRows,
}

/// A transfer that has been enqueued.
struct UnderWay {
    event: Event,
    /// A staged write's memory, which is cheapest to drop after a wait for the event.
    scratch: Option<Scratch>,
}

impl Checked<'_> {
    /// Makes the transfer in the fastest way, and waits for it.
    ///
    /// # Safety
    /// As for [`start`](Self::start).
    pub unsafe fn run(&self, to: Submission<'_>) -> Result<()> {
        // SAFETY: as the caller promises, and the pinned memory has room for the rows.
        let run = |host| unsafe {
            let UnderWay { event, scratch: _scratch } = Self { host, ..*self }.send(to)?;
            event.wait()
        };
        let lane = to
            .queue
            .context()
            .lane(to.queue.device())
            .filter(|_| self.direction == Direction::Read);
        // SAFETY: as the caller promises. A read that is small enough to land is not staged.
        let landed = lane.and_then(|lane| unsafe { lane.land(&self.rows, run) });
        landed.unwrap_or_else(|| run(self.host))
    }

    /// Enqueues the transfer in the fastest way.
    ///
    /// # Safety
    /// The area is inside the memory. Until a wait for the event has returned, the host's rows stay
    /// readable, and for a read writable and unused.
    pub unsafe fn start(&self, to: Submission<'_>) -> Result<Event> {
        // SAFETY: as the caller promises.
        let UnderWay { event, .. } = unsafe { self.send(to) }?;
        if self.direction == Direction::Read && event.tracked().is_staged() {
            // Watching the event brings the bytes to the host even if nobody waits for them yet.
            event.after_end(|_| {});
        }
        Ok(event)
    }

    unsafe fn send(&self, to: Submission<'_>) -> Result<UnderWay> {
        let (uses, plain) =
            ([to.usage(self.memory)?], Action::Transfer(self.direction, &self.area, self.host));
        // SAFETY: as for `start`. A staged transfer that fails has enqueued nothing, so the plain one
        // either succeeds in its place or gives the error.
        unsafe {
            if let Some(staged) = self.lane(to).and_then(|lane| self.stage(to, lane, &plain, &uses))
            {
                return Ok(staged);
            }
            Ok(UnderWay { event: to.event(to.send(&plain, &uses)?)?, scratch: None })
        }
    }

    fn lane<'q>(&self, to: Submission<'q>) -> Option<&'q Arc<Lane>> {
        to.queue.context().lane(to.queue.device()).filter(|lane| {
            lane.can_stage(self.memory.flags, self.is_line_array)
                // Scratch memory behind a gate could not be given back when an allocation needs it.
                && !to.may_be_held()
                && lane.wants(self.direction, &self.rows)
        })
    }

    #[inline(never)]
    unsafe fn stage(
        &self,
        to: Submission<'_>,
        lane: &Arc<Lane>,
        plain: &Action<'_>,
        uses: &[&Usage],
    ) -> Option<UnderWay> {
        let mut scratch = Some(lane.scratch_for(&self.area)?);
        let (middle, rows) = (scratch.as_ref()?.area, self.rows);
        let is_broken = to.queue.ordered().faults.has(Fault::SubBufferCopyIsBroken);
        let names_parent = is_broken && matches!(self.area.form, Form::Rect(_));
        let region = if names_parent { self.memory.in_parent(self.area) } else { self.area };
        let sent = to.send_as(plain, |to| {
            let copy = |from, into| -> Result<TrackedEvent> {
                let to = Submission { if_held: IfHeld::Refuse, ..to };
                // SAFETY: both areas are inside live memory, and have as many bytes.
                unsafe { to.send(&Action::Copy { from, into }, uses) }?.ok_or_else(no_event)
            };
            // SAFETY: the leg has the scratch memory to itself, and the caller vouches for the rows.
            unsafe {
                if self.direction == Direction::Write {
                    let leg = BusLeg::before_copy(|| lane.carry(Direction::Write, middle, rows))?;
                    return Ok(copy(&middle, &region)?.with_leg(leg));
                }
                let (event, lane, scratch) =
                    (copy(&region, &middle)?, Arc::clone(lane), scratch.take());
                Ok(event.with_leg(BusLeg::after_copy(Box::new(move || {
                    let _scratch = scratch;
                    lane.carry(Direction::Read, middle, rows)
                }))))
            }
        });
        let event = sent.and_then(|sent| to.event(sent)).ok()?;
        if let Some(scratch) = &mut scratch {
            match event.tracked().try_clone() {
                Ok(copy) => scratch.last_user = Some((copy, Arc::clone(to.queue.ordered()))),
                Err(_) => _ = event.wait(),
            }
        }
        Some(UnderWay { event, scratch })
    }
}
