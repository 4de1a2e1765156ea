//! A worker's output other than its messages: whatever drivers, kernels and tools print.

use std::io::{BufRead, BufReader, Read};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::protocol::QUIET;
use crate::output;

const LAST_WORDS_CHARACTERS: usize = 300;

/// A longer line is split into pieces of this many bytes.
const LONGEST_LINE: u64 = 4096;

/// A kernel may print a line for each work-item.
const MOST_LINES_SHOWN: usize = 10_000;

pub struct Noise {
    is_shown: bool,
    lines_shown: AtomicUsize,
    last_words: Mutex<String>,
}

impl Noise {
    pub fn new(is_shown: bool) -> Self {
        Self { is_shown, lines_shown: AtomicUsize::new(0), last_words: Mutex::default() }
    }

    pub fn listen(&self, pipe: impl Read) {
        let (mut pipe, mut bytes, mut is_quiet) = (BufReader::new(pipe), Vec::new(), false);
        while let Ok(1..) = pipe.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut bytes) {
            let line = String::from_utf8_lossy(&bytes);
            match QUIET.iter().position(|mark| line.trim_end().ends_with(mark)) {
                Some(mark) => is_quiet = mark == 0,
                None => self.hear(&line, is_quiet),
            }
            bytes.clear();
        }
    }

    fn hear(&self, line: &str, is_quiet: bool) {
        if !is_quiet {
            self.show(line);
        }
        if let (false, Ok(mut last)) = (line.trim().is_empty(), self.last_words.lock()) {
            *last = line.trim().chars().take(LAST_WORDS_CHARACTERS).collect();
        }
    }

    pub fn show(&self, line: &str) {
        match self.is_shown.then(|| self.lines_shown.fetch_add(1, Ordering::Relaxed)) {
            Some(..MOST_LINES_SHOWN) => output::pass_on(line),
            Some(MOST_LINES_SHOWN) => output::note("the rest of the kernel's output is left out"),
            _ => {}
        }
    }

    /// The last line on stderr.
    pub fn last_words(&self) -> String {
        self.last_words.lock().map(|words| words.clone()).unwrap_or_default()
    }
}
