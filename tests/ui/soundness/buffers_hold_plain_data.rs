use cl_runtime::{Buffer, Context, Kernel, Queue};

fn main() {
    let _ = |context: &Context| Buffer::<bool>::zeroed(context, 1);
    let _ = |queue: &Queue, kernel: &Kernel| unsafe { queue.launch(kernel, 1, (&[1, 2],)).wait() };
}
