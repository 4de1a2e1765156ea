//! The read path.
//!
//! The usual way asks for the size and then for the value. We fetch first, into a buffer at hand:
//! that halves the driver calls, and it works on drivers whose size call fails or says 0.

use super::buffers::{Aligned, LONG_BUFFER, LongBuffer};
use super::source::{AnyKind, OfKind};
use super::{InfoSource, Query, QueryInfo};
use crate::error::{Error, MAX_REPLY_SIZE, Result, Status};
use crate::types::{Decode, Shape};

const FIXED_BUFFER: usize = 32;
const SHORT_BUFFER: usize = 256;

/// For `Fault::SizeIsUntold`.
const BLIND_BUFFER: usize = 256 << 10;

/// For `Fault::ValueIsCut`. A reply that leaves less room than
/// the largest array element may have been cut.
const MARGIN: usize = 96;

/// An accessor. Only the way for its own shape is compiled into it.
#[inline(always)]
pub(crate) fn value_of<Q: Query + ?Sized, T>(
    source: &(impl InfoSource<Q::Kind> + ?Sized),
    decoder: fn(&[u8]) -> Option<T>,
) -> Result<T> {
    let decode = |reply: &[u8]| decoded(Q::INFO, reply, decoder);
    if const { exact_size(Q::Format::SHAPE).is_some() } {
        let size = exact_size(Q::Format::SHAPE).unwrap_or(0);
        with_reply(Q::INFO, source, &mut Aligned([0; FIXED_BUFFER]).0[..size], true, decode)
    } else if const { matches!(Q::Format::SHAPE, Shape::Short) } {
        with_reply(Q::INFO, source, &mut Aligned([0; SHORT_BUFFER]).0, false, decode)
    } else if const { matches!(Q::Format::SHAPE, Shape::Long) } {
        with_long_reply(Q::INFO, source, decode)
    } else {
        value(Q::INFO, Q::Format::SHAPE, &OfKind::new(source), decoder)
    }
}

/// A query as the runtime asks it of a driver. A property map never answers it, so a program is spared
/// compiling the query's conversions to and from a [`Value`](crate::Value).
#[cfg(feature = "runtime")]
pub(crate) struct OfDriver<Q>(Q);

#[cfg(feature = "runtime")]
impl<Q: Query> Query for OfDriver<Q> {
    type Kind = Q::Kind;
    type Value = Q::Value;
    type Format = Q::Format;
    const INFO: &'static QueryInfo = &QueryInfo { codec: crate::types::Codec::NONE, ..*Q::INFO };
}

/// As an accessor, for the runtime's own reads where speed does not count. They share their code.
#[cfg(feature = "runtime")]
pub(crate) fn once<Q: Query>(
    _: Q,
    source: &(impl InfoSource<Q::Kind> + ?Sized),
) -> Result<Q::Value> {
    value(OfDriver::<Q>::INFO, Q::Format::SHAPE, &OfKind::new(source), Q::Format::decode)
}

/// The size of a number, or of a small struct.
#[inline(always)]
const fn exact_size(shape: Shape) -> Option<usize> {
    if let Shape::Fixed(size @ ..=FIXED_BUFFER) = shape { Some(size) } else { None }
}

#[inline(never)]
pub(super) fn value<T>(
    query: &'static QueryInfo,
    shape: Shape,
    source: &dyn InfoSource<AnyKind>,
    decode: fn(&[u8]) -> Option<T>,
) -> Result<T> {
    let mut value = None;
    let size = with_any_reply(query, shape, source, &mut |reply| value = decode(reply))?;
    match value {
        Some(value) => Ok(value),
        None => Err(Error::MalformedReply { key: query.key, size }),
    }
}

/// Hands the reply to `take`, and gives its size.
fn with_any_reply(
    query: &'static QueryInfo,
    shape: Shape,
    source: &dyn InfoSource<AnyKind>,
    take: &mut dyn FnMut(&[u8]),
) -> Result<usize> {
    let mut decode = |reply: &[u8]| {
        take(reply);
        Ok(reply.len())
    };
    match shape {
        Shape::Fixed(size @ ..=FIXED_BUFFER) => {
            with_reply(query, source, &mut Aligned([0; FIXED_BUFFER]).0[..size], true, decode)
        }
        Shape::Fixed(_) | Shape::Short => {
            with_reply(query, source, &mut Aligned([0; SHORT_BUFFER]).0, false, decode)
        }
        Shape::Long => with_long_reply(query, source, decode),
        Shape::StringPointers => match source.read_strings(query) {
            Some(strings) => decode(&strings?),
            None => Err(unsupported(query, "a `RawHandle`, because its reply holds pointers")),
        },
        Shape::CallerPointers => Err(unsupported(query, "`Program::binaries`")),
    }
}

/// Hands out a reply that is already known, as a `clGet*Info` function does.
#[inline]
pub(crate) fn answer(reply: &[u8], out: &mut [u8]) -> Result<usize, Status> {
    if !out.is_empty() {
        out.get_mut(..reply.len()).ok_or(Status::INVALID_VALUE)?.copy_from_slice(reply);
    }
    Ok(reply.len())
}

/// A reply of any length, undecoded.
pub(crate) fn bytes(fetch: Fetch<'_>) -> Result<Vec<u8>, Failure> {
    let buffer = &mut Aligned([0; LONG_BUFFER]).0;
    match fetch(buffer) {
        Ok(size) if size <= LONG_BUFFER - MARGIN => Ok(buffer[..size].to_vec()),
        outcome => grow(FirstFetch { outcome, buffer, is_exact: false }, fetch),
    }
}

#[inline]
pub(super) fn decoded<T>(
    query: &'static QueryInfo,
    reply: &[u8],
    decode: impl Fn(&[u8]) -> Option<T>,
) -> Result<T> {
    match decode(reply) {
        Some(value) => Ok(value),
        None => Err(Error::MalformedReply { key: query.key, size: reply.len() }),
    }
}

#[inline(always)]
fn with_reply<T, K, S: InfoSource<K> + ?Sized>(
    query: &'static QueryInfo,
    source: &S,
    buffer: &mut [u8],
    is_exact: bool,
    decode: impl FnOnce(&[u8]) -> Result<T>,
) -> Result<T> {
    let room = if is_exact { buffer.len() } else { buffer.len() - MARGIN };
    match source.read_info(query.id, buffer) {
        Ok(size) if size <= room => decode(&buffer[..size]),
        first => {
            let first = FirstFetch { outcome: first, buffer, is_exact };
            decode(&fetch_again(query, source, first)?)
        }
    }
}

#[inline(always)]
fn with_long_reply<T, K, S: InfoSource<K> + ?Sized>(
    query: &'static QueryInfo,
    source: &S,
    decode: impl FnOnce(&[u8]) -> Result<T>,
) -> Result<T> {
    // A driver that fails may have written anywhere in the buffer.
    let (mut buffer, mut used) = (LongBuffer::take(), LONG_BUFFER);
    let value = with_reply(query, source, &mut buffer.bytes.0, false, |reply| {
        used = reply.len();
        decode(reply)
    });
    buffer.keep(used);
    value
}

struct FirstFetch<'a> {
    outcome: Result<usize, Status>,
    buffer: &'a [u8],
    is_exact: bool,
}

#[cold]
#[inline(never)]
fn fetch_again<K, S: InfoSource<K> + ?Sized>(
    query: &'static QueryInfo,
    source: &S,
    first: FirstFetch<'_>,
) -> Result<Vec<u8>> {
    source.read_saved(query).unwrap_or_else(|| {
        let reply = grow(first, &|out| source.read_info(query.id, out));
        reply.map_err(|failure| failure.explain(query, source.obstacle()))
    })
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Failure {
    Refused(Status),
    TooLarge(usize),
}

impl Failure {
    pub(crate) fn explain(self, query: &'static QueryInfo, obstacle: Option<Error>) -> Error {
        let key = query.key;
        obstacle.unwrap_or_else(|| match self {
            Self::TooLarge(size) => Error::ReplyTooLarge { key, size },
            Self::Refused(status) => query.refusal(status),
        })
    }
}

type Fetch<'a> = &'a dyn Fn(&mut [u8]) -> Result<usize, Status>;

fn grow(first: FirstFetch<'_>, fetch: Fetch<'_>) -> Result<Vec<u8>, Failure> {
    // A small buffer and an unknown query both give CL_INVALID_VALUE. Any other status is final.
    let seen = match first.outcome {
        Ok(size) => size,
        Err(Status::INVALID_VALUE) => 0,
        Err(status) => return Err(Failure::Refused(status)),
    };
    let size_call = fetch(&mut []);
    let announced = size_call.unwrap_or(0);
    if seen > 0 && announced == seen && seen <= first.buffer.len() {
        return Ok(first.buffer[..seen].to_vec());
    }

    let mut size_is_known = announced.max(seen) > first.buffer.len() || announced > seen;
    if first.is_exact && !size_is_known {
        return Err(Failure::Refused(Status::INVALID_VALUE));
    }
    let mut capacity = if size_is_known { announced.max(seen) } else { BLIND_BUFFER };
    while capacity <= MAX_REPLY_SIZE {
        let mut reply = vec![0; capacity];
        match fetch(&mut reply) {
            Ok(size) if size <= capacity - if size_is_known { 0 } else { MARGIN } => {
                reply.truncate(size);
                return Ok(reply);
            }
            // Doubling ends the loop even if the driver always wants one byte more.
            Ok(size) => {
                size_is_known = size > capacity;
                capacity = size.max(2 * capacity);
            }
            // Fault::EmptyArrayIsRefused
            Err(Status::INVALID_VALUE) if size_call == Ok(0) && seen == 0 => return Ok(Vec::new()),
            // The value outgrew its announced size, as the log of a running build does.
            Err(Status::INVALID_VALUE) if !first.is_exact && capacity < BLIND_BUFFER => {
                (capacity, size_is_known) = (BLIND_BUFFER, false);
            }
            Err(status) => return Err(Failure::Refused(status)),
        }
    }
    Err(Failure::TooLarge(capacity))
}

fn unsupported(query: &'static QueryInfo, needs: &str) -> Error {
    Error::Unsupported { what: query.key, needs: needs.to_owned() }
}
