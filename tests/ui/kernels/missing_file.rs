use cl_runtime::{Buffer, Context, Queue, Result, cl_kernels};

#[cl_kernels("kernels/nowhere.cl")]
mod blas {}

fn run(context: &Context, queue: &Queue, y: &Buffer<f32>, x: &Buffer<f32>) -> Result<()> {
    let kernels = blas::Kernels::build(context)?;
    unsafe { kernels.launch(queue, 1, blas::Saxpy { y, x, a: 2.0 }) }.enqueue()
}

fn main() {
    let _ = run;
}
