use super::Error;

/// The passing state for which a call was refused with [`Error::Busy`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Busy {
    /// The command's memory is mapped.
    #[error("the memory, or a buffer that shares it, is mapped: drop the mapping first")]
    Mapped,
    /// The memory of a map is in another thread's blocking transfer.
    #[error("another thread is reading or writing the memory: map it afterwards")]
    Transferring,
    /// The unmap of the command's memory waits for a user event.
    #[error(
        "the memory's unmap is waiting for a user event: set that first, or put this command \
         after the unmap unless it maps another region"
    )]
    UnmapWaitsForUserEvent,
    /// The command would wait for a user event, on a driver that deadlocks then.
    #[error("the command would wait for a user event, which this queue cannot do: set that first")]
    WouldWaitForUserEvent,
    /// A command of the queue has failed, and the queue cannot be repaired until a user event is set.
    #[error(
        "a command of the queue has failed, and others wait for a user event: set that first, or \
         use another queue"
    )]
    QueueIsBroken,
    /// The command would wait for a failed command that a second user event still holds.
    #[error(
        "the command would wait for one that has failed and is still behind a user event: set \
         that first"
    )]
    BehindFailure,
}

impl From<Busy> for Error {
    fn from(cause: Busy) -> Self {
        Self::Busy { cause }
    }
}
