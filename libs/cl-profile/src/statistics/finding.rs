use std::time::Duration;

#[cfg(feature = "serde")]
use super::nanoseconds;
use super::site::Site;

/// A habit of the program that costs time, and its cure.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Finding {
    /// A fixed name for the habit, such as `small-transfers`.
    pub code: String,
    /// The evidence.
    pub cause: String,
    /// What to change.
    pub cure: String,
    /// An estimate of the time that the cure wins.
    #[cfg_attr(feature = "serde", serde(rename = "cost_ns", with = "nanoseconds"))]
    pub cost: Duration,
    /// Only `clprobe trace` knows it.
    #[cfg_attr(feature = "serde", serde(default))]
    pub site: Option<Site>,
    /// The name of the row of commands or calls that shows the most of it.
    #[cfg_attr(feature = "serde", serde(default))]
    pub(crate) row: String,
    /// The costs of all processes that have the habit.
    #[cfg_attr(feature = "serde", serde(default, rename = "summed_cost_ns", with = "nanoseconds"))]
    pub(crate) summed_cost: Duration,
}

impl Finding {
    /// A finding is worth at least one part in this many of the run.
    const PARTS_OF_RUN: u32 = 50;

    pub(crate) fn is_worthwhile(cost: Duration, wall: Duration) -> bool {
        cost >= wall / Self::PARTS_OF_RUN && !cost.is_zero()
    }

    /// Keeps the evidence of the process that loses the most.
    pub(super) fn merge(&mut self, other: Self) {
        let summed_cost = self.summed_cost.saturating_add(other.summed_cost);
        if other.cost > self.cost {
            *self = other;
        }
        self.summed_cost = summed_cost;
    }

    /// Processes that run one after another win the sum of their costs, and those side by side the
    /// largest. `at_once` is how many ran at a time, on average.
    pub(super) fn spread_over(&mut self, at_once: f64) {
        let shared = self.summed_cost.as_secs_f64() / at_once.max(1.0);
        self.cost = self.cost.max(Duration::try_from_secs_f64(shared).unwrap_or_default());
    }
}
