//! One traced process: each of its records goes to the part that understands it.

use std::ops::Range;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use cl_profile::ledger::{self, HostCall, Ledger, SiteId};
use cl_profile::{Activity, CommandKind, Interrupted, Settings};
use cl_runtime::Status;
use clprobe_layer::protocol::records::{BinaryQuery, Call, Overhead, Record, build, call};
use clprobe_layer::protocol::{Function, HostNs, MAX_SITES};

use super::builds::{Builds, Fingerprints};
use super::call_log::{CallLog, Caller};
use super::calls::{Calls, Histories};
use super::causes::{RunningCommand, Sentence, Sources, Surroundings, Witness};
use super::commands::Commands;
use super::failures::{self, Failures};
use super::faults::Faults;
use super::objects::{MAX_OBJECTS, Objects};
use super::program::Ending;
use super::ranges::Ranges;
use super::reader::{Author, Reader, Texts, text_of};
use super::segment::Segment;
use super::sites::{Stacks, site_id};

/// How many launches of each kernel `--with` has replaced, and how many it has not, by the cause.
pub type Replacements = std::collections::BTreeMap<(String, Option<String>), u64>;

/// Whether a sign of progress is due is checked once in this many records, since it reads the
/// clock.
const RECORDS_PER_READING: usize = 64;

/// What the processes of a trace have in common.
pub struct Common {
    pub fingerprints: Fingerprints,
    pub sources: Sources,
    pub log: Option<CallLog>,
}

/// A process that is being traced, with the parts that interpret its records.
#[derive(Clone)]
pub struct Process {
    /// Set once the process has called `exec`. The new program has a segment of its own.
    pub is_replaced: bool,
    /// How the process has ended, if the tool is its parent.
    ending: Option<Ending>,
    segment: Rc<Segment>,
    commands: Commands,
    calls: Calls,
    histories: Histories,
    ranges: Ranges,
    witness: Witness,
    gathered: Gathered,
}

/// Everything that is known of a process, except the names of its sites.
#[derive(Clone)]
pub struct Gathered {
    pub pid: u32,
    pub rank: Option<u32>,
    /// The process's lifetime, or the part of it between `--since` and `--until`.
    pub span: Range<HostNs>,
    pub has_made_objects: bool,
    pub ledger: Ledger,
    pub stacks: Stacks,
    pub objects: Objects,
    pub builds: Builds,
    pub failures: Failures,
    pub faults: Faults<SiteId>,
    pub replacements: Replacements,
    /// Each call that a thread is in, with its site and what it waits for.
    pub interrupted: Vec<(Interrupted, Option<SiteId>, Option<Sentence>)>,
    pub running: Vec<RunningCommand>,
    pub signal: Option<i32>,
    /// Whether the signal is only the last that was seen, since the process's status is not known.
    pub is_signal_inferred: bool,
    /// The warnings that say that some of the process's calls are missing.
    pub gaps: Vec<String>,
    pub warnings: Vec<String>,
}

impl Process {
    /// `span` runs from the process's start, or from `--since` if that is later, to `--until`.
    pub fn new(
        segment: Rc<Segment>,
        settings: &Settings,
        epoch_unix_ns: i64,
        span: Range<HostNs>,
    ) -> Self {
        let (pid, rank) = (segment.pid.load(Relaxed), segment.rank.load(Relaxed).try_into().ok());
        let (program, began) = (segment.text(&segment.program), span.start);
        let process = ledger::Process { program, pid, rank, epoch_unix_ns, began };
        let mut ledger = Ledger::new(settings.clone(), process);
        ledger.keep_account();
        let returned = segment.first_call_at.load(Relaxed);
        ledger.spend(Activity::StartUp, HostCall { began, returned });
        let (stacks, builds, failures, interrupted, running, signal, warnings) = Default::default();
        let (objects, has_made_objects) = (Objects::new(span.clone()), false);
        let gathered = Gathered {
            pid,
            rank,
            span,
            has_made_objects,
            ledger,
            stacks,
            objects,
            builds,
            failures,
            faults: Faults::default(),
            gaps: Vec::new(),
            interrupted,
            running,
            signal,
            is_signal_inferred: false,
            replacements: Replacements::new(),
            warnings,
        };
        let commands = Commands::new(Rc::clone(&segment), settings.record.clone());
        let (calls, (histories, ranges)) = (Calls::new(), Default::default());
        let witness = Witness::new(Rc::clone(&segment));
        Self {
            is_replaced: false,
            ending: None,
            segment,
            commands,
            calls,
            histories,
            ranges,
            witness,
            gathered,
        }
    }

    pub fn pid(&self) -> u32 {
        self.gathered.pid
    }

    /// Both the segment's lock and `/proc` must show that the process has ended. A pid means
    /// nothing across containers, and a sandbox may not keep locks.
    pub fn has_ended(&self) -> bool {
        let status = || std::fs::read_to_string(format!("/proc/{}/status", self.pid()));
        let is_zombie =
            |status: String| status.contains("State:\tZ") && status.contains("Threads:\t1\n");
        !self.segment.is_in_use() && (self.is_replaced || status().ok().is_none_or(is_zombie))
    }

    /// Notes how the process has ended, which only its parent learns.
    pub fn end_by(&mut self, ending: Option<Ending>) {
        (self.ending, self.gathered.signal) = (ending, ending.and_then(|it| it.signal));
    }

    /// Reads the new records. The timeline grows to at most `most_spans`.
    pub fn read(
        &mut self,
        reader: &mut Reader,
        most_spans: usize,
        common: &mut Common,
        mut show_progress: impl FnMut(),
    ) {
        self.gathered.ledger.limit_timeline(most_spans);
        let mut count = 0;
        reader.read(&Rc::clone(&self.segment), |author, record, texts| {
            self.take(author, record, texts, common);
            count += 1;
            if count % RECORDS_PER_READING == 0 {
                show_progress();
            }
        });
        self.commands.end_run(&mut self.gathered.ledger);
    }

    /// Stops tracing the process, and gives all that is known of it.
    pub fn close(mut self, now: HostNs, common: &mut Common) -> Gathered {
        let has_ended = self.has_ended();
        self.segment.close();
        if has_ended {
            self.take_interrupted(now, common.log.as_mut());
            if self.ending.is_none() && !self.is_replaced {
                self.gathered.signal = self.witness.last_signal();
                self.gathered.is_signal_inferred = self.gathered.signal.is_some();
            }
        }
        if self.segment.is_in_use() {
            let pid = self.pid();
            self.gathered.gaps.push(format!(
                "process {pid} or a fork of it outlived the program, and later commands are left out"
            ));
        }
        self.sum_up(now, common)
    }

    /// What would be known of the process if it ended now.
    pub fn so_far(&self, now: HostNs, common: &Common) -> Gathered {
        let mut copy = self.clone();
        copy.take_interrupted(now, None);
        copy.sum_up(now, common)
    }

    /// Reads the counters that are kept outside the records.
    fn sum_up(self, now: HostNs, common: &Common) -> Gathered {
        let Self { segment, mut commands, mut calls, mut ranges, witness, mut gathered, .. } = self;
        let Gathered { span, ledger, .. } = &mut gathered;
        span.end = span.end.min(now).max(span.start);
        ranges.end_all(span, ledger);
        commands.enter_counts(&common.fingerprints, ledger);
        calls.enter_counts(&segment, ledger);
        gathered.running = witness.running();
        gathered.gaps.extend(dropped_records(&segment, gathered.pid));
        gathered.warnings.extend(warnings(&segment, &gathered));
        gathered
    }

    fn take(&mut self, author: Author, record: Record, texts: Option<Texts>, common: &mut Common) {
        let Gathered { span, ledger, stacks, objects, builds, faults, .. } = &mut self.gathered;
        self.witness.observe(author.thread, &record, texts.as_ref());
        match record {
            Record::Call(call) => self.take_call(author, call, texts, common),
            Record::Command(command) => self.commands.enter(command, &common.fingerprints, ledger),
            Record::Created(created) => {
                objects.create(created, self.histories.of(author.slot).last_call_ns);
                self.calls.has_shared_memory |= created.is_shared != 0;
                self.gathered.has_made_objects = true;
            }
            Record::Retained(retained) => objects.retain(retained.object),
            Record::Released(released) => {
                self.histories.of(author.slot).churned = objects.release(released)
            }
            Record::Build(it) => {
                let texts = texts.unwrap_or_default();
                if it.result == build::BUILT {
                    common.sources.add(&it, &texts);
                    return builds.add(it, texts, &mut common.fingerprints, ledger.tallies());
                }
                let history = self.histories.of(author.slot);
                history.build_log = Some(text_of(&texts[3]));
                history.has_failed_later = it.result == build::FAILED_LATER;
            }
            Record::Reupload(it) => self.histories.of(author.slot).reupload = Some(it),
            Record::Submitted(submitted) => self.commands.note_submit(submitted),
            Record::BinaryQuery(BinaryQuery { began, returned }) => {
                ledger.asked_for_binaries(HostCall { began, returned })
            }
            Record::Site(site) => stacks.add(site, &texts.unwrap_or_default()[0]),
            Record::PythonLine(line) => stacks.add_line(line, &texts.unwrap_or_default()),
            Record::Mappings(_) => stacks.set_mappings(&texts.unwrap_or_default()[0]),
            Record::Overhead(Overhead { began, ended }) => {
                ledger.spend(Activity::Tracing, HostCall { began, returned: ended })
            }
            Record::RangeBegan(range) => {
                self.ranges.begin(range, text_of(&texts.unwrap_or_default()[0]), author.thread)
            }
            Record::RangeEnded(range) => self.ranges.end(range, span, ledger),
            Record::DriversLoaded(loaded) => {
                ledger.spend(Activity::StartUp, HostCall { began: span.start, returned: loaded.at })
            }
            Record::HostFault(it) => faults.take_host_fault(it, texts.unwrap_or_default()),
            Record::KernelFault(it) => faults.take_kernel_fault(it, texts.unwrap_or_default()),
            Record::Awaited(it) => faults.awaited += it.change,
            Record::Unchecked(it) => faults.take_unchecked(it, texts.unwrap_or_default()),
            Record::Replacement(it) => {
                let [kernel, cause, ..] = &texts.unwrap_or_default();
                let key = (text_of(kernel), (it.is_replaced == 0).then(|| text_of(cause)));
                let count = self.gathered.replacements.entry(key).or_default();
                *count = count.saturating_add_signed(it.change);
            }
            // Such records are for the reader and the witness alone.
            Record::Piece(_)
            | Record::Refusal(_)
            | Record::ArgumentSet(_)
            | Record::Waits(_)
            | Record::GateSet(_)
            | Record::Running(_) => {}
        }
    }

    fn take_call(
        &mut self,
        author: Author,
        record: Call,
        texts: Option<Texts>,
        common: &mut Common,
    ) {
        let Some(&function) = Function::ALL.get(usize::from(record.function)) else { return };
        let Gathered { pid, ledger, failures, objects, .. } = &mut self.gathered;
        let history = self.histories.of(author.slot);
        let status = match std::mem::take(&mut history.has_failed_later) {
            true => Status::BUILD_PROGRAM_FAILURE.code(),
            false => record.status,
        };
        let outcome = (function, Call { status, ..record });
        if status != Status::SUCCESS.code() {
            let draw =
                |is_needed| self.calls.draw_failure(outcome, (author.thread, is_needed), ledger);
            let around = Surroundings { objects, sources: &mut common.sources };
            let why = self.witness.explain(author.thread, function, Status::new(status), around);
            let (site, log) = (site_id(record.site), history.build_log.take());
            failures.add(failures::Key { function, status, site, log, why }, draw);
        }
        if record.began == 0 {
            return;
        }
        let has = |flag| record.flags & flag != 0;
        let find =
            || self.commands.find(record.row.into(), record.variant, &common.fingerprints, ledger);
        let row = has(call::HAS_ROW).then(find).flatten();
        self.calls.enter(outcome, row, (author.thread, history), ledger);
        if let Some(log) = common.log.as_mut().filter(|_| !has(call::IS_OUTSIDE_WINDOW)) {
            let is_launch = row.is_some_and(|row| row.kind == CommandKind::Kernel);
            let launched = self.segment.rows().get(record.row as usize).filter(|_| is_launch);
            let kernel = launched.map(|row| self.segment.text(&row.name));
            let caller = Caller { pid: *pid, thread: author.thread, kernel: kernel.as_deref() };
            log.add(caller, function, record, Some(&texts.unwrap_or_default()));
        }
    }

    fn take_interrupted(&mut self, now: HostNs, mut log: Option<&mut CallLog>) {
        let Gathered { pid, span, ledger, interrupted, .. } = &mut self.gathered;
        // The first slot is skipped, because several threads share it.
        for (slot, index) in self.segment.threads.iter().zip(0..).skip(1) {
            let Some((function, site)) = slot.current_call() else { continue };
            let (thread, began) = (slot.thread.load(Relaxed), slot.since.load(Relaxed));
            let flags = if span.contains(&began) { 0 } else { call::IS_OUTSIDE_WINDOW };
            let record = Call { flags, began, returned: now, site, ..Call::default() };
            let mut call = Interrupted::default();
            (call.thread, call.call) = (thread, function.name().to_owned());
            call.duration = Duration::from_nanos(if began == 0 { 0 } else { now.abs_diff(began) });
            interrupted.push((call, site_id(site), self.witness.explain_wait(function, slot)));
            if began != 0 {
                let history = self.histories.of(index);
                self.calls.enter((function, record), None, (thread, history), ledger);
                let caller = Caller { pid: *pid, thread, kernel: None };
                if let Some(log) = &mut log {
                    log.add(caller, function, record, None);
                }
            }
        }
    }
}

fn dropped_records(segment: &Segment, pid: u32) -> Option<String> {
    let dropped = segment.dropped.load(Relaxed);
    (dropped > 0).then(|| format!(
        "{dropped} records of process {pid} were dropped while clprobe did not run: counts are exact, the lost commands are shown as unfinished, and other figures may be wrong"
    ))
}

fn warnings(segment: &Segment, Gathered { objects, .. }: &Gathered) -> Vec<String> {
    let mut warnings = Vec::new();
    if segment.has_too_many_names.load(Relaxed) != 0 {
        let warning = "there are too many kernel names, so later kernels are counted as (other)";
        warnings.push(warning.to_owned());
    }
    if segment.has_too_many_sites.load(Relaxed) != 0 {
        warnings.push(format!(
            "calls came from over {MAX_SITES} different stacks, so later calls have no source line"
        ));
    }
    if objects.has_forgotten() {
        warnings.push(format!(
            "over {MAX_OBJECTS} objects were alive at once, so the sites and sizes of those alive at exit are estimates"
        ));
    }
    warnings
}
