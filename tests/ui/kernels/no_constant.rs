use cl_runtime::cl_kernels;

#[cl_kernels(source = "#ifndef TILE\n#define TILE 16\n#endif\nkernel void k() {}")]
mod tiled {}

fn main() {
    let _ = tiled::consts::TILE;
}
