//! The host's side of a ledger: scopes, calls, and the wall time that they account for.

use super::activities::Activities;
use super::record::{HostCall, HostNs};
use super::row::HostRow;
use super::state::{Ledger, MAX_ROWS, push};
use crate::statistics::{Activity, Entry, Label, OTHER, Track};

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
            let label = push(&mut self.timeline.labels, Label::new(name));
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
        self.draw(self.host_rows[row.0].label, thread, call);
    }

    /// Adds a call that returned the error `status` to the timeline. Gives its start in nanoseconds
    /// since the Unix epoch, for [`Failure::start_unix_ns`](crate::Failure::start_unix_ns), unless the
    /// timeline is full.
    pub fn draw_failed_call(
        &mut self,
        row: HostRowId,
        thread: u32,
        call: HostCall,
        status: &str,
    ) -> Option<i64> {
        let (HostRow { label, failure_labels, .. }, labels) =
            (&mut self.host_rows[row.0], &mut self.timeline.labels);
        let label = *failure_labels.entry(status.to_owned()).or_insert_with(|| {
            let label =
                Label { status: Some(status.to_owned()), ..labels[*label as usize].clone() };
            push(labels, label)
        });
        self.draw(label, thread, call)
            .then(|| self.timeline.epoch_unix_ns.saturating_add(call.began))
    }

    /// Says whether the timeline had room.
    fn draw(&mut self, label: u32, thread: u32, call: HostCall) -> bool {
        let has_room = self.has_room();
        if has_room {
            let track = *self.thread_tracks.entry(thread).or_insert_with(|| {
                let (process, name) = (self.process_name.clone(), format!("thread {thread}"));
                push(&mut self.timeline.tracks, Track { process, device: None, name })
            });
            let start_ns = call.began;
            let entry = Entry { track, label, start_ns, duration_ns: call.ns(), size: 0, thread };
            self.timeline.entries.push(entry);
        }
        has_room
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
