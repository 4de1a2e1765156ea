//! Finds the processes' segments, and shows each that the tool still reads. A process that sees no
//! progress drops records, and a pass over all of them can take many seconds.

use std::rc::{Rc, Weak};
use std::sync::atomic::Ordering::Relaxed;

use clprobe_layer::protocol::HostNs;

use super::clock;
use super::layer_folder::LayerFolder;
use super::segment::Segment;

const BETWEEN_SIGNS_NS: HostNs = 100_000_000;

pub struct Segments<'a> {
    folder: &'a LayerFolder,
    /// The segments that have not been handed out.
    new: Vec<Rc<Segment>>,
    all: Vec<Weak<Segment>>,
    next_sign: HostNs,
}

impl<'a> Segments<'a> {
    pub fn new(folder: &'a LayerFolder) -> Self {
        Self { folder, new: Vec::new(), all: Vec::new(), next_sign: clock::now() }
    }

    /// Begins a pass, and gives the segments that are new. A forked child comes after its parent,
    /// whose builds it uses.
    pub fn take_new(&mut self) -> Vec<Rc<Segment>> {
        // A short pass gives no sign of progress, or a thread for which no chunk can be freed would
        // wait for ever.
        self.next_sign = clock::now() + BETWEEN_SIGNS_NS;
        self.search();
        self.new.sort_by_key(|segment| segment.first_call_at.load(Relaxed));
        std::mem::take(&mut self.new)
    }

    /// Shows every process that the tool still reads. This does nothing if the last sign was
    /// recent.
    pub fn show_progress(&mut self) {
        if clock::now() < self.next_sign {
            return;
        }
        self.search();
        for segment in self.all.iter().filter_map(Weak::upgrade) {
            segment.progress.fetch_add(1, Relaxed);
        }
        self.next_sign = clock::now() + BETWEEN_SIGNS_NS;
    }

    fn search(&mut self) {
        self.all.retain(|segment| segment.strong_count() > 0);
        let found = self.folder.segment_files().filter_map(|file| Segment::take(&file));
        for segment in found.map(Rc::new) {
            self.all.push(Rc::downgrade(&segment));
            self.new.push(segment);
        }
    }
}
