//! What came of a launch at one local size.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Difference, Element, Tolerance};

/// A local size. `None` leaves the choice to the driver.
pub type Local = Option<Vec<usize>>;

/// What is known of one of the kernel's parameters.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Parameter {
    pub name: Option<String>,
    /// What the parameter's memory holds, if it has any.
    pub element: Element,
    /// Whether the declaration lets the kernel write to that memory, as far as the driver tells.
    pub may_be_written: bool,
}

impl Parameter {
    /// Whether the user means this parameter, which has `index`, by `word`.
    pub fn is_called(&self, index: usize, word: &str) -> bool {
        word.parse() == Ok(index) || self.name.as_deref() == Some(word)
    }

    /// The tolerances that hold for this parameter. Its own come last, and so win over those for all.
    pub fn tolerances_among(
        &self,
        index: usize,
        all: &[(Option<String>, Tolerance)],
    ) -> Vec<Tolerance> {
        let for_all = all.iter().filter(|(word, _)| word.is_none());
        let own = all.iter().filter(|(word, _)| word.iter().any(|it| self.is_called(index, it)));
        for_all.chain(own).map(|(_, size)| *size).collect()
    }
}

/// The answer for one local size, from the best to the worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Right,
    /// The launch was stopped early, because another is much faster.
    Slow,
    /// No result was found wrong, but that is too little evidence.
    Unchecked,
    /// The results differ from run to run, so that no comparison can judge them.
    Unsteady,
    Wrong,
    /// The launch did not run to its end.
    #[default]
    Failed,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    pub local: Local,
    pub verdict: Verdict,
    /// Whether the verdict is `right`.
    pub matches: bool,
    #[serde(flatten)]
    pub times: Times,
    /// How the launch's time compares with the original's, if the two have run in turns.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub against_original: Option<Duel>,
    /// The differences from the right results.
    pub differences: Vec<Difference>,
    /// For a launch through CUDA, the differences from OpenCL's results.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub differences_from_opencl: Option<Vec<Difference>>,
    /// Why the launch did not run to its end.
    pub error: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Times {
    pub runs: usize,
    pub median_ns: Option<u64>,
    pub min_ns: Option<u64>,
    pub max_ns: Option<u64>,
    /// The host's clock is used if the device has no usable one. The times then include the launch's overhead.
    pub timed_by_host: bool,
}

/// On a CPU, two copies of one kernel have differed steadily by 7% within a process.
const MOST_LUCK: f64 = 1.2;

/// A changed launch's time as a share of the original's, from runs in turns.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Duel {
    pub original_ns: u64,
    /// The median of the turns' ratios.
    pub ratio: f64,
    /// The true median is between these with a confidence of 95%, from six turns on.
    pub low: f64,
    pub high: f64,
}

impl Duel {
    /// The lists have a time for each turn. `None` for under three turns, which show no spread.
    pub fn of(changed: &[Duration], original: &[Duration]) -> Option<Self> {
        let turns = changed.iter().zip(original).filter(|(_, original)| !original.is_zero());
        let mut ratios =
            Vec::from_iter(turns.map(|(changed, original)| changed.div_duration_f64(*original)));
        if ratios.len() < 3 {
            return None;
        }
        ratios.sort_by(f64::total_cmp);
        let count = ratios.len() as f64;
        // How many of the ratios fall below the true median is binomial, with a deviation of half the root.
        let outside = ((count - 1.96 * count.sqrt()) / 2.0 - 0.5).max(0.0) as usize;
        Some(Self {
            original_ns: Times::of(original.to_vec(), false).median_ns?,
            ratio: *ratios.get(ratios.len() / 2)?,
            low: ratios[outside],
            high: ratios[ratios.len() - 1 - outside],
        })
    }

    /// The middle one of the duels of several processes, with an interval that spans all of theirs.
    pub fn spanning(duels: &mut [Self]) -> Option<Self> {
        duels.sort_by(|one, other| one.ratio.total_cmp(&other.ratio));
        let middle = *duels.get(duels.len() / 2)?;
        let widen = |all: Self, it: &Self| Self {
            low: all.low.min(it.low),
            high: all.high.max(it.high),
            ..all
        };
        Some(duels.iter().fold(middle, widen))
    }

    /// Whether it shows a difference that is small enough to come from where a process has put the two kernels.
    pub fn may_be_luck(&self) -> bool {
        let least_factor = self.low.max(1.0 / self.high);
        least_factor > 1.0 && least_factor < MOST_LUCK
    }
}

impl Outcome {
    pub fn failed(local: Local, error: anyhow::Error) -> Self {
        Self { local, error: Some(format!("{error:#}")), ..Self::default() }
    }

    pub fn decide(&mut self, verdict: Verdict) {
        (self.verdict, self.matches) = (verdict, verdict == Verdict::Right);
    }

    /// The differences that are beyond the tolerance.
    pub fn wrong(&self) -> impl Iterator<Item = &Difference> {
        let from_opencl = self.differences_from_opencl.iter().flatten();
        self.differences.iter().chain(from_opencl).filter(|it| it.count > 0)
    }
}

impl Times {
    pub fn of(mut times: Vec<Duration>, timed_by_host: bool) -> Self {
        times.sort();
        let ns = |time: Option<&Duration>| u64::try_from(time?.as_nanos()).ok();
        let (runs, median_ns) = (times.len(), ns(times.get(times.len().saturating_sub(1) / 2)));
        Self { runs, median_ns, min_ns: ns(times.first()), max_ns: ns(times.last()), timed_by_host }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duel_has_the_interval_of_the_sign_test() {
        let times = Vec::from_iter((1..=25).map(Duration::from_secs));
        let Duel { ratio, low, high, .. } =
            Duel::of(&times, &[Duration::from_secs(1); 25]).unwrap();
        assert_eq!([low, ratio, high], [8.0, 13.0, 18.0]);
        assert!(Duel::of(&[], &[]).is_none());
    }

    #[test]
    fn a_small_difference_is_in_doubt_until_processes_disagree() {
        let duel =
            |ratio: f64| Duel { original_ns: 1, ratio, low: ratio - 0.01, high: ratio + 0.01 };
        let doubts = [0.5, 0.95, 1.0, 1.05, 2.0].map(|it| duel(it).may_be_luck());
        assert_eq!(doubts, [false, true, false, true, false]);

        let all = Duel::spanning(&mut [1.03, 0.95, 0.97].map(duel)).unwrap();
        assert_eq!([all.low, all.ratio, all.high], [duel(0.95).low, 0.97, duel(1.03).high]);
        assert!(!all.may_be_luck());
    }
}
