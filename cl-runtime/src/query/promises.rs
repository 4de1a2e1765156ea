//! Which queries a platform or device promises, by its version, its extensions, their revisions
//! and its capability bits.

use std::sync::OnceLock;

use super::{Capability, Need, QueryInfo};
use crate::kind::PromiseIds;
use crate::types::{Decode, NameVersion, Version};

/// Whether an object should have a query, from the surest yes to no.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Support {
    /// The query is asked, and a refusal is an error.
    Promised,
    /// The query is asked, and `CL_INVALID_VALUE` means unsupported.
    Unknown,
    /// The query is not asked.
    // Fault::UnknownQueryCrashes
    Absent,
}

impl Support {
    fn from_met(is_met: Option<bool>) -> Self {
        match is_met {
            Some(true) => Self::Promised,
            Some(false) => Self::Absent,
            None => Self::Unknown,
        }
    }
}

/// Gives the object's reply to the query with this id, if it has one.
pub(crate) type Ask<'a> = &'a mut dyn FnMut(u32) -> Option<Vec<u8>>;

/// What an object advertises. `None` where that could not be read.
#[derive(Debug, Default)]
pub(crate) struct Promises {
    pub version: Option<Version>,
    extensions: Option<Vec<String>>,
    /// The query that lists the extensions' revisions, unless the object is known to lack it.
    revisions_id: Option<u32>,
    /// Read once a query depends on them, which on most devices none does.
    revisions: OnceLock<Vec<NameVersion>>,
}

impl Promises {
    pub fn read(ids: PromiseIds, ask: Ask<'_>) -> Self {
        const LISTS_REVISIONS: &[Need] =
            &[Need::parse("3.0"), Need::parse("cl_khr_extended_versioning")];

        let version = ask(ids.version).and_then(|reply| String::decode(&reply));
        let mut promises = Self {
            version: version.and_then(|text| Version::from_text(&text)),
            extensions: ask(ids.extensions).and_then(|reply| Vec::<String>::decode(&reply)),
            ..Self::default()
        };
        if LISTS_REVISIONS.iter().any(|need| promises.meets(*need) != Some(false)) {
            promises.revisions_id = Some(ids.revisions);
        }
        promises
    }

    pub fn support(&self, query: &QueryInfo, ask: Ask<'_>) -> Support {
        let each = query.needs.iter().map(|need| match (*need, self.meets(*need)) {
            (Need::Extension(name), Some(true)) => self.support_within(name, query, ask),
            (_, is_met) => Support::from_met(is_met),
        });
        each.min().unwrap_or(Support::Unknown)
    }

    pub fn meets(&self, need: Need) -> Option<bool> {
        match need {
            Need::Version(needed) if needed == Version::new(1, 0) => Some(true),
            Need::Version(needed) => Some(self.version? >= needed),
            Need::Extension(name) => Some(self.extensions.as_ref()?.iter().any(|own| own == name)),
        }
    }

    /// For an extension that the object has.
    fn support_within(&self, extension: &str, query: &QueryInfo, ask: Ask<'_>) -> Support {
        let by_revision = query.since.map_or(Support::Promised, |first| {
            Support::from_met(self.revision_of(extension, ask).map(|own| own >= first))
        });
        match query.capability {
            Some(capability) if by_revision != Support::Absent => {
                by_revision.max(Support::from_met(is_set(capability, ask)))
            }
            _ => by_revision,
        }
    }

    fn revision_of(&self, extension: &str, ask: Ask<'_>) -> Option<Version> {
        let mut read = || Vec::<NameVersion>::decode(&ask(self.revisions_id?)?);
        let revisions = self.revisions.get_or_init(|| read().unwrap_or_default());
        let listed = revisions.iter().find(|listed| listed.name == extension)?;
        // The registry gives 0.0.0 to an extension that has no numbered revisions.
        Some(listed.version).filter(|revision| *revision != Version::new(0, 0))
    }
}

fn is_set(capability: Capability, ask: Ask<'_>) -> Option<bool> {
    Some(u64::decode(&ask(capability.query_id)?)? & capability.mask != 0)
}
