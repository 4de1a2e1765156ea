//! For `--deep`: whether an upload has the bytes of a recent download. Only hashes are kept.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hasher};
use std::sync::Mutex;

use clprobe_layer::protocol::records::{Overhead, Reupload, call};

use super::argument::list;
use super::arguments::clEnqueueReadBuffer;
use super::call::Call;
use super::own_reads::Range;
use crate::driver::{self, Handle};
use crate::system;
use crate::thread::Thread;

/// Less is a flag or a count, which an upload may equal by chance.
const LEAST_BYTES: usize = 4 << 10;

const MAX_DOWNLOADS: usize = 256;

/// The downloads that no upload has matched yet, with the latest last. The lock is only ever tried,
/// because a forked child may find it held by a thread that is gone.
static DOWNLOADS: Mutex<VecDeque<Download>> = Mutex::new(VecDeque::new());

struct Download {
    /// Memory can get from one context to another only through the host.
    context: usize,
    hash: u64,
    record: Reupload,
}

/// The hash of bytes that may come in pieces.
#[derive(Default)]
struct Contents {
    hasher: DefaultHasher,
    first_byte: Option<u8>,
    is_varied: bool,
}

impl Contents {
    fn add(mut self, piece: &[u8]) -> Self {
        self.hasher.write(piece);
        self.first_byte = self.first_byte.or(piece.first().copied());
        self.is_varied = self.is_varied || piece.iter().any(|byte| Some(*byte) != self.first_byte);
        self
    }

    /// Gives `None` if all bytes are the same. Memory that was cleared equals other cleared memory,
    /// without being a copy of it.
    fn hash(self) -> Option<u64> {
        self.is_varied.then(|| self.hasher.finish())
    }
}

unsafe fn hash_on_host(host: *const u8, size: usize) -> Option<u64> {
    // SAFETY: the caller vouches for the bytes.
    Contents::default().add(unsafe { list(host, size) }?).hash()
}

/// The calling thread, if a transfer of this size is to be compared.
fn comparing(call: &Call, size: usize) -> Option<&'static Thread> {
    call.thread
        .filter(|it| it.session.plan.compares_uploads && call.is_counted && size >= LEAST_BYTES)
}

/// Runs `work`, whose time counts as tracing.
fn as_overhead<T>(thread: &Thread, work: impl FnOnce() -> T) -> T {
    let (began, result) = (system::now(), work());
    thread.writer.write(Overhead { began, ended: system::now() });
    result
}

pub unsafe fn context_of(queue: Handle) -> Option<Handle> {
    // SAFETY: the caller vouches for the queue.
    unsafe { driver::of(queue).handle(queue, driver::QUEUE_CONTEXT) }
}

/// Hashes what a read that does not block is going to get. Its own memory cannot be hashed, because the
/// program may free that as soon as the read has ended.
pub unsafe fn hash_ahead(it: clEnqueueReadBuffer, call: &Call) -> Option<u64> {
    let clEnqueueReadBuffer { queue, buffer, offset, size, waits, wait_list, .. } = it;
    as_overhead(comparing(call, size).filter(|_| it.blocking == 0)?, || {
        // SAFETY: see the docs of `hooks`.
        let mut pieces =
            unsafe { Range { queue, buffer, offset, size, waits, wait_list }.pieces() };
        pieces.try_fold(Contents::default(), |all, piece| Some(all.add(&piece?)))?.hash()
    })
}

/// Remembers a read that the driver has accepted. `ahead` is the result of [`hash_ahead`].
pub unsafe fn downloaded(it: clEnqueueReadBuffer, ahead: Option<u64>, call: &Call) -> Option<()> {
    let thread = comparing(call, it.size).filter(|_| call.record.flags & call::HAS_ROW != 0)?;
    let hash = match it.blocking {
        0 => ahead?,
        // SAFETY: the driver has just filled the host's bytes.
        _ => as_overhead(thread, || unsafe { hash_on_host(it.host.cast(), it.size) })?,
    };
    let record = Reupload {
        bytes: it.size as u64,
        download_ns: call.record.returned.abs_diff(call.record.began),
        download_site: call.record.site,
        download_row: call.record.row,
        download_variant: call.record.variant,
    };
    // SAFETY: the driver has accepted the queue.
    let context = unsafe { context_of(it.queue) }?.address();
    let mut downloads = DOWNLOADS.try_lock().ok()?;
    if downloads.len() == MAX_DOWNLOADS {
        downloads.pop_front();
    }
    downloads.push_back(Download { context, hash, record });
    Some(())
}

/// Tells the tool if the `size` bytes at `host`, which must be readable, were downloaded before. Each
/// download is matched once, since a further upload of its bytes is not its way back.
pub unsafe fn uploaded(
    context: impl FnOnce() -> Option<Handle>,
    host: *const u8,
    size: usize,
    call: &Call,
) -> Option<()> {
    let (thread, context) = (comparing(call, size)?, context()?.address());
    let is_candidate = |it: &Download| (it.context, it.record.bytes) == (context, size as u64);
    DOWNLOADS.try_lock().ok()?.iter().any(is_candidate).then_some(())?;
    // SAFETY: the caller vouches for the bytes.
    let hash = as_overhead(thread, || unsafe { hash_on_host(host, size) })?;
    let download = {
        let mut downloads = DOWNLOADS.try_lock().ok()?;
        let index = downloads.iter().rposition(|it| is_candidate(it) && it.hash == hash)?;
        downloads.remove(index)?
    };
    thread.writer.write(download.record);
    Some(())
}
