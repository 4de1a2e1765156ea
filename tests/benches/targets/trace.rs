//! What `clprobe trace` costs the traced program, beside events that are kept by hand.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use cl_property_tests::by_hand::{self, BATCH};
use cl_property_tests::memory::status_bytes;
use cl_property_tests::programs::{built, command, compile_library, stdout_of, workspace};
use cl_property_tests::tracing::{Tracer, resume, until_waiting};
use cl_runtime::types::DeviceType;

use crate::table::{AS_AT_ONE_MILLION, Contender, compare, print_figure, time};

const BATCHES: u32 = 200;

fn untraced(scenario: &str) -> Command {
    let mut program = command(built("traced"));
    program.args(scenario.split(' '));
    program
}

pub fn run() {
    let is_gpu = by_hand::device().device_type().unwrap().contains(DeviceType::GPU);
    launches(is_gpu, 1);
    // PoCL's basic device cannot run commands of several threads at once.
    if is_gpu {
        launches(is_gpu, 8);
    }
    python_sites();
}

/// The baseline is the same Python, disguised as one that the layer does not know.
fn python_sites() {
    if !Command::new("python3")
        .args(["-c", "import pyopencl"])
        .output()
        .is_ok_and(|it| it.status.success())
    {
        return eprintln!("Python's sites are left out: python3 has no pyopencl");
    }
    let (folder, script) =
        (tempfile::tempdir().unwrap(), workspace().join("tests/python/empty_launches.py"));
    let disguise = folder.path().join("unknown.so");
    compile_library("unknown_python.rs", &disguise);
    let run = |preload: &Path| {
        let tracer = Tracer::new(&[]).args(["python3"]).args([&script]).args([BATCHES.to_string()]);
        let traced = tracer.env("LD_PRELOAD", preload).run();
        let site = traced.row("nothing").sites[0].site.to_string();
        assert_eq!(site.contains(".py:"), preload != disguise, "{site}");
        Duration::from_nanos(traced.stdout.trim().parse().unwrap())
    };
    compare(
        "`clprobe trace` of pyopencl, CPU time",
        (15, BATCHES * 1000),
        &[("with native sites", 1.1)],
        &mut [
            Contender("with Python's sites", Box::new(|| run("".as_ref()))),
            Contender("with native sites", Box::new(|| run(&disguise))),
        ],
    );
}

fn launches(is_gpu: bool, threads: u32) {
    let (clock, target, rounds) = if is_gpu { ("wall", 1.03, 7) } else { ("CPU", 1.3, 21) };
    let pick = |times: &str| {
        let nanoseconds = times.split_whitespace().nth(usize::from(is_gpu)).unwrap();
        Duration::from_nanos(nanoseconds.parse().unwrap())
    };
    let traced = || {
        let tracer = Tracer::new(&["--timeline", "timeline.json"]);
        let traced = tracer.of(&format!("bench {BATCHES} plain {threads}")).run();
        assert_eq!(traced.row("nothing").times.timed, u64::from((BATCHES + threads) * BATCH));
        pick(&traced.stdout)
    };
    let by_hand = || pick(&stdout_of(&mut untraced(&format!("bench {BATCHES} by-hand {threads}"))));
    compare(
        &format!("`clprobe trace`, {clock} time, threads: {threads}"),
        (rounds, BATCHES * BATCH),
        &[("events by hand", target)],
        &mut [
            Contender("clprobe trace", Box::new(traced)),
            Contender("events by hand", Box::new(by_hand)),
        ],
    );
}

/// Ten times the work may take twelve times as long, from its start to the tool's end.
pub fn growth() {
    let callbacks = || Tracer::new(&[]).env("POCL_DEVICES", "pthread");
    let kernels = || Tracer::new(&[]).over("counting_layer.rs").env("NUMBER_KERNELS", "1");
    let rows: [(_, &dyn Fn() -> Tracer, _); 2] =
        [("callbacks", &callbacks, 30_000), ("kernels", &kernels, 9_000)];
    for (what, tracer, most) in rows {
        let run = |count: u64| {
            let mut tracer = tracer().of(&format!("many-{what} {count}"));
            let mut tool = tracer.spawn();
            until_waiting(&mut tool);
            // The table of many kernels is more than a pipe holds.
            let mut table = tool.stderr.take().unwrap();
            let duration = time(|| {
                resume(&mut tool);
                std::io::copy(&mut table, &mut std::io::sink()).unwrap();
            });
            assert_eq!(tracer.outcome(tool).profile.processes[0].count, count + 1);
            duration
        };
        compare(
            &format!("`clprobe trace` of {most} {what}"),
            (5, 1),
            &[("a tenth of them", 12.0)],
            &mut [
                Contender("all", Box::new(|| run(most))),
                Contender("a tenth of them", Box::new(|| run(most / 10))),
            ],
        );
    }
}

/// The tool's peak, and what the layer adds to the program's.
pub fn memory() {
    let peak = |pid: u32| status_bytes(&pid.to_string(), "VmHWM:").unwrap() as f64 / 1e6;
    let run = |millions: u32| {
        let scenario = format!("bench {} memory 1", millions * 1000);
        let mut tracer = Tracer::new(&["--timeline", "timeline.json"]).of(&scenario);
        let mut tool = tracer.spawn();
        let (pid, times) = until_waiting(&mut tool);
        let program = peak(pid);
        resume(&mut tool);
        // The tool's peak comes while it writes the files.
        let mut own = 0;
        while let Some(bytes) = status_bytes(&tool.id().to_string(), "VmHWM:") {
            own = bytes;
            std::thread::sleep(Duration::from_millis(1));
        }
        assert_eq!(
            tracer.outcome(tool).row("nothing").times.timed,
            u64::from(millions) * 1_000_000 + 1000
        );
        let cpu_ns: f64 = times.split(' ').next().unwrap().parse().unwrap();
        (program, own as f64 / 1e6, cpu_ns / f64::from(millions))
    };
    let piped = std::process::Stdio::piped;
    let mut plain = untraced("bench 1000 memory 1").stdin(piped()).stdout(piped()).spawn().unwrap();
    let baseline = peak(until_waiting(&mut plain).0);
    plain.wait().unwrap();

    // As many launches on each side, around the same moment, so that the machine's changes cancel.
    let five_short = || (0..5).map(|_| run(1).2).sum::<f64>();
    let (earlier, (program, tool, long), later) = (five_short(), run(10), five_short());
    let short = (earlier + later) / 10.0;
    print_figure("Tracer's memory, ten million launches", program - baseline + tool, " MB", 64.0);
    print_figure("Time per launch, over that at one million", long / short, "", AS_AT_ONE_MILLION);
}
