//! The summary at the top of the page. Each part names the row that is its evidence.

use std::cmp::Reverse;
use std::time::Duration;

use serde::Serialize;

use super::rows::Row;
use super::target::Target;
use crate::statistics::Activity;
use crate::statistics::nanoseconds::ns;
use crate::{Failure, Profile, Site};

/// In a profile without a trace's account, this many rows of commands are named in the summary.
const NAMED_COMMANDS: usize = 6;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Summary<'a> {
    wall: u64,
    device_time: u64,
    peak_bytes: u64,
    is_estimate: bool,
    parts: Vec<Part>,
    notes: Vec<Note<'a>>,
}

#[derive(Serialize)]
struct Part {
    name: String,
    time: u64,
    row: Option<usize>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Note<'a> {
    is_failure: bool,
    title: String,
    site: Option<String>,
    cause: Option<String>,
    cure: Option<&'a str>,
    log: Option<&'a str>,
    target: Option<Target>,
}

impl<'a> Summary<'a> {
    /// `origin` is the moment at which the page's timeline begins, on the profile's clock.
    pub fn of(profile: &'a Profile, rows: &[Row<'_>], origin: i64) -> Self {
        let accounts = || profile.accounts().map(|(_, account)| account);
        let activities = activities(profile, rows);
        Self {
            wall: ns(profile.wall),
            device_time: ns(profile.device_time()),
            peak_bytes: accounts().map(|it| it.peak_bytes).max().unwrap_or(0),
            is_estimate: accounts().any(|it| it.is_estimate)
                || profile.processes.iter().any(|it| it.is_estimate),
            parts: if activities.is_empty() { commands(profile) } else { activities },
            notes: notes(profile, origin),
        }
    }
}

fn activities(profile: &Profile, rows: &[Row<'_>]) -> Vec<Part> {
    let mut totals = profile.activity_totals();
    let whole = totals.values().copied().fold(Duration::ZERO, Duration::saturating_add);
    totals.retain(|on, total| *total > whole / 1000 || *on == Activity::DeviceBusy);
    totals.sort_by_key(|on, total| (*on != Activity::DeviceBusy, Reverse(*total)));
    let part = |(on, total): (Activity, _)| {
        let row = rows.iter().position(|row| {
            Some(on)
                == if row.is_host { likely_activity(row.name) } else { Some(Activity::DeviceBusy) }
        });
        Part { name: on.name().to_owned(), time: ns(total), row }
    };
    totals.into_iter().map(part).collect()
}

/// Guesses a function's activity from its name, only to choose the row that a link leads to. A scope
/// has none.
fn likely_activity(function: &str) -> Option<Activity> {
    let function =
        function.strip_prefix("cl").filter(|rest| rest.starts_with(char::is_uppercase))?;
    let has = |words: &[&str]| words.iter().any(|word| function.contains(word));
    Some(if has(&["BuildProgram", "CompileProgram", "LinkProgram", "GetProgramInfo"]) {
        Activity::Building
    } else if has(&["Finish", "WaitForEvents", "NDRange", "EnqueueTask"]) {
        Activity::LaunchWait
    } else if has(&["Enqueue"]) {
        Activity::TransferWait
    } else if has(&["CreateBuffer", "CreateImage", "ReleaseMem", "Alloc", "Free"])
        || has(&["eKernel", "eCommandQueue"])
    {
        Activity::Allocating
    } else {
        Activity::OtherCalls
    })
}

fn commands(profile: &Profile) -> Vec<Part> {
    let (named, rest) = profile.commands.split_at(profile.commands.len().min(NAMED_COMMANDS));
    let named = named.iter().enumerate().map(|(row, it)| Part {
        name: it.name.clone(),
        time: ns(it.device_time()),
        row: Some(row),
    });
    let time = rest.iter().map(|row| ns(row.device_time())).fold(0, u64::saturating_add);
    named
        .chain([Part { name: "other commands".to_owned(), time, row: None }])
        .filter(|part| part.time > 0)
        .collect()
}

/// The largest finding comes first, then crashes, interrupted and failed calls, and then the other findings.
fn notes<'a>(profile: &'a Profile, origin: i64) -> Vec<Note<'a>> {
    let note = |title, site: &Option<Site>, target| {
        let site = site.as_ref().map(Site::to_string);
        Note { title, site, target, is_failure: true, ..Note::default() }
    };
    let mut findings = profile.findings.iter().map(|it| {
        let (cause, cure, target) =
            (Some(it.cause()), Some(it.cure()), Target::finding(profile, it));
        Note { cause, cure, is_failure: false, ..note(profile.headline(it), &it.site, target) }
    });
    let interrupted = profile.accounts().flat_map(|(_, account)| &account.interrupted).map(|it| {
        let target = Target::call(profile, &it.call, Some(it.duration));
        Note { cause: it.cause.clone(), ..note(it.headline(profile.unit), &it.site, target) }
    });
    let endings = profile.endings().into_iter().map(|(headline, details)| Note {
        cause: (!details.is_empty()).then(|| details.join("; ")),
        ..note(headline, &None, None)
    });
    let failure = |it: &'a Failure| Note {
        cause: it.cause.clone(),
        log: it.log.as_deref(),
        ..note(it.headline(), &it.site, Target::failure(profile, it, origin))
    };
    let failures = profile.failures.iter().map(failure);
    findings
        .next()
        .into_iter()
        .chain(endings)
        .chain(interrupted)
        .chain(failures)
        .chain(findings)
        .collect()
}
