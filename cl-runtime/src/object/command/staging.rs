//! Moving ordinary memory in pieces, through pinned chunks.
//!
//! The caller's thread makes every call of the driver, so scopes and observers see the pieces as its
//! own. Other threads only copy. Each has two chunks: one to copy, and one on the bus.

use std::num::NonZero;
use std::sync::LazyLock;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::{mem, ptr, thread};

use super::Submission;
use crate::error::{Error, Result};
use crate::fault::Fault;
use crate::ffi::Raw;
use crate::object::action::{Action, Area, Direction, HostArea};
use crate::object::order::{Usage, Wants};
use crate::object::pinned_block::{PinnedBlock, StagingPool};
use crate::object::{Event, Queue};

/// With fewer, the driver's own copy is as fast.
const FEWEST_THREADS: usize = 4;

/// With less to do, a thread costs more to start than it saves.
const BYTES_FOR_A_THREAD: usize = 4 << 20;

const PIECE_SIZE: usize = 2 << 20;
const MOST_THREADS: usize = StagingPool::BLOCK_SIZE / (2 * PIECE_SIZE);

/// How a transfer is split up.
#[derive(Clone, Copy, Debug)]
pub(super) struct Split {
    threads: usize,
    piece_size: usize,
}

impl Split {
    #[inline]
    pub fn new(threads: usize, piece_size: usize) -> Self {
        let threads = threads.clamp(1, MOST_THREADS);
        Self { threads, piece_size: piece_size.clamp(1, PIECE_SIZE) }
    }

    /// `None` where the plain transfer is faster.
    #[inline]
    pub fn for_speed(queue: &Queue, host: *mut [u8]) -> Option<Self> {
        static CORES: LazyLock<usize> =
            LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));
        let threads = CORES.min(host.len() / BYTES_FOR_A_THREAD);
        let is_faster = queue.device().facts().faults.has(Fault::OrdinaryMemoryIsSlow)
            && threads >= FEWEST_THREADS
            && !PinnedBlock::has_pinned(queue.context().order(), host.addr());
        is_faster.then(|| Self::new(threads, PIECE_SIZE))
    }
}

/// A transfer between a range of a buffer and as many bytes of the host.
pub(super) struct Staging<'a> {
    pub to: Submission<'a>,
    pub usage: &'a Usage,
    pub area: Area,
    pub host: *mut u8,
    pub split: Split,
}

impl Staging<'_> {
    /// Returns when the transfer has ended, or gives `None` at once for want of chunks or threads.
    ///
    /// # Safety
    /// The area is inside a live buffer of the queue's context. The host's memory is readable, and
    /// for a read writable and unused.
    #[inline]
    pub unsafe fn run(&self, direction: Direction) -> Option<Result<()>> {
        let context = self.to.queue.context();
        let block = StagingPool::take(&context.0.staging, context.order(), self.to.queue.device())?;
        let _claim = self.usage.claim();
        let outcome = thread::scope(|scope| {
            let copiers = (0..self.split.threads).map(|_| Copier::spawn(scope));
            let mut pipeline = Pipeline {
                staging: self,
                chunks: block.start(),
                copiers: copiers.collect::<Option<_>>()?,
                on_the_bus: vec![None; 2 * self.split.threads],
            };
            let sent = match direction {
                Direction::Read => pipeline.read(),
                Direction::Write => pipeline.write(),
            };
            Some(pipeline.on_the_bus.iter().flatten().map(Event::wait).fold(sent, Result::and))
        });
        match context.order().is_lost() {
            true => mem::forget(block),
            false => context.0.staging.lock().idle.push(block),
        }
        outcome
    }
}

/// Piece `n` has copier `n % threads` and chunk `n % (2 * threads)`. It lives only inside
/// [`Staging::run`], whose terms hold for its copies and commands.
struct Pipeline<'a> {
    staging: &'a Staging<'a>,
    chunks: *mut u8,
    copiers: Vec<Copier>,
    /// For each chunk, the command that uses it.
    on_the_bus: Vec<Option<Event>>,
}

struct Piece {
    area: Area,
    host: Raw,
    chunk: Raw,
    chunk_index: usize,
    copier: usize,
}

impl Pipeline<'_> {
    #[inline]
    fn write(&mut self) -> Result<()> {
        for (older, newer) in self.steps() {
            if let Some(piece) = self.piece(older) {
                self.copiers[piece.copier].wait()?;
                self.send(&piece, Direction::Write)?;
            }
            if let Some(piece) = self.piece(newer) {
                self.wait_for_bus(&piece)?;
                self.copiers[piece.copier].start(piece.host, piece.chunk, piece.area.bytes)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn read(&mut self) -> Result<()> {
        for (older, newer) in self.steps() {
            if let Some(piece) = self.piece(older) {
                self.wait_for_bus(&piece)?;
                // That frees the newer piece's chunk.
                self.copiers[piece.copier].wait()?;
                self.copiers[piece.copier].start(piece.chunk, piece.host, piece.area.bytes)?;
            }
            if let Some(piece) = self.piece(newer) {
                self.send(&piece, Direction::Read)?;
            }
        }
        Ok(())
    }

    /// Each piece that is due for its second stage, with the next one of the same copier.
    #[inline]
    fn steps(&self) -> impl Iterator<Item = (Option<usize>, Option<usize>)> + use<> {
        let Split { threads, piece_size } = self.staging.split;
        let pieces = self.staging.area.bytes.div_ceil(piece_size);
        (0..pieces + threads)
            .map(move |step| (step.checked_sub(threads), (step < pieces).then_some(step)))
    }

    #[inline]
    fn piece(&self, number: Option<usize>) -> Option<Piece> {
        let &Staging { area, host, split: Split { threads, piece_size }, .. } = self.staging;
        let (start, chunk_index) = (number? * piece_size, number? % (2 * threads));
        let bytes = piece_size.min(area.bytes - start);
        Some(Piece {
            area: Area::range(area.memory, area.origin[0] + start, bytes),
            host: Raw(host.wrapping_add(start).cast()),
            chunk: Raw(self.chunks.wrapping_add(chunk_index * piece_size).cast()),
            chunk_index,
            copier: number? % threads,
        })
    }

    #[inline]
    fn send(&mut self, piece: &Piece, direction: Direction) -> Result<()> {
        let action = Action::Transfer(direction, &piece.area, HostArea::at(piece.chunk));
        let to = Submission { wants: Wants::Event, ..self.staging.to };
        // SAFETY: the piece is inside the area, and its chunk is left alone until the event's end.
        let sent = unsafe { to.send(&action, &[self.staging.usage]) }?;
        self.on_the_bus[piece.chunk_index] = Some(to.event(sent)?);
        to.queue.flush()
    }

    #[inline]
    fn wait_for_bus(&mut self, piece: &Piece) -> Result<()> {
        self.on_the_bus[piece.chunk_index].take().map_or(Ok(()), |event| event.wait())
    }
}

/// A thread that copies one piece at a time. It ends after its last, once this is dropped.
struct Copier {
    copies: Sender<(Raw, Raw, usize)>,
    ends: Receiver<()>,
    is_busy: bool,
}

impl Copier {
    #[inline]
    fn spawn<'scope>(scope: &'scope thread::Scope<'scope, '_>) -> Option<Self> {
        let ((copies, to_do), (done, ends)) = (channel::<(Raw, Raw, usize)>(), channel());
        let work = move || {
            for (from, into, bytes) in to_do {
                // SAFETY: the pipeline sends a piece and its chunk, which nothing else uses now.
                unsafe { ptr::copy_nonoverlapping(from.0.cast::<u8>(), into.0.cast(), bytes) };
                let _ = done.send(());
            }
        };
        thread::Builder::new().name("cl-runtime staging".into()).spawn_scoped(scope, work).ok()?;
        Some(Self { copies, ends, is_busy: false })
    }

    #[inline]
    fn start(&mut self, from: Raw, into: Raw, bytes: usize) -> Result<()> {
        self.is_busy = true;
        self.copies.send((from, into, bytes)).map_err(ended_early)
    }

    #[inline]
    fn wait(&mut self) -> Result<()> {
        if mem::take(&mut self.is_busy) { self.ends.recv().map_err(ended_early) } else { Ok(()) }
    }
}

fn ended_early(_: impl Sized) -> Error {
    Error::Other("a thread of a staged transfer has ended early".into())
}

/// Only NVIDIA's driver is staged for, so these tests choose the split themselves.
#[cfg(test)]
mod tests {
    use std::{iter, thread};

    use crate::error::Busy;
    use crate::{Buffer, Context, Device, Error, Event, Queue, UserEvent};

    fn new_queue() -> Queue {
        let device = Device::best().unwrap();
        Queue::new(&Context::new(&device).unwrap(), &device).unwrap()
    }

    #[test]
    fn any_length_arrives_whole_in_any_pieces() {
        let queue = new_queue();
        for (threads, piece_size, len) in
            [(1, 8, 1), (1, 7, 30), (3, 8, 12), (3, 6, 100), (8, 64, 20)]
        {
            let buffer = Buffer::from_slice(queue.context(), &vec![-1; len + 2]).unwrap();
            let (inner, data) = (buffer.slice(1..=len), Vec::from_iter(0..len as i32));
            queue.write(inner, &data).staged_in(threads, piece_size).wait().unwrap();
            assert_eq!(queue.read_to_vec(&buffer).unwrap(), [&[-1], &data[..], &[-1]].concat());
            let read = queue.read(inner, vec![7; len]).staged_in(threads, piece_size);
            assert_eq!(read.wait().unwrap(), data);
        }
    }

    #[test]
    fn it_is_refused_as_the_plain_transfer_is() {
        let queue = new_queue();
        let buffer = Buffer::from_slice(queue.context(), &[0; 8]).unwrap();
        let write = |len| queue.write(&buffer, vec![1; len]).staged_in(2, 4).wait();
        assert!(write(9).unwrap_err().to_string().contains("9 elements"));
        let mapped = queue.map(&buffer).wait().unwrap();
        assert_eq!(write(8), Err(Busy::Mapped.into()));
        assert_eq!(*mapped, [0; 8]);
        drop(mapped);
        let corner = queue.read(buffer.rect([4, 2], [0, 0], [2, 2]), [1; 4]).staged_in(2, 4);
        assert_eq!(corner.wait(), Ok([0; 4]));
    }

    #[test]
    fn more_transfers_than_blocks_wait_for_their_gates_and_keep_maps_away() {
        let queue = new_queue();
        let (context, other_queue) =
            (queue.context(), || Queue::new(queue.context(), queue.device()).unwrap());
        let buffers = [(); 4].map(|()| Buffer::from_slice(context, &[0; 64]).unwrap());
        let [passes, fails] = [(); 2].map(|()| UserEvent::new(context).unwrap());
        let gates = [&fails, &passes, &passes, &passes].map(|gate| Event::clone(gate));
        thread::scope(|scope| {
            let writes = [0, 1, 2, 3].map(|index| {
                let (buffer, gate, queue) = (&buffers[index], &gates[index], other_queue());
                let thread = scope.spawn(move || {
                    let write = || queue.write(buffer, [1; 64]).after(gate).staged_in(2, 16).wait();
                    iter::repeat_with(write).find(|it| !matches!(it, Err(Error::Busy { .. })))
                });
                let is_claimed =
                    || other_queue().map(buffer).start().err() == Some(Busy::Transferring.into());
                assert!(index >= 2 || (0..1_000_000).any(|_| is_claimed()));
                thread
            });
            fails.fail().and(passes.complete()).unwrap();
            let succeeded = writes.map(|it| it.join().unwrap().unwrap().is_ok());
            assert_eq!(succeeded, [false, true, true, true]);
        });
        let sum = |buffer| queue.read_to_vec(&buffer).unwrap().iter().sum::<i32>();
        assert_eq!(buffers.map(sum), [0, 64, 64, 64]);
    }
}
