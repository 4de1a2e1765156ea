//! Profiles whose pages the browser tests and the benchmark open.

use std::path::PathBuf;
use std::process::Command;

use cl_profile::Fingerprint;
use cl_profile::ledger::*;
use cl_runtime::Profile;
use cl_runtime::profile::{Activity, CommandKind, Failure, Settings, Site, Variant};

use crate::programs::workspace;

const MS: u64 = 1_000_000;

/// The device's clock is the host's, and neither starts at zero.
const START: u64 = 1000 * MS;

/// Chromium's names, and Firefox's.
pub const BROWSERS: [&[&str]; 2] = [
    &["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"],
    &["firefox-esr", "firefox"],
];

/// Node, with the first of these browsers that runs. `None` if there is none.
pub fn node_with(names: &[&str]) -> Option<Command> {
    let folders = Vec::from_iter(std::env::split_paths(&std::env::var_os("PATH")?));
    let mut programs =
        names.iter().flat_map(|name| folders.iter().map(move |folder| folder.join(name)));
    let runs = |program: &PathBuf| {
        Command::new(program).arg("--version").output().is_ok_and(|ran| ran.status.success())
    };
    let mut node = Command::new("node");
    node.env("BROWSER", programs.find(runs)?);
    node.current_dir(workspace().join("libs/cl-profile/page/tests"));
    Some(node)
}

struct Run {
    ledger: Ledger,
    device: DeviceId,
    queue: QueueId,
    program: Fingerprint,
    local: Option<u64>,
}

impl Run {
    fn new(settings: Settings, rank: Option<u32>) -> Self {
        let process =
            Process { program: "solver".into(), rank, began: START as i64, ..Process::default() };
        let mut ledger = Ledger::new(settings, process);
        let device = ledger.add_device("Test GPU");
        Self {
            queue: ledger.add_queue(device),
            device,
            ledger,
            program: Fingerprint::default(),
            local: None,
        }
    }

    fn command(&mut self, (kind, name, size): (CommandKind, &str, u64), at: u64, ns: u64) -> RowId {
        let variant = match kind {
            CommandKind::Kernel => Variant::launch(
                &[size],
                self.local.as_ref().map(std::slice::from_ref),
                &self.program,
            ),
            _ => Variant::transfer(size),
        };
        let (row, start) = (self.ledger.row(self.queue, "", kind, name), START + at);
        let row = self.ledger.variant(row, &variant);
        let outcome = Outcome::Complete(Stamps { queued: start, start, end: start + ns });
        let bracket = Bracket { before: Some(start as i64), after: Some(start as i64) };
        self.ledger.enqueued(row, 1, 0);
        let (chosen, window) = (Chosen::Always, Window::OPEN);
        self.ledger.ended(
            self.queue,
            &[Record { row, size, thread: 7, chosen, bracket, window, outcome }],
        );
        row
    }

    fn call(&mut self, name: &str, activity: Activity, at: u64, ns: u64) {
        let [began, returned] = [at, at + ns].map(|ns| (START + ns) as i64);
        self.ledger.host_span(name, 7, began, returned);
        self.ledger.spend(activity, HostCall { began, returned });
    }
}

/// A second: a build from 60 ms, launches that are 6% busy from 400 ms, an outlier at 700 ms, and a read
/// at 900 ms.
pub fn trace(settings: Settings, rank: Option<u32>, outlier_ms: u64) -> Profile {
    let (skipped, mut run) = (u64::from(settings.sample - 1), Run::new(settings, rank));
    run.ledger.keep_account();
    run.call("clBuildProgram", Activity::Building, 60 * MS, 300 * MS);
    run.ledger.tallies().count(
        Habit::RepeatedBuild("clBuildProgram"),
        Some(SiteId(1)),
        0,
        300 * MS,
    );
    for at in (400 * MS..800 * MS).step_by(100_000) {
        let (size, ns) = if at == 700 * MS { (4096, outlier_ms * MS) } else { (64, 6000) };
        // Those that the outlier holds up come after it.
        let held = at.checked_sub(700 * MS + 1).filter(|since| *since < 10 * MS);
        let at = held.map_or(at, |since| 709 * MS + since / 10);
        let row = run.command((CommandKind::Kernel, "relax", size), at, ns);
        run.ledger.enqueued(row, skipped, 0);
        run.ledger.skipped(row, skipped);
    }
    run.command((CommandKind::Read, "read buffer", 1 << 20), 900 * MS, 50 * MS);
    run.call("clFinish", Activity::LaunchWait, 950 * MS, 10 * MS);

    let mut site = Site::default();
    (site.function, site.file, site.line) =
        (Some("main".into()), Some("solver.c".into()), Some(37));
    let mut profile = run.ledger.into_profile((2 * START) as i64, &mut |_| Some(site.clone()));
    let account = profile.processes[0].account.as_mut().unwrap();
    (account.memory, account.peak_bytes) =
        (vec![(0, 0), (400 * MS, 1 << 20), (500 * MS, 2 << 20)], 2 << 20);
    let mut failure = Failure::default();
    [failure.call, failure.status] =
        ["clBuildProgram", "CL_BUILD_PROGRAM_FAILURE"].map(String::from);
    (failure.count, failure.log) = (1, Some("error: no such name".into()));
    profile.failures.push(failure);
    profile
}

/// A large write before many small ones, builds of which two fail and a short one is repeated, and
/// kernels whose names differ only at their ends.
pub fn mistakes() -> Profile {
    let (mut run, mut habits) = (Run::new(Settings::default(), None), HabitWatch::default());
    run.call("clBuildProgram", Activity::Building, 0, 50 * MS);
    run.call("clBuildProgram", Activity::Building, 50 * MS, 20 * MS);
    run.ledger.tallies().count(Habit::RepeatedBuild("clBuildProgram"), None, 0, 20 * MS);
    let failures = [("name", 70, 72), ("type", 80, 83)].map(|(what, began, returned)| {
        let [began, returned] = [began, returned].map(|ms| (START + ms * MS) as i64);
        let (mut failure, row) = (Failure::default(), run.ledger.host_row("clBuildProgram"));
        [failure.call, failure.status] =
            ["clBuildProgram", "CL_BUILD_PROGRAM_FAILURE"].map(String::from);
        failure.start_unix_ns =
            run.ledger.draw_failed_call(row, 7, HostCall { began, returned }, &failure.status);
        let file = "/home/someone/.cache/pocl/kcache/tempfile_a1b2c3.cl";
        let warnings = format!("warning: {file}:1:9: unused variable\n").repeat(9);
        (failure.count, failure.log) =
            (1, Some(format!("{warnings}error: {file}:2:5: no such {what}")));
        failure
    });
    run.command((CommandKind::Write, "write buffer", 16 << 20), 90 * MS, 5 * MS);
    for at in (100 * MS..120 * MS).step_by(10_000) {
        let (kind, bytes) = (CommandKind::Write, 4);
        let row = run.command((kind, "write buffer", bytes), at, 8000);
        let (site, call, in_order_queue, is_blocking, is_pageable, is_repeat) = Default::default();
        let write = Enqueue {
            row,
            kind,
            bytes,
            site,
            call,
            in_order_queue,
            is_blocking,
            is_pageable,
            is_repeat,
        };
        habits.enqueued(&write, run.ledger.tallies());
    }
    for (axis, at) in ["x", "y", "z"].into_iter().zip(120..) {
        let name = format!("solver::advection::upwind_flux_with_limiter_along_{axis}");
        run.command((CommandKind::Kernel, &name, 64), at * MS, MS);
    }
    let mut profile = run.ledger.profile((START + 130 * MS) as i64);
    profile.failures.extend(failures);
    profile
}

/// Two kernels with mangled names, in several sizes. One size of 64 work-items takes `changing_us`.
pub fn sizes(changing_us: u64) -> Profile {
    let (mut run, [blur, edge]) =
        (Run::new(Settings::default(), None), ["_Z4blurIfEvv", "_Z4edgeIfEvv"]);
    let launches = [
        (blur, 4096, None, 900),
        (blur, 64, Some(16), 200),
        (blur, 64, Some(8), changing_us),
        (edge, 128, None, 800),
        (edge, 32, None, 700),
    ];
    for ((name, size, local, us), at) in launches.into_iter().zip(1..) {
        run.local = local;
        run.command((CommandKind::Kernel, name, size), 10 * at * MS, 1000 * us);
    }
    run.ledger.profile((START + 60 * MS) as i64)
}

/// One launch that leaves most of a GPU idle. Its finding has the most fields of any.
pub fn underfilled() -> Profile {
    let mut run = Run::new(Settings::default(), None);
    run.program = Fingerprint::new(b"", "-DTILE=16");
    let facts = DeviceFacts {
        compute_units: 100,
        is_gpu: true,
        shares_memory: false,
        compiles_at_launch: false,
    };
    run.ledger.describe_device(run.device, facts);
    run.command((CommandKind::Kernel, "relax", 64), 0, MS);
    run.ledger.profile((START + MS) as i64)
}

/// 250,000 launches of 10,000 kernels. A later kernel takes longer.
pub fn large() -> Profile {
    let mut run = Run::new(Settings::default(), None);
    for launch in 0..250_000 {
        let kernel = launch / 25;
        run.command(
            (CommandKind::Kernel, &format!("kernel {kernel}"), 64),
            launch * 20_000,
            100 + kernel,
        );
    }
    run.ledger.profile(0)
}
