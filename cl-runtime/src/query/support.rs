//! Which queries are asked, and when a refusal means "unsupported" rather than "failed".

use std::sync::OnceLock;

use super::read::{self, Failure};
use super::source::{AnyKind, OfKind};
use super::{Capability, InfoSource, Promises, Query, QueryInfo, Support};
use crate::error::{Error, Result, Status};
use crate::kind::{Kind, PromiseIds};
use crate::types::{Decode, Shape};

type Watcher = Box<dyn Fn(u32) -> Result<()> + Send + Sync>;

static WATCHER: OnceLock<Watcher> = OnceLock::new();

/// Calls `watcher` with a query's id before any `properties()` of this process asks the driver for it.
/// If it returns an error, that becomes the map's entry, and the driver is not asked.
///
/// A child process can so report which query crashes a driver, and skip it the next time. Only the
/// first watcher of a process counts.
#[cfg(feature = "runtime")]
pub fn watch_queries(watcher: impl Fn(u32) -> Result<()> + Send + Sync + 'static) {
    WATCHER.get_or_init(|| Box::new(watcher));
}

fn announce(id: u32) -> Result<()> {
    WATCHER.get().map_or(Ok(()), |watcher| watcher(id))
}

/// The state of one `properties()` call or snapshot.
#[derive(Debug, Default)]
pub struct SupportCheck {
    /// One entry for each kind met so far that advertises for itself.
    promises: Vec<(PromiseIds, Promises)>,
    kept: KeptReplies,
}

/// The replies that gate other queries, so that a map which lists them too does not ask twice.
#[derive(Debug, Default)]
struct KeptReplies(Vec<(u32, Result<Vec<u8>, Failure>)>);

impl KeptReplies {
    fn get(&mut self, id: u32, source: &dyn InfoSource<AnyKind>) -> Result<&[u8], Failure> {
        let position = self.0.iter().position(|(kept, _)| *kept == id).unwrap_or_else(|| {
            let reply = announce(id)
                .or(Err(Failure::Refused(Status::INVALID_OPERATION)))
                .and_then(|()| read::bytes(&|out| source.read_info(id, out)));
            self.0.push((id, reply));
            self.0.len() - 1
        });
        self.0[position].1.as_deref().map_err(|failure| *failure)
    }
}

/// A source of any kind. A map asks hundreds of queries, and they share one copy of this code.
struct Asked<'a> {
    source: &'a dyn InfoSource<AnyKind>,
    promise_ids: Option<PromiseIds>,
}

impl SupportCheck {
    /// The query's value, or `None` if it is unsupported.
    #[inline]
    pub(crate) fn read<Q: Query, T>(
        &mut self,
        source: &(impl InfoSource<Q::Kind> + ?Sized),
        decode: fn(&[u8]) -> Option<T>,
    ) -> Result<Option<T>> {
        let asked = Asked { source: &OfKind::new(source), promise_ids: Q::Kind::PROMISE_IDS };
        self.read_any(Q::INFO, Q::Format::SHAPE, &asked, decode)
    }

    #[inline(never)]
    fn read_any<T>(
        &mut self,
        query: &'static QueryInfo,
        shape: Shape,
        asked: &Asked<'_>,
        decode: fn(&[u8]) -> Option<T>,
    ) -> Result<Option<T>> {
        let support = self.support(query, asked);
        if support == Support::Absent {
            return Ok(None);
        }
        announce(query.id)?;
        let outcome = match self.kept_reply(query.id, asked) {
            Some(Ok(reply)) => read::decoded(query, reply, decode),
            Some(Err(failure)) => {
                let saved = asked.source.read_saved(query).and_then(Result::err);
                Err(failure.explain(query, saved.or_else(|| asked.source.obstacle())))
            }
            None => read::value(query, shape, asked.source, decode),
        };
        match outcome {
            Ok(value) => Ok(Some(value)),
            Err(error) if means_unsupported(&error, query, support) => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn support(&mut self, query: &QueryInfo, asked: &Asked<'_>) -> Support {
        if let Some(support) = asked.source.support(query) {
            return support;
        }
        let Some(ids) = asked.promise_ids.filter(|_| !query.is_universal()) else {
            return Promises::default().support(query, &mut |_| None);
        };
        let ask = &mut |id| self.kept.get(id, asked.source).ok().map(Vec::from);
        let known = self.promises.iter().position(|(known, _)| *known == ids);
        let position = known.unwrap_or_else(|| {
            self.promises.push((ids, Promises::read(ids, ask)));
            self.promises.len() - 1
        });
        self.promises[position].1.support(query, ask)
    }

    fn kept_reply(&mut self, id: u32, asked: &Asked<'_>) -> Option<Result<&[u8], Failure>> {
        let PromiseIds { version, extensions, revisions } = asked.promise_ids?;
        let is_kept =
            [version, extensions, revisions].contains(&id) || Capability::is_in_reply_to(id);
        is_kept.then(|| self.kept.get(id, asked.source))
    }
}

fn means_unsupported(error: &Error, query: &QueryInfo, support: Support) -> bool {
    match error {
        Error::Unsupported { .. } => true,
        Error::Query { status, .. } => {
            query.absent_on.contains(status)
                || (*status == Status::INVALID_VALUE && support == Support::Unknown)
        }
        _ => false,
    }
}
