//! The parts of the terminal's report that are sentences and not tables. Each is a list of lines.

use std::cmp::Reverse;
use std::time::Duration;

use indexmap::IndexMap;

use crate::statistics::{Activity, Failure, Interrupted};
use crate::unit::{counted, shown_bytes, shown_time};
use crate::{Finding, Profile, Site, TimeUnit};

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

    pub(super) fn interrupted_lines(&self) -> Vec<String> {
        let calls = self.accounts().flat_map(|(_, account)| &account.interrupted);
        calls.map(|call| call.headline(self.unit) + &at("at", &call.site)).collect()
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
        let Self { site, log, .. } = self;
        let log = log.iter().flat_map(|log| log.lines()).filter(|line| !line.trim().is_empty());
        // A log may begin with many warnings, so a shortened one starts at its first error.
        let is_cut = log.clone().count() > most_log_lines;
        let first = log.clone().position(|line| is_cut && line.contains("error")).unwrap_or(0);
        let log = log.skip(first).take(most_log_lines);
        let log = log.map(|line| format!("  {}", line.replace('\t', " ")));
        [self.headline() + &at("at", site)].into_iter().chain(log).collect()
    }
}

fn at(preposition: &str, site: &Option<Site>) -> String {
    site.as_ref().map(|site| format!(" {preposition} {site}")).unwrap_or_default()
}
