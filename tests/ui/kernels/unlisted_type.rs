use cl_runtime::{Context, cl_kernels};

#[cl_kernels(source = "kernel void k(REAL x) {}", generic(REAL = [float, double]))]
mod cg {}

fn main() {
    let _ = |context: &Context| drop(cg::Kernels::<i32>::build(context));
}
