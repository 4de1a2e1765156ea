//! Summarises any number of durations in bounded memory.

use std::time::Duration;

use hdrhistogram::Histogram;

#[cfg(feature = "serde")]
use super::nanoseconds;
use super::nanoseconds::ns;

/// Two digits put a percentile within 1% of a real duration.
const SIGNIFICANT_DIGITS: u8 = 2;

/// The durations of one row. The count, the total and the extremes are exact. A percentile is within
/// 1% of the duration of that rank. All are zero if nothing was timed.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Times {
    /// How many durations there are.
    pub timed: u64,
    /// The sum of the durations.
    #[cfg_attr(feature = "serde", serde(rename = "total_ns", with = "nanoseconds"))]
    pub total: Duration,
    /// The shortest duration.
    #[cfg_attr(feature = "serde", serde(rename = "min_ns", with = "nanoseconds"))]
    pub min: Duration,
    /// The middle duration. Of an even number, it is the lower of the middle two.
    #[cfg_attr(feature = "serde", serde(rename = "median_ns", with = "nanoseconds"))]
    pub median: Duration,
    /// The 99th percentile: 99% of the durations are no longer than this.
    #[cfg_attr(feature = "serde", serde(rename = "p99_ns", with = "nanoseconds"))]
    pub p99: Duration,
    /// The longest duration.
    #[cfg_attr(feature = "serde", serde(rename = "max_ns", with = "nanoseconds"))]
    pub max: Duration,
    /// Pairs of nanoseconds and how often they occur. Merging needs them to find the new
    /// percentiles.
    #[cfg_attr(feature = "serde", serde(default))]
    histogram: Vec<(u64, u64)>,
}

impl Times {
    /// The average duration. `None` if nothing was timed.
    pub fn mean(&self) -> Option<Duration> {
        average(self.total, self.timed)
    }

    /// Pairs of nanoseconds and how often they occur. A file that another program wrote may have no
    /// histogram, and then the median stands for every duration.
    pub(crate) fn buckets(&self) -> impl Iterator<Item = (u64, u64)> {
        let median = (ns(self.median), self.timed);
        self.histogram.iter().copied().chain(self.histogram.is_empty().then_some(median))
    }

    pub(super) fn merge(&mut self, other: &Self) {
        if self.timed == 0 && !other.histogram.is_empty() {
            return self.clone_from(other);
        }
        let mut joined = Distribution::default();
        for times in [&*self, other].into_iter().filter(|times| times.timed > 0) {
            joined.add_totals(times.timed, ns(times.total), ns(times.min), ns(times.max));
            times.buckets().for_each(|(ns, count)| joined.add_to_histogram(ns, count));
        }
        *self = joined.times();
    }
}

pub(super) fn average(total: Duration, count: u64) -> Option<Duration> {
    let nanoseconds = total.as_nanos().checked_div(count.into())?;
    Some(Duration::from_nanos(nanoseconds.try_into().unwrap_or(u64::MAX)))
}

/// [`Times`] while durations are still being added. All times are in nanoseconds.
#[derive(Clone, Debug, Default)]
pub(crate) struct Distribution {
    pub count: u64,
    pub total: u64,
    min: u64,
    max: u64,
    histogram: Option<Histogram<u64>>,
}

impl Distribution {
    pub fn add(&mut self, ns: u64) {
        self.add_totals(1, ns, ns, ns);
        self.add_to_histogram(ns, 1);
    }

    fn add_totals(&mut self, count: u64, total: u64, min: u64, max: u64) {
        self.min = if self.count == 0 { min } else { self.min.min(min) };
        self.max = self.max.max(max);
        self.count = self.count.saturating_add(count);
        self.total = self.total.saturating_add(total);
    }

    fn add_to_histogram(&mut self, ns: u64, count: u64) {
        if self.histogram.is_none() {
            self.histogram = Histogram::new(SIGNIFICANT_DIGITS).ok();
        }
        if let Some(histogram) = &mut self.histogram {
            // The histogram grows to hold any value up to a century, so this cannot fail.
            let _ = histogram.record_n(ns.min(1 << 62), count);
        }
    }

    pub fn times(&self) -> Times {
        let Some(histogram) = &self.histogram else { return Times::default() };
        let middle_of = |ns| histogram.median_equivalent(ns).min(self.max).max(self.min);
        let buckets = histogram.iter_recorded();
        let buckets = buckets.map(|it| (middle_of(it.value_iterated_to()), it.count_at_value()));
        let percentile = |part| Duration::from_nanos(middle_of(histogram.value_at_quantile(part)));
        Times {
            timed: self.count,
            total: Duration::from_nanos(self.total),
            min: Duration::from_nanos(self.min),
            median: percentile(0.5),
            p99: percentile(0.99),
            max: Duration::from_nanos(self.max),
            histogram: buckets.collect(),
        }
    }
}
