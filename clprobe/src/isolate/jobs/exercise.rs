use std::time::Duration;

use anyhow::{Result, ensure};
use cl_runtime::{Buffer, Context, Device, Profiler, Program, Queue};

use crate::isolate::channel::{compiling, doing};
use crate::isolate::job_data::Trial;

const SOURCE: &str =
    "kernel void probe(global uint* x) { x[get_global_id(0)] += get_global_id(0); }";
const LEN: u32 = 1024;

/// There are enough launches, far enough apart, to show timestamps that are wrong only now and
/// then, or a clock that runs at the wrong rate.
const LAUNCHES: u32 = 24;
const PAUSE: Duration = Duration::from_millis(1);

pub fn exercise(device: &Device) -> Result<Trial> {
    doing("creating a context and a queue");
    let context = Context::new(device)?;
    let queue = Queue::with_profiling(&context, device)?;
    let numbers = Buffer::<u32>::zeroed(&context, LEN as usize)?;
    compiling("building a kernel");
    let kernel = Program::build(&context, SOURCE, "")?.kernel("probe")?;

    // Drivers finish compiling at the first launch.
    compiling("running a kernel");
    let profiler = Profiler::new();
    profiler.attach(&queue)?;
    for _ in 0..LAUNCHES {
        // SAFETY: each work-item uses one element, and there are as many of both.
        unsafe { queue.launch(&kernel, numbers.len(), (&numbers,)) }.wait()?;
        std::thread::sleep(PAUSE);
    }
    let profile = profiler.finish()?;
    let results = queue.read_to_vec(&numbers)?;
    ensure!(
        results.into_iter().eq((0..LEN).map(|index| LAUNCHES * index)),
        "a kernel gave wrong results"
    );

    let shortest = profile.commands.first().map(|row| row.times.min).unwrap_or_default();
    Ok(if profile.warnings.is_empty() { Ok(shortest) } else { Err(profile.warnings.join("; ")) })
}
