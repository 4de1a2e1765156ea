//! Counts how often `clprobe diff` is wrong, or cannot tell, about folders of five runs of a real
//! program.
//!
//! `diff_trial loaded 100` compares the program with itself that often, while every core is busy.
//! `diff_trial quiet 100` does so on a quiet machine, and also compares it with a version in which
//! one launch size does 25% more work.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, fs, hint, thread};

use cl_property_tests::programs::{clprobe, command, stdout_of};
use cl_runtime::profile::Format;
use cl_runtime::{Buffer, Context, Device, Profiler, Program, Queue, Result};

const SOURCE: &str = "kernel void scramble(global uint* words, uint rounds) {
    uint word = words[get_global_id(0)];
    for (uint i = 0; i < rounds; i++) word = rotate(word * 5 + 1, word);
    words[get_global_id(0)] = word;
}";

const RUNS: usize = 5;
const ROUNDS: u32 = 400;

fn main() -> Result<()> {
    let args = Vec::from_iter(env::args().skip(1));
    let number = args[1].parse().unwrap();
    match &*args[0] {
        "run" => return run(number, args[2].as_ref()),
        "quiet" => {
            println!("quiet, 25% more work: {}", answers(number, ROUNDS * 5 / 4));
            println!("quiet, the same program: {}", answers(number, ROUNDS));
        }
        _ => println!("loaded, the same program: {}", under_load(|| answers(number, ROUNDS))),
    }
    Ok(())
}

/// Many small launches, a few large ones with `rounds_when_large`, and a write and a read for each.
fn run(rounds_when_large: u32, file: &Path) -> Result<()> {
    let device = Device::best()?;
    let context = Context::new(&device)?;
    let (queue, profiler) = (Queue::with_profiling(&context, &device)?, Profiler::new());
    let kernel = Program::build(&context, SOURCE, "")?.kernel("scramble")?;
    let (mut host, words) = (vec![1u32; 4096], Buffer::zeroed(&context, 4096)?);
    profiler.attach(&queue)?;
    for _ in 0..15 {
        queue.write(&words, &host).wait()?;
        for (items, rounds) in [(256, ROUNDS); 8].into_iter().chain([(4096, rounds_when_large)]) {
            // SAFETY: each work-item has its own word.
            unsafe { queue.launch(&kernel, items, (&words, rounds)) }.enqueue()?;
        }
        queue.read(&words, &mut host).wait()?;
    }
    Ok(profiler.finish()?.save(file, Format::Json)?)
}

/// All of the earlier side's runs come first, as in a job that builds one commit and then another.
fn answers(comparisons: u32, later_rounds: u32) -> String {
    let (mut statuses, mut named) = ([0; 3], 0);
    for _ in 0..comparisons {
        let folder = tempfile::tempdir().unwrap();
        for (side, rounds) in [("before", ROUNDS), ("after", later_rounds)] {
            fs::create_dir(folder.path().join(side)).unwrap();
            for run in 0..RUNS {
                let args = ["run".to_owned(), rounds.to_string(), format!("{side}/{run}.json")];
                stdout_of(command(env::current_exe().unwrap()).args(args).current_dir(&folder));
            }
        }
        let mut diff = clprobe(&["diff", "before", "after", "--threshold", "10%"]);
        let output = diff.current_dir(&folder).output().unwrap();
        let status = output.status.code().unwrap() as usize;
        let cannot_tell = String::from_utf8_lossy(&output.stderr).contains("cannot tell");
        assert!(status < 2 || cannot_tell, "{output:?}");
        statuses[status] += 1;
        let is_the_large_size =
            |line: &str| line.starts_with("  4096 ") && line.ends_with("too slow");
        let has_it = String::from_utf8_lossy(&output.stdout).lines().any(is_the_large_size);
        named += u32::from(has_it);
    }
    let [passed, failed, untold] = statuses;
    format!(
        "of {comparisons} comparisons, {passed} passed, {failed} failed ({named} naming the large size), and {untold} could not tell"
    )
}

fn under_load<R>(work: impl FnOnce() -> R) -> R {
    static IS_OVER: AtomicBool = AtomicBool::new(false);
    for _ in 0..thread::available_parallelism().unwrap().get() {
        thread::spawn(|| {
            while !IS_OVER.load(Ordering::Relaxed) {
                hint::black_box(());
            }
        });
    }
    let result = work();
    IS_OVER.store(true, Ordering::Relaxed);
    result
}
