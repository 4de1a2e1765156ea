use cl_runtime::{Buffer, Queue};

fn main() {
    let _ = |queue: &Queue, buffer: &Buffer<i32>, host: &mut [i32]| queue.read(buffer, host).start();
    let _ = |queue: &Queue, buffer: &Buffer<i32>| queue.write(buffer, [1, 2]).start();
    let _ = |queue: &Queue, buffer: &Buffer<i32>| queue.write(buffer, vec![1, 2]).enqueue();
}
