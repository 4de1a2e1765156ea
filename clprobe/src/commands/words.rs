//! Numbers as reports write them.

use std::time::Duration;

use cl_profile::shown_time;

pub fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

/// The number rounded to three significant digits.
pub fn rounded(number: f64) -> String {
    let scientific = format!("{number:.2e}");
    match scientific.parse::<f64>() {
        Ok(plain @ 1e-3..1e6) => plain.to_string(),
        _ => scientific,
    }
}

/// A work size in the form that `--local` takes, such as `16,8`.
pub fn size(sizes: &[usize]) -> String {
    Vec::from_iter(sizes.iter().map(usize::to_string)).join(",")
}

pub fn time(ns: u64) -> String {
    shown_time(Duration::from_nanos(ns), None)
}
