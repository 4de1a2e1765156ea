//! The timeline's lanes, with an array for each field of their spans.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;
use serde::Serialize;

use crate::export::lanes::{self, lanes};
use crate::statistics::nanoseconds::ns;
use crate::statistics::{Account, Entry, Label};
use crate::{CommandKind, Profile, Variant};

#[derive(Serialize)]
pub(super) struct Timeline<'a> {
    /// The moment at which the page's timeline begins, on the profile's clock.
    #[serde(skip)]
    pub origin: i64,
    length: u64,
    series: Vec<Series<'a>>,
    groups: Vec<Group<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
struct Series<'a> {
    name: &'a str,
    scope: &'a str,
    kind: Option<CommandKind>,
    status: Option<&'a str>,
    row: Option<usize>,
}

#[derive(Default, Serialize)]
struct Group<'a> {
    title: String,
    lanes: Vec<Lane<'a>>,
    memory: Vec<(u64, u64)>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Lane<'a> {
    /// Only a track's first lane is named.
    name: &'a str,
    /// Whether the lane's device has commands without a time, anywhere in the run.
    is_gappy: bool,
    /// The time in which the cap has left out spans of the lane's process.
    left_out: Option<[u64; 2]>,
    starts: Vec<u64>,
    durations: Vec<u64>,
    series: Vec<usize>,
    /// Each span's index among its row's variants.
    variants: Vec<usize>,
    sizes: Vec<u64>,
}

/// A row's name, scope, kind and device. The host's rows have no kind and no device.
type RowKey<'a> = (&'a str, &'a str, Option<CommandKind>, Option<&'a str>);

struct Builder<'a> {
    profile: &'a Profile,
    origin: i64,
    /// The rows of each key. A key has several if each variant has its own row.
    rows: HashMap<RowKey<'a>, Vec<usize>>,
    /// The devices that have commands without a time.
    gappy_devices: HashSet<&'a str>,
    /// The time in which spans were left out, by the process's name.
    gaps: HashMap<String, [u64; 2]>,
    series: IndexSet<Series<'a>>,
}

impl<'a> Timeline<'a> {
    pub fn of(profile: &'a Profile) -> Self {
        let mut builder = Builder::new(profile);
        let (all, is_merged) = (lanes(profile), profile.processes.len() > 1);
        let mut by_process = HashMap::<&str, Vec<_>>::new();
        let mut names = IndexSet::<&str>::from_iter(profile.processes.iter().map(|it| &*it.name));
        let owner = |lane: &lanes::Lane<'a>| (&lane.track.process, &lane.track.device);
        for lanes in all.chunk_by(|one, next| owner(one) == owner(next)) {
            let track = lanes[0].track;
            let lanes = lanes.iter().map(|it| builder.lane(it)).collect();
            let group = Group { title: track.group(is_merged), lanes, memory: Vec::new() };
            by_process.entry(&track.process).or_default().push(group);
            names.insert(&track.process);
        }
        let processes =
            HashMap::<_, _>::from_iter(profile.processes.iter().map(|it| (&*it.name, it)));
        let mut groups = Vec::new();
        for name in names {
            let (mut own, process) =
                (by_process.remove(name).unwrap_or_default(), processes.get(name));
            if is_merged && own.is_empty() {
                let what =
                    if process.is_some_and(|it| it.count > 0) { "spans" } else { "commands" };
                own.push(Group { title: format!("{name}: no {what}"), ..Group::default() });
            }
            if let Some((last, account)) =
                own.last_mut().zip(process.and_then(|it| it.account.as_ref()))
            {
                last.memory = builder.memory(account);
            }
            groups.extend(own);
        }
        let ends = profile.timeline.entries.iter().map(|entry| builder.end_of(entry));
        let lives =
            profile.accounts().map(|(_, it)| builder.start_of(it).saturating_add(ns(it.wall)));
        let length = ends.chain(lives).max().unwrap_or(0);
        Self { origin: builder.origin, length, series: Vec::from_iter(builder.series), groups }
    }
}

fn has_size(variant: &Variant, size: u64) -> bool {
    variant.items() == Some(size) || variant.bytes_up_to == Some(Variant::size_class(size))
}

/// When a process began, on the clock of the profile's timeline.
fn began(account: &Account, profile: &Profile) -> i64 {
    account.start_unix_ns.saturating_sub(profile.timeline.epoch_unix_ns)
}

impl<'a> Builder<'a> {
    fn new(profile: &'a Profile) -> Self {
        let Profile { commands, host, timeline, .. } = profile;
        let keys =
            commands.iter().map(|it| (&*it.name, &*it.scope, Some(it.kind), Some(&*it.device)));
        let keys = keys.chain(host.iter().map(|it| (&*it.name, "", None, None)));
        let mut rows = HashMap::<_, Vec<_>>::new();
        for (index, key) in keys.enumerate() {
            rows.entry(key).or_default().push(index);
        }
        let gappy = commands.iter().filter(|row| row.skipped > 0 || row.untimed() > 0);
        let gappy_devices = gappy.map(|row| &*row.device).collect();
        let starts = profile.accounts().map(|(_, account)| began(account, profile));
        let origin = starts.chain(timeline.entries.iter().map(|it| it.start_ns)).min().unwrap_or(0);
        let on_page = |unix_ns: i64| {
            unix_ns.saturating_sub(timeline.epoch_unix_ns).max(origin).abs_diff(origin)
        };
        let gaps = timeline.all_gaps().into_iter().map(|gap| {
            (gap.process, [on_page(gap.from_unix_ns), gap.until_unix_ns.map_or(u64::MAX, on_page)])
        });
        let gaps = gaps.collect();
        Self { profile, origin, rows, gappy_devices, gaps, series: IndexSet::new() }
    }

    fn start_of(&self, account: &Account) -> u64 {
        began(account, self.profile).abs_diff(self.origin)
    }

    fn end_of(&self, entry: &Entry) -> u64 {
        entry.start_ns.abs_diff(self.origin).saturating_add(entry.duration_ns)
    }

    fn lane(&mut self, lanes::Lane { track, depth, entries }: &lanes::Lane<'a>) -> Lane<'a> {
        let device = track.device.as_deref();
        let is_gappy = device.is_some_and(|device| self.gappy_devices.contains(device));
        let mut last = None;
        let place = |entry: &&Entry| match last {
            Some((key, place)) if key == (entry.label, entry.size) => place,
            _ => last.insert(((entry.label, entry.size), self.place_of(entry, device))).1,
        };
        let (series, variants) = entries.iter().map(place).unzip();
        Lane {
            name: if *depth == 0 { &track.name } else { "" },
            is_gappy,
            left_out: self.gaps.get(&track.process).copied(),
            series,
            variants,
            starts: entries.iter().map(|entry| entry.start_ns.abs_diff(self.origin)).collect(),
            durations: entries.iter().map(|entry| entry.duration_ns).collect(),
            sizes: entries.iter().map(|entry| entry.size).collect(),
        }
    }

    /// The index of a span's series, and of its variant in its row.
    fn place_of(&mut self, entry: &Entry, device: Option<&'a str>) -> (usize, usize) {
        let Label { name, scope, kind, variant, status } =
            &self.profile.timeline.labels[entry.label as usize];
        let rows = self.rows.get(&(name, scope, *kind, device)).map_or(&[][..], Vec::as_slice);
        let find = |is_it: &dyn Fn(&Variant) -> bool| {
            rows.iter().find_map(|row| {
                let variants = &self.profile.commands.get(*row)?.variants;
                Some((*row, variants.iter().position(|it| is_it(&it.variant))?))
            })
        };
        let found = match variant {
            Some(variant) => find(&|it| it == variant),
            // The spans of a file from an earlier release have only their sizes to go by.
            None => find(&|it| has_size(it, entry.size)),
        };
        let found = found.or_else(|| find(&|it| *it == Variant::default()));
        let (row, status) = (found.map(|it| it.0).or(rows.last().copied()), status.as_deref());
        let series = self.series.insert_full(Series { name, scope, kind: *kind, status, row }).0;
        (series, found.map_or(0, |it| it.1))
    }

    /// The process's memory over time, ending with a zero at the process's end.
    fn memory(&self, account: &Account) -> Vec<(u64, u64)> {
        let steps = account.memory.iter().copied().chain([(ns(account.wall), 0)]);
        let steps = steps.map(|(at, bytes)| (self.start_of(account).saturating_add(at), bytes));
        if account.peak_bytes > 0 { steps.collect() } else { Vec::new() }
    }
}
