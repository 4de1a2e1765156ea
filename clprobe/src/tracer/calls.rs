//! Enters one process's calls in its ledger: their times, their part of the idle time, and their habits.

use std::sync::atomic::Ordering::Relaxed;

use cl_profile::ledger::{
    Churned, Enqueue, Habit, HabitWatch, HostCall, HostRowId, Ledger, RowId, Tallies, Upload,
};
use cl_profile::{Activity, CommandKind};
use cl_runtime::Status;
use clprobe_layer::protocol::records::{Call, Reupload, call};
use clprobe_layer::protocol::{Function, ObjectKind, Role, Segment, THREAD_SLOTS};
use rustc_hash::FxHashMap;

use super::commands::Row;
use super::failures::{is_probe, status_name};
use super::objects::is_costly;
use super::sites::site_id;

/// Waits and builds are always on the timeline, and other calls from this length on.
const SHORTEST_DRAWN_NS: u64 = 100_000;

#[derive(Clone)]
pub struct Calls {
    rows: [Option<HostRowId>; Function::ALL.len()],
    /// The ledger's id of each of the layer's rows and variants of reads.
    reads: FxHashMap<(u16, u16), RowId>,
    /// Whether the host can read device memory directly, so that a wait may be needed for a read
    /// that is not a command.
    pub has_shared_memory: bool,
}

/// The history of each thread, by its slot in the segment.
#[derive(Clone, Default)]
pub struct Histories(Vec<History>);

impl Histories {
    pub fn of(&mut self, slot: u32) -> &mut History {
        let index = slot as usize % THREAD_SLOTS;
        self.0.resize_with(self.0.len().max(index + 1), History::default);
        &mut self.0[index]
    }
}

/// What interpreting a thread's next record needs to know of its earlier ones.
#[derive(Clone, Default)]
pub struct History {
    pub last_call_ns: u64,
    pub churned: Option<Churned>,
    pub reupload: Option<Reupload>,
    pub build_log: Option<String>,
    /// Whether the next call is a build that returns success, and has told its callback of a failure.
    pub has_failed_later: bool,
    habits: HabitWatch,
    /// Whether the thread has enqueued a launch since its last wait.
    has_launched: bool,
    has_transferred: bool,
}

impl Calls {
    pub fn new() -> Self {
        Self { rows: [None; _], reads: FxHashMap::default(), has_shared_memory: false }
    }

    /// Enters a call that was timed. `row` is the row of the command that it enqueued, if any.
    pub fn enter(
        &mut self,
        (function, record): (Function, Call),
        row: Option<Row>,
        (thread, history): (u32, &mut History),
        ledger: &mut Ledger,
    ) {
        let (role, call) = (function.role(), time_of(record));
        let (site, has) = (site_id(record.site), |flag| record.flags & flag != 0);
        let waits = role == Role::Wait || has(call::IS_BLOCKING);
        ledger.spend(if waits { history.awaited(role) } else { activity_of(role) }, call);
        history.has_launched = !waits && (history.has_launched || role == Role::Launch);
        history.has_transferred = !waits && (history.has_transferred || role == Role::Transfer);
        let reupload = history.reupload.take();
        if has(call::IS_OUTSIDE_WINDOW) {
            (history.last_call_ns, history.churned) = (0, None);
            return;
        }
        history.last_call_ns = call.ns();
        let host_row = self.row(function, ledger);
        ledger.time_call(host_row, call);
        if is_worth_drawing(function, record) && !has_failed(function, record) {
            ledger.draw_call(host_row, thread, call);
        }

        if let Some(object) = history.churned.take() {
            ledger.count_churn(object, function.name(), call.ns());
        }
        let (habits, tallies) = (&mut history.habits, ledger.tallies());
        if let Some(reupload) = reupload {
            self.count_reupload(reupload, (function, record), row, tallies);
        }
        if let Some(Row { id, kind, .. }) = row {
            if kind == CommandKind::Read {
                self.reads.insert((record.row, record.variant), id);
            }
            let command = Enqueue {
                row: id,
                kind,
                bytes: record.bytes,
                site,
                call: Some(call),
                in_order_queue: has(call::IS_IN_ORDER).then_some(record.queue.into()),
                is_blocking: waits,
                is_pageable: has(call::IS_PAGEABLE),
                // The buffer still holds what was downloaded from it, which needs no second finding.
                is_repeat: (has(call::IS_COMPARED) && reupload.is_none())
                    .then(|| has(call::IS_REPEAT)),
            };
            habits.enqueued(&command, tallies);
        } else if has(call::IS_UNRECORDED) {
            habits.interrupt();
        } else if role == Role::Wait {
            // The layer gives a wait for events the bytes of the thread's latest read, if it is for that read.
            match function == Function::clWaitForEvents && record.bytes == 0 {
                true => habits.waited_for_some(site, call, tallies),
                false => habits.waited(site, call, tallies),
            }
            if self.has_shared_memory {
                habits.may_have_read();
            }
        }
    }

    /// Counts a call that has uploaded what an earlier one downloaded.
    fn count_reupload(
        &self,
        Reupload { bytes, download_ns, download_site, download_row, download_variant }: Reupload,
        (function, record): (Function, Call),
        row: Option<Row>,
        tallies: &mut Tallies,
    ) -> Option<()> {
        let upload = match function.role() {
            Role::Create(_) => Upload::Creation(function.name()),
            _ => Upload::Write(row?.id),
        };
        let download = *self.reads.get(&(download_row, download_variant))?;
        let habit = Habit::Reupload { upload, download, download_site: site_id(download_site) };
        tallies.count_reupload(
            habit,
            site_id(record.site),
            bytes,
            [download_ns, time_of(record).ns()],
        );
        Some(())
    }

    /// Draws a failed call as such, if any call like it would be drawn or it `is_needed` as an
    /// example. Gives the example's start since the Unix epoch if it is on the timeline.
    pub fn draw_failure(
        &mut self,
        (function, record): (Function, Call),
        (thread, is_needed): (u32, bool),
        ledger: &mut Ledger,
    ) -> Option<i64> {
        let is_drawn = has_failed(function, record)
            && record.flags & call::IS_OUTSIDE_WINDOW == 0
            && (is_needed || is_worth_drawing(function, record));
        let (row, status) =
            is_drawn.then(|| (self.row(function, ledger), status_name(record.status)))?;
        if is_needed {
            return ledger.draw_failed_call(row, thread, time_of(record), &status);
        }
        ledger.draw_repeated_failure(row, thread, time_of(record), &status);
        None
    }

    /// Enters the exact number of calls of each function. The counts only grow, so they are read
    /// once, at the end.
    pub fn enter_counts(&mut self, segment: &Segment, ledger: &mut Ledger) {
        for &function in Function::ALL {
            let counts =
                segment.threads.iter().map(|slot| slot.counts[function as usize].load(Relaxed));
            if let count @ 1.. = counts.fold(0, u64::saturating_add) {
                let row = self.row(function, ledger);
                ledger.count_calls(row, count, activity_of(function.role()));
            }
        }
    }

    fn row(&mut self, function: Function, ledger: &mut Ledger) -> HostRowId {
        *self.rows[function as usize].get_or_insert_with(|| ledger.host_row(function.name()))
    }
}

impl History {
    /// What a waiting call is waiting for. A transfer behind a launch is waiting for that launch.
    fn awaited(&self, role: Role) -> Activity {
        let has_transfers_only =
            !self.has_launched && (self.has_transferred || role == Role::Transfer);
        if has_transfers_only { Activity::TransferWait } else { Activity::LaunchWait }
    }
}

/// A failed call that was not timed has only the moment of its return.
fn time_of(Call { began, returned, .. }: Call) -> HostCall {
    HostCall { began: if began == 0 { returned } else { began }, returned }
}

fn has_failed(function: Function, record: Call) -> bool {
    record.status != Status::SUCCESS.code() && !is_probe(function, record.status)
}

fn is_worth_drawing(function: Function, record: Call) -> bool {
    matches!(function.role(), Role::Wait | Role::Build)
        || record.flags & call::IS_BLOCKING != 0
        || time_of(record).ns() >= SHORTEST_DRAWN_NS
}

fn activity_of(role: Role) -> Activity {
    match role {
        Role::Build | Role::Create(ObjectKind::Program) => Activity::Building,
        Role::Create(kind) | Role::Release(kind) if is_costly(kind) => Activity::Allocating,
        Role::Transfer => Activity::TransferWait,
        Role::Launch | Role::Wait => Activity::LaunchWait,
        _ => Activity::OtherCalls,
    }
}
