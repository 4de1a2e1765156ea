//! Launches that other work comes close to.

use std::sync::atomic::{AtomicBool, Ordering};

use super::*;
use crate::rig::status_of;

const WORDS: usize = 1 << 20;
const ALL: [&[usize]; 3] = [&[], &[WORDS], &[]];

fn adding(rig: &Rig, name: &str, buffer: cl_mem) -> cl_kernel {
    let source =
        format!("kernel void {name}(global int* x) {{ x[get_global_id(0)] += {}; }}", name.len());
    let kernel = kernel_of(rig, &source);
    set(kernel, 0, buffer);
    kernel
}

/// Another queue changes the buffer just before and just after `work`, and this thread sets the gate.
pub fn gated(rig: &Rig, is_out_of_order: bool, then: &str) {
    let order = if is_out_of_order { rig.out_of_order() } else { 0 };
    let (queue, buffer) =
        (rig.new_queue(CL_QUEUE_PROFILING_ENABLE | order), buffer_of(rig, 0, &vec![1; WORDS]));
    let (work, disturb, gate) =
        (adding(rig, "work", buffer), adding(rig, "disturb", buffer), rig.new_gate());
    if then != "open" {
        let held = launch(queue, work, ALL, &[gate]);
        if then == "fail" {
            check(unsafe { clSetUserEventStatus(gate, -1) });
            println!("the wait gives {}", unsafe { clWaitForEvents(1, &held) });
            println!("it has failed: {}", status_of(held) < 0);
            print_contents(rig, buffer, 4 * WORDS);
        }
        // A driver may wait for the gate as the process exits.
        unsafe { libc::_exit(0) };
    }
    let held = launch(queue, work, ALL, &[launch(rig.queue, disturb, ALL, &[gate])]);
    launch(rig.queue, disturb, ALL, &[held]);
    let (mut command, mut end) = (0u32, 0u64);
    unsafe {
        check(clSetUserEventStatus(gate, CL_COMPLETE));
        [rig.queue, queue].into_iter().for_each(|queue| check(clFlush(queue)));
        check(clWaitForEvents(1, &held));
        check(clGetEventInfo(
            held,
            CL_EVENT_COMMAND_TYPE,
            4,
            (&raw mut command).cast(),
            null_mut(),
        ));
        check(clGetEventProfilingInfo(
            held,
            CL_PROFILING_COMMAND_END,
            8,
            (&raw mut end).cast(),
            null_mut(),
        ));
    }
    println!(
        "it is a launch: {}, and has ended: {}",
        command == CL_COMMAND_NDRANGE_KERNEL,
        end > 0
    );
    print_contents(rig, buffer, 4 * WORDS);
}

/// A second thread keeps changing the buffer, through the same queue.
pub fn shared_queue(rig: &Rig) {
    let buffer = buffer_of(rig, 0, &vec![1; WORDS]);
    let (work, is_over) = (adding(rig, "work", buffer), AtomicBool::new(false));
    let handles = [rig.queue, adding(rig, "disturb", buffer)].map(|it| it.expose_provenance());
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let [queue, disturb] = handles.map(std::ptr::with_exposed_provenance_mut);
            while !is_over.load(Ordering::SeqCst) {
                check(unsafe { clWaitForEvents(1, &launch(queue, disturb, ALL, &[])) });
            }
        });
        (0..20)
            .for_each(|_| check(unsafe { clWaitForEvents(1, &launch(rig.queue, work, ALL, &[])) }));
        is_over.store(true, Ordering::SeqCst);
    });
}

/// Programs that tune themselves try sizes that the driver refuses. This one has a gate that stays shut.
pub fn refused_first(rig: &Rig) {
    let (buffer, too_large) = (buffer_of(rig, 0, &vec![1; WORDS]), &WORDS);
    let work = adding(rig, "work", buffer);
    let refusal = unsafe {
        clEnqueueNDRangeKernel(
            rig.queue,
            work,
            1,
            null(),
            too_large,
            too_large,
            1,
            &rig.new_gate(),
            null_mut(),
        )
    };
    println!("the first is refused: {}", refusal != CL_SUCCESS);
    check(unsafe { clEnqueueTask(rig.queue, work, 0, null(), null_mut()) });
    print_contents(rig, buffer, 4 * WORDS);
}
