//! Different work under one name.

use cl_runtime::profile::Format;
use cl_runtime::{Buffer, Profiler, Program, Queue, WorkSize};

use crate::rig::Rig;

const SOURCE: &str =
    "kernel void add(global int* x) { if (!get_global_id(0) && !get_global_id(1)) *x += STEP; }";

/// Launches two builds in three variants and then in `more`, and reads three sizes. The library's
/// profiler watches, and saves `library.json`.
pub fn run(more: usize) {
    let Rig { context, device, .. } = Rig::new();
    let build = |step| Program::build(&context, SOURCE, &format!("-DSTEP={step}")).unwrap();
    let [one, two] = [1, 2].map(|step| build(step).kernel("add").unwrap());
    let (queue, profiler) = (Queue::with_profiling(&context, &device).unwrap(), Profiler::new());
    let x = Buffer::from_slice(&context, &[0; 1024]).unwrap();
    profiler.attach(&queue).unwrap();

    let (line, tile) = (WorkSize::new(8), WorkSize::new([4, 2]).local([2, 2]));
    let few = [(&one, line, 200), (&one, tile, 2), (&two, line, 1), (&one, line, 100)];
    let many = (1..=more).map(|size| (&one, WorkSize::new(size).local(1), 1));
    for (kernel, size, count) in few.into_iter().chain(many) {
        for _ in 0..count {
            unsafe { queue.launch(kernel, size, (&x,)) }.enqueue().unwrap();
        }
    }
    for len in [1, 600, 1024] {
        queue.read_to_vec(x.slice(..len)).unwrap();
    }
    profiler.finish().unwrap().save("library.json", Format::Json).unwrap();
}
