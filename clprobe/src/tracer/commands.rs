//! Enters one process's commands in its ledger.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;

use cl_profile::ledger::{
    Bracket, Chosen, DeviceFacts, DeviceId, Ledger, Outcome, QueueId, Record, RowId, Stamps, Window,
};
use cl_profile::{CommandKind, Variant};
use clprobe_layer::protocol::records::{Command, NO_VARIANT, Submitted, chosen, outcome};
use clprobe_layer::protocol::{self, Counts};

use super::builds::Fingerprints;
use super::segment::Segment;

/// Maps the layer's devices, queues, rows and variants to the ledger's ids.
#[derive(Clone)]
pub struct Commands {
    /// Where the layer's rows and variants are described.
    segment: Rc<Segment>,
    kinds: Vec<CommandKind>,
    devices: HashMap<u64, DeviceId>,
    queues: HashMap<u32, QueueId>,
    rows: Vec<Option<Row>>,
    variants: Vec<Option<RowId>>,
    /// Neighbouring commands of one queue, which the ledger judges together.
    run: Option<(u32, QueueId)>,
    run_records: Vec<Record>,
    /// The SUBMIT of each first launch whose record is yet to come, by its START.
    submits: HashMap<u64, u64>,
}

#[derive(Clone, Copy)]
pub struct Row {
    pub id: RowId,
    pub kind: CommandKind,
    device: DeviceId,
}

impl Commands {
    pub fn new(segment: Rc<Segment>, kinds: Vec<CommandKind>) -> Self {
        let (devices, queues, rows, variants, run, run_records, submits) = Default::default();
        Self { segment, kinds, devices, queues, rows, variants, run, run_records, submits }
    }

    pub fn note_submit(&mut self, Submitted { start, submit }: Submitted) {
        self.submits.insert(start, submit);
    }

    pub fn enter(&mut self, command: Command, programs: &Fingerprints, ledger: &mut Ledger) {
        let Command { began, returned, seen_by, stamps, size, thread, queue, .. } = command;
        let [queued, start, end] = stamps;
        let Some(row) = self.find(command.row, command.variant, programs, ledger) else { return };
        if self.run.is_none_or(|(number, _)| number != queue) {
            self.end_run(ledger);
            let id = self.queues.entry(queue).or_insert_with(|| ledger.add_queue(row.device));
            self.run = Some((queue, *id));
        }
        self.run_records.push(Record {
            row: row.id,
            size,
            thread,
            chosen: match command.chosen {
                chosen::AS_FIRST => {
                    Chosen::AsFirst { submit: self.submits.remove(&start).unwrap_or(0) }
                }
                chosen::BY_CHANCE => Chosen::ByChance,
                _ => Chosen::Always,
            },
            bracket: Bracket { before: Some(began), after: Some(returned) },
            window: Window { from: began, until: seen_by },
            outcome: match command.outcome {
                outcome::COMPLETE => Outcome::Complete(Stamps { queued, start, end }),
                outcome::FAILED => Outcome::Failed,
                _ => Outcome::Refused,
            },
        });
    }

    pub fn end_run(&mut self, ledger: &mut Ledger) {
        if let Some((_, queue)) = self.run.take() {
            ledger.ended(queue, &self.run_records);
            self.run_records.clear();
        }
    }

    /// Enters the exact number of commands of each row. The counts only grow, so they are read
    /// once, at the end.
    pub fn enter_counts(&mut self, programs: &Fingerprints, ledger: &mut Ledger) {
        let segment = Rc::clone(&self.segment);
        let of_rows =
            (0..).zip(segment.rows()).map(|(index, row)| (index, NO_VARIANT, &row.counts));
        let variants = segment.variants.iter().zip(0..);
        let of_variants = variants.map(|(it, index)| (it.row.load(Relaxed), index, &it.counts));
        for (row, variant, Counts { count, skipped, bytes }) in of_rows.chain(of_variants) {
            // The driver may have refused every command.
            if count.load(Relaxed) > 0
                && let Some(Row { id, .. }) = self.find(row, variant, programs, ledger)
            {
                ledger.enqueued(id, count.load(Relaxed), bytes.load(Relaxed));
                ledger.skipped(id, skipped.load(Relaxed));
            }
        }
    }

    /// Finds the ledger's id of a row's variant, or of the row itself if there is no such variant.
    pub fn find(
        &mut self,
        row: u32,
        variant: u16,
        programs: &Fingerprints,
        ledger: &mut Ledger,
    ) -> Option<Row> {
        let (row, index) = (self.row(row as usize, ledger)?, usize::from(variant));
        let Some(variant) = self.segment.variants.get(index) else { return Some(row) };
        self.variants.resize(self.variants.len().max(index + 1), None);
        let id = *self.variants[index].get_or_insert_with(|| {
            variant_of(variant, programs).map_or(row.id, |it| ledger.variant(row.id, &it))
        });
        Some(Row { id, ..row })
    }

    fn row(&mut self, index: usize, ledger: &mut Ledger) -> Option<Row> {
        if let Some(Some(known)) = self.rows.get(index) {
            return Some(*known);
        }
        let (segment, row) = (&self.segment, self.segment.rows().get(index)?);
        let [name, scope, kind] = [&row.name, &row.scope, &row.kind].map(|text| segment.text(text));
        let kind = *self.kinds.iter().find(|known| known.name() == kind)?;
        let device = *self.devices.entry(row.device.load(Relaxed)).or_insert_with(|| {
            let device = ledger.add_device(&segment.text(&row.device_name));
            let [is_gpu, shares_memory, compiles_at_launch] =
                [&row.is_gpu, &row.shares_memory, &row.compiles_at_launch]
                    .map(|it| it.load(Relaxed) != 0);
            let compute_units = row.compute_units.load(Relaxed);
            let facts = DeviceFacts { compute_units, is_gpu, shares_memory, compiles_at_launch };
            ledger.describe_device(device, facts);
            device
        });
        self.rows.resize(self.rows.len().max(index + 1), None);
        let id = ledger.row_on(device, &scope, kind, &name);
        Some(*self.rows[index].insert(Row { id, kind, device }))
    }
}

fn variant_of(variant: &protocol::Variant, fingerprints: &Fingerprints) -> Option<Variant> {
    let [global, local] =
        [&variant.global, &variant.local].map(|sizes| sizes.each_ref().map(|it| it.load(Relaxed)));
    let dimensions = usize::from(variant.dimensions.load(Relaxed));
    if dimensions == 0 {
        return Some(Variant::transfer(global[0]));
    }
    let local = local.get(..dimensions).filter(|_| local != [0; 3]);
    let program = fingerprints.of(variant.build.load(Relaxed));
    Some(Variant::launch(global.get(..dimensions)?, local, &program))
}
