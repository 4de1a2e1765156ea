use cl_runtime::cl_kernels;

#[cl_kernels(source = "kernel void k(REAL x) {}", generic(REAL = float))]
mod no_list {}

#[cl_kernels(source = "kernel void k(REAL x) {}", generic(REAL = [f32, f64]))]
mod rusts_names {}

#[cl_kernels(source = "kernel void k(REAL x) {}", generic(REAL = [float3, float4]))]
mod one_rust_type {}

#[cl_kernels(source = "kernel void k(REAL x) {}", generic(REAL = [float, double]), define(REAL = float))]
mod also_defined {}

#[cl_kernels(source = "#define REAL float\nkernel void k(REAL x) {}", generic(REAL = [float, double]))]
mod overridden {}

#[cl_kernels(source = "enum e { N = sizeof(REAL) }; kernel void k(enum e x) {}", generic(REAL = [float, double]))]
mod other_values {}

#[cl_kernels(
    source = "kernel void k(A a, B b, C c) {}",
    generic(A = [char, short, int, long, float], B = [char, short, int, long], C = [char, short, int, long])
)]
mod too_many {}

fn main() {}
