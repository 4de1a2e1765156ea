//! What `clprobe sanitize` asks the layer to check, and the kinds of error that come back.

use std::fmt;

use super::capture::plain_name;

/// The checks of one run. `Display` gives their line in the plan.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Checks {
    /// Whether a launch that writes a NaN or an infinity is an error.
    pub finds_nan: bool,
    /// The kernels that run as the program built them. No name holds a control character.
    pub skipped: Vec<String>,
    /// Whether the first bad launch is captured.
    pub captures: bool,
}

impl Checks {
    /// Whether the user has asked to leave this kernel unchecked.
    pub fn skips(&self, kernel: &str) -> bool {
        self.skipped.iter().any(|name| plain_name(name) == plain_name(kernel))
    }

    pub(super) fn parse(line: &str) -> Option<Self> {
        let mut words = line.split('\t');
        let (finds_nan, captures) = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
        Some(Self { finds_nan, captures, skipped: words.map(String::from).collect() })
    }
}

impl fmt::Display for Checks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\t{}", self.finds_nan, self.captures)?;
        self.skipped.iter().try_for_each(|name| write!(f, "\t{name}"))
    }
}

/// The kinds of error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Code {
    /// A read or write outside a buffer, a local array or a private array.
    OutOfBounds,
    /// A kernel reads bytes of a buffer that nothing has written.
    UnwrittenRead,
    /// A kernel writes `READ_ONLY` memory, or reads `WRITE_ONLY` memory.
    WrongAccess,
    /// Two commands that nothing orders touch the same bytes, and one writes.
    QueueRace,
    /// The host changes the memory of a transfer before it has waited for that transfer.
    HostMemoryInUse,
    /// A command uses memory that is mapped, and one side may write.
    MappedMemory,
    /// A call names an object after its last release.
    ReleasedObject,
    /// A launch writes a NaN or an infinity, and had read none.
    NotFinite,
}

impl Code {
    /// Every code, each at the index of its number.
    pub const ALL: [Self; 8] = [
        Self::OutOfBounds,
        Self::UnwrittenRead,
        Self::WrongAccess,
        Self::QueueRace,
        Self::HostMemoryInUse,
        Self::MappedMemory,
        Self::ReleasedObject,
        Self::NotFinite,
    ];

    /// The code as reports spell it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::OutOfBounds => "out-of-bounds",
            Self::UnwrittenRead => "unwritten-read",
            Self::WrongAccess => "wrong-access",
            Self::QueueRace => "queue-race",
            Self::HostMemoryInUse => "host-memory-in-use",
            Self::MappedMemory => "mapped-memory",
            Self::ReleasedObject => "released-object",
            Self::NotFinite => "not-finite",
        }
    }

    /// Whether the mistake is in the host's code, and not in a kernel's.
    pub const fn is_of_host(self) -> bool {
        use Code::*;
        matches!(self, QueueRace | HostMemoryInUse | MappedMemory | ReleasedObject)
    }
}

/// What a faulty command or access does to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Access {
    /// The memory is read.
    Read = 1,
    /// The memory is written.
    Write = 2,
}

impl Access {
    /// The access that has this number in a record. A record has 0 for no access.
    pub fn numbered(number: u16) -> Option<Self> {
        [Self::Read, Self::Write].into_iter().find(|it| *it as u16 == number)
    }

    /// The access as reports spell it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
        }
    }
}
