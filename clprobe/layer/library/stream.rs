//! Writes one thread's records to the segment, a chunk at a time and without a lock.

use std::cell::Cell;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use clprobe_layer::protocol::records::{Header, Piece, Plain};
use clprobe_layer::protocol::{CHUNK_WORDS, HostNs, Segment, chunk};

use crate::system;

/// A tool that shows no progress for this long has stopped reading, and records are dropped.
const LONGEST_WAIT_NS: HostNs = 2_000_000_000;

const PIECE_BYTES: usize = 8 * (CHUNK_WORDS - 1 - Piece::WORDS);

pub struct Writer {
    segment: &'static Segment,
    thread: u32,
    slot: u32,
    chunk: Cell<Option<usize>>,
    /// The words of the chunk that are in use. Without a chunk this is `CHUNK_WORDS`, as if there
    /// were no room.
    len: Cell<usize>,
    /// Whether a wait for a free chunk was in vain, and the tool has freed nothing since.
    is_abandoned: Cell<bool>,
}

impl Writer {
    pub fn new(segment: &'static Segment, thread: u32, slot: u32) -> Self {
        let (chunk, len, is_abandoned) = (None.into(), CHUNK_WORDS.into(), false.into());
        Self { segment, thread, slot, chunk, len, is_abandoned }
    }

    #[inline]
    pub fn write<R: Plain>(&self, record: R) {
        self.write_all([record].into_iter());
    }

    #[inline]
    pub fn write_all<R: Plain>(&self, records: impl ExactSizeIterator<Item = R>) {
        let first = self.segment.order.fetch_add(records.len() as u64, AcqRel);
        records.zip(first..).for_each(|(record, order)| _ = self.put(order, &record, &[]));
    }

    pub fn write_with<R: Plain>(&self, record: R, texts: &[&[u8]]) {
        let pieces = texts
            .iter()
            .zip(0..)
            .flat_map(|(bytes, text)| bytes.chunks(PIECE_BYTES).map(move |bytes| (text, bytes)));
        let is_whole = pieces.enumerate().all(|(number, (text, bytes))| {
            let piece = Piece { text, is_first: (number == 0).into(), len: bytes.len() as u32 };
            self.put(self.segment.order.fetch_add(1, AcqRel), &piece, bytes)
        });
        if is_whole {
            self.write(record);
        }
    }

    /// Writes one record with the `bytes` after it. Says whether there was room.
    #[inline(always)]
    fn put<R: Plain>(&self, order: u64, record: &R, bytes: &[u8]) -> bool {
        let len = R::WORDS + bytes.len().div_ceil(8);
        if self.len.get() + 1 + len > CHUNK_WORDS {
            self.change_chunk();
        }
        let chunk = self.chunk.get().and_then(|index| self.segment.chunks.get(index));
        let (start, end) = (self.len.get(), self.len.get() + 1 + len);
        let Some((chunk, [header, cells @ ..])) =
            chunk.and_then(|it| Some((it, it.words.get(start..end)?)))
        else {
            self.segment.dropped.fetch_add(1, Relaxed);
            return false;
        };
        header.store(Header { tag: R::TAG, len, order }.to_word(), Relaxed);
        cells.iter().zip(record.words()).for_each(|(cell, word)| cell.store(*word, Relaxed));
        for (cell, bytes) in cells.iter().skip(R::WORDS).zip(bytes.chunks(8)) {
            let word = std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(0));
            cell.store(u64::from_ne_bytes(word), Relaxed);
        }
        self.len.set(end);
        chunk.len.store(end as u32, Release);
        true
    }

    #[inline(never)]
    fn change_chunk(&self) {
        self.leave_chunk();
        let is_closed = || self.segment.is_closed.load(Relaxed) != 0;
        loop {
            let progress = self.segment.progress.load(Acquire);
            if self.take_chunk() || self.is_abandoned.get() {
                return;
            }
            let has_progressed = || self.segment.progress.load(Relaxed) != progress;
            system::poll(LONGEST_WAIT_NS, || has_progressed() || is_closed());
            self.is_abandoned.set(!has_progressed());
        }
    }

    /// Takes the first free chunk, so that the pages of the later ones are never touched.
    fn take_chunk(&self) -> bool {
        let taken = self.segment.states.iter().position(|state| {
            state.load(Relaxed) == chunk::FREE
                && state.compare_exchange(chunk::FREE, chunk::OPEN, Acquire, Relaxed).is_ok()
        });
        let Some(chunk) = taken.and_then(|index| self.segment.chunks.get(index)) else {
            return false;
        };
        chunk.thread.store(self.thread, Relaxed);
        chunk.slot.store(self.slot, Relaxed);
        self.chunk.set(taken);
        self.len.set(0);
        self.is_abandoned.set(false);
        true
    }

    pub fn leave_chunk(&self) {
        self.len.set(CHUNK_WORDS);
        if let Some(state) = self.chunk.take().and_then(|index| self.segment.states.get(index)) {
            state.store(chunk::FULL, Release);
        }
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.leave_chunk();
    }
}
