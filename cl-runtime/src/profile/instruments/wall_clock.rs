use super::instrument::{Instrument, Measurement};
use super::reading::{Interval, Reading};
use crate::error::Result;
use crate::profile::collection::host;

/// Times the whole iteration on the host. The iteration should wait for its commands.
#[derive(Debug)]
pub struct WallClock {
    reading: Reading,
    iteration: Interval,
}

impl WallClock {
    /// A wall clock, whose one measurement is named `iteration`.
    pub fn new(reading: Reading) -> Self {
        Self { reading, iteration: Interval { name: "iteration".to_owned(), start: 0, end: 0 } }
    }
}

impl Instrument for WallClock {
    fn id(&self) -> &str {
        "wall clock"
    }

    fn start(&mut self) -> Result<()> {
        self.iteration.start = host::now();
        Ok(())
    }

    fn stop(&mut self) -> Result<()> {
        self.iteration.end = host::now();
        Ok(())
    }

    fn measurements(&self) -> Vec<Measurement> {
        self.reading.of(std::slice::from_ref(&self.iteration))
    }
}
