use std::borrow::Cow;

use crate::error::Result;

/// Measures each iteration of a test. A [`Runner`](super::Runner) calls the methods in the order that they have here.
pub trait Instrument {
    /// The name under which its measurements are listed.
    fn id(&self) -> &str;

    /// Called once, after the warm-up.
    fn test_start(&mut self) -> Result<()> {
        Ok(())
    }

    /// Called before each iteration.
    fn start(&mut self) -> Result<()>;

    /// Called after each iteration, also if it failed.
    fn stop(&mut self) -> Result<()>;

    /// What it measured in the last iteration.
    fn measurements(&self) -> Vec<Measurement>;

    /// Called once, after the last iteration or a failure.
    fn test_stop(&mut self) -> Result<()> {
        Ok(())
    }
}

/// One number that an [`Instrument`] measured.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Measurement {
    /// What was measured. Iterations are summarised by this.
    pub name: String,
    /// The number.
    pub value: f64,
    /// Such as `ms` or `bytes`.
    pub unit: Cow<'static, str>,
}

impl Measurement {
    /// A measurement of `value` in `unit`.
    pub fn new(name: impl Into<String>, value: f64, unit: impl Into<Cow<'static, str>>) -> Self {
        Self { name: name.into(), value, unit: unit.into() }
    }
}
