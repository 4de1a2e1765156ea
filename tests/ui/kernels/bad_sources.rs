use cl_runtime::cl_kernels;

#[cl_kernels("kernel void k(int x) {}")]
mod text_as_path {}

#[cl_kernels(concat!(env!("NO_SUCH_FOLDER"), "/k.cl"))]
mod unset_variable {}

#[cl_kernels(include_str!("k.cl"))]
mod other_macro {}

fn main() {}
