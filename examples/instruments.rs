//! Measures one iteration of a benchmark with each of the library's instruments, and with a custom
//! one.

use std::cell::Cell;

use cl_runtime::profile::instruments::{
    BufferMemory, DeviceTimer, Instrument, Measurement, Reading, Runner, SchedulerTimer, WallClock,
};
use cl_runtime::profile::{self, TimeUnit};
use cl_runtime::{Buffer, Context, Device, Program, Queue, Result};

const SOURCE: &str =
    "kernel void square(global uint* x) { x[get_global_id(0)] *= x[get_global_id(0)]; }";
const LEN: usize = 1 << 16;

/// A custom instrument, which reports how many of the iteration's results were right.
struct Checked<'a>(&'a Cell<usize>);

impl Instrument for Checked<'_> {
    fn id(&self) -> &str {
        "checker"
    }

    fn start(&mut self) -> Result<()> {
        self.0.set(0);
        Ok(())
    }

    fn stop(&mut self) -> Result<()> {
        Ok(())
    }

    fn measurements(&self) -> Vec<Measurement> {
        vec![Measurement::new("right", self.0.get() as f64, "results")]
    }
}

fn main() -> Result<()> {
    let device = Device::best()?;
    let context = Context::new(&device)?;
    let queue = Queue::with_profiling(&context, &device)?;
    let square = Program::build(&context, SOURCE, "")?.kernel("square")?;
    let (reading, right) = (Reading::Durations(TimeUnit::Microseconds), Cell::new(0));

    let mut runner = Runner::new()
        .instrument(Checked(&right))
        .instrument(BufferMemory::new(&context))
        .instrument(DeviceTimer::new([&queue], reading))
        .instrument(SchedulerTimer::new([&queue], reading))
        .instrument(WallClock::new(reading));
    let results = runner.run(|| -> Result<()> {
        let _layer = profile::scope("layer");
        let numbers = Buffer::from_slice(&context, &vec![3u32; LEN])?;
        // SAFETY: each work-item uses one element, and the buffer has one for each work-item.
        unsafe { queue.launch(&square, LEN, (&numbers,)) }.enqueue()?;
        right.set(queue.read_to_vec(&numbers)?.into_iter().filter(|number| *number == 9).count());
        Ok(())
    })?;

    assert!(results.get("checker", "right").is_some_and(|right| right.min == LEN as f64));
    print!("On {}\n\n{results}", device.name()?);
    Ok(())
}
