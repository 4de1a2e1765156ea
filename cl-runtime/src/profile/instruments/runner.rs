use std::borrow::Cow;
use std::fmt;

use indexmap::IndexMap;

use super::instrument::{Instrument, Measurement};
use crate::error::{Error, Result};
use cl_profile::table::{Align, table};

/// Runs a test under instruments: by default one iteration to warm up, and then ten.
///
/// Instruments start in the order in which they were added, and stop in reverse. So add last the one
/// that should not measure the others, such as a wall clock.
#[must_use = "a runner does nothing until `run` is called"]
pub struct Runner<'a> {
    instruments: Vec<Box<dyn Instrument + 'a>>,
    warm_up: u32,
    iterations: u32,
}

/// What a [`Runner`] measured. `Display` gives a table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Results {
    /// A summary of each measurement, ordered by instrument, and then by when it was first
    /// measured.
    pub summaries: Vec<Summary>,
}

/// One measurement over the iterations that had it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// The instrument's id.
    pub instrument: String,
    /// The measurement's name.
    pub name: String,
    /// The unit of all the numbers.
    pub unit: Cow<'static, str>,
    /// Each iteration's value.
    pub values: Vec<f64>,
    /// The smallest value.
    pub min: f64,
    /// The middle value, or the average of the two in the middle.
    pub median: f64,
    /// The average of the values.
    pub mean: f64,
    /// The largest value.
    pub max: f64,
    /// The sample standard deviation, or 0 for one value.
    pub deviation: f64,
}

/// The values of each measurement, by the instrument's position, the name and the unit.
type Samples = IndexMap<(usize, String, Cow<'static, str>), Vec<f64>>;

type Hook<'a> = fn(&mut (dyn Instrument + 'a)) -> Result<()>;

impl<'a> Runner<'a> {
    /// A runner without instruments.
    pub fn new() -> Self {
        Self { instruments: Vec::new(), warm_up: 1, iterations: 10 }
    }

    /// Adds an instrument.
    pub fn instrument(mut self, instrument: impl Instrument + 'a) -> Self {
        self.instruments.push(Box::new(instrument));
        self
    }

    /// Sets how many iterations run before any is measured.
    pub fn warm_up(self, warm_up: u32) -> Self {
        Self { warm_up, ..self }
    }

    /// Sets how many iterations are measured.
    pub fn iterations(self, iterations: u32) -> Self {
        Self { iterations, ..self }
    }

    /// Runs the test. After a failure, each instrument that was started is still stopped.
    ///
    /// # Errors
    /// The first error of `iteration` or of an instrument.
    pub fn run<E: From<Error>>(
        &mut self,
        mut iteration: impl FnMut() -> Result<(), E>,
    ) -> Result<Results, E> {
        (0..self.warm_up).try_for_each(|_| iteration())?;
        let mut samples = Samples::new();
        self.between(Instrument::test_start, Instrument::test_stop, |runner| {
            (0..runner.iterations).try_for_each(|_| {
                runner.between(Instrument::start, Instrument::stop, |_| iteration())?;
                runner.take_measurements(&mut samples);
                Ok::<(), E>(())
            })
        })?;

        samples.sort_by(|(one, ..), _, (other, ..), _| one.cmp(other));
        let summaries = samples.into_iter().map(|((position, name, unit), values)| {
            Summary::new(self.instruments[position].id().to_owned(), name, unit, values)
        });
        Ok(Results { summaries: summaries.collect() })
    }

    fn between<E: From<Error>>(
        &mut self,
        open: Hook<'a>,
        close: Hook<'a>,
        work: impl FnOnce(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut opened = 0;
        let opening =
            self.instruments.iter_mut().try_for_each(|one| open(&mut **one).map(|()| opened += 1));
        let outcome = opening.map_err(E::from).and_then(|()| work(self));
        let closing = self.instruments[..opened].iter_mut().rev().map(|one| close(&mut **one));
        closing.fold(outcome, |outcome, closed| outcome.and(closed.map_err(E::from)))
    }

    fn take_measurements(&self, samples: &mut Samples) {
        for (position, instrument) in self.instruments.iter().enumerate() {
            for Measurement { name, value, unit } in instrument.measurements() {
                samples.entry((position, name, unit)).or_default().push(value);
            }
        }
    }
}

impl Default for Runner<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Runner<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runner")
            .field("instruments", &self.instruments.iter().map(|one| one.id()).collect::<Vec<_>>())
            .field("warm_up", &self.warm_up)
            .field("iterations", &self.iterations)
            .finish()
    }
}

impl Summary {
    /// Sums up `values`, of which there must be at least one.
    fn new(instrument: String, name: String, unit: Cow<'static, str>, values: Vec<f64>) -> Self {
        let mut sorted = values.clone();
        sorted.sort_by(f64::total_cmp);
        let (count, last) = (values.len(), values.len() - 1);
        let mean = values.iter().sum::<f64>() / count as f64;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        let median = sorted[last / 2].midpoint(sorted[count / 2]);
        let (min, max) = (sorted[0], sorted[last]);
        let deviation = (squares / last.max(1) as f64).sqrt();
        Self { instrument, name, unit, values, min, median, mean, max, deviation }
    }
}

impl Results {
    /// The summary of one instrument's measurement.
    pub fn get(&self, instrument: &str, name: &str) -> Option<&Summary> {
        self.summaries
            .iter()
            .find(|summary| summary.instrument == instrument && summary.name == name)
    }
}

impl fmt::Display for Results {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let texts = ["instrument", "measurement", "unit"].map(|heading| (heading, Align::Left));
        let numbers =
            ["min", "median", "mean", "max", "deviation"].map(|heading| (heading, Align::Right));
        let rows = self.summaries.iter().map(|summary| {
            let is_whole = summary.values.iter().all(|value| value.fract() == 0.0);
            // Three digits of the largest value, however small it is in this unit.
            let decimals = if is_whole {
                0.0
            } else {
                (2.0 - summary.max.abs().log10().floor()).clamp(3.0, 9.0)
            };
            let Summary { instrument, name, unit, min, median, mean, max, deviation, .. } = summary;
            let numbers = [min, median, mean, max, deviation]
                .map(|number| format!("{number:.*}", decimals as usize));
            [instrument.clone(), name.clone(), unit.to_string()].into_iter().chain(numbers)
        });
        f.write_str(&table(texts.into_iter().chain(numbers), rows))
    }
}
