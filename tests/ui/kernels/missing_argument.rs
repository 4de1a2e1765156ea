use cl_runtime::{Buffer, Context, Queue, Result, cl_kernels};

#[cl_kernels("../../../../tests/kernels/saxpy.cl")]
mod blas {}

fn run(context: &Context, queue: &Queue, y: &Buffer<f32>, x: &Buffer<f32>) -> Result<()> {
    let kernels = blas::Kernels::build(context)?;
    unsafe { kernels.launch(queue, 1, blas::Saxpy { y, x }) }.enqueue()
}

fn main() {
    let _ = run;
}
