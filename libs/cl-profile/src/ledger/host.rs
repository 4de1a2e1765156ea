//! The host's side of a ledger: scopes, calls, and the wall time that they account for.

use super::activities::Activities;
use super::record::{HostCall, HostNs};
use super::row::HostRow;
use super::spans::Drawn;
use super::state::{Ledger, MAX_ROWS, push};
use crate::statistics::{Activity, Label, OTHER};

/// A scope's or a function's row in a ledger.
#[derive(Clone, Copy, Debug)]
pub struct HostRowId(usize);

impl Ledger {
    /// Finds or adds the row of a scope or a function.
    pub fn host_row(&mut self, name: &str) -> HostRowId {
        let is_one_too_many =
            self.host_rows.len() >= MAX_ROWS && !self.host_rows.contains_key(name);
        self.has_overflowed |= is_one_too_many;
        let name = if is_one_too_many { OTHER } else { name };
        HostRowId(self.host_rows.get_index_of(name).unwrap_or_else(|| {
            let label = push(&mut self.labels, Label::new(name));
            let row = HostRow { label, ..HostRow::default() };
            self.host_rows.insert_full(name.to_owned(), row).0
        }))
    }

    /// Enters the time that a thread spent in a scope, both in the scope's row and on the timeline.
    pub fn host_span(&mut self, name: &str, thread: u32, began: HostNs, returned: HostNs) {
        let (row, call) = (self.host_row(name), HostCall { began, returned });
        self.time_call(row, call);
        self.draw_call(row, thread, call);
    }

    /// Adds a call's duration to its row.
    pub fn time_call(&mut self, row: HostRowId, call: HostCall) {
        self.host_rows[row.0].times.add(call.ns());
    }

    /// Adds a call to the timeline.
    pub fn draw_call(&mut self, row: HostRowId, thread: u32, call: HostCall) {
        self.spans.add(span_of(self.host_rows[row.0].label, thread, call), self.settings.timeline);
    }

    /// Adds a call that returned the error `status` to the timeline, as the example of its failure.
    /// Examples stay when the timeline is full, as long as they take under a quarter of its cap.
    ///
    /// Gives the call's start in nanoseconds since the Unix epoch, for
    /// [`Failure::start_unix_ns`](crate::Failure::start_unix_ns), unless the timeline has no room at all.
    pub fn draw_failed_call(
        &mut self,
        row: HostRowId,
        thread: u32,
        call: HostCall,
        status: &str,
    ) -> Option<i64> {
        let span = span_of(self.failure_label(row, status), thread, call);
        let is_held = self.spans.add_example(span, self.settings.timeline);
        is_held.then(|| self.epoch_unix_ns.saturating_add(call.began))
    }

    /// Adds a failed call whose failure has an example already, so a full timeline may leave it out.
    pub fn draw_repeated_failure(
        &mut self,
        row: HostRowId,
        thread: u32,
        call: HostCall,
        status: &str,
    ) {
        let span = span_of(self.failure_label(row, status), thread, call);
        self.spans.add(span, self.settings.timeline);
    }

    fn failure_label(&mut self, row: HostRowId, status: &str) -> u32 {
        let (HostRow { label, failure_labels, .. }, labels) =
            (&mut self.host_rows[row.0], &mut self.labels);
        *failure_labels.entry(status.to_owned()).or_insert_with(|| {
            let label =
                Label { status: Some(status.to_owned()), ..labels[*label as usize].clone() };
            push(labels, label)
        })
    }

    /// Sets the exact number of a row's calls, once they have all been made. The time of the calls
    /// that were not timed is estimated, and is accounted to `activity`.
    pub fn count_calls(&mut self, row: HostRowId, count: u64, activity: Activity) {
        let row = &mut self.host_rows[row.0];
        row.skipped = count.saturating_sub(row.times.count);
        if let Some(activities) = &mut self.activities {
            activities.add_unplaced(activity, row.skipped_ns());
        }
    }

    /// Gives the profile an [`Account`](crate::Account) of the wall time. This makes sense only if
    /// every OpenCL call is given to [`spend`](Self::spend).
    pub fn keep_account(&mut self) {
        self.activities = Some(Activities::new(self.began));
    }
}

fn span_of(label: u32, thread: u32, call: HostCall) -> Drawn {
    Drawn { queue: None, label, start_ns: call.began, duration_ns: call.ns(), size: 0, thread }
}
