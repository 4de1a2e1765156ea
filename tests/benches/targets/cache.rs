//! `build_cached` beside a build, with the driver's own cache off.

use std::time::Duration;
use std::{env, fs};

use cl_runtime::{Context, Device, Program, Result};

use crate::table::{Contender, compare, time};

/// Names a file of OpenCL C to build in the place of ours.
const SOURCE_FILE: &str = "BENCH_SOURCE";

pub const DRIVER_CACHES_OFF: [(&str, &str); 3] = [
    ("POCL_KERNEL_CACHE", "0"),
    ("CUDA_CACHE_DISABLE", "1"),
    ("MESA_SHADER_CACHE_DISABLE", "true"),
];

pub fn run() {
    let cache = tempfile::tempdir().unwrap();
    // SAFETY: this part has a process to itself, which has no second thread yet.
    unsafe { env::set_var("CL_RUNTIME_CACHE_DIR", cache.path()) };
    let source = source_or(matrix_products);
    let context = Context::new(&Device::best().unwrap()).unwrap();
    let build = || {
        let build = || time_until_built(|| Program::build(&context, &source, ""));
        Contender("`build`", Box::new(build))
    };
    let build_cached = || time_until_built(|| Program::build_cached(&context, &source, ""));

    let cold = Box::new(|| {
        fs::remove_dir_all(&cache).unwrap();
        build_cached()
    });
    let contenders = &mut [Contender("cold", cold), build()];
    compare("`build_cached`, cold", (3, 1), &[("`build`", 1.1)], contenders);
    let until_saved = Contender::repeating("cold", 1, || {
        fs::remove_dir_all(&cache).unwrap();
        Program::build_cached(&context, &source, "").unwrap()
    });
    compare("The same until its entry is saved", (1, 1), &[], &mut [until_saved, build()]);
    let warm = Contender("warm", Box::new(build_cached));
    compare("`build_cached`, warm", (7, 1), &[("`build`", 0.1)], &mut [warm, build()]);
}

/// The source that the user has named, or else ours.
pub fn source_or(ours: fn() -> String) -> String {
    env::var_os(SOURCE_FILE).map_or_else(ours, |file| fs::read_to_string(file).unwrap())
}

/// Without the release, in which PoCL removes its files, and which waits for a save.
fn time_until_built(build: impl FnOnce() -> Result<Program>) -> Duration {
    let mut program = None;
    time(|| program = Some(build().unwrap()))
}

/// A tiled product for each of several types and tiles, as a tuned library has them.
fn matrix_products() -> String {
    let of_type = |real| ["4", "6", "8", "12", "16", "24"].map(|tile| matrix_product(real, tile));
    ["float", "float2", "float4", "float8"].map(of_type).concat().concat()
}

pub fn matrix_product(real: &str, tile: &str) -> String {
    const PRODUCT: &str = "
        kernel void product_REAL_TILE(int n, global const REAL* a, global const REAL* b, global REAL* c) {
            local REAL rows[TILE][TILE], columns[TILE][TILE];
            int x = get_local_id(0), y = get_local_id(1), i = get_global_id(0), j = get_global_id(1);
            REAL sum = 0;
            for (int start = 0; start < n; start += TILE) {
                rows[y][x] = a[j * n + start + x];
                columns[y][x] = b[(start + y) * n + i];
                barrier(CLK_LOCAL_MEM_FENCE);
                #pragma unroll
                for (int k = 0; k < TILE; k++) sum = mad(rows[y][k], columns[k][x], sum);
                barrier(CLK_LOCAL_MEM_FENCE);
            }
            c[j * n + i] = tanh(sum);
        }";
    PRODUCT.replace("REAL", real).replace("TILE", tile)
}
