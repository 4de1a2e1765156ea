//! Feeds one process's records to the profiler's ledger.

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;

use cl_runtime::profile::ledger::{
    self, Bracket, Chosen, DeviceId, Ledger, Outcome, QueueId, Record, RowId, Stamps, Window,
};
use cl_runtime::profile::{CommandKind, Settings};

use super::Traced;
use super::segment::Segment;
use super::shared::{self, Counts, HOST_KIND, NO_VARIANT, outcome};

pub struct Process {
    segment: Segment,
    pid: u32,
    rank: Option<u32>,
    importer: Importer,
}

/// The ledger, and what it calls the layer's devices, queues, rows and variants.
struct Importer {
    ledger: Ledger,
    kinds: Vec<CommandKind>,
    devices: HashMap<u64, DeviceId>,
    queues: HashMap<u32, QueueId>,
    rows: Vec<Option<Row>>,
    variants: Vec<Option<RowId>>,
    /// Neighbouring commands of one queue, which the ledger judges together.
    run: Option<(u32, QueueId)>,
    run_records: Vec<Record>,
}

#[derive(Clone)]
enum Row {
    Commands(DeviceId, RowId),
    Calls(std::rc::Rc<str>),
}

impl Process {
    pub fn new(segment: Segment, settings: &Settings, epoch_unix_ns: i64) -> Self {
        let (pid, rank) = (segment.pid.load(Relaxed), segment.rank.load(Relaxed).try_into().ok());
        let process = ledger::Process {
            program: segment.text(&segment.program),
            pid,
            rank,
            epoch_unix_ns,
            began: 0,
        };
        let importer = Importer {
            ledger: Ledger::new(settings.clone(), process),
            kinds: settings.record.clone(),
            devices: HashMap::new(),
            queues: HashMap::new(),
            rows: Vec::new(),
            variants: Vec::new(),
            run: None,
            run_records: Vec::new(),
        };
        Self { segment, pid, rank, importer }
    }

    /// An id means nothing across containers, and a sandbox may not keep locks. So both must agree.
    pub fn has_ended(&self) -> bool {
        let status = || std::fs::read_to_string(format!("/proc/{}/status", self.pid));
        let is_zombie =
            |status: String| status.contains("State:\tZ") && status.contains("Threads:\t1\n");
        !self.segment.is_in_use() && status().ok().is_none_or(is_zombie)
    }

    pub fn spans(&self) -> usize {
        self.importer.ledger.timeline_len()
    }

    /// Takes in the new records. The timeline grows to `most_spans` at most.
    pub fn read(&mut self, most_spans: usize) {
        let Self { segment, importer, .. } = self;
        importer.ledger.limit_timeline(most_spans);
        segment.drain(|record| importer.enter(segment, record));
        importer.end_run();
    }

    pub fn finish(self) -> Traced {
        let Self { segment, pid, rank, mut importer } = self;
        segment.close();
        for (row, index) in segment.rows().iter().zip(0..) {
            importer.count(&segment, index, NO_VARIANT, &row.counts);
        }
        for (variant, index) in segment.variants.iter().zip(0..) {
            importer.count(&segment, variant.row.load(Relaxed), index, &variant.counts);
        }

        let mut profile = importer.ledger.into_profile(0, &mut |_| None);
        let dropped = segment.dropped.load(Relaxed);
        if dropped > 0 {
            profile.warnings.push(format!(
                "{dropped} records of process {pid} were dropped while clprobe did not run: their commands are counted as unfinished"
            ));
        }
        if segment.is_in_use() {
            profile.warnings.push(format!(
                "process {pid} or a fork of it outlived the program, and later commands are left out"
            ));
        }
        if segment.has_overflowed.load(Relaxed) != 0 {
            let warning = "there are too many names, so later ones are counted as (other)";
            profile.warnings.push(warning.to_owned());
        }
        Traced { pid, rank, profile }
    }
}

impl Importer {
    fn count(&mut self, segment: &Segment, row: u32, variant: u16, counts: &Counts) {
        let [count, skipped, bytes] =
            [&counts.count, &counts.skipped, &counts.bytes].map(|it| it.load(Relaxed));
        // The driver may have refused every command.
        if count > 0
            && let Some(Row::Commands(_, row)) = self.row(segment, row)
        {
            let id = self.variant(segment, row, variant);
            self.ledger.enqueued(id, count, bytes);
            self.ledger.skipped(id, skipped);
        }
    }

    fn enter(&mut self, segment: &Segment, record: &shared::Record) {
        let [before, after] = record.host.each_ref().map(|ns| ns.load(Relaxed));
        let thread = record.thread.load(Relaxed);
        let (device, row) = match self.row(segment, record.row.load(Relaxed)) {
            Some(Row::Commands(device, row)) => (device, row),
            Some(Row::Calls(name)) => return self.ledger.host_span(&name, thread, before, after),
            None => return,
        };
        let row = self.variant(segment, row, record.variant.load(Relaxed));
        let queue = record.queue.load(Relaxed);
        if self.run.is_none_or(|(number, _)| number != queue) {
            self.end_run();
            let id = *self.queues.entry(queue).or_insert_with(|| self.ledger.add_queue(device));
            self.run = Some((queue, id));
        }
        let [queued, start, end] = record.stamps.each_ref().map(|ns| ns.load(Relaxed));
        let window = Window { from: before, until: record.seen_by.load(Relaxed) };
        let [before, after] = [before, after].map(|ns| (after != 0).then_some(ns));
        self.run_records.push(Record {
            row,
            size: record.size.load(Relaxed),
            thread,
            chosen: if record.is_by_chance.load(Relaxed) != 0 {
                Chosen::ByChance
            } else {
                Chosen::Always
            },
            bracket: Bracket { before, after },
            window,
            outcome: match record.outcome.load(Relaxed) {
                outcome::COMPLETE => Outcome::Complete(Stamps { queued, start, end }),
                outcome::FAILED => Outcome::Failed,
                outcome::REFUSED => Outcome::Refused,
                _ => Outcome::Refused,
            },
        });
    }

    fn end_run(&mut self) {
        if let Some((_, queue)) = self.run.take() {
            self.ledger.ended(queue, &self.run_records);
            self.run_records.clear();
        }
    }

    /// The row itself, if there is no such variant.
    fn variant(&mut self, segment: &Segment, row: RowId, index: u16) -> RowId {
        let index = usize::from(index);
        let Some(variant) = segment.variants.get(index) else { return row };
        self.variants.resize(self.variants.len().max(index + 1), None);
        *self.variants[index].get_or_insert_with(|| {
            segment.variant(variant).map_or(row, |variant| self.ledger.variant(row, &variant))
        })
    }

    fn row(&mut self, segment: &Segment, index: u32) -> Option<Row> {
        let index = index as usize;
        if let Some(Some(known)) = self.rows.get(index) {
            return Some(known.clone());
        }
        let row = segment.rows().get(index)?;
        let [name, kind] = [&row.name, &row.kind].map(|text| segment.text(text));
        let known = if kind == HOST_KIND {
            Row::Calls(name.into())
        } else {
            let kind = *self.kinds.iter().find(|known| known.name() == kind)?;
            let add_device = || self.ledger.add_device(&segment.text(&row.device_name));
            let device = *self.devices.entry(row.device.load(Relaxed)).or_insert_with(add_device);
            Row::Commands(device, self.ledger.row_on(device, "", kind, &name))
        };
        self.rows.resize(self.rows.len().max(index + 1), None);
        Some(self.rows[index].insert(known).clone())
    }
}
