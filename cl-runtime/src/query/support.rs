//! Which queries are asked, and when a refusal means "unsupported" rather than "failed".

use std::sync::OnceLock;

use super::read::{self, Failure};
use super::source::{AnyKind, OfKind};
use super::{InfoSource, Need, Query, QueryInfo};
use crate::error::{Error, Result, Status};
use crate::kind::Kind;
use crate::types::{Decode, Shape, Version};

/// Whether an object should have a query, from the surest yes to no.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Support {
    /// It is asked, and a refusal is an error.
    Promised,
    /// It is asked, and `CL_INVALID_VALUE` means unsupported.
    Unknown,
    /// It is not asked.
    // Fault::UnknownQueryCrashes
    Absent,
}

/// What a version string and an extension string advertise. `None` where one could not be read.
#[derive(Clone, Debug, Default)]
pub struct Promises {
    pub(crate) version: Option<Version>,
    pub(crate) extensions: Option<Vec<String>>,
}

impl Promises {
    pub(crate) fn support(&self, needs: &[Need]) -> Support {
        let support = |need: &Need| match self.meets(*need) {
            Some(true) => Support::Promised,
            Some(false) => Support::Absent,
            None => Support::Unknown,
        };
        needs.iter().map(support).min().unwrap_or(Support::Unknown)
    }

    fn meets(&self, need: Need) -> Option<bool> {
        match need {
            Need::Version(needed) if needed == Version::new(1, 0) => Some(true),
            Need::Version(needed) => Some(self.version? >= needed),
            Need::Extension(name) => Some(self.extensions.as_ref()?.iter().any(|own| own == name)),
        }
    }
}

/// Is told a query's id before a map asks it. An error becomes the entry, and the driver is not asked.
type Watcher = Box<dyn Fn(u32) -> Result<()> + Send + Sync>;

static WATCHER: OnceLock<Watcher> = OnceLock::new();

/// Lets `clprobe` know which query a driver crashes on, and pass it over the next time.
#[cfg(feature = "files")]
pub fn watch_queries(watcher: Watcher) {
    WATCHER.get_or_init(|| watcher);
}

fn announce(id: u32) -> Result<()> {
    WATCHER.get().map_or(Ok(()), |watcher| watcher(id))
}

/// The state of one `properties()` call or snapshot.
#[derive(Debug, Default)]
pub struct SupportCheck {
    /// One entry for each kind met so far that has its own strings.
    advertised: Vec<Advertised>,
}

/// The replies are kept, so that a map which lists them too does not ask twice.
#[derive(Debug)]
struct Advertised {
    ids: [u32; 2],
    replies: [Result<Vec<u8>, Failure>; 2],
    promises: Promises,
}

/// A source of any kind. A map asks hundreds of queries, and they share one copy of this code.
struct Asked<'a> {
    source: &'a dyn InfoSource<AnyKind>,
    promise_ids: Option<[u32; 2]>,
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
        let outcome = match self.kept_reply(query, asked) {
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
        match asked.promise_ids {
            Some(ids) if !query.is_universal() => {
                self.advertised(ids, asked.source).promises.support(query.needs)
            }
            _ => Promises::default().support(query.needs),
        }
    }

    fn kept_reply(
        &mut self,
        query: &QueryInfo,
        asked: &Asked<'_>,
    ) -> Option<&Result<Vec<u8>, Failure>> {
        let ids = asked.promise_ids?;
        let position = ids.iter().position(|id| *id == query.id)?;
        Some(&self.advertised(ids, asked.source).replies[position])
    }

    fn advertised(&mut self, ids: [u32; 2], source: &dyn InfoSource<AnyKind>) -> &Advertised {
        let known = self.advertised.iter().position(|advertised| advertised.ids == ids);
        let position = known.unwrap_or_else(|| {
            let replies = ids.map(|id| {
                announce(id).or(Err(Failure::Refused(Status::INVALID_OPERATION)))?;
                read::bytes(&|out| source.read_info(id, out))
            });
            let [version, extensions] = replies.each_ref().map(|reply| reply.as_deref().ok());
            let promises = Promises {
                version: version
                    .and_then(String::decode)
                    .and_then(|text| Version::from_text(&text)),
                extensions: extensions.and_then(Vec::<String>::decode),
            };
            self.advertised.push(Advertised { ids, replies, promises });
            self.advertised.len() - 1
        });
        &self.advertised[position]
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
