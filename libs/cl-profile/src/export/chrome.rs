//! Chrome's trace format, which Perfetto opens. Devices are its processes, and queues its threads.

use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::lanes::{Lane, lanes};
use crate::json::write_json;
use crate::{CommandKind, Profile};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Trace<'a> {
    trace_events: Events<'a>,
    display_time_unit: &'static str,
    other_data: Value,
}

/// Serialises as it goes, so that the events are never all in memory.
struct Events<'a>(&'a Profile);

#[derive(Serialize)]
#[serde(tag = "ph")]
enum Event<'a> {
    #[serde(rename = "M")]
    Name { name: &'static str, pid: usize, tid: usize, args: Value },
    /// Times are in microseconds.
    #[serde(rename = "X")]
    Span {
        name: &'a str,
        cat: &'static str,
        pid: usize,
        tid: usize,
        ts: f64,
        dur: f64,
        args: Details<'a>,
    },
}

#[derive(Serialize)]
struct Details<'a> {
    #[serde(skip_serializing_if = "str::is_empty")]
    scope: &'a str,
    thread: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    work_items: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<&'a str>,
}

pub(super) fn write(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    let other_data =
        json!({ "warnings": profile.remarks(), "left_out": profile.timeline.left_out });
    write_json(out, &Trace { trace_events: Events(profile), display_time_unit: "ns", other_data })
}

impl Serialize for Events<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (timeline, is_merged) = (&self.0.timeline, self.0.processes.len() > 1);
        let (lanes, origin) = (lanes(self.0), timeline.origin_ns());
        let (mut names, mut places) = (Vec::new(), Vec::new());
        let mut name = |name, pid, tid, text: &str| {
            names.push(Event::Name { name, pid, tid, args: json!({ "name": text }) })
        };
        let (mut pid, mut tid, mut last_group) = (0, 0, None);
        for Lane { track, depth, .. } in &lanes {
            let group = track.group(is_merged);
            if last_group.as_ref() != Some(&group) {
                pid += 1;
                name("process_name", pid, 0, &group);
                last_group = Some(group);
            }
            // Scopes nest, and the viewer shows that on one thread. Overlapping commands do not.
            if *depth == 0 || track.device.is_some() {
                tid += 1;
                name("thread_name", pid, tid, &track.name);
            }
            places.push((pid, tid));
        }

        let spans = lanes.iter().zip(places).flat_map(|(lane, (pid, tid))| {
            lane.entries.iter().map(move |entry| {
                let label = &timeline.labels[entry.label as usize];
                let size = Some(entry.size).filter(|size| *size > 0);
                let is_kernel = label.kind == Some(CommandKind::Kernel);
                let (work_items, bytes) = if is_kernel { (size, None) } else { (None, size) };
                Event::Span {
                    name: &label.name,
                    cat: label.kind.map_or("host", CommandKind::name),
                    pid,
                    tid,
                    ts: entry.start_ns.abs_diff(origin) as f64 / 1e3,
                    dur: entry.duration_ns as f64 / 1e3,
                    args: Details {
                        scope: &label.scope,
                        thread: entry.thread,
                        work_items,
                        bytes,
                        status: label.status.as_deref(),
                    },
                }
            })
        });
        serializer.collect_seq(names.into_iter().chain(spans))
    }
}
