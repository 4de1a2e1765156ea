use super::{Command, Operation};
use crate::ffi::{self, Enqueue};
use crate::object::Queue;
use crate::object::queue::{CommandInfo, CommandKind, Submission};

impl Queue {
    /// A command that ends when those that it waits for have, or all earlier ones if it names none.
    pub fn marker(&self) -> Command<'_, impl Operation> {
        self.command(|to: Submission<'_>| to.send_marker())
    }

    /// A [`marker`](Self::marker) that also holds back every later command.
    pub fn barrier(&self) -> Command<'_, impl Operation> {
        self.command(|to: Submission<'_>| {
            let queue = to.queue;
            // SAFETY: `to` holds a live queue and events, and the device has each function called.
            let barrier = |to: Enqueue<'_>| unsafe {
                if queue.device().facts().is_at_least(1, 2) {
                    return ffi::clEnqueueBarrierWithWaitList(to);
                }
                ffi::clEnqueueBarrier(to.queue)?;
                queue.channel().enqueue_marker(to)
            };
            to.send(
                CommandInfo { kind: CommandKind::Sync, name: "barrier", size: 0 },
                [].into_iter(),
                barrier,
            )
        })
    }
}
