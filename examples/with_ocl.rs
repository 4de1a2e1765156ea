//! An ordinary ocl program. The lines marked `added` print a device's properties and a profile.

use cl_runtime::{Profiler, Properties}; // added
use ocl::flags::QUEUE_PROFILING_ENABLE;
use ocl::{Event, ProQue};

const SOURCE: &str = "kernel void twice(global int* x) { x[get_global_id(0)] *= 2; }";
const LEN: usize = 1024;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let setup =
        ProQue::builder().src(SOURCE).dims(LEN).queue_properties(QUEUE_PROFILING_ENABLE).build()?;
    println!("{}", setup.device().properties()); // added

    let buffer = setup.buffer_builder::<i32>().copy_host_slice(&[1; LEN]).build()?;
    let kernel = setup.kernel_builder("twice").arg(&buffer).build()?;
    let profiler = Profiler::new(); // added
    for _ in 0..10 {
        let mut event = Event::empty();
        // SAFETY: each work-item uses one element of the buffer.
        unsafe { kernel.cmd().enew(&mut event).enq() }?;
        profiler.record_event("twice", setup.queue(), &event)?; // added
    }

    let mut numbers = vec![0; LEN];
    buffer.read(&mut numbers).enq()?;
    assert_eq!(numbers, [1024; LEN]);
    println!("All {LEN} numbers are right.\n");
    print!("{}", profiler.finish()?); // added
    Ok(())
}
