use cl_runtime::cl_kernels;

const TILE: usize = 16;

#[cl_kernels(source = "__attribute__((reqd_work_group_size(WG, 1, 1))) kernel void k() {}", define(WG = TILE))]
mod tiled {}

fn main() {
    let _ = (TILE, tiled::K::REQD_WORK_GROUP_SIZE);
}
