//! Allocating, mapping, writing and reading shared virtual memory, which ocl lacks.

use std::cell::RefCell;

use cl_runtime::Svm;
use opencl3::command_queue::CommandQueue;
use opencl3::memory::{CL_MAP_READ, CL_MAP_WRITE_INVALIDATE_REGION};
use opencl3::svm::SvmVec;
use opencl3::types::CL_BLOCKING;

use super::bindings::Binding;
use super::race::{PIXEL_BYTES, Race, RoundTrip, Tail};

pub fn run(race: &Race<'_>) {
    if race.bindings.ours.device().svm_capabilities().is_ok_and(|it| !it.is_empty()) {
        lives(race);
        maps(race);
        transfers(race);
    }
}

fn our_memory(race: &Race<'_>) -> Svm<u8> {
    Svm::zeroed(race.bindings.ours.context(), race.size.bytes()).unwrap()
}

fn opencl3_memory<'a>(race: &Race<'a>) -> SvmVec<'a, u8> {
    SvmVec::allocate(&race.bindings.opencl3_context, race.size.bytes()).unwrap()
}

fn copy_in_opencl3(queue: &CommandQueue, from: &[u8], to: &mut [u8]) {
    let (bytes, from, to) = (to.len(), from.as_ptr().cast(), to.as_mut_ptr().cast());
    unsafe { queue.enqueue_svm_mem_cpy(CL_BLOCKING, to, from, bytes, &[]) }.unwrap();
}

fn lives(race: &Race<'_>) {
    let (bindings, tail_start) = (race.bindings, race.size.bytes() - PIXEL_BYTES);
    let ours = |host: &[u8]| {
        let memory = our_memory(race);
        bindings.ours.write(&memory, host).wait().unwrap();
        bindings.ours.read(memory.slice(tail_start..), Tail::default()).wait().unwrap()
    };
    let opencl3 = |host: &[u8]| {
        let (mut memory, mut tail) = (opencl3_memory(race), Tail::default());
        copy_in_opencl3(&bindings.opencl3, host, &mut memory);
        copy_in_opencl3(&bindings.opencl3, &memory[tail_start..], &mut tail);
        tail
    };
    let ways = [(Binding::Ours, &ours as _), (Binding::Opencl3, &opencl3 as _)];
    race.lives("svm_life", "SVM allocated, written and freed", &ways);
}

fn maps(race: &Race<'_>) {
    let (queue, memory) = (&race.bindings.ours, &our_memory(race));
    let ours = RoundTrip::new(
        Binding::Ours,
        |host| queue.map_write(memory).wait().unwrap().copy_from_slice(host),
        |host| host.copy_from_slice(&queue.map(memory).wait().unwrap()),
    );

    let (queue, memory) = (&race.bindings.opencl3, &RefCell::new(opencl3_memory(race)));
    let while_mapped = |flags, touch: &mut dyn FnMut(&mut [u8])| unsafe {
        let memory = &mut memory.borrow_mut()[..];
        queue.enqueue_svm_map(CL_BLOCKING, flags, memory, &[]).unwrap();
        touch(memory);
        queue.enqueue_svm_unmap(memory, &[]).unwrap();
    };
    let opencl3 = RoundTrip::new(
        Binding::Opencl3,
        |host| while_mapped(CL_MAP_WRITE_INVALIDATE_REGION, &mut |it| it.copy_from_slice(host)),
        |host| while_mapped(CL_MAP_READ, &mut |it| host.copy_from_slice(it)),
    );

    let works = ["SVM mapped and written", "SVM mapped and read"];
    race.round_trips("svm_map", works, &[ours, opencl3]);
}

fn transfers(race: &Race<'_>) {
    let (queue, memory) = (&race.bindings.ours, &our_memory(race));
    let ours = RoundTrip::new(
        Binding::Ours,
        |host| _ = queue.write(memory, host).wait().unwrap(),
        |host| _ = queue.read(memory, host).wait().unwrap(),
    );

    let (queue, memory) = (&race.bindings.opencl3, &RefCell::new(opencl3_memory(race)));
    let opencl3 = RoundTrip::new(
        Binding::Opencl3,
        |host| copy_in_opencl3(queue, host, &mut memory.borrow_mut()),
        |host| copy_in_opencl3(queue, &memory.borrow(), host),
    );

    race.round_trips("svm", ["SVM written", "SVM read"], &[ours, opencl3]);
}
