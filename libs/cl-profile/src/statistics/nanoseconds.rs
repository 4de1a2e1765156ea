//! Durations as whole nanoseconds, which is how files and histograms hold them.

use std::time::Duration;

/// Saturates at 584 years.
pub(crate) fn ns(time: Duration) -> u64 {
    time.as_nanos().try_into().unwrap_or(u64::MAX)
}

#[cfg(feature = "serde")]
pub(crate) fn serialize<S: serde::Serializer>(time: &Duration, file: S) -> Result<S::Ok, S::Error> {
    file.serialize_u64(ns(*time))
}

#[cfg(feature = "serde")]
pub(crate) fn deserialize<'de, D: serde::Deserializer<'de>>(file: D) -> Result<Duration, D::Error> {
    serde::Deserialize::deserialize(file).map(Duration::from_nanos)
}
