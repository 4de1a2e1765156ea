//! Lets a ring of bodies fall inwards, with kernels and structs that are typed from their source.

use cl_runtime::{Buffer, Context, Device, Local, Queue, Result, cl_kernels};
use gravity::types::{Body, Settings};

#[cl_kernels("kernels/n_body.cl")]
mod gravity {}

const BODIES: usize = 64;
const STEPS: usize = 20;

fn main() -> Result<()> {
    let device = Device::best()?;
    let context = Context::new(&device)?;
    let queue = Queue::new(&context, &device)?;
    let kernels = gravity::Kernels::build(&context)?;
    println!("On {}: {:?}", device.name()?, gravity::Kernels::NAMES);

    let ring = Vec::from_iter((0..BODIES).map(|index| {
        let (y, x) = (std::f32::consts::TAU * index as f32 / BODIES as f32).sin_cos();
        Body::new([x, y, 0.0, 0.0], [0.0; 4], 1.0 / BODIES as f32)
    }));
    let bodies = &Buffer::from_slice(&context, &ring)?;
    let tile = Local::new(gravity::consts::TILE as usize);
    let with = Settings { seconds: 0.05, softening: 0.01 };

    for _ in 0..STEPS {
        let accelerate = gravity::Accelerate { bodies, tile, with };
        let advance = gravity::Advance { bodies, seconds: with.seconds };
        // SAFETY: there is a work-item for each body, and room for a tile in local memory.
        unsafe {
            kernels.launch(&queue, BODIES, accelerate).enqueue()?;
            kernels.launch(&queue, BODIES, advance).enqueue()?;
        }
    }

    let fallen = queue.read_to_vec(bodies)?;
    let radius = |body: &Body| body.position[0].hypot(body.position[1]);
    let mean_radius = fallen.iter().map(radius).sum::<f32>() / BODIES as f32;
    println!("After {STEPS} steps the ring's radius is {mean_radius:.2}, from 1.00");
    println!("The first body: {:.2?}", fallen[0]);
    Ok(())
}
