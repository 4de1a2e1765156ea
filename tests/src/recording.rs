//! A real driver's replies, played back.

use std::cell::RefCell;
use std::collections::BTreeMap;

use cl_runtime::{InfoSource, Status, info};

/// NVIDIA's driver 580 on an H200.
pub const NVIDIA: &str = include_str!("../data/nvidia-h200-580.tsv");
/// Mesa 22.3's Clover, an OpenCL 1.1 driver.
pub const CLOVER: &str = include_str!("../data/mesa-clover-22.3.tsv");

/// Answers as the specification says a driver should, and notes what it was asked.
#[derive(Clone, Debug, Default)]
pub struct Recording {
    /// The reply to each id. Any other id gives `CL_INVALID_VALUE`.
    pub replies: BTreeMap<u32, Result<Vec<u8>, Status>>,
    asked: RefCell<Vec<u32>>,
}

impl Recording {
    /// Reads one of the files in `data/`.
    pub fn parse(table: &str) -> Self {
        let reply = |line: &str| {
            let [_, _, id, status, hex] = line.split('\t').collect::<Vec<_>>()[..] else {
                panic!("not five columns: {line}");
            };
            let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
            let reply = match status.parse().unwrap() {
                0 => Ok((0..hex.len()).step_by(2).map(byte).collect()),
                code => Err(Status::new(code)),
            };
            (u32::from_str_radix(&id[2..], 16).unwrap(), reply)
        };
        Self { replies: table.lines().skip(1).map(reply).collect(), ..Self::default() }
    }

    /// Replaces one reply.
    pub fn with(mut self, key: &str, reply: impl AsRef<[u8]>) -> Self {
        self.replies.insert(id(key), Ok(reply.as_ref().to_vec()));
        self
    }

    /// Makes one query fail.
    pub fn refusing(mut self, key: &str, status: Status) -> Self {
        self.replies.insert(id(key), Err(status));
        self
    }

    /// How many calls have named this query.
    pub fn times_asked(&self, key: &str) -> usize {
        self.asked.borrow().iter().filter(|asked| **asked == id(key)).count()
    }
}

fn id(key: &str) -> u32 {
    info::find(key).unwrap_or_else(|| panic!("{key} is not a query")).id
}

/// A reply that lists one extension with its revision.
pub fn revisions(extension: &str, [major, minor, patch]: [u32; 3]) -> Vec<u8> {
    let mut reply =
        [&(major << 22 | minor << 12 | patch).to_ne_bytes(), extension.as_bytes()].concat();
    reply.resize(68, 0);
    reply
}

/// Gives `value` as a correct driver would.
pub fn answer(value: &[u8], out: &mut [u8]) -> Result<usize, Status> {
    if !out.is_empty() {
        out.get_mut(..value.len()).ok_or(Status::INVALID_VALUE)?.copy_from_slice(value);
    }
    Ok(value.len())
}

impl<K> InfoSource<K> for Recording {
    fn read_info(&self, id: u32, out: &mut [u8]) -> Result<usize, Status> {
        self.asked.borrow_mut().push(id);
        answer(&self.replies.get(&id).ok_or(Status::INVALID_VALUE)?.clone()?, out)
    }
}
