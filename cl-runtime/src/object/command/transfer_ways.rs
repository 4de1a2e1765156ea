//! The ways of a checked transfer to the driver: plain, through pinned memory, or staged.

use std::sync::Arc;
use std::time::Duration;

use super::Submission;
use crate::error::Result;
use crate::fault::Fault;
use crate::object::Event;
use crate::object::action::{Action, Area, Direction, Form, HostArea};
use crate::object::memory::Memory;
use crate::object::order::{BusLeg, IfHeld, TrackedEvent, Usage, no_event};
use crate::object::staging::{HostRows, Lane, Scratch, WholeBlock};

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
    /// The memory of our own that a staged write's command reads.
    source: Option<Box<dyn Send>>,
}

impl Drop for UnderWay {
    fn drop(&mut self) {
        if let Some(source) = self.source.take() {
            self.event.after_end(|ending| ending.dispose_of(source));
        }
    }
}

/// The memory of our own between the region and the host.
enum Middle {
    Scratch(Scratch, Arc<Lane>),
    Pinned(WholeBlock),
}

impl Checked<'_> {
    /// Makes the transfer in the fastest way, and waits for it.
    ///
    /// # Safety
    /// As for [`start`](Self::start).
    pub unsafe fn run(&self, to: Submission<'_>) -> Result<()> {
        // SAFETY: as the caller promises, and the pinned memory has room for the rows.
        let run = |host| unsafe { Self { host, ..*self }.send(to)?.event.wait() };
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
        let event = unsafe { self.send(to) }?.event.clone();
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
            Ok(UnderWay { event: to.event(to.send(&plain, &uses)?)?, source: None })
        }
    }

    fn lane<'q>(&self, to: Submission<'q>) -> Option<&'q Arc<Lane>> {
        to.queue.context().lane(to.queue.device()).filter(|lane| {
            lane.can_stage(self.memory.flags, self.is_line_array)
                // Memory of our own behind a gate could not be given back when an allocation needs it.
                && !to.may_be_held()
                && lane.wants(self.direction, &self.rows)
        })
    }

    fn middle(&self, to: Submission<'_>, lane: &Arc<Lane>) -> Option<Middle> {
        let is_held_up = to.queue.context().order().may_be_busy_beside(to.queue.ordered())
            || self.direction == Direction::Write && !lane.can_write_pieces();
        match is_held_up {
            true => lane.block_for(self.direction, self.rows).map(Middle::Pinned),
            false => Some(Middle::Scratch(lane.scratch_for(&self.area)?, Arc::clone(lane))),
        }
    }

    #[inline(never)]
    unsafe fn stage(
        &self,
        to: Submission<'_>,
        lane: &Arc<Lane>,
        plain: &Action<'_>,
        uses: &[&Usage],
    ) -> Option<UnderWay> {
        let (mut middle, direction, rows) =
            (Some(self.middle(to, lane)?), self.direction, self.rows);
        let sent = to.send_as(plain, |to| {
            let (ours, to) =
                (middle.take().ok_or_else(no_event)?, Submission { if_held: IfHeld::Refuse, ..to });
            // SAFETY: the leg and the command each have the memory in the middle to themselves, one after
            // the other. The caller vouches for the area and the rows.
            unsafe {
                if direction == Direction::Read {
                    let event = self.send_command(to, &ours, uses)?;
                    return Ok(event.with_leg(BusLeg::after_command(Box::new(move || {
                        ours.cross(direction, rows)
                    }))));
                }
                let leg = BusLeg::before_command(ours.cross(direction, rows)?);
                Ok(self.send_command(to, middle.insert(ours), uses)?.with_leg(leg))
            }
        });
        let event = sent.and_then(|sent| to.event(sent)).ok()?;
        Some(UnderWay { event, source: middle.map(|it| Box::new(it) as _) })
    }

    /// The command between the region and the memory in the middle.
    unsafe fn send_command(
        &self,
        to: Submission<'_>,
        middle: &Middle,
        uses: &[&Usage],
    ) -> Result<TrackedEvent> {
        let is_broken = to.queue.ordered().faults.has(Fault::SubBufferCopyIsBroken);
        let names_parent = is_broken && matches!(self.area.form, Form::Rect(_));
        let region = &if names_parent { self.memory.in_parent(self.area) } else { self.area };
        let action = match (middle, self.direction) {
            (Middle::Pinned(block), direction) => {
                Action::Transfer(direction, &self.area, block.area())
            }
            (Middle::Scratch(scratch, _), Direction::Read) => {
                Action::Copy { from: region, into: &scratch.area }
            }
            (Middle::Scratch(scratch, _), Direction::Write) => {
                Action::Copy { from: &scratch.area, into: region }
            }
        };
        // SAFETY: both sides are inside live memory, and have as many bytes.
        unsafe { to.send(&action, uses) }?.ok_or_else(no_event)
    }
}

impl Middle {
    /// Moves the bytes between this memory and the host's, and says how long they took.
    ///
    /// # Safety
    /// As for [`Lane::carry`].
    unsafe fn cross(&self, direction: Direction, rows: HostRows) -> Result<Duration> {
        // SAFETY: as the caller promises.
        unsafe {
            match self {
                Self::Scratch(scratch, lane) => lane.carry(direction, scratch.area, rows),
                Self::Pinned(block) => Ok(block.copy()),
            }
        }
    }
}
