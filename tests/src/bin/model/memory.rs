//! Each kind of memory that a program has on the device and on the host.

use std::sync::Arc;

use cl_runtime::command::{BufferSlice, Pending};
use cl_runtime::types::MemFlags;
use cl_runtime::{Buffer, Context, Event, Pinned, Queue, Result, Svm};

use crate::call::{Call, Ending, Host, LOGS, Storage};
use crate::perform::{Object, Outcome, end, log_words, nothing};

#[derive(Clone)]
pub enum Memory {
    Buffer(Buffer<u32>),
    Svm(Svm<u32>),
}

impl Memory {
    /// All of it, and then each log that can be had alone.
    pub fn with_parts(context: &Context, storage: Storage) -> Result<Vec<Self>> {
        let len = LOGS * log_words();
        let whole: Buffer<u32> = match storage {
            Storage::Svm => return Ok(vec![Self::Svm(Svm::zeroed(context, len)?)]),
            Storage::Host => Buffer::from_owner(context, vec![0; len], MemFlags::empty())?,
            Storage::Device => Buffer::<u8>::zeroed(context, 4 * len)?.cast()?,
            Storage::Uploaded => Buffer::from_slice(context, &vec![0; len])?,
        };
        let parts = [whole.sub_buffer(..log_words())?, whole.sub_buffer(log_words()..)?];
        Ok([whole].into_iter().chain(parts).map(Self::Buffer).collect())
    }

    pub fn all(&self) -> BufferSlice<'_, u32> {
        match self {
            Self::Buffer(buffer) => buffer.into(),
            Self::Svm(memory) => memory.into(),
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Buffer(buffer) => buffer.len(),
            Self::Svm(memory) => memory.len(),
        }
    }
}

/// A read or a write that has been started, whatever owns its memory.
pub trait Started: Send {
    fn event(&self) -> &Event;

    fn end(self: Box<Self>, call: &Call) -> Outcome;
}

/// With whether the host is to look at the memory.
impl<H: AsRef<[u32]> + Send + Sync> Started for (Pending<H>, bool) {
    fn event(&self) -> &Event {
        self.0.event()
    }

    fn end(self: Box<Self>, call: &Call) -> Outcome {
        let (pending, is_read) = *self;
        end(call, pending, Pending::wait, |host| if is_read { seen(host) } else { nothing(host) })
    }
}

fn seen(host: impl AsRef<[u32]>) -> (Vec<u32>, Option<Object>) {
    (host.as_ref().to_vec(), None)
}

fn started<H: AsRef<[u32]> + Send + Sync + 'static>(
    pending: Result<Pending<H>>,
    is_read: bool,
) -> Outcome {
    Ok((Vec::new(), Some(Object::Transfer(Box::new((pending?, is_read))))))
}

pub struct Transfer<'a> {
    pub queue: &'a Queue,
    pub memory: &'a Memory,
    pub after: &'a [Event],
    pub way: (Host, Ending),
}

impl Transfer<'_> {
    pub fn read(self) -> Outcome {
        let words = vec![u32::MAX; self.memory.len()];
        macro_rules! read {
            ($host:expr) => {
                self.queue.read(self.memory.all(), $host).after_all(self.after)
            };
        }
        match self.way {
            (Host::Pinned, Ending::Wait) => {
                read!(Pinned::from_slice(self.queue, &words)?).wait().map(seen)
            }
            (_, Ending::Wait) => read!(words).wait().map(seen),
            (Host::Pinned, _) => {
                started(read!(Pinned::from_slice(self.queue, &words)?).start(), true)
            }
            (Host::Boxed, _) => started(read!(words.into_boxed_slice()).start(), true),
            _ => started(read!(words).start(), true),
        }
    }

    pub fn write(self, words: Vec<u32>) -> Outcome {
        macro_rules! write {
            ($host:expr) => {
                self.queue.write(self.memory.all(), $host).after_all(self.after)
            };
        }
        match self.way {
            (Host::Pinned, Ending::Wait) => {
                write!(Pinned::from_slice(self.queue, &words)?).wait().map(nothing)
            }
            (_, Ending::Wait) => write!(words).wait().map(nothing),
            (Host::Pinned, _) => {
                started(write!(Pinned::from_slice(self.queue, &words)?).start(), false)
            }
            (Host::Boxed, _) => started(write!(words.into_boxed_slice()).start(), false),
            (Host::Shared, _) => started(write!(Arc::<[u32]>::from(words)).start(), false),
            _ => started(write!(words).start(), false),
        }
    }
}
