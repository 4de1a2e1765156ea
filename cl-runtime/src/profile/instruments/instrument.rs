use std::borrow::Cow;

use crate::error::Result;

/// Measures each iteration of a test. A [`Runner`](super::Runner) calls the methods in the order that they have here.
pub trait Instrument {
    /// The name under which the instrument's measurements are listed.
    fn id(&self) -> &str;

    /// Called once, after the warm-up.
    ///
    /// # Errors
    /// An error ends the run before its first measured iteration.
    fn test_start(&mut self) -> Result<()> {
        Ok(())
    }

    /// Called before each iteration.
    ///
    /// # Errors
    /// An error ends the run, and this instrument's `stop` is not called for that iteration.
    fn start(&mut self) -> Result<()>;

    /// Called after each iteration, also if the iteration failed.
    ///
    /// # Errors
    /// An error ends the run, once the other instruments have been stopped.
    fn stop(&mut self) -> Result<()>;

    /// What the instrument measured in the last iteration.
    fn measurements(&self) -> Vec<Measurement>;

    /// Called once, after the last iteration or a failure.
    ///
    /// # Errors
    /// An error becomes the result of the run, unless the run has failed already.
    fn test_stop(&mut self) -> Result<()> {
        Ok(())
    }
}

/// One number that an [`Instrument`] measured.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Measurement {
    /// What was measured. A runner sums up the iterations' measurements of one name.
    pub name: String,
    /// The measured value, in `unit`.
    pub value: f64,
    /// The value's unit, such as `ms` or `bytes`.
    pub unit: Cow<'static, str>,
}

impl Measurement {
    /// A measurement of `value` in `unit`.
    pub fn new(name: impl Into<String>, value: f64, unit: impl Into<Cow<'static, str>>) -> Self {
        Self { name: name.into(), value, unit: unit.into() }
    }
}
