//! Tells the tool which arguments of a kernel have been set, so that it can name one that is missing.

use std::cell::Cell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use clprobe_layer::protocol::records::ArgumentSet;

use crate::stream::Writer;

/// Counts up with each new kernel, which may have the address of an earlier one.
static EDITION: AtomicU64 = AtomicU64::new(0);

/// What one thread has told of its latest kernels, so that a loop does not tell it again.
#[derive(Default)]
pub struct SetArguments([Cell<Told>; 31]);

#[derive(Clone, Copy, Default)]
struct Told {
    kernel: u64,
    edition: u64,
    /// A bit for each of the first 64 arguments.
    arguments: u64,
}

pub fn note_new_kernel() {
    EDITION.fetch_add(1, Relaxed);
}

impl SetArguments {
    #[inline]
    pub fn note(&self, kernel: u64, index: u64, writer: &Writer) {
        let (place, edition) =
            (&self.0[(kernel / 16) as usize % self.0.len()], EDITION.load(Relaxed));
        let (told, bit) = (place.get(), 1u64.checked_shl(index as u32).unwrap_or(0));
        let arguments =
            if (told.kernel, told.edition) == (kernel, edition) { told.arguments } else { 0 };
        if arguments & bit == 0 {
            place.set(Told { kernel, edition, arguments: arguments | bit });
            writer.write(ArgumentSet { kernel, index });
        }
    }
}
