//! Launches one kernel, and prints a result.

use cl_runtime::{Buffer, Context, Device, Program, Queue, Result};

const SOURCE: &str = "kernel void add(global float* x, float by) { x[get_global_id(0)] += by; }";

fn main() -> Result<()> {
    let device = Device::all()?.remove(0);
    let context = Context::new(&device)?;
    let queue = Queue::new(&context, &device)?;
    let add = Program::build(&context, SOURCE, "")?.kernel("add")?;
    let x = Buffer::from_slice(&context, &[1.0f32; 1024])?;
    // SAFETY: each work-item uses one element.
    unsafe { queue.launch(&add, 1024, (&x, 2.0f32)) }.enqueue()?;
    println!("{}", queue.read_to_vec(&x)?[0]);
    Ok(())
}
