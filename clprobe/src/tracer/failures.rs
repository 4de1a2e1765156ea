//! The calls of one process that failed.

use std::collections::BTreeMap;

use cl_profile::ledger::{NameSite, SiteId};
use cl_profile::{Failure, Profile};
use cl_runtime::Status;
use clprobe_layer::protocol::records::NULL_POINTER;
use clprobe_layer::protocol::{Function, Role};

use super::causes::Explanation;

/// Past these many distinct failures, further ones are counted without their logs, and then without
/// their sites.
const MAX_WITH_LOGS: usize = 100;
const MAX_WITH_SITES: usize = 1 << 14;

/// A cause has the call's values, which a loop may change without end. Further causes of one site and status
/// are counted together.
const MAX_CAUSES_PER_SITE: usize = 32;

const LONGEST_LOG: usize = 16 << 10;

const NOT_FOUND: [Status; 2] = [Status::DEVICE_NOT_FOUND, Status::PLATFORM_NOT_FOUND_KHR];

/// How a driver says that it has no answer to a query, or that the room for it was too small.
const NO_ANSWER: [Status; 4] = [
    Status::INVALID_VALUE,
    Status::INVALID_OPERATION,
    Status::INVALID_DEVICE_TYPE,
    Status::KERNEL_ARG_INFO_NOT_AVAILABLE,
];

#[derive(Clone, Default)]
pub struct Failures {
    /// How many calls failed in each way, and when the first of them on the timeline began.
    counts: BTreeMap<Key, (u64, Option<i64>)>,
    logs: usize,
    causes: BTreeMap<(Function, i32, Option<SiteId>), usize>,
}

/// One way of failing.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub function: Function,
    pub status: i32,
    pub site: Option<SiteId>,
    pub log: Option<String>,
    pub why: Explanation,
}

impl Failures {
    /// Counts a failed call. `draw` is told whether the timeline still lacks such a call, and gives
    /// the call's start if it has put it there.
    pub fn add(&mut self, mut key: Key, draw: impl FnOnce(bool) -> Option<i64>) {
        key.log = key
            .log
            .filter(|log| !log.is_empty())
            .map(|log| log.chars().take(LONGEST_LOG).collect());
        if !self.counts.contains_key(&key) {
            let causes = self.causes.entry((key.function, key.status, key.site)).or_default();
            *causes += 1;
            if *causes > MAX_CAUSES_PER_SITE || self.counts.len() >= MAX_WITH_SITES {
                key.why.cause =
                    Some("these calls had further causes, which are not kept apart".into());
            }
            key.log = key.log.filter(|_| self.logs < MAX_WITH_LOGS);
            key.site = key.site.filter(|_| self.counts.len() < MAX_WITH_SITES);
            self.logs += usize::from(key.log.is_some());
        }
        let (count, start) = self.counts.entry(key).or_default();
        (*count, *start) = (*count + 1, start.or(draw(start.is_none())));
    }

    /// Whether the process was told that there is no platform, or no such device.
    pub fn has_found_nothing(&self) -> bool {
        self.counts.keys().any(|key| NOT_FOUND.contains(&Status::new(key.status)))
    }

    pub fn list(self, profile: &mut Profile, name: NameSite<'_>) {
        for (Key { function, status, site, log, why }, (count, start)) in self.counts {
            let is_probe = is_probe(function, status);
            let mut failure = Failure::default();
            (failure.call, failure.status) = (function.name().to_owned(), status_name(status));
            (failure.count, failure.site, failure.log) = (count, site.and_then(&mut *name), log);
            (failure.kernel, failure.cause) = (why.kernel, why.cause.map(|it| it.to_text(name)));
            failure.start_unix_ns = start;
            if is_probe { &mut profile.probes } else { &mut profile.failures }.push(failure);
        }
    }
}

/// Whether the error only answered a question.
pub fn is_probe(function: Function, status: i32) -> bool {
    NOT_FOUND.contains(&Status::new(status))
        || function.role() == Role::Query && NO_ANSWER.contains(&Status::new(status))
}

pub fn status_name(status: i32) -> String {
    if status == NULL_POINTER { "NULL".to_owned() } else { Status::new(status).to_string() }
}
