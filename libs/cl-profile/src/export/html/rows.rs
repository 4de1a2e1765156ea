//! The histogram, the variants and the sites that the page shows when a row is opened.

use serde::Serialize;

use crate::statistics::nanoseconds::ns;
use crate::{CommandStats, Profile, SiteCount, Times};

const BINS: usize = 30;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Row<'a> {
    pub name: &'a str,
    scope: &'a str,
    pub is_host: bool,
    min: u64,
    max: u64,
    histogram: Vec<u64>,
    variants: Vec<VariantRow>,
    sites: Vec<SiteRow<'a>>,
}

#[derive(Serialize)]
struct SiteRow<'a> {
    label: String,
    file: Option<&'a str>,
    count: u64,
}

#[derive(Serialize)]
struct VariantRow {
    label: String,
    count: u64,
    total: u64,
    median: u64,
    max: u64,
}

/// The rows of commands, followed by the rows of the host.
pub(super) fn of(profile: &Profile) -> Vec<Row<'_>> {
    let row = |name, scope, is_host, times: &Times, (variants, sites)| Row {
        name,
        scope,
        is_host,
        min: ns(times.min),
        max: ns(times.max),
        histogram: histogram(times),
        variants,
        sites,
    };
    let commands = profile
        .commands
        .iter()
        .map(|it| row(&*it.name, &*it.scope, false, &it.times, (variants(it), sites(it))));
    let host = profile.host.iter().map(|it| row(&it.name, "", true, &it.times, Default::default()));
    commands.chain(host).collect()
}

fn variants(row: &CommandStats) -> Vec<VariantRow> {
    let variants = row.variants().map(|(variant, stats)| VariantRow {
        label: variant.label_among(row.variants.iter().map(|it| &it.variant)),
        count: stats.count,
        total: ns(stats.device_time()),
        median: ns(stats.times.median),
        max: ns(stats.times.max),
    });
    variants.collect()
}

fn sites(row: &CommandStats) -> Vec<SiteRow<'_>> {
    let sites = row.sites.iter().map(|SiteCount { site, count }| SiteRow {
        label: site.to_string(),
        file: site.file.as_deref(),
        count: *count,
    });
    sites.collect()
}

/// Counts the durations in bins on a logarithmic scale, from the shortest to the longest.
fn histogram(times: &Times) -> Vec<u64> {
    if times.timed == 0 {
        return Vec::new();
    }
    let logarithm = |ns: u64| (ns.max(1) as f64).ln();
    let (low, high) = (logarithm(ns(times.min)), logarithm(ns(times.max)));
    let last = if low < high { BINS - 1 } else { 0 };
    let mut bins = vec![0u64; last + 1];
    for (ns, count) in times.buckets() {
        let position = (logarithm(ns) - low) / (high - low) * BINS as f64;
        let bin = &mut bins[(position as usize).min(last)];
        *bin = bin.saturating_add(count);
    }
    bins
}
