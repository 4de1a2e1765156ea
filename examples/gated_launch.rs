//! Holds a kernel back with a user event, and then completes the event to let the kernel run.

use std::time::Duration;

use cl_runtime::{Buffer, Context, Device, Program, Queue, Result, UserEvent};

const SOURCE: &str = "kernel void twice(global int* numbers) { numbers[get_global_id(0)] *= 2; }";

fn main() -> Result<()> {
    let device = Device::best()?;
    let context = Context::new(&device)?;
    let queue = Queue::new(&context, &device)?;
    let twice = Program::build(&context, SOURCE, "")?.kernel("twice")?;
    let numbers = Buffer::from_slice(&context, &[1, 2, 3, 4])?;
    println!("On {}", device.name()?);

    let gate = UserEvent::new(&context)?;
    // SAFETY: each work-item uses one element, and the buffer has one for each work-item.
    let event = unsafe { queue.launch(&twice, numbers.len(), (&numbers,)) }.after(&gate).event()?;
    queue.flush()?;
    std::thread::sleep(Duration::from_millis(100));
    assert!(!event.status()?.has_ended());
    println!("Held for 100 ms: {event:?}");

    gate.complete()?;
    event.wait()?;
    println!("Released:        {event:?}");

    let result = queue.read_to_vec(&numbers)?;
    assert_eq!(result, [2, 4, 6, 8]);
    println!("The result is right: {result:?}");
    Ok(())
}
