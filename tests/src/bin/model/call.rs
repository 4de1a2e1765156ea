//! What a random program is made of.

use std::ops::Range;

use cl_runtime::Result;

/// Names a call, and whatever it made.
pub type Id = u32;

/// Each buffer has this many logs, and a sub-buffer for each.
pub const LOGS: usize = 2;

/// A log lists the commands that have written to it, in the order in which they ran.
pub type Log = Vec<Id>;

/// What the host saw of a part's logs. It is empty for a call that reads nothing.
pub type Reply = Result<Vec<Log>>;

/// The calls that threads make at the same moment.
pub type Round = [(Id, Call)];

#[derive(Clone, Debug)]
pub enum Call {
    NewQueue {
        is_in_order: bool,
    },
    NewBuffer(Storage),
    NewGate,
    SetGate(Id, Setting),
    Send(Command),
    Wait(Id),
    Await(Id),
    Finish(Id),
    /// Drops a queue, a buffer, or what a command gave.
    Drop(Id),
    /// Polls a command's future once, and drops it.
    TimeOut(Id),
    /// Drops a buffer that no command has used, to see when the driver gets it back.
    DropUnused,
    /// Occupies the closures' thread until the program ends.
    BlockClosures,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Storage {
    Device,
    /// As `Device`, with zeros from the host.
    Uploaded,
    Host,
    /// It has no sub-buffers.
    Svm,
}

/// The host's side of a transfer or a map.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Host {
    Plain,
    Boxed,
    Pinned,
    /// An `Arc`, for a write.
    Shared,
    /// A `map_write`.
    Replacing,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Setting {
    Complete,
    Fail,
    Drop,
}

#[derive(Clone, Debug)]
pub struct Command {
    pub queue: Id,
    pub work: Work,
    pub part: Option<Part>,
    pub host: Host,
    /// Gates and commands.
    pub after: Vec<Id>,
    pub ending: Ending,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Work {
    /// A kernel that takes its time, and adds its id.
    Append {
        spins: u32,
    },
    /// A write that leaves only its id.
    Overwrite,
    Read,
    Map,
    /// The host adds the call's id to what that map gave, as it does when it drops the guard.
    Unmap(Id),
    Marker,
    Barrier,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Enqueue,
    /// `event` or `start`.
    Keep,
    Wait,
}

/// A whole buffer, or the sub-buffer of one log.
#[derive(Clone, Debug)]
pub struct Part {
    pub buffer: Id,
    pub logs: Range<usize>,
}

impl Call {
    /// What the program no longer has afterwards, or has in another form.
    pub fn takes(&self) -> Option<Id> {
        match *self {
            Self::SetGate(id, _) | Self::Wait(id) | Self::Await(id) => Some(id),
            Self::Drop(id) | Self::TimeOut(id) => Some(id),
            Self::Send(Command { work: Work::Unmap(id), .. }) => Some(id),
            _ => None,
        }
    }

    pub fn command(&self) -> Option<&Command> {
        if let Self::Send(command) = self { Some(command) } else { None }
    }
}

impl Part {
    pub fn overlaps(&self, other: &Self) -> bool {
        self.buffer == other.buffer && self.logs.clone().any(|log| other.logs.contains(&log))
    }
}
