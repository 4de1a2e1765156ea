//! Ways to launch, to wait and to end.

use std::io::stdin;
use std::ptr::{null, null_mut};
use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::time::{Duration, Instant};

use cl_property_tests::by_hand;
use cl_property_tests::raw::{Raw, check, made};
use cl_runtime::{Context, Program, RawHandle};
use cl_sys::*;

use crate::rig::{self, BYTES, Rig, status_of};

pub fn launch(count: usize, wait: &str, ending: &str) {
    let rig = Rig::new();
    rig.launch(count - 1);
    wait_by(wait, &rig, rig.launch_with_event(&[]));
    end_by(ending);
}

fn wait_by(way: &str, rig: &Rig, event: cl_event) {
    static IS_CALLED_BACK: AtomicBool = AtomicBool::new(false);
    extern "C" fn call_back(_: cl_event, _: i32, _: *mut c_void) {
        IS_CALLED_BACK.store(true, Ordering::SeqCst);
    }
    let spin_until = |is_over: &dyn Fn() -> bool| {
        check(unsafe { clFlush(rig.queue) });
        while !is_over() {
            std::thread::yield_now();
        }
    };
    let read = |queue, after: *const cl_event| unsafe {
        let mut bytes = [0u8; BYTES];
        let (to, waits) = (bytes.as_mut_ptr().cast(), u32::from(!after.is_null()));
        check(clEnqueueReadBuffer(
            queue,
            rig.buffer,
            CL_TRUE,
            0,
            BYTES,
            to,
            waits,
            after,
            null_mut(),
        ));
    };
    match way {
        "finish" => rig.finish(),
        "event" => check(unsafe { clWaitForEvents(1, &event) }),
        "read" => read(rig.queue, null()),
        "other-queue" => {
            check(unsafe { clFlush(rig.queue) });
            read(rig.new_queue(0), &event);
        }
        "poll" => spin_until(&|| status_of(event) == CL_COMPLETE),
        "callback" => {
            check(unsafe { clSetEventCallback(event, CL_COMPLETE, Some(call_back), null_mut()) });
            spin_until(&|| IS_CALLED_BACK.load(Ordering::SeqCst));
        }
        _ => panic!("no way to wait is called {way}"),
    }
}

pub fn end_by(way: &str) {
    unsafe {
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        match way {
            "return" => {}
            "exit" => libc::exit(3),
            "_exit" => libc::_exit(4),
            // As `pthread_exit`, which must not unwind through Rust.
            "thread-exit" => _ = libc::syscall(libc::SYS_exit, 0),
            "abort" => libc::abort(),
            "kill" => check(libc::raise(libc::SIGKILL)),
            _ => panic!("no way to end is called {way}"),
        }
    }
}

/// Says so, and goes on when a line or the end comes on stdin.
pub fn wait_for_the_test(news: &str) {
    println!("waiting {} {news}", std::process::id());
    stdin().read_line(&mut String::new()).unwrap();
}

pub fn flush_and_sleep() {
    let rig = Rig::new();
    // The first launch compiles.
    rig.launch(1);
    rig.finish();
    rig.launch(20);
    check(unsafe { clFlush(rig.queue) });
    std::thread::sleep(Duration::from_secs(1));
    wait_for_the_test("");
    end_by("_exit");
}

/// Three launches end. Then five wait for a gate, while another queue goes on.
pub fn gate(then: &str) {
    let rig = Rig::new();
    rig.launch(3);
    rig.finish();
    let gate = rig.new_gate();
    let held = [(); 5].map(|()| rig.launch_with_event(&[gate]));
    check(unsafe { clFinish(rig.new_queue(0)) });
    std::thread::sleep(Duration::from_millis(50));
    assert!(held.iter().all(|event| status_of(*event) >= CL_SUBMITTED));
    let status = match then {
        "open" => CL_COMPLETE,
        "fail" => -1,
        ending => return end_by(ending),
    };
    check(unsafe { clSetUserEventStatus(gate, status) });
    println!("the wait gives {}", unsafe { clWaitForEvents(5, held.as_ptr()) });
    println!("the last has failed: {}", status_of(held[4]) < 0);
}

pub fn crash_in_kernel() {
    let rig = Rig::new();
    rig.launch(3);
    rig.finish();
    unsafe { libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 }) };
    let stray = rig.new_kernel("stray");
    rig::launch(rig.queue, stray.raw_handle(), &[], null_mut());
    rig.finish();
}

/// Eight threads launch 3,000 times each. They share two queues, and each has its own.
pub fn threads() {
    let rig = Rig::new();
    let shared =
        [rig.queue, rig.new_queue(rig.out_of_order())].map(|queue| queue.expose_provenance());
    std::thread::scope(|scope| {
        for _ in 0..8 {
            let (own, kernel) = (rig.new_queue(0).expose_provenance(), rig.new_kernel("increment"));
            scope.spawn(move || {
                let queues = [shared[0], shared[1], own].map(std::ptr::with_exposed_provenance_mut);
                for _ in 0..10 {
                    let launch =
                        |queue: &_| rig::launch(*queue, kernel.raw_handle(), &[], null_mut());
                    queues.iter().cycle().take(300).for_each(launch);
                    queues.iter().for_each(|queue| check(unsafe { clFinish(*queue) }));
                }
            });
        }
    });
    // NVIDIA's `clFinish` may return early while other threads use the queue.
    rig.finish();
    end_by("_exit");
}

/// Each kernel is likely to get the address of the last.
pub fn renamed_kernels() {
    let rig = Rig::new();
    for name in ["increment", "decrement", "decrement"].repeat(10) {
        rig::launch(rig.queue, rig.new_kernel(name).raw_handle(), &[], null_mut());
        rig.finish();
    }
}

/// Launches once, and `count` times between two pauses.
pub fn pause(count: usize) {
    let rig = Rig::new();
    rig.launch(1);
    rig.finish();
    wait_for_the_test("");
    rig.launch(count);
    rig.finish();
    wait_for_the_test("");
}

/// Exits with the number of SIGTERMs that it got.
pub fn count_signals() {
    static COUNT: AtomicI32 = AtomicI32::new(0);
    extern "C" fn count(_: i32) {
        COUNT.fetch_add(1, Ordering::SeqCst);
    }
    unsafe { libc::signal(libc::SIGTERM, count as *const () as usize) };
    wait_for_the_test("");
    std::process::exit(COUNT.load(Ordering::SeqCst));
}

/// Prints the CPU time of all threads and the wall time, in nanoseconds. The threads share the batches,
/// and each has its own queue.
pub fn bench(batches: u32, way: &str, threads: u32) {
    let device = by_hand::device();
    let context = Context::new(&device).unwrap();
    let program = Program::build(&context, by_hand::SOURCE, "").unwrap();
    let (raw, is_by_hand) = (Raw::load(), way == "by-hand");
    let flags = if is_by_hand { CL_QUEUE_PROFILING_ENABLE } else { 0 };
    let milestone = Barrier::new(threads as usize + 1);
    let enqueue = || {
        let (context, device, kernel) =
            (context.raw_handle(), device.raw_handle(), program.kernel("nothing").unwrap());
        let queue = made(|status| unsafe { clCreateCommandQueue(context, device, flags, status) });
        let batch = if is_by_hand { by_hand::timed_batch } else { by_hand::plain_batch };
        // The first batch warms up.
        for count in [1, batches / threads] {
            (0..count).for_each(|_| unsafe { batch(&raw, queue, kernel.raw_handle()) });
            milestone.wait();
        }
    };
    let cpu_time = || {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        check(unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) });
        Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    };
    let times = std::thread::scope(|scope| {
        (0..threads).for_each(|_| drop(scope.spawn(enqueue)));
        milestone.wait();
        let (cpu, wall) = (cpu_time(), Instant::now());
        milestone.wait();
        format!("{} {}", (cpu_time() - cpu).as_nanos(), wall.elapsed().as_nanos())
    });
    if way == "memory" { wait_for_the_test(&times) } else { println!("{times}") }
}
