//! Each finding's thresholds, from just below and just above, on made-up programs.

use std::time::Duration;

use cl_profile::Fingerprint;
use cl_profile::ledger::*;
use cl_runtime::Profile;
use cl_runtime::profile::CommandKind::{self, Kernel, Read, Write};
use cl_runtime::profile::FindingCode::{self, *};
use cl_runtime::profile::{Evidence, Format, Variant};

use crate::exports::text;
use crate::{Run, complete};

const GPU: DeviceFacts = DeviceFacts {
    compute_units: 100,
    is_gpu: true,
    shares_memory: false,
    compiles_at_launch: false,
};
const CPU: DeviceFacts = DeviceFacts {
    compute_units: 100,
    is_gpu: false,
    shares_memory: true,
    compiles_at_launch: false,
};

/// A program with one thread, whose calls and commands take the nanoseconds that a test names.
struct Program {
    run: Run,
    watch: HabitWatch,
    now: u64,
}

impl Program {
    fn on(facts: DeviceFacts) -> Self {
        let mut run = Run::new();
        let device = run.ledger.add_device("Described device");
        run.ledger.describe_device(device, facts);
        run.queue = run.ledger.add_queue(device);
        Self { run, watch: HabitWatch::default(), now: 0 }
    }

    fn call(&mut self, ns: u64) -> HostCall {
        self.now += ns;
        HostCall { began: (self.now - ns) as i64, returned: self.now as i64 }
    }

    /// Enters a command that starts now and runs for `ns`. The caller enqueues what this returns.
    fn command(&mut self, kind: CommandKind, name: &str, variant: &Variant, ns: u64) -> Enqueue {
        let Run { ledger, queue, clock } = &mut self.run;
        let (row, start) = (ledger.row(*queue, "", kind, name), *clock + self.now);
        let (row, outcome) = (ledger.variant(row, variant), complete(start, start, start + ns));
        let (chosen, bracket, window) = (Chosen::Always, Bracket::default(), Window::OPEN);
        ledger.enqueued(row, 1, 0);
        ledger
            .ended(*queue, &[Record { row, size: 0, thread: 1, chosen, bracket, window, outcome }]);
        Enqueue {
            row,
            kind,
            bytes: 0,
            site: None,
            call: None,
            in_order_queue: Some(1),
            is_blocking: false,
            is_pageable: false,
            is_repeat: None,
        }
    }

    fn enqueue(&mut self, command: Enqueue, call_ns: u64) {
        let call = Some(self.call(call_ns));
        self.watch.enqueued(&Enqueue { call, ..command }, self.run.ledger.tallies());
    }

    fn transfer(&mut self, kind: CommandKind, bytes: u64, ns: u64) -> Enqueue {
        let command = self.command(kind, kind.name(), &Variant::transfer(bytes), ns);
        Enqueue { bytes, is_blocking: true, ..command }
    }

    fn launch(&mut self, [global, local]: [u64; 2], ns: u64) -> Enqueue {
        let variant = Variant::launch(&[global], Some(&[local]), &Fingerprint::default());
        self.command(Kernel, "took", &variant, ns)
    }

    fn wait(&mut self, ns: u64) {
        let wait = self.call(ns);
        self.watch.waited(None, wait, self.run.ledger.tallies());
    }

    fn profile(&self) -> Profile {
        self.run.ledger.profile(self.now as i64)
    }

    fn has(&self, code: FindingCode) -> bool {
        self.profile().findings.iter().any(|finding| finding.code == code)
    }

    /// The only finding's evidence, estimate and sentence.
    fn finding(&self) -> (Evidence, Duration, String) {
        let [finding] = &self.profile().findings[..] else { panic!("{}", self.profile()) };
        (finding.evidence.clone().unwrap(), finding.cost, finding.cause())
    }
}

fn transfers(kinds: &[CommandKind], bytes: u64, ns: u64) -> Program {
    let mut program = Program::on(GPU);
    for &kind in kinds {
        let transfer = program.transfer(kind, bytes, ns);
        program.enqueue(transfer, ns);
    }
    program
}

#[test]
fn small_transfers_are_100_of_up_to_64_kib_that_are_mostly_overhead() {
    let is_found = |count, bytes, ns| transfers(&vec![Write; count], bytes, ns).has(SmallTransfers);
    // The first transfer follows no other.
    assert_eq!([100, 101].map(|count| is_found(count, 64, 10_000)), [false, true]);
    assert_eq!([65_537, 65_536].map(|bytes| is_found(200, bytes, 50_000)), [false, true]);
    // 50,000 bytes take 10 µs at 5 GB/s.
    assert_eq!([20_000, 20_001].map(|ns| is_found(200, 50_000, ns)), [false, true]);
    assert!(!transfers(&[Read, Write].repeat(200), 64, 10_000).has(SmallTransfers));

    let (evidence, cost, cause) = transfers(&[Read; 101], 50, 10_000).finding();
    assert_eq!((evidence.count, evidence.bytes, evidence.command_kind), (100, 5000, Some(Read)));
    assert_eq!(cost, Duration::from_nanos((1_000_000 - 1000) / 4 * 3));
    assert_eq!(cause, "100 reads of about 50 B each were enqueued back to back, and took 1.00 ms");

    let (evidence, _, cause) = transfers(&[[Read; 51], [Write; 51]].concat(), 50, 10_000).finding();
    assert!(evidence.command_kind.is_none() && cause.starts_with("100 transfers of"), "{cause}");
}

#[test]
fn a_small_transfer_is_blamed_for_at_most_100_microseconds_of_its_call() {
    let blamed = |call_ns| {
        let mut program = Program::on(GPU);
        for _ in 0..101 {
            let transfer = program.transfer(Write, 64, 1000);
            program.enqueue(transfer, call_ns);
        }
        program.finding().0.time.as_nanos() / 100
    };
    assert_eq!([99_999, 100_001].map(blamed), [99_999, 100_000]);
}

#[test]
fn pageable_transfers_are_slower_than_20_gb_a_second_on_a_gpu_with_its_own_memory() {
    let program = |facts, is_pageable, ns| {
        let mut program = Program::on(facts);
        for _ in 0..100 {
            let transfer = program.transfer(Write, 20_000_000, ns);
            program.enqueue(Enqueue { is_pageable, ..transfer }, ns);
        }
        program
    };
    assert_eq!(
        [1_000_000, 1_000_001].map(|ns| program(GPU, true, ns).has(PageableTransfer)),
        [false, true]
    );
    let integrated = DeviceFacts { shares_memory: true, ..GPU };
    for (facts, is_pageable) in [(CPU, true), (integrated, true), (GPU, false)] {
        assert!(!program(facts, is_pageable, 2_000_000).has(PageableTransfer));
    }
    // The estimate is 60% of 200 ms, less 10 ms for pinning one block.
    let (_, cost, cause) = program(GPU, true, 2_000_000).finding();
    assert_eq!(cost, Duration::from_millis(110));
    assert_eq!(cause, "100 writes moved 1.86 GiB of unpinned host memory in 200 ms, at 10.0 GB/s");
}

#[test]
fn repeated_uploads_are_two_or_more_with_at_most_one_needed_write_for_ten() {
    let program = |repeated, needed| {
        let mut program = Program::on(GPU);
        for is_repeat in [vec![Some(true); repeated], vec![Some(false); needed]].concat() {
            let transfer = program.transfer(Write, 1 << 20, 1_000_000);
            program.enqueue(Enqueue { is_repeat, ..transfer }, 1_000_000);
        }
        program
    };
    assert_eq!([1, 2].map(|repeated| program(repeated, 0).has(RepeatedUpload)), [false, true]);
    assert_eq!([11, 10].map(|needed| program(100, needed).has(RepeatedUpload)), [false, true]);
    assert_eq!(
        program(2, 0).finding().2,
        "2 writes sent 2.00 MiB that the buffer already held, and took 2.00 ms"
    );
}

/// Reads that run for 1 ms in calls of 5 ms, each followed by a write of 2 ms. The last `unchanged` writes
/// have the bytes that were read.
fn round_trips(writes: u32, unchanged: u32) -> Program {
    let (mut program, site) = (Program::on(GPU), Some(SiteId(1)));
    for left in (0..writes).rev() {
        let read = program.transfer(Read, 1 << 20, 1_000_000);
        program.enqueue(read, 5_000_000);
        let write = program.transfer(Write, 1 << 20, 2_000_000);
        program.enqueue(Enqueue { site, ..write }, 2_000_000);
        let (upload, download) = (Upload::Write(write.row), read.row);
        let habit = Habit::Reupload { upload, download, download_site: None };
        if left < unchanged {
            program.run.ledger.tallies().count_reupload(
                habit,
                site,
                1 << 20,
                [5_000_000, 2_000_000],
            );
        }
    }
    program
}

#[test]
fn round_trips_are_four_in_five_of_a_lines_writes_after_its_first() {
    assert_eq!([79, 80].map(|unchanged| round_trips(101, unchanged).has(RoundTrip)), [false, true]);
    assert_eq!([0, 1].map(|unchanged| round_trips(2, unchanged).has(RoundTrip)), [false, true]);
    // The read's call also waited for a kernel, so it is blamed for only as long as the write took.
    let (_, cost, cause) = round_trips(3, 3).finding();
    assert_eq!(cost, Duration::from_millis(12));
    assert_eq!(
        cause,
        "3 uploads sent back 3.00 MiB that the program had downloaded and not changed; both ways took 12.0 ms"
    );
}

/// Launches that fill the device. The host waits after the first `awaited`, and then calls `then`.
fn awaited_launches(
    [launches, awaited]: [u32; 2],
    ns: u64,
    then: impl Fn(&mut Program, &mut Enqueue),
) -> Program {
    let mut program = Program::on(GPU);
    for number in 0..launches {
        let mut launch = program.launch([6400, 64], ns);
        then(&mut program, &mut launch);
        program.enqueue(launch, 1000);
        if number < awaited {
            program.wait(2 * ns);
        }
    }
    program
}

#[test]
fn needless_waits_follow_100_launches_under_1_ms_and_four_in_five() {
    let is_found = |counts, ns| awaited_launches(counts, ns, |_, _| ()).has(SyncAfterEachLaunch);
    // No launch follows the last wait, so that one is needed.
    assert_eq!([100, 101].map(|count| is_found([count; 2], 10_000)), [false, true]);
    assert_eq!([399, 400].map(|awaited| is_found([500, awaited], 10_000)), [false, true]);
    assert_eq!([1_000_000, 999_999].map(|ns| is_found([200; 2], ns)), [false, true]);

    // Each launch and wait take 21 µs, of which the device needs 10.
    let (evidence, cost, _) = awaited_launches([101; 2], 10_000, |_, _| ()).finding();
    assert_eq!([evidence.time, cost].map(|time| time.as_micros()), [2100, 1100]);
}

#[test]
fn a_wait_is_needed_for_a_read_another_queue_or_a_queue_without_order() {
    let needs: [fn(&mut Program, &mut Enqueue); 4] = [
        |program, _| program.watch.may_have_read(),
        |program, _| {
            let read = program.transfer(Read, 4, 100);
            program.enqueue(read, 100);
        },
        |program, launch| launch.in_order_queue = Some(program.now as u32),
        |_, launch| launch.in_order_queue = None,
    ];
    assert_eq!(
        needs.map(|need| awaited_launches([200; 2], 10_000, need).has(SyncAfterEachLaunch)),
        [false; 4]
    );
}

/// A loop whose steps are spelled in letters. `a` to `e` are kernels that run for `ns`. `r` is a read of
/// `bytes` that blocks until they have ended and 10 µs more, `n` one that does not block, and `q` a blocking
/// one on another queue. `w` and `W` are a small and a large write. `!` waits for everything, and `?` for an
/// earlier command.
fn steps(letters: &str, bytes: u64, ns: u64) -> Program {
    let (mut program, mut ahead_ns) = (Program::on(GPU), 0);
    let variant = Variant::launch(&[6400], Some(&[64]), &Fingerprint::default());
    for letter in letters.chars() {
        let until_idle = match letter {
            'r' | 'q' | '!' | '?' => std::mem::take(&mut ahead_ns) + 10_000,
            _ => 0,
        };
        match letter {
            'a'..='e' => {
                let launch = program.command(Kernel, &letter.to_string(), &variant, ns);
                program.enqueue(launch, 1000);
                ahead_ns += ns;
            }
            'r' | 'n' | 'q' => {
                let (is_blocking, in_order_queue) =
                    (letter != 'n', Some(1 + u32::from(letter == 'q')));
                let read = program.transfer(Read, bytes, 100);
                program.enqueue(Enqueue { is_blocking, in_order_queue, ..read }, until_idle);
            }
            'w' | 'W' => {
                let write = program.transfer(Write, if letter == 'w' { 4 } else { 1 << 20 }, 100);
                program.enqueue(write, 1000);
            }
            '!' => program.wait(until_idle),
            _ => {
                let wait = program.call(until_idle);
                program.watch.waited_for_some(None, wait, program.run.ledger.tallies());
            }
        }
    }
    program
}

#[test]
fn readbacks_are_100_of_up_to_4_kib_after_four_in_five_launches_under_1_ms() {
    let is_found =
        |letters: &str, bytes, ns| steps(letters, bytes, ns).has(ReadbackAfterEachLaunch);
    // No launch follows the last read, so that one holds nothing up.
    assert_eq!([100, 101].map(|count| is_found(&"ar".repeat(count), 4, 10_000)), [false, true]);
    assert_eq!([4097, 4096].map(|bytes| is_found(&"ar".repeat(200), bytes, 10_000)), [false, true]);
    let of_500 = |read: usize| "ar".repeat(read) + &"a".repeat(500 - read);
    assert_eq!([399, 400].map(|read| is_found(&of_500(read), 4, 10_000)), [false, true]);
    // The launches of a step count together, and the three waits make the cost 2% of such a run.
    assert_eq!([500_000, 499_999].map(|ns| is_found(&"a!b!r".repeat(200), 4, ns)), [false, true]);

    // Each step takes 21 µs, of which the device needs 10.
    let (evidence, cost, cause) = steps(&"ar".repeat(101), 8, 10_000).finding();
    assert_eq!([evidence.time, cost].map(|time| time.as_micros()), [2100, 1100]);
    assert!(
        cause.starts_with("the host blocked on a read of about 8 B after each of 100"),
        "{cause}"
    );
}

#[test]
fn a_readback_must_hold_up_the_next_launch_of_each_kernel() {
    let is_found = |step: &str| steps(&step.repeat(200), 4, 10_000).has(ReadbackAfterEachLaunch);
    for step in ["an!", "a!r", "war", "arr", "abcdr", "an!?"] {
        assert!(is_found(step), "{step}");
    }
    for step in ["an", "an?", "aq", "aar", "aaabr", "abcder", "arW", "arrrrr", "a!", "r"] {
        assert!(!is_found(step), "{step}");
    }
}

#[test]
fn one_repeated_build_of_two_percent_of_the_run_is_a_finding() {
    let program = |ns| {
        let mut program = Program::on(GPU);
        program.call(1_000_000);
        program.run.ledger.tallies().count(Habit::RepeatedBuild("clBuildProgram"), None, 0, ns);
        program
    };
    assert_eq!([19_999, 20_000].map(|ns| program(ns).has(RepeatedBuild)), [false, true]);
    assert!(program(20_000).finding().2.starts_with("1 build had the same source"));
}

/// A build of 1 ms for each of these families, after the first build of each.
fn rebuilds(
    facts: DeviceFacts,
    families: &[u64],
    then: impl Fn(&mut Program, &Fingerprint),
) -> Program {
    let mut program = Program::on(facts);
    for (number, &family) in families.iter().enumerate() {
        let built = Fingerprint::new(b"", &format!("-DN={number}"));
        let habit = Habit::Rebuild { function: "clBuildProgram", family };
        program.call(1_000_000);
        program.run.ledger.tallies().count_rebuild(habit, None, built.hash, 1_000_000);
        then(&mut program, &built);
    }
    program
}

#[test]
fn rebuilds_are_four_of_one_source_after_its_first() {
    let is_found = |families| rebuilds(GPU, families, |_, _| ()).has(RebuildForAConstant);
    assert_eq!([&[1; 3][..], &[1, 1, 1, 2, 2, 2], &[1; 4]].map(is_found), [false, false, true]);
    assert_eq!(
        rebuilds(GPU, &[1, 1, 2, 1, 1], |_, _| ()).finding().2,
        "4 builds differed from an earlier build only in numbers in the source or the options, and took 4.00 ms"
    );
}

#[test]
fn a_rebuild_also_costs_the_compiling_for_its_binaries_and_its_first_launch() {
    let facts = DeviceFacts { compiles_at_launch: true, ..CPU };
    let program = rebuilds(facts, &[1; 4], |program, built| {
        let [own, of_next_build] = [10_000_000; 2].map(|ns| program.call(ns));
        let (queued, start) = (1 + program.call(100_000_000).began as u64, 1 + program.now);
        let Run { ledger, queue, .. } = &mut program.run;
        ledger.asked_for_binaries(own);
        ledger.tallies().note_next_build();
        ledger.asked_for_binaries(of_next_build);

        let row = ledger.row(*queue, "", Kernel, "scale");
        let row = ledger.variant(row, &Variant::launch(&[6400], Some(&[64]), built));
        let (chosen, outcome) =
            (Chosen::AsFirst { submit: queued }, complete(queued, start, start + 1000));
        let (bracket, window) = (Bracket::default(), Window::OPEN);
        ledger.enqueued(row, 1, 0);
        ledger
            .ended(*queue, &[Record { row, size: 0, thread: 1, chosen, bracket, window, outcome }]);
    });
    assert_eq!(program.finding().1, Duration::from_millis(4 * 111));
}

#[test]
fn churn_is_20_objects() {
    let program = |kinds: &[&'static str]| {
        let mut program = Program::on(GPU);
        for &kind in kinds {
            let object = Churned { kind, site: None, bytes: 64, making_ns: 500, is_lazy: false };
            program.run.ledger.count_churn(object, "clReleaseMemObject", 500);
            program.call(1000);
        }
        program
    };
    assert_eq!(
        [19, 20].map(|count| program(&vec!["image"; count]).has(AllocationChurn)),
        [false, true]
    );
    assert!(program(&["image"; 20]).finding().2.starts_with("20 images were"));
    assert!(program(&["image", "buffer"].repeat(10)).finding().2.starts_with("20 objects were"));
}

fn lone_launch(facts: DeviceFacts, sizes: [u64; 2], ns: u64) -> Program {
    let mut program = Program::on(facts);
    let launch = program.launch(sizes, ns);
    program.enqueue(launch, ns);
    program
}

#[test]
fn an_underfilled_launch_uses_under_55_percent_of_the_units_for_over_10_microseconds() {
    let is_found = |facts, sizes, ns| lone_launch(facts, sizes, ns).has(UnderfilledLaunch);
    assert_eq!([55, 54].map(|groups| is_found(CPU, [256 * groups, 256], 1 << 20)), [false, true]);
    // A GPU's compute unit needs 64 work-items, however small the groups.
    assert_eq!(
        [54 * 64 + 1, 54 * 64].map(|items| is_found(GPU, [items, 1], 1 << 20)),
        [false, true]
    );
    assert!(
        !is_found(CPU, [54 * 64, 1], 1 << 20) && !is_found(DeviceFacts::default(), [1, 1], 1 << 20)
    );
    // The time over 10 µs must also be 2% of the run.
    assert_eq!([10_200, 10_210].map(|ns| is_found(GPU, [64, 64], ns)), [false, true]);

    let (evidence, cost, _) = lone_launch(GPU, [1600, 64], 1_000_000).finding();
    let occupancy = evidence.occupancy.unwrap();
    assert_eq!((occupancy.used_units, occupancy.compute_units, cost.as_micros()), (25, 100, 750));
}

#[test]
fn renaming_a_kernel_changes_its_name_in_a_finding_and_no_other_word() {
    let mut profile = lone_launch(GPU, [64, 64], 1_000_000).profile();
    let mut json: serde_json::Value = serde_json::from_str(&text(&profile, Format::Json)).unwrap();
    let rename = |name: &str| (name == "took").then(|| "blur<float>".to_owned());
    profile.rename_kernels(rename);
    assert_eq!(
        profile.findings[0].cause(),
        "1 launch left much of the device idle, and took 1.00 ms: blur<float> of size 64 by 64 uses 1 of 100 compute units"
    );

    // A file that has only a sentence shows the new name too.
    json["findings"][0]["evidence"].take();
    json["findings"][0]["cause"] = "too small: took of size 64".into();
    let mut older: Profile = serde_json::from_value(json).unwrap();
    older.rename_kernels(rename);
    assert_eq!(older.findings[0].cause(), "too small: blur<float> of size 64");

    let mut reads = transfers(&[Read; 101], 50, 10_000).profile();
    let before = reads.clone();
    reads.rename_kernels(|_| Some("no kernel".to_owned()));
    assert_eq!(reads, before);
}
