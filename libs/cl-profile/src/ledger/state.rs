//! The ledger itself, and how devices, queues and commands are entered in it.

use indexmap::IndexMap;

use super::activities::Activities;
use super::compiling::{Compiling, Launch, Occasion, SHORTEST_COMPILATION_NS};
use super::device::{Device, DeviceFacts};
use super::habits::Tallies;
use super::record::{Chosen, DeviceId, HostCall, HostNs, QueueId, Record, RowId};
use super::row::{HostRow, Row, RowKey, RowParts};
use super::spans::{Drawn, Spans};
use crate::collect::{Outcome, Stamps};
use crate::statistics::{Activity, Label, MAX_VARIANTS, OTHER};
use crate::timing::interval;
use crate::{CommandKind, Settings, Timeline, Untimed, Variant};

/// The most rows of commands, and the most rows of the host. Further names share the row `(other)`.
pub(super) const MAX_ROWS: usize = 10_000;

/// The most variants in all rows together, not counting each row's first.
const MAX_FURTHER_VARIANTS: usize = 2000;

/// Once a device has had this many queues, a new queue takes over the number and the timeline track
/// of one that was removed.
const NUMBERED_QUEUES: u32 = 64;

/// The process that a ledger is about.
#[derive(Clone, Debug, Default)]
pub struct Process {
    /// The program's name.
    pub program: String,
    /// The process id.
    pub pid: u32,
    /// The MPI rank, if there is one.
    pub rank: Option<u32>,
    /// When the clock behind this process's [`HostNs`] read zero, in nanoseconds since the Unix
    /// epoch.
    pub epoch_unix_ns: i64,
    /// When the process's wall time begins.
    pub began: HostNs,
}

/// Collects the statistics of one process, in memory that does not grow with the number of
/// commands. The [module's page](super) has an example.
#[derive(Clone, Debug, Default)]
pub struct Ledger {
    pub(super) settings: Settings,
    pub(super) process_name: String,
    pub(super) rank: Option<u32>,
    pub(super) began: HostNs,
    pub(super) devices: Vec<Device>,
    pub(super) queues: Vec<Queue>,
    pub(super) rows: IndexMap<RowKey, RowParts>,
    /// The figures of each row and variant, indexed by `RowId`.
    pub(super) parts: Vec<Row>,
    further_variants: usize,
    pub(super) host_rows: IndexMap<String, HostRow>,
    pub(super) activities: Option<Activities>,
    pub(super) compiling: Compiling,
    pub(super) tallies: Tallies,
    pub(super) has_overflowed: bool,
    /// Rows may be left from an earlier period, and have nothing in this one.
    pub(super) has_handed_over: bool,
    pub(super) epoch_unix_ns: i64,
    /// The labels of the timeline.
    pub(super) labels: Vec<Label>,
    pub(super) spans: Spans,
}

#[derive(Clone, Debug)]
pub(super) struct Queue {
    pub device: DeviceId,
    pub number: u32,
    last_stamps: Option<Stamps>,
}

impl Ledger {
    /// Creates an empty ledger.
    pub fn new(settings: Settings, process: Process) -> Self {
        let Process { program, pid, rank, epoch_unix_ns, began } = process;
        let ranked = rank.map(|rank| format!("rank {rank}, ")).unwrap_or_default();
        let most_spans = settings.timeline.min(Timeline::MAX_SPANS);
        Self {
            settings: settings.timeline(most_spans),
            process_name: format!("{program} ({ranked}pid {pid})"),
            rank,
            began,
            epoch_unix_ns,
            ..Self::default()
        }
    }

    /// Adds a device, which may have the name of another.
    pub fn add_device(&mut self, name: &str) -> DeviceId {
        let label = match self.devices.iter().filter(|device| device.name == name).count() {
            0 => name.to_owned(),
            earlier => format!("{name} #{}", earlier + 1),
        };
        self.devices.push(Device { name: name.to_owned(), label, ..Device::default() });
        DeviceId(self.devices.len() as u32 - 1)
    }

    /// Tells the ledger a device's kind and size. Findings that depend on them need this call.
    pub fn describe_device(&mut self, device: DeviceId, facts: DeviceFacts) {
        self.devices[device.0 as usize].facts = facts;
    }

    /// The counts of habits, which a [`HabitWatch`](super::HabitWatch) adds to.
    pub fn tallies(&mut self) -> &mut Tallies {
        &mut self.tallies
    }

    /// Adds a queue of `device`. Each queue is a track of the timeline.
    pub fn add_queue(&mut self, device: DeviceId) -> QueueId {
        let Device { queues, removed_queues, .. } = &mut self.devices[device.0 as usize];
        if *queues >= NUMBERED_QUEUES
            && let Some(removed) = removed_queues.pop_front()
        {
            return removed;
        }
        *queues += 1;
        self.queues.push(Queue { device, number: *queues, last_stamps: None });
        QueueId(self.queues.len() as u32 - 1)
    }

    /// Notes that a queue was released. Enter all of its commands first, because its id may be
    /// given out again.
    pub fn remove_queue(&mut self, id: QueueId) {
        let queue = &mut self.queues[id.0 as usize];
        queue.last_stamps = None;
        self.devices[queue.device.0 as usize].removed_queues.push_back(id);
    }

    /// Finds or adds the row for this scope, kind and name on the device of `queue`.
    pub fn row(&mut self, queue: QueueId, scope: &str, kind: CommandKind, name: &str) -> RowId {
        self.row_on(self.queues[queue.0 as usize].device, scope, kind, name)
    }

    /// Finds or adds the row for this scope, kind and name on `device`.
    pub fn row_on(
        &mut self,
        device: DeviceId,
        scope: &str,
        kind: CommandKind,
        name: &str,
    ) -> RowId {
        let mut key = RowKey { device, scope: scope.to_owned(), kind, name: name.to_owned() };
        if self.rows.len() >= MAX_ROWS && !self.rows.contains_key(&key) {
            (key.scope, key.name, self.has_overflowed) = (String::new(), OTHER.to_owned(), true);
        }
        let entry = self.rows.entry(key);
        let index = entry.index();
        let parts = entry.or_insert_with_key(|RowKey { name, scope, .. }| {
            let label = Label { scope: scope.clone(), kind: Some(kind), ..Label::new(name) };
            let row = Row::new(index, push(&mut self.labels, label));
            RowParts { variants: IndexMap::new(), plain: RowId(push(&mut self.parts, row)) }
        });
        parts.plain
    }

    /// Finds or adds a variant of a row. If there are too many variants, this gives the row's own
    /// id.
    pub fn variant(&mut self, row: RowId, variant: &Variant) -> RowId {
        let Row { index, label, .. } = self.parts[row.0 as usize];
        let RowParts { variants, plain } = &mut self.rows[index];
        if let Some(known) = variants.get(variant) {
            return *known;
        }
        let is_further = !variants.is_empty();
        if variants.len() >= MAX_VARIANTS
            || (is_further && self.further_variants >= MAX_FURTHER_VARIANTS)
        {
            return *plain;
        }
        self.further_variants += usize::from(is_further);
        let labels = &mut self.labels;
        let label = Label { variant: Some(variant.clone()), ..labels[label as usize].clone() };
        let id = RowId(push(&mut self.parts, Row::new(index, push(labels, label))));
        variants.insert(variant.clone(), id);
        id
    }

    /// Counts `count` enqueued commands that cover `bytes` together. Each counts as unfinished
    /// until it is given to [`skipped`](Self::skipped) or [`ended`](Self::ended).
    pub fn enqueued(&mut self, row: RowId, count: u64, bytes: u64) {
        self.parts[row.0 as usize].enqueue(count, bytes);
    }

    /// Notes that sampling does not time `count` of the enqueued commands.
    pub fn skipped(&mut self, row: RowId, count: u64) {
        let skipped = &mut self.parts[row.0 as usize].skipped;
        *skipped = skipped.saturating_add(count);
    }

    /// Enters commands of one queue that have ended, and judges their timestamps.
    pub fn ended(&mut self, queue: QueueId, records: &[Record]) {
        let Queue { device: id, last_stamps: mut earlier, .. } = self.queues[queue.0 as usize];
        for (index, record) in records.iter().enumerate() {
            let later = records.get(index + 1).and_then(Record::stamps);
            let device = &mut self.devices[id.0 as usize];
            let judged = match record.outcome {
                Outcome::Complete(stamps) => {
                    device.clock.rate.add(stamps, record);
                    stamps.running([earlier, later]).and_then(|ns| {
                        Ok((stamps, ns, device.clock.place(stamps, record.bracket, record.window)?))
                    })
                }
                Outcome::Failed => Err(Untimed::Failed),
                Outcome::Refused => Err(Untimed::Refused),
            };
            earlier = record.stamps();
            let row = &mut self.parts[record.row.0 as usize];
            row.ended_size = row.ended_size.saturating_add(record.size);
            match judged {
                Err(Untimed::Failed) => row.failed += 1,
                Err(cause) => {
                    row.untimed += 1;
                    *device.untimed.entry(cause).or_default() += 1;
                }
                Ok((stamps, duration_ns, start)) => {
                    // This shift makes the signed times unsigned, and keeps their order.
                    let steady = start.steady.abs_diff(HostNs::MIN);
                    device.busy.add(steady, steady.saturating_add(duration_ns));
                    let (start_ns, label) = (start.aligned, row.label);
                    let returned = start_ns.saturating_add_unsigned(duration_ns);
                    let ran = HostCall { began: start_ns, returned };
                    self.spend(Activity::DeviceBusy, ran);
                    let (Record { size, thread, .. }, queue) = (*record, Some(queue));
                    let span = Drawn { queue, label, start_ns, duration_ns, size, thread };
                    self.spans.add(span, self.settings.timeline);
                    let waiting_ns = stamps.waiting().ok();
                    match self.may_wait_for_compiler(id, record, duration_ns) {
                        true => {
                            self.hold(Launch { record: *record, device: id, ran, waiting_ns, span })
                        }
                        false => {
                            self.parts[record.row.0 as usize].add(record, duration_ns, waiting_ns)
                        }
                    }
                    if let Chosen::AsFirst { submit } = record.chosen
                        && self.devices[id.0 as usize].facts.compiles_at_launch
                    {
                        self.note_first_launch(record, (stamps, submit), start_ns);
                    }
                }
            }
        }
        self.queues[queue.0 as usize].last_stamps = earlier;
    }

    fn may_wait_for_compiler(&self, device: DeviceId, record: &Record, ns: u64) -> bool {
        let key = || self.rows.get_index(self.parts[record.row.0 as usize].index);
        ns >= SHORTEST_COMPILATION_NS
            && self.devices[device.0 as usize].facts.compiles_at_launch
            && key().is_some_and(|(key, _)| key.kind == CommandKind::Kernel)
    }

    #[cold]
    fn hold(&mut self, launch: Launch) {
        self.compiling.hold(launch).iter().for_each(|older| self.time_launch(older));
    }

    pub(super) fn time_launch(&mut self, Launch { record, ran, waiting_ns, .. }: &Launch) {
        self.parts[record.row.0 as usize].add(record, ran.ns(), *waiting_ns);
    }

    /// Counts the time before a first launch's START as building. A device with threads of its own
    /// compiles after SUBMIT, and a device that runs the kernel inside the enqueue does so before it.
    #[cold]
    fn note_first_launch(
        &mut self,
        record: &Record,
        (stamps, submit): (Stamps, u64),
        start: HostNs,
    ) {
        let ran_in_call = record.bracket.after.is_some_and(|returned| start <= returned);
        let ready = if ran_in_call { stamps.queued } else { submit };
        if let Ok(ns @ SHORTEST_COMPILATION_NS..) = interval(ready, stamps.start) {
            let time = HostCall { began: start.saturating_sub_unsigned(ns), returned: start };
            self.spend(Activity::Building, time);
            let row = &mut self.parts[record.row.0 as usize];
            row.compiling_ns = row.compiling_ns.saturating_add(ns);
            self.compiling.add(time, Occasion::FirstLaunch);
        }
    }

    /// Adds a stretch of time to the account that [`keep_account`](Self::keep_account) began.
    pub fn spend(&mut self, activity: Activity, HostCall { began, returned }: HostCall) {
        if let Some(activities) = &mut self.activities {
            activities.add(activity, began, returned);
        }
    }
}

pub(super) fn push<T>(list: &mut Vec<T>, item: T) -> u32 {
    list.push(item);
    list.len() as u32 - 1
}
