use super::instrument::{Instrument, Measurement};
use crate::error::Result;
use crate::object::{Context, Tally, Totals};

/// Follows the memory of a context's buffers, images and pipes.
///
/// The measurements `created` and `allocated` count the iteration's own objects. `peak` and `in
/// use` also count the objects from before the iteration. A sub-buffer adds nothing.
#[derive(Debug)]
pub struct BufferMemory {
    context: Context,
    running: Option<Tally>,
    last: Totals,
}

impl BufferMemory {
    /// An instrument for `context`.
    pub fn new(context: &Context) -> Self {
        Self { context: context.clone(), running: None, last: Totals::default() }
    }
}

impl Instrument for BufferMemory {
    fn id(&self) -> &str {
        "buffer memory"
    }

    fn start(&mut self) -> Result<()> {
        self.running = Some(self.context.begin_tally());
        Ok(())
    }

    fn stop(&mut self) -> Result<()> {
        self.last = self.running.take().map(|tally| tally.totals()).unwrap_or_default();
        Ok(())
    }

    fn measurements(&self) -> Vec<Measurement> {
        let Totals { objects_created, bytes_allocated, peak_bytes, bytes_in_use } = self.last;
        vec![
            Measurement::new("created", objects_created as f64, "objects"),
            Measurement::new("allocated", bytes_allocated as f64, "bytes"),
            Measurement::new("peak", peak_bytes as f64, "bytes"),
            Measurement::new("in use", bytes_in_use as f64, "bytes"),
        ]
    }
}
