//! A kernel that counts what each of its lines does, and the reading of its counts.

use std::collections::BTreeMap;
use std::fmt::Write;

use cl_source::rewrite::{Access, Hooked, Kernel, Program, Space, how};
use serde::{Deserialize, Serialize};

use super::local_sizes::along_three_axes;
use super::outcome::Local;
use super::pieces::Pieces;
use crate::capture::{Given, Manifest};
use crate::checks::group_attribute;

/// Memory is fetched in pieces of at least this many bytes.
const PIECE: usize = 32;

const STRIPES: usize = 4096;
const LOW_BITS: usize = 12;
const SAMPLED_GROUPS: usize = 8;
const SAMPLED_ITEMS: usize = 32;

#[derive(Debug, Serialize, Deserialize)]
pub struct Counts {
    pub lines: Vec<Line>,
    /// The bytes of buffers that the launch reads or writes at least once, and all those of its images.
    pub needed_bytes: u64,
    /// What a plain copy reads and writes in a second on this device.
    pub bandwidth: f64,
    /// The time of the launch that counted.
    pub counting_ns: Option<u64>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Line {
    /// The header that has the line, if the source itself does not.
    pub file: Option<String>,
    pub line: usize,
    pub text: String,
    /// The bytes of global and constant memory.
    pub bytes_read: u64,
    pub bytes_written: u64,
    pub local_bytes: u64,
    pub calls: BTreeMap<String, u64>,
    /// The accesses whose neighbouring work-items are far apart. These are sampled.
    pub far_apart: Vec<Gap>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Gap {
    pub expression: String,
    /// The usual distance between the addresses of two neighbours.
    pub bytes: u64,
    /// What the access fetches beyond what it asks for, if no cache helps.
    pub wasted_bytes: u64,
}

pub struct Counter<'a> {
    pub kernel: &'a Kernel,
    pub program: &'a Program,
    pub manifest: &'a Manifest,
}

impl Counter<'_> {
    /// The lengths of the kernel's three further buffers: its totals, its marks and its log.
    pub fn lengths(&self) -> [usize; 3] {
        let slots = self.slots();
        [4 * slots * STRIPES, 2 * self.pieces().count(), 2 * slots * SAMPLED_GROUPS * SAMPLED_ITEMS]
    }

    fn slots(&self) -> usize {
        self.kernel.hooked.len().max(1)
    }

    fn pieces(&self) -> Pieces<'_> {
        Pieces { manifest: self.manifest, bytes: PIECE }
    }

    /// Wide counters take twice the registers.
    pub fn source(&self, local: &Local, has_wide_counters: bool) -> String {
        let mut text = self.pieces().prelude(self.kernel, self.program, local.as_deref());
        let mut define = |name: &str, value: &dyn std::fmt::Display| {
            _ = writeln!(text, "#define __HOOK_{name} {value}")
        };
        let numbers = [
            ("PIECE", PIECE),
            ("PIECES", self.pieces().count()),
            ("STRIPES", STRIPES),
            ("LOW_BITS", LOW_BITS),
            ("SLOTS", self.slots()),
        ];
        let samples = [("SAMPLED_GROUPS", SAMPLED_GROUPS), ("SAMPLED_ITEMS", SAMPLED_ITEMS)];
        numbers.iter().chain(&samples).for_each(|(name, value)| define(name, value));
        define("READS", &how::READS);
        define("WRITES", &how::WRITES);
        define("COUNT", &if has_wide_counters { "ulong" } else { "uint" });
        for (slot, hooked) in self.kernel.hooked.iter().enumerate() {
            match hooked {
                Hooked::Memory(access, space, _) => {
                    define(&format!("SLOT_{access}_{space}"), &slot)
                }
                Hooked::Call(access, _) => define(&format!("SLOT_{access}"), &slot),
            }
        }
        // The compiler drops each counter that stays 0.
        define(
            "END",
            &String::from_iter(
                (0..2 * self.slots()).map(|counter| format!("__HOOK_ADD({counter}) ")),
            ),
        );
        define("KERNEL", &group_attribute(local.as_deref().map(along_three_axes)));
        format!("{text}{}\n{}", include_str!("counting.h"), self.kernel.source)
    }

    pub fn needed_bytes(&self, marks: &[u8]) -> u64 {
        let of_images = self.manifest.arguments.iter().filter_map(|it| match it.given {
            Given::Image { place, .. } => Some(place.bytes),
            _ => None,
        });
        (PIECE * marks.iter().filter(|it| **it != 0).count() + of_images.sum::<usize>()) as u64
    }

    /// The lines that have done anything, in their order. `source` is the name that the source has in accesses.
    pub fn lines(&self, totals: &[u32], log: &[u64], source: &str) -> Vec<Line> {
        let sum = |part: usize| {
            totals[part * STRIPES..][..STRIPES].iter().copied().map(u64::from).sum::<u64>()
        };
        let total = |counter: usize| sum(2 * counter) + (sum(2 * counter + 1) << LOW_BITS);
        let mut lines = BTreeMap::new();
        for (slot, hooked) in self.kernel.hooked.iter().enumerate() {
            let (Hooked::Memory(access, ..) | Hooked::Call(access, _)) = hooked;
            let Access { file, line, text, expression, share } = &self.program.accesses[*access];
            let used = |bytes: u64| bytes / share.of as u64 * share.used as u64;
            let [count, local_bytes] = [2 * slot, 2 * slot + 1].map(total).map(used);
            if count + local_bytes == 0 {
                continue;
            }
            let file = file.clone().filter(|it| it != source);
            let new =
                || Line { file: file.clone(), line: *line, text: text.clone(), ..Line::default() };
            let line = lines.entry((file.clone(), *line)).or_insert_with(new);
            match hooked {
                Hooked::Call(_, function) => {
                    *line.calls.entry(function.clone()).or_default() += count
                }
                Hooked::Memory(_, space, how) => {
                    let [reads, writes] =
                        [how::READS, how::WRITES].map(|it| u64::from(how & it != 0));
                    line.bytes_read += reads * count;
                    line.bytes_written += writes * count;
                    line.local_bytes += (reads + writes) * local_bytes;
                    let gap = self.gap_of(slot, log).filter(|_| *space != Space::Constant);
                    line.far_apart.extend(gap.map(|(bytes, size)| Gap {
                        expression: expression.clone(),
                        bytes,
                        wasted_bytes: (reads + writes) * count / used(size).max(1)
                            * (size.next_multiple_of(PIECE as u64) - used(size)),
                    }));
                }
            }
        }
        lines.into_values().collect()
    }

    /// The median distance between neighbours and the access's size, if they mostly share no piece of memory.
    fn gap_of(&self, slot: usize, log: &[u64]) -> Option<(u64, u64)> {
        let firsts = Vec::from_iter(
            log.chunks(2 * self.slots()).map(|item| (item[2 * slot], item[2 * slot + 1])),
        );
        let pairs = firsts.chunks(SAMPLED_ITEMS).flat_map(|group| group.windows(2));
        let pairs = pairs.filter(|pair| pair.iter().all(|(_, size)| *size > 0));
        let mut gaps = Vec::from_iter(pairs.map(|pair| (pair[0].0.abs_diff(pair[1].0), pair[0].1)));
        gaps.sort_unstable();
        let median = gaps.get(gaps.len().saturating_sub(1) / 2).copied();
        median.filter(|(gap, size)| *gap >= PIECE as u64 && *gap >= 2 * size)
    }
}
