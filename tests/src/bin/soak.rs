//! `soak SECONDS` launches from many threads, under the profiler and `clprobe trace` at once. Both
//! must count exactly, in memory that stays flat.

use std::time::{Duration, Instant};

use cl_property_tests::memory::status_bytes;
use cl_property_tests::tracing::Tracer;
use cl_runtime::{Buffer, Context, Device, Profile, Profiler, Program, Queue, profile};

const THREADS: usize = 8;
const MOST_GROWTH: usize = 8 << 20;
const SOURCE: &str = "kernel void increment(global ulong* x) { *x += 1; }";

fn main() {
    let seconds = std::env::args().nth(1).unwrap();
    let duration = Duration::from_secs(seconds.parse().unwrap());
    if std::env::args().nth(2).is_some() {
        return print!("{}", launch_for(duration));
    }

    let mut tracer =
        Tracer::new(&[]).args([std::env::current_exe().unwrap()]).args([&seconds, "traced"]);
    let tool = tracer.spawn();
    let children =
        || std::fs::read_to_string(format!("/proc/{0}/task/{0}/children", tool.id())).unwrap();
    let resident = || {
        let program = children().split_whitespace().last().unwrap().to_owned();
        [program, tool.id().to_string()].map(|pid| status_bytes(&pid, "VmRSS:").unwrap())
    };
    // The timelines are full after the first fifth.
    let [early, late] = [0.2, 0.75].map(|part| {
        std::thread::sleep(duration.mul_f64(part));
        resident()
    });
    let traced = tracer.outcome(tool);
    let launches = traced.stdout.parse().expect(&traced.stderr);
    assert_eq!((traced.status, counted_and_timed(&traced.profile)), (0, [launches; 2]));
    println!("{launches} launches from {THREADS} threads, all counted and timed by both");
    for (name, (early, late)) in ["the program", "clprobe"].iter().zip(early.into_iter().zip(late))
    {
        println!("{name} went from {:.1} to {:.1} MB", early as f64 / 1e6, late as f64 / 1e6);
        assert!(late < early + MOST_GROWTH);
    }
}

/// Returns how many launches the device itself counted.
fn launch_for(duration: Duration) -> u64 {
    let device = Device::best().unwrap();
    let context = Context::new(&device).unwrap();
    let program = Program::build(&context, SOURCE, "").unwrap();
    let (profiler, began) = (Profiler::new(), Instant::now());
    let queues = [(); THREADS / 2].map(|()| Queue::with_profiling(&context, &device).unwrap());
    queues.iter().for_each(|queue| profiler.attach(queue).unwrap());

    let work = |queue: &Queue| {
        let (kernel, counter) =
            (program.kernel("increment").unwrap(), Buffer::<u64>::zeroed(&context, 1).unwrap());
        for round in (0..).take_while(|_| began.elapsed() < duration) {
            let _scope = profile::scope(["even", "odd"][round % 2]);
            for _ in 0..1 + round % 500 {
                // SAFETY: one work-item uses the one element.
                unsafe { queue.launch(&kernel, 1, (&counter,)) }.enqueue().unwrap();
            }
            queue.finish().unwrap();
        }
        queue.read_to_vec(&counter).unwrap()[0]
    };
    let launches = std::thread::scope(|scope| {
        let threads: Vec<_> =
            queues.iter().chain(&queues).map(|queue| scope.spawn(|| work(queue))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).sum()
    });

    assert_eq!(counted_and_timed(&profiler.finish().unwrap()), [launches; 2]);
    launches
}

/// Each scope has a row of its own for the kernel.
fn counted_and_timed(profile: &Profile) -> [u64; 2] {
    let rows = || profile.commands.iter().filter(|row| row.name == "increment");
    [rows().map(|row| row.count).sum(), rows().map(|row| row.times.timed).sum()]
}
