use cl_runtime::{Context, Kernel, Program, Queue};

fn main() {
    let _ = |queue: &Queue, kernel: &Kernel| queue.launch(kernel, 1, ()).enqueue();
    let _ = |context: &Context| Program::from_binaries(context, &[b"bytes"], "");
    let _ = |context: &Context| Program::from_spirv(context, b"bytes", "");
}
