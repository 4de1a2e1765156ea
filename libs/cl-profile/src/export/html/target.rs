//! What a link of the page leads to: a row, and those of its spans that the link is about.

use std::time::Duration;

use serde::Serialize;

use crate::statistics::nanoseconds::ns;
use crate::{CommandStats, Evidence, Failure, Finding, Profile, Variant};

/// A row among the page's `rows`. Each other field that has a value narrows down the row's spans.
#[derive(Default, Serialize)]
pub(super) struct Target {
    row: usize,
    /// Indices into the row's variants.
    variants: Option<Vec<usize>>,
    status: Option<String>,
    start: Option<u64>,
    duration: Option<u64>,
}

impl Target {
    /// The first row of commands that is meant and, if `is_of` is given, has a variant that passes it.
    pub fn commands(
        profile: &Profile,
        is_meant: impl Fn(&CommandStats) -> bool,
        is_of: Option<impl Fn(&Variant) -> bool>,
    ) -> Option<Self> {
        profile.commands.iter().enumerate().filter(|(_, it)| is_meant(it)).find_map(|(row, it)| {
            let variants = is_of.as_ref().map(|is_of| {
                Vec::from_iter((0..it.variants.len()).filter(|at| is_of(&it.variants[*at].variant)))
            });
            let has_some = variants.as_ref().is_none_or(|variants| !variants.is_empty());
            has_some.then(|| Self { row, variants, ..Self::default() })
        })
    }

    /// A function's call that took exactly `duration`, or without one any of its calls.
    pub fn call(profile: &Profile, function: &str, duration: Option<Duration>) -> Option<Self> {
        let row =
            profile.commands.len() + profile.host.iter().position(|it| it.name == function)?;
        Some(Self { row, duration: duration.map(ns), ..Self::default() })
    }

    /// `origin` is the moment at which the page's timeline begins, on the profile's clock.
    pub fn failure(profile: &Profile, failure: &Failure, origin: i64) -> Option<Self> {
        let on_page =
            |unix_ns: i64| unix_ns.saturating_sub(profile.timeline.epoch_unix_ns).abs_diff(origin);
        let (status, start) = (Some(failure.status.clone()), failure.start_unix_ns.map(on_page));
        Some(Self { status, start, ..Self::call(profile, &failure.call, None)? })
    }

    /// A finding from an earlier release has only its row's name to go by.
    pub fn finding(profile: &Profile, finding: &Finding) -> Option<Self> {
        let Evidence { command_kind, scope, device, variant, longest_call, .. } =
            finding.evidence.clone().unwrap_or_default();
        if !longest_call.is_zero() {
            return Self::call(profile, &finding.row, Some(longest_call));
        }
        let is_meant = |row: &CommandStats| {
            row.name == finding.row
                && command_kind.is_none_or(|kind| kind == row.kind)
                && scope.as_ref().is_none_or(|scope| *scope == row.scope)
                && device.as_ref().is_none_or(|device| *device == row.device)
        };
        let is_of = variant.map(|variant| move |other: &Variant| *other == variant);
        Self::commands(profile, is_meant, is_of).or_else(|| Self::call(profile, &finding.row, None))
    }
}
