use cl_runtime::cl_kernels;

#[cl_kernels(source = "typedef struct { char tag; int count; } item; kernel void k(item x) {}")]
mod items {}

fn main() {
    let _ = items::types::Item { tag: 1, count: 2 };
}
