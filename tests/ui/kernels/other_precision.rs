use cl_runtime::{Buffer, Queue, cl_kernels};

#[cl_kernels(source = "kernel void clear(global REAL* x) {}", generic(REAL = [float, double]))]
mod cg {}

fn main() {
    let _ = |kernels: cg::Kernels<f32>, queue: Queue, x: &Buffer<f64>| unsafe {
        let _ = kernels.launch(&queue, 1, cg::Clear { x });
    };
}
