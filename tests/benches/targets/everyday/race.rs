//! Checks that each binding's way to do a job gives the same bytes, and then times them all.

use std::cell::RefCell;
use std::hint::black_box;

use super::bindings::{Binding, Bindings};
use crate::table::{Contender, compare, time};

/// The most that our time should be, as a multiple of any peer's.
pub const TARGET: f64 = 1.1;

pub const PIXEL_BYTES: usize = 4;

/// The last bytes of some memory.
pub type Tail = [u8; PIXEL_BYTES];

#[derive(Clone, Copy)]
pub struct Size {
    name: &'static str,
    /// In pixels.
    pub width: usize,
    pub height: usize,
    rounds: usize,
    operations: u32,
}

pub const SMALL: Size = Size { name: "4 KiB", width: 32, height: 32, rounds: 41, operations: 40 };
pub const LARGE: Size =
    Size { name: "32 MiB", width: 4096, height: 2048, rounds: 13, operations: 1 };

impl Size {
    pub fn bytes(self) -> usize {
        self.width * self.height * PIXEL_BYTES
    }

    /// For a job whose time does not grow with the size. One operation would be too short to time.
    pub fn in_long_batches(self) -> Self {
        Self { rounds: SMALL.rounds, operations: SMALL.operations, ..self }
    }
}

/// Moves all of the host's bytes. It gets the `Vec` itself, so that a transfer can own that.
type Move<'a> = Box<dyn Fn(&mut Vec<u8>) + 'a>;

/// One binding's way to write the host's bytes to a device, and to read them back.
pub struct RoundTrip<'a> {
    binding: Binding,
    write: Move<'a>,
    read: Move<'a>,
}

impl<'a> RoundTrip<'a> {
    pub fn new(
        binding: Binding,
        write: impl Fn(&mut Vec<u8>) + 'a,
        read: impl Fn(&mut Vec<u8>) + 'a,
    ) -> Self {
        Self { binding, write: Box::new(write), read: Box::new(read) }
    }
}

/// One binding's way to make an object with the host's bytes, read its tail, and drop it.
pub type Life<'a> = (Binding, &'a dyn Fn(&[u8]) -> Tail);

pub struct Race<'a> {
    pub bindings: &'a Bindings,
    pub size: Size,
    /// What every job moves. Its period is a prime, so that a wrong pitch or offset shows.
    pub pattern: Vec<u8>,
    /// The Rust bindings share it, because a copy's speed depends on the host's address.
    host: RefCell<Vec<u8>>,
}

impl<'a> Race<'a> {
    pub fn new(bindings: &'a Bindings, size: Size) -> Self {
        let mut pattern = Vec::from_iter(1..=251).repeat(size.bytes().div_ceil(251));
        pattern.truncate(size.bytes());
        Self { bindings, size, host: RefCell::new(pattern.clone()), pattern }
    }

    /// Prints the rows of the write and of the read. `job` is the pair's name in the Python script.
    pub fn round_trips(&self, job: &str, [written, read]: [&str; 2], ways: &[RoundTrip<'_>]) {
        for way in ways {
            let host = &mut *self.host.borrow_mut();
            (way.write)(host);
            host.fill(0);
            (way.read)(host);
            assert!(*host == self.pattern, "{} lost bytes in {job}", way.binding.name());
        }
        let writes = ways.iter().map(|way| self.contender(way.binding, &way.write));
        self.compare(written, &format!("{job}.write"), writes.collect());
        let reads = ways.iter().map(|way| self.contender(way.binding, &way.read));
        self.compare(read, &format!("{job}.read"), reads.collect());
    }

    pub fn lives(&self, job: &str, work: &str, ways: &[Life<'_>]) {
        let contenders = ways.iter().map(|&(binding, live)| {
            let tail = live(&self.pattern);
            assert!(self.pattern.ends_with(&tail), "{} lost bytes in {job}", binding.name());
            self.contender(binding, move |host| _ = black_box(live(host)))
        });
        self.compare(work, job, contenders.collect());
    }

    /// A batch ends with a wait, so that no contender leaves an unmap to the next one's time.
    fn contender<'b>(
        &'b self,
        binding: Binding,
        operation: impl Fn(&mut Vec<u8>) + 'b,
    ) -> Contender<'b> {
        let batch = move || {
            let host = &mut *self.host.borrow_mut();
            time(|| {
                (0..self.size.operations).for_each(|_| operation(host));
                self.bindings.finish(binding);
            })
        };
        Contender(binding.name(), Box::new(batch))
    }

    fn compare<'b>(&'b self, work: &str, job: &str, mut contenders: Vec<Contender<'b>>) {
        let Size { name, width, height, rounds, operations } = self.size;
        if let Some(python) = &self.bindings.python {
            python.prepare(job, [width, height]);
            contenders.push(Contender("pyopencl", Box::new(move || python.batch(operations))));
        }
        let targets = Vec::from_iter(contenders.iter().map(|it| (it.0, TARGET)));
        compare(&format!("{name} {work}"), (rounds, operations), &targets, &mut contenders);
    }
}
