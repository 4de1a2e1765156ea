//! Profiles a small heat solver, prints the profile's table, and saves it as an HTML page.

use cl_runtime::profile::{self, Format};
use cl_runtime::{Buffer, Context, Device, Profiler, Program, Queue, Result};

const SOURCE: &str = "
kernel void diffuse(global const float* now, global float* next) {
    int x = get_global_id(0), y = get_global_id(1), side = get_global_size(0);
    int left = (x + side - 1) % side, right = (x + 1) % side;
    int up = (y + side - 1) % side, down = (y + 1) % side;
    next[y * side + x] = 0.25f * (now[y * side + left] + now[y * side + right]
                                + now[up * side + x] + now[down * side + x]);
}

kernel void sum_rows(global const float* plate, global float* sums) {
    int y = get_global_id(0), side = get_global_size(0);
    float sum = 0;
    for (int x = 0; x < side; x++) sum += plate[y * side + x];
    sums[y] = sum;
}";

const SIDE: usize = 256;
const HEAT: f32 = 1000.0;

fn main() -> Result<()> {
    let device = Device::best()?;
    let context = Context::new(&device)?;
    let queue = Queue::with_profiling(&context, &device)?;
    let program = Program::build(&context, SOURCE, "")?;
    // Drivers finish compiling a kernel at its first launch, so warm up before profiling.
    solve(&queue, &program, 1)?;

    let profiler = Profiler::new();
    profiler.attach(&queue)?;
    let heat = solve(&queue, &program, 8)?;
    let profile = profiler.finish()?;
    println!("{profile}");

    assert!((heat - HEAT).abs() < 0.1);
    println!("The plate has kept its heat: {heat:.1}");
    let page = std::env::temp_dir().join("profile_kernels.html");
    profile.save(&page, Format::Html)?;
    profile.save(page.with_extension("json"), Format::Json)?;
    println!("The timeline is in {}, and the data is beside it", page.display());
    Ok(())
}

/// Spreads a hot spot over a plate, and returns the plate's total heat.
fn solve(queue: &Queue, program: &Program, rounds: u32) -> Result<f32> {
    let (diffuse, sum_rows) = (program.kernel("diffuse")?, program.kernel("sum_rows")?);
    let zeros = |len| Buffer::<f32>::zeroed(queue.context(), len);
    let (mut now, mut next, sums) = (zeros(SIDE * SIDE)?, zeros(SIDE * SIDE)?, zeros(SIDE)?);
    let mut plate = vec![0.0; SIDE * SIDE];
    plate[0] = HEAT;

    let _solve = profile::scope("solve");
    queue.write(&now, plate).wait()?;
    let mut heat = 0.0;
    for _ in 0..rounds {
        let step = profile::scope("step");
        for _ in 0..5 {
            // SAFETY: the kernel wraps its indices around a plate of the launch's size.
            unsafe { queue.launch(&diffuse, [SIDE, SIDE], (&now, &next)) }.enqueue()?;
            std::mem::swap(&mut now, &mut next);
        }
        drop(step);

        let _check = profile::scope("check");
        // SAFETY: each work-item reads one row of the plate, and writes one sum.
        unsafe { queue.launch(&sum_rows, SIDE, (&now, &sums)) }.enqueue()?;
        heat = queue.read_to_vec(&sums)?.iter().sum();
    }
    Ok(heat)
}
