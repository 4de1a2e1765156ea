//! Keeps track of every process that has loaded the layer.

use std::ops::Range;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::Sender;
use std::time::Duration;

use cl_profile::Timeline;
use clprobe_layer::protocol::HostNs;

use super::clock;
use super::layer_folder::LayerFolder;
use super::process::{Common, Process};
use super::program::Ending;
use super::reader::Reader;
use super::request::Request;
use super::segment::Segment;
use super::segments::Segments;
use super::summaries::News;

pub struct Processes<'a> {
    segments: Segments<'a>,
    request: &'a Request,
    window: Range<HostNs>,
    program: u32,
    epoch_unix_ns: i64,
    count: usize,
    running: Vec<(Process, Reader)>,
    ended: Sender<News>,
}

impl<'a> Processes<'a> {
    /// `window` is the time to trace, and must not begin before the program does.
    pub fn new(
        folder: &'a LayerFolder,
        request: &'a Request,
        window: Range<HostNs>,
        program: u32,
        ended: Sender<News>,
    ) -> Self {
        let epoch_unix_ns = clock::monotonic_epoch_unix_ns();
        let (segments, count, running) = (Segments::new(folder), 0, Vec::new());
        Self { segments, request, window, program, epoch_unix_ns, count, running, ended }
    }

    /// Reads every process's new records, and hands on the processes that have ended. `trace_end` tells
    /// how and when the program has ended, once it has.
    pub fn read(&mut self, trace_end: Option<(Ending, HostNs)>, common: &mut Common) {
        self.segments.take_new().into_iter().for_each(|segment| self.add(segment));
        // Many processes share what one merged file could hold, so that our memory stays small.
        let most_spans =
            self.request.settings.timeline.min(Timeline::MAX_SPANS / self.count.max(1));
        let mut ended = Vec::new();
        for (mut process, mut reader) in std::mem::take(&mut self.running) {
            // The clock is read after the check, since an earlier reading could precede the
            // process's last calls.
            // The program itself stays until its parent, the tool, knows how it has ended.
            let is_program = process.pid() == self.program && !process.is_replaced;
            let may_close = !is_program || trace_end.is_some();
            process.end_by(trace_end.filter(|_| is_program).map(|(ending, _)| ending));
            let end = (may_close && process.has_ended())
                .then(|| trace_end.map_or_else(clock::now, |(_, at)| at));
            process.read(&mut reader, most_spans, common, || self.segments.show_progress());
            match end {
                Some(end) => ended.push((process, end)),
                None => self.running.push((process, reader)),
            }
            self.segments.show_progress();
        }
        for (process, end) in ended {
            let _ = self.ended.send(News::Ended(process.close(end, common).into()));
            self.segments.show_progress();
        }
    }

    fn add(&mut self, segment: Rc<Segment>) {
        let pid = segment.pid.load(Relaxed);
        let earlier = self.running.iter_mut().filter(|(it, _)| it.pid() == pid);
        let is_successor = earlier.map(|(it, _)| it.is_replaced = true).count() > 0;
        let first_call = segment.first_call_at.load(Relaxed);
        let began = match pid == self.program {
            _ if is_successor => first_call,
            true => self.window.start,
            false => segment.started_at.load(Relaxed).min(first_call),
        };
        let span = began.max(self.window.start)..self.window.end;
        let process = Process::new(segment, &self.request.settings, self.epoch_unix_ns, span);
        self.running.push((process, Reader::new()));
        self.count += 1;
    }

    /// Hands on a copy of what is known of the running processes.
    pub fn send_interim(&self, now: HostNs, wall: Duration, common: &Common) {
        let running = self.running.iter().map(|(process, _)| process.so_far(now, common)).collect();
        let _ = self.ended.send(News::Wanted { running, wall });
    }

    pub fn close(self, now: HostNs, common: &mut Common) {
        for (process, _) in self.running {
            let _ = self.ended.send(News::Ended(process.close(now, common).into()));
        }
    }
}
