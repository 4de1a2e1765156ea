//! An ordinary opencl3 program. The lines marked `added` print a device's properties and a profile.

use cl_runtime::{Profiler, Properties}; // added
use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

const SOURCE: &str = "kernel void twice(global int* x) { x[get_global_id(0)] *= 2; }";
const LEN: usize = 1024;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = Device::new(*get_all_devices(CL_DEVICE_TYPE_ALL)?.first().ok_or("no device")?);
    println!("{}", device.properties()); // added

    let context = Context::from_device(&device)?;
    let queue = CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE)?;
    let kernel =
        Kernel::create(&Program::create_and_build_from_source(&context, SOURCE, "")?, "twice")?;
    let profiler = Profiler::new(); // added

    let mut numbers = [1; LEN];
    // SAFETY: the transfers block, and each work-item uses one element of the buffer.
    unsafe {
        let mut buffer =
            Buffer::<i32>::create(&context, CL_MEM_READ_WRITE, LEN, std::ptr::null_mut())?;
        queue.enqueue_write_buffer(&mut buffer, CL_BLOCKING, 0, &numbers, &[])?;
        for _ in 0..10 {
            let event = ExecuteKernel::new(&kernel)
                .set_arg(&buffer)
                .set_global_work_size(LEN)
                .enqueue_nd_range(&queue)?;
            profiler.record_event("twice", &queue, &event)?; // added
        }
        queue.enqueue_read_buffer(&buffer, CL_BLOCKING, 0, &mut numbers, &[])?;
    }
    assert_eq!(numbers, [1024; LEN]);
    println!("All {LEN} numbers are right.\n");
    print!("{}", profiler.finish()?); // added
    Ok(())
}
