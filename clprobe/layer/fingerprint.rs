//! What tells one build of a kernel from another. The hash is the profiler's, so that the two agree.

use crate::driver::{self, Handle, Table};
use crate::shared::OPTIONS_LEN;

#[derive(Clone, Default)]
pub struct Fingerprint {
    /// FNV-1a of the code, a zero and the options.
    pub hash: u64,
    /// Their start.
    pub options: Vec<u8>,
}

impl Fingerprint {
    fn new(code: &[u8], options: &[u8]) -> Self {
        let bytes = code.iter().chain(&[0]).chain(options);
        let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
        let options = options.iter().take(OPTIONS_LEN).copied().collect();
        Self { hash: bytes.fold(0xcbf2_9ce4_8422_2325, step), options }
    }

    /// A program from a binary has no code.
    ///
    /// # Safety
    /// The program is one of `driver`'s.
    pub unsafe fn of_built(driver: &Table, program: Handle, options: &[u8]) -> Self {
        // SAFETY: the caller vouches for the program.
        let ask = |query| unsafe { driver.bytes(program, query) };
        let mut source = ask(driver::PROGRAM_SOURCE).unwrap_or_default();
        source.truncate(source.iter().position(|byte| *byte == 0).unwrap_or(source.len()));
        let code =
            if source.is_empty() { ask(driver::PROGRAM_IL).unwrap_or_default() } else { source };
        Self::new(&code, options)
    }

    pub fn of_linked<'a>(parts: impl Iterator<Item = &'a Self>, options: &[u8]) -> Self {
        Self::new(&Vec::from_iter(parts.flat_map(|part| part.hash.to_le_bytes())), options)
    }
}
