//! Measures how fast a device's kernels can move memory.

use std::time::{Duration, Instant};

use anyhow::Result;
use cl_runtime::{Buffer, Program, Queue};

use crate::isolate::channel::{compiling, quietly};

/// Each of the two buffers must be far larger than the device's caches.
const BYTES: u64 = 256 << 20;

const RUNS: usize = 4;

const SOURCE: &str = "kernel void copy(global uint4* to, const global uint4* from) { to[get_global_id(0)] = from[get_global_id(0)]; }";

/// The bytes that the fastest of a few copies reads and writes in a second.
pub fn measure(queue: &Queue) -> Result<f64> {
    compiling("measuring the bandwidth");
    let (context, device) = (queue.context(), queue.device());
    let bytes = BYTES.min(device.max_mem_alloc_size()?).min(device.global_mem_size()? / 8);
    let count = (bytes as usize / 16 / 1024).max(1) * 1024;
    let kernel = quietly(|| Program::build(context, SOURCE, ""))?.kernel("copy")?;
    let [to, from] = [(); 2].map(|()| Buffer::<[u32; 4]>::zeroed(context, count));
    let (to, from, mut fastest) = (to?, from?, Duration::MAX);
    // Untouched pages of zeros would all be one page.
    queue.fill(&from, [1; 4]).wait()?;
    for _ in 0..RUNS {
        let began = Instant::now();
        // SAFETY: each work-item uses one element of each buffer.
        let event = unsafe { queue.launch(&kernel, count, (&to, &from)) }.event()?;
        event.wait()?;
        let by_device =
            event.timestamps().and_then(|it| it.running()).ok().filter(|it| !it.is_zero());
        fastest = fastest.min(by_device.unwrap_or(began.elapsed()));
    }
    Ok(32.0 * count as f64 / fastest.as_secs_f64())
}
