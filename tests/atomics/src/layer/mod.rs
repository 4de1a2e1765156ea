//! Records on their way from the layer's threads to the tool.

pub mod protocol;
#[path = "../../../../clprobe/src/tracer/reader.rs"]
mod reader;
#[path = "../../../../clprobe/layer/library/stream.rs"]
mod stream;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::thread;

use self::protocol::Segment;
use self::protocol::records::{Record, Retained};
use self::reader::Reader;
use self::stream::Writer;
use crate::in_every_order;

/// No time passes, so a writer never gives up.
pub mod system {
    pub fn poll(_patience: i64, mut is_over: impl FnMut() -> bool) {
        while !is_over() {
            std::thread::yield_now();
        }
    }
}

fn new_segment() -> &'static Segment {
    Box::leak(Box::default())
}

/// Adds each new record's thread and number.
fn read(reader: &mut Reader, segment: &Segment, seen: &mut Vec<(u32, u64)>) {
    reader.read(segment, |author, record, _| match record {
        Record::Retained(Retained { object }) => seen.push((author.thread, object)),
        _ => panic!("no such record was written"),
    });
}

#[test]
fn a_chunk_that_changes_hands_loses_and_repeats_no_record() {
    in_every_order(|| {
        let (segment, mut reader, mut seen) = (new_segment(), Reader::new(), Vec::new());
        Writer::new(segment, 7, 0).write(Retained { object: 1 });
        let second = thread::spawn(|| {
            let writer = Writer::new(segment, 8, 0);
            writer.write(Retained { object: 2 });
            writer.write(Retained { object: 3 });
        });
        (0..2).for_each(|_| read(&mut reader, segment, &mut seen));
        second.join().unwrap();
        read(&mut reader, segment, &mut seen);
        assert_eq!(seen, [(7, 1), (8, 2), (8, 3)]);
    });
}

#[test]
fn no_record_is_read_before_its_cause_on_another_thread() {
    in_every_order(|| {
        let (segment, mut reader, mut seen) = (new_segment(), Reader::new(), Vec::new());
        let is_made = Arc::new(AtomicBool::new(false));
        let signal = Arc::clone(&is_made);
        let cause = thread::spawn(move || {
            let writer = Writer::new(segment, 1, 0);
            writer.write(Retained { object: 1 });
            signal.store(true, Release);
        });
        let effect = thread::spawn(move || {
            is_made.load(Acquire).then(|| Writer::new(segment, 2, 0).write(Retained { object: 2 }))
        });
        read(&mut reader, segment, &mut seen);
        cause.join().unwrap();
        let count = 1 + effect.join().unwrap().iter().count();
        read(&mut reader, segment, &mut seen);
        assert_eq!(seen, [(1, 1), (2, 2)][..count]);
    });
}
