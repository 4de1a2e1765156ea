//! Units of time, and figures as people read them.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use crate::error::Error;

/// The unit in which times are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum TimeUnit {
    /// `ns`.
    #[cfg_attr(feature = "serde", serde(rename = "ns"))]
    Nanoseconds,
    /// `µs`, or `us` in files.
    #[cfg_attr(feature = "serde", serde(rename = "us"))]
    Microseconds,
    /// `ms`.
    #[cfg_attr(feature = "serde", serde(rename = "ms"))]
    Milliseconds,
    /// `s`.
    #[cfg_attr(feature = "serde", serde(rename = "s"))]
    Seconds,
}

use TimeUnit::*;

impl TimeUnit {
    /// Converts `time` to this unit.
    pub fn count(self, time: Duration) -> f64 {
        time.as_nanos() as f64 / 10f64.powi(self.decimals() as i32)
    }

    /// How many decimal places show whole nanoseconds in this unit.
    pub(crate) fn decimals(self) -> usize {
        match self {
            Nanoseconds => 0,
            Microseconds => 3,
            Milliseconds => 6,
            Seconds => 9,
        }
    }

    /// The short form that follows a number, such as `ms`.
    pub fn symbol(self) -> &'static str {
        match self {
            Nanoseconds => "ns",
            Microseconds => "µs",
            Milliseconds => "ms",
            Seconds => "s",
        }
    }

    /// The largest unit of which `time` is at least one.
    fn fitting(time: Duration) -> Self {
        let mut larger = [Seconds, Milliseconds, Microseconds].into_iter();
        larger.find(|unit| unit.count(time) >= 1.0).unwrap_or(Nanoseconds)
    }
}

/// Formats a time with three significant digits, such as `1.25 ms`. Without a `unit`, the largest
/// that fits is used.
pub fn shown_time(time: Duration, unit: Option<TimeUnit>) -> String {
    let unit = unit.unwrap_or(TimeUnit::fitting(time));
    format!("{} {unit}", three_digits(unit.count(time), unit.decimals()))
}

/// Formats a size with three significant digits, such as `1.50 MiB`.
pub fn shown_bytes(bytes: u64) -> String {
    let step = (bytes.max(1).ilog2() / 10).min(4) as usize;
    let number = three_digits(bytes as f64 / (1u64 << (10 * step)) as f64, 2 * step);
    format!("{number} {}", ["B", "KiB", "MiB", "GiB", "TiB"][step])
}

/// A count with its noun, such as `1 build` or `2 launches`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    let plural = if noun.ends_with("ch") || noun.ends_with("ss") { "es" } else { "s" };
    format!("{count} {noun}{}", if count == 1 { "" } else { plural })
}

pub(crate) fn three_digits(number: f64, most_decimals: usize) -> String {
    let decimals = if number > 0.0 { 2.0 - number.log10().floor() } else { 0.0 };
    format!("{number:.*}", (decimals as usize).min(most_decimals))
}

impl fmt::Display for TimeUnit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.symbol())
    }
}

impl FromStr for TimeUnit {
    type Err = Error;

    fn from_str(symbol: &str) -> Result<Self, Error> {
        // Keyboards give the micro sign or the Greek letter.
        match symbol.to_lowercase().as_str() {
            "ns" => Ok(Nanoseconds),
            "us" | "\u{b5}s" | "\u{3bc}s" => Ok(Microseconds),
            "ms" => Ok(Milliseconds),
            "s" => Ok(Seconds),
            _ => Err(Error::InvalidInput(format!(
                "{symbol:?} is not a unit of time: use ns, us, ms or s"
            ))),
        }
    }
}
