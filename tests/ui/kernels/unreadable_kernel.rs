use cl_runtime::{Buffer, cl_kernels};

#[cl_kernels("../../../../tests/kernels/arguments.cl")]
mod all {}

fn main() {
    let _ = |x: &Buffer<all::types::Unportable>| drop(all::LeftOut { x });
}
