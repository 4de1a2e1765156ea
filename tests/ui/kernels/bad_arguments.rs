use cl_runtime::cl_kernels;

#[cl_kernels("../../../../tests/kernels/saxpy.cl", skip(daxpy), nullable(saxpy.a), types(real = f32))]
mod unknown_names {}

#[cl_kernels("../../../../tests/kernels/saxpy.cl", types(float = f64))]
mod wrong_size {}

#[cl_kernels("../../../../tests/kernels/saxpy.cl", defines(N = 1))]
mod unknown_option {}

#[cl_kernels("../../../../tests/kernels/saxpy.cl", options = "-DN=1")]
mod hidden_define {}

#[cl_kernels("../../../../tests/kernels/saxpy.cl", include("nowhere"))]
mod missing_folder {}

#[cl_kernels("../../../../tests/kernels/saxpy.cl")]
struct NoModule;

fn main() {}
