//! Solves a linear system in single and in double precision, with one kernel file and one function.

use cg::consts::{GROUP, MAX_STEPS, PARTS};
use cg::types::Matrix;
use cl_runtime::{Buffer, Context, Device, Queue, Result, cl_kernels};

#[cl_kernels("kernels/cg.cl", generic(REAL = [float, double]))]
mod cg {}

const ROWS: u32 = 500;

/// Returns the `x` for which `a` times `x` is `b`, and the number of steps that it took.
fn solve<T: cg::Real>(queue: &Queue, a: Matrix<T>, b: &[T], tolerance: T) -> Result<(Vec<T>, u32)> {
    let (context, n, one) = (queue.context(), b.len(), T::from(1.0));
    assert_eq!(n, a.rows as usize);
    let kernels = cg::Kernels::<T>::build(context)?;
    let parts = &Buffer::zeroed(context, PARTS as usize)?;
    let (x, product) = (&Buffer::zeroed(context, n)?, &Buffer::zeroed(context, n)?);
    let (residual, direction) =
        (&Buffer::from_slice(context, b)?, &Buffer::from_slice(context, b)?);

    let dot = |x, y| -> Result<T> {
        let args = cg::DotParts { parts, x, y, n: a.rows };
        // SAFETY: there is a work-group for each part, and the vectors have `n` elements.
        unsafe { kernels.launch(queue, (PARTS * GROUP) as usize, args) }.enqueue()?;
        Ok(queue.read_to_vec(parts)?.into_iter().sum())
    };
    // SAFETY: there is a work-item for each element, and `x` is never `y`.
    let combine =
        |y, a, x, b| unsafe { kernels.launch(queue, n, cg::Combine { y, a, x, b }) }.enqueue();

    let (mut squared, mut steps) = (dot(residual, residual)?, 0);
    while squared > tolerance * tolerance && steps < MAX_STEPS {
        // SAFETY: there is a work-item for each row.
        unsafe { kernels.launch(queue, n, cg::Multiply { y: product, a, x: direction }) }
            .enqueue()?;
        let length = squared / dot(direction, product)?;
        combine(x, length, direction, one)?;
        combine(residual, -length, product, one)?;
        let next = dot(residual, residual)?;
        combine(direction, one, residual, next / squared)?;
        (squared, steps) = (next, steps + 1);
    }
    Ok((queue.read_to_vec(x)?, steps))
}

fn main() -> Result<()> {
    let device = Device::best()?;
    let context = Context::new(&device)?;
    let queue = Queue::new(&context, &device)?;
    println!("On {}, where x[0] should be (√5 - 1) / 2:", device.name()?);

    let (x, steps) = solve(&queue, Matrix::new(ROWS, 3.0f32, -1.0), &[1.0; ROWS as usize], 1e-5)?;
    println!("f32: {:.5} after {steps} steps", x[0]);
    if device.extensions()?.iter().any(|name| name == "cl_khr_fp64") {
        let (x, steps) =
            solve(&queue, Matrix::new(ROWS, 3.0f64, -1.0), &[1.0; ROWS as usize], 1e-13)?;
        println!("f64: {:.12} after {steps} steps", x[0]);
    }
    Ok(())
}
