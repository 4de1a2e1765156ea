//! The twin of `launch.rs`.

use ocl::{Buffer, Context, Device, Kernel, Platform, Program, Queue, Result};

const SOURCE: &str = "kernel void add(global float* x, float by) { x[get_global_id(0)] += by; }";

fn main() -> Result<()> {
    let device = Device::first(Platform::default())?;
    let context = Context::builder().devices(device).build()?;
    let queue = Queue::new(&context, device, None)?;
    let program = Program::builder().src(SOURCE).build(&context)?;
    let mut host = [1.0f32; 1024];
    let x = Buffer::builder().queue(queue.clone()).len(1024).copy_host_slice(&host).build()?;
    let mut add = Kernel::builder();
    add.program(&program).name("add").queue(queue).global_work_size(1024).arg(&x).arg(2.0f32);
    // SAFETY: each work-item uses one element.
    unsafe { add.build()?.enq() }?;
    x.read(&mut host[..]).enq()?;
    println!("{}", host[0]);
    Ok(())
}
