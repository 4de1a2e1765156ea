use cl_runtime::{Buffer, Queue};

fn after_the_unmap(queue: &Queue, buffer: &Buffer<i32>) -> i32 {
    let mapped = queue.map(buffer).wait().unwrap();
    let numbers: &[i32] = &mapped;
    drop(mapped);
    numbers[0]
}

fn through_a_read_only_map(queue: &Queue, buffer: &Buffer<i32>) {
    queue.map(buffer).wait().unwrap()[0] = 1;
}

fn main() {}
