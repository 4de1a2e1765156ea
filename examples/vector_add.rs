//! Adds two vectors on the best device, and times the kernel.

use cl_runtime::{Buffer, Context, Device, Program, Queue, Result};

const SOURCE: &str = "
kernel void add(global const float* a, global const float* b, global float* sum) {
    size_t i = get_global_id(0);
    sum[i] = a[i] + b[i];
}";

const LEN: usize = 1 << 16;

fn main() -> Result<()> {
    let device = Device::best()?;
    let context = Context::new(&device)?;
    let queue = Queue::with_profiling(&context, &device)?;
    let add = Program::build(&context, SOURCE, "")?.kernel("add")?;
    println!("On {}", device.name()?);

    let numbers: Vec<f32> = (0..LEN).map(|i| i as f32).collect();
    let a = Buffer::from_slice(&context, &numbers)?;
    let b = Buffer::from_slice(&context, &vec![0.5f32; LEN])?;
    let sum = Buffer::<f32>::zeroed(&context, LEN)?;

    // SAFETY: each work-item uses one element of each buffer, and each buffer has LEN elements.
    let event = unsafe { queue.launch(&add, LEN, (&a, &b, &sum)) }.event()?;
    println!("Before waiting: {event:?}");
    event.wait()?;
    println!("After waiting:  {event:?}");
    match event.timestamps()?.running() {
        Ok(time) => println!("END - START:    {time:?}"),
        Err(error) => println!("END - START:    {error}"),
    }

    let result = queue.read_to_vec(&sum)?;
    assert!(result.iter().zip(&numbers).all(|(sum, number)| *sum == number + 0.5));
    println!("All {LEN} sums are right: {:?} ...", &result[..4]);
    Ok(())
}
