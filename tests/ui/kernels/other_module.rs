use cl_runtime::{Buffer, Queue, cl_kernels};

#[cl_kernels("../../../../tests/kernels/saxpy.cl")]
mod first {}

#[cl_kernels("../../../../tests/kernels/saxpy.cl")]
mod second {}

fn main() {
    let _ = |kernels: first::Kernels, queue: Queue, x: &Buffer<f32>| unsafe {
        let _ = kernels.launch(&queue, 1, second::Saxpy { y: x, x, a: 2.0 });
    };
}
