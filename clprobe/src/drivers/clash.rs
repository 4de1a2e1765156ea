//! Finds which drivers fail together, among several that each work alone.

use std::fmt::Display;

use anyhow::Result;

/// `drivers` are known to fail with `failure`. Drops each one that is not needed for them to fail, and
/// returns the rest, usually two, with their failure.
pub fn narrow_down<Driver: Copy, Failure>(
    mut drivers: Vec<Driver>,
    mut failure: Failure,
    mut failure_of: impl FnMut(&[Driver]) -> Result<Option<Failure>>,
) -> Result<(Vec<Driver>, Failure)> {
    let mut index = 0;
    while index < drivers.len() && drivers.len() > 2 {
        let mut fewer = drivers.clone();
        fewer.remove(index);
        match failure_of(&fewer)? {
            Some(still) => (drivers, failure) = (fewer, still),
            None => index += 1,
        }
    }
    Ok((drivers, failure))
}

/// Lists the drivers for a message, as in "a and b".
pub fn in_words(drivers: impl IntoIterator<Item = impl Display>) -> String {
    drivers.into_iter().map(|driver| driver.to_string()).collect::<Vec<_>>().join(" and ")
}
