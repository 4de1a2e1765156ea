//! The parts of the terminal's report that are sentences and not tables. Each is a list of lines.

use std::cmp::Reverse;
use std::time::Duration;

use indexmap::IndexMap;

use crate::statistics::{Account, Activity, Failure, InFlight, Interrupted};
use crate::unit::{counted, shown_bytes, shown_time};
use crate::{Finding, ProcessStats, Profile, Site, TimeUnit};

/// Smaller causes of idle time are left to the table.
const LEAST_SHARE: f64 = 0.005;

impl Profile {
    /// The time of each activity, summed over all processes.
    pub(super) fn activity_totals(&self) -> IndexMap<Activity, Duration> {
        let mut totals = IndexMap::<Activity, Duration>::new();
        for spent in self.accounts().flat_map(|(_, account)| &account.time) {
            let total = totals.entry(spent.on).or_default();
            *total = total.saturating_add(spent.total);
        }
        totals
    }

    pub(super) fn wall_lines(&self) -> Vec<String> {
        let mut totals = self.activity_totals();
        let whole = totals.values().copied().fold(Duration::ZERO, Duration::saturating_add);
        let mark = if self.accounts().any(|(_, account)| account.is_estimate) { "~" } else { "" };
        let share = |(on, total): (&Activity, &Duration)| {
            let share = total.div_duration_f64(whole);
            (share >= LEAST_SHARE).then(|| format!("{} {mark}{:.0}%", on.name(), 100.0 * share))
        };
        let mut wall = format!("wall time: {}", shown_time(self.wall, self.unit));
        let Some(busy) = totals.shift_remove(&Activity::DeviceBusy).filter(|_| !whole.is_zero())
        else {
            return Vec::from_iter(self.accounts().next().map(|_| wall));
        };
        if whole < self.wall / 10 * 9 {
            let whole = shown_time(whole, self.unit);
            wall += &format!(", of which {whole} in processes that used OpenCL");
        }
        totals.sort_by_key(|_, total| Reverse(*total));
        let idle = Vec::from_iter(totals.iter().filter_map(share)).join(", ");
        let percent = 100.0 * busy.div_duration_f64(whole);
        let busy = format!("{wall}, with a device busy for {mark}{percent:.1}%");
        [busy].into_iter().chain((!idle.is_empty()).then(|| format!("idle: {idle}"))).collect()
    }

    pub(super) fn memory_lines(&self) -> Vec<String> {
        let peak =
            self.accounts().map(|(_, account)| account.peak_bytes).max().filter(|it| *it > 0);
        let mut lines =
            Vec::from_iter(peak.map(|peak| format!("peak memory: {}", shown_bytes(peak))));
        let mut peaks = IndexMap::<&str, u64>::new();
        for (kind, count) in self.accounts().flat_map(|(_, account)| &account.peak_objects) {
            peaks.entry(kind).and_modify(|most| *most = *count.max(most)).or_insert(*count);
        }
        peaks.sort_by_key(|_, count| Reverse(*count));
        let peaks = Vec::from_iter(peaks.iter().map(|(kind, count)| counted(*count, kind)));
        lines.extend(
            (!peaks.is_empty()).then(|| format!("most alive at once: {}", peaks.join(", "))),
        );
        let mut counts = IndexMap::<&str, u64>::new();
        for live in &self.live_at_exit {
            let count = counts.entry(&live.kind).or_default();
            *count = count.saturating_add(live.count);
        }
        if let Some(most) = self.live_at_exit.first() {
            let kinds = Vec::from_iter(counts.iter().map(|(kind, count)| counted(*count, kind)));
            lines.push(format!("alive at exit: {}", kinds.join(", ")));
            let (what, size) = (counted(most.count, &most.kind), shown_bytes(most.bytes));
            lines.extend((most.bytes > 0).then(|| {
                format!("  the largest part: {what} with {size}{}", at("from", &most.site))
            }));
        }
        lines
    }

    /// A headline and its details for each process that a signal has ended, or that left a kernel running.
    pub(super) fn endings(&self) -> Vec<(String, Vec<String>)> {
        let ending = |(process, account): (&ProcessStats, &Account)| {
            let name = &process.name;
            let headline = match &account.signal {
                Some(signal) if account.is_signal_inferred => {
                    format!("ended: {name} after {signal}, its last sign of life")
                }
                Some(signal) => format!("ended: {name} by {signal}"),
                None if account.in_flight.first()?.is_running => {
                    format!("in flight: commands of {name}")
                }
                None => return None,
            };
            Some((headline, in_flight_lines(&account.in_flight)))
        };
        self.accounts().filter_map(ending).collect()
    }

    pub(super) fn interrupted_lines(&self) -> Vec<Vec<String>> {
        let lines = |call: &Interrupted| {
            let cause = call.cause.iter().map(|cause| format!("  {cause}"));
            [call.headline(self.unit) + &at("at", &call.site)].into_iter().chain(cause).collect()
        };
        self.accounts().flat_map(|(_, account)| &account.interrupted).map(lines).collect()
    }

    pub(super) fn headline(&self, Finding { code, cost, .. }: &Finding) -> String {
        let share = (!self.wall.is_zero())
            .then(|| format!(" ({:.0}%)", 100.0 * cost.div_duration_f64(self.wall)));
        let (cost, share) = (shown_time(*cost, self.unit), share.unwrap_or_default());
        format!("{code}: about {cost}{share} to be won")
    }

    pub(super) fn finding_lines(&self, finding: &Finding) -> Vec<String> {
        vec![
            self.headline(finding) + &at("at", &finding.site),
            format!("  {}", finding.cause()),
            format!("  cure: {}", finding.cure()),
        ]
    }
}

impl Interrupted {
    pub(super) fn headline(&self, unit: Option<TimeUnit>) -> String {
        let Self { thread, call, duration, .. } = self;
        let time = (!duration.is_zero()).then(|| format!(" for {}", shown_time(*duration, unit)));
        format!("interrupted: thread {thread} was in {call}{}", time.unwrap_or_default())
    }
}

impl Failure {
    pub(super) fn headline(&self) -> String {
        let Self { call, status, count, .. } = self;
        let times = if *count == 1 { String::new() } else { format!(" {count} times") };
        format!("failed: {call} gave {status}{times}")
    }

    pub(super) fn lines(&self, most_log_lines: usize) -> Vec<String> {
        let Self { site, cause, log, .. } = self;
        let cause = cause.iter().map(|cause| format!("  {cause}"));
        let log = log.iter().flat_map(|log| log.lines()).filter(|line| !line.trim().is_empty());
        // A log may begin with many warnings, so a shortened one starts at its first error.
        let is_cut = log.clone().count() > most_log_lines;
        let first = log.clone().position(|line| is_cut && line.contains("error")).unwrap_or(0);
        let log = log.skip(first).take(most_log_lines);
        let log = log.map(|line| format!("  {}", line.replace('\t', " ")));
        [self.headline() + &at("at", site)].into_iter().chain(cause).chain(log).collect()
    }
}

fn in_flight_lines(commands: &[InFlight]) -> Vec<String> {
    const MOST_NAMED: usize = 8;
    let named = |InFlight { name, count, site, .. }: &InFlight| {
        let times = if *count == 1 { String::new() } else { format!(" {count} times") };
        format!("`{name}`{times}{}", at("from", site))
    };
    let (running, others): (Vec<_>, Vec<_>) = commands.iter().partition(|it| it.is_running);
    // With nothing seen running, any of the others may have run, or have ended a moment before the process did.
    let verdict = if running.is_empty() { "not seen to end" } else { "only waiting" };
    let line = |(title, commands): (&str, Vec<&InFlight>)| {
        let names = Vec::from_iter(commands.iter().copied().take(MOST_NAMED).map(named)).join(", ");
        let rest = commands.len().saturating_sub(MOST_NAMED);
        let rest = if rest == 0 { String::new() } else { format!(" and {rest} more") };
        (!commands.is_empty()).then(|| format!("{title}: {names}{rest}"))
    };
    [("running", running), (verdict, others)].into_iter().filter_map(line).collect()
}

fn at(preposition: &str, site: &Option<Site>) -> String {
    site.as_ref().map(|site| format!(" {preposition} {site}")).unwrap_or_default()
}
