//! What came of a launch at one local size.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Difference;

/// A local size. `None` leaves the choice to the driver.
pub type Local = Option<Vec<usize>>;

/// What is known of one of the kernel's parameters.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Parameter {
    pub name: Option<String>,
    /// The type that the parameter points to.
    pub element: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    pub local: Local,
    /// Whether the launch ran, had results to compare with, and gave them.
    pub matches: bool,
    #[serde(flatten)]
    pub times: Times,
    /// The differences from the captured results.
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

impl Outcome {
    pub fn failed(local: Local, error: anyhow::Error) -> Self {
        Self { local, error: Some(format!("{error:#}")), ..Self::default() }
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
