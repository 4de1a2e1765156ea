//! The host's side of a staged transfer, and copying it to and from pinned memory.

use std::ptr;

use super::copiers::{THREADS, share_out};
use crate::ffi::Raw;
use crate::object::action::{Area, Direction, Form, HostArea};

pub(super) const PAGE: usize = 4096;

/// Rows of the host's memory. Laid end to end, they are the transfer's bytes.
#[derive(Clone, Copy, Debug)]
pub(in crate::object) struct HostRows {
    host: HostArea,
    /// The bytes in a row, the rows in a slice, and the slices.
    size: [usize; 3],
}

impl HostRows {
    pub fn new(host: HostArea, size @ [row, rows, slices]: [usize; 3]) -> Self {
        let [row_pitch, slice_pitch] = host.pitches;
        let has_gaps = rows > 1 && row_pitch != row || slices > 1 && slice_pitch != row * rows;
        if has_gaps { Self { host, size } } else { Self::run(host.start, row * rows * slices) }
    }

    /// Bytes without a gap.
    pub fn run(start: Raw, bytes: usize) -> Self {
        Self { host: HostArea::at(start), size: [bytes, 1, 1] }
    }

    pub fn bytes(&self) -> usize {
        self.size.iter().product()
    }

    pub(super) fn address(&self) -> usize {
        self.host.start.0.addr()
    }

    /// The bytes, unless they have gaps.
    pub(super) fn as_run(&self) -> Option<*mut [u8]> {
        let [row, rows, slices] = self.size;
        (rows * slices == 1).then(|| ptr::slice_from_raw_parts_mut(self.host.start.0.cast(), row))
    }

    /// The two sides of the one command that moves these rows to or from the start of `memory`.
    pub(super) fn in_one_command(&self, memory: Area) -> (Area, HostArea) {
        let [row, rows, _] = self.size;
        let rect = Area { form: Form::Rect([row, row * rows]), size: self.size, ..memory };
        (if self.as_run().is_some() { memory } else { rect }, self.host)
    }

    /// For a read into bytes without a gap: has the copying threads cause the faults of any new huge pages,
    /// each its own. Left to the copy, several threads would meet in each page and all clear it.
    ///
    /// # Safety
    /// The rows are writable, and nothing else uses them.
    pub(super) unsafe fn touch_pages(&self) {
        const HUGE_PAGE: usize = 2 << 20;

        let (start, bytes) = (self.host.start, self.as_run().map_or(0, |run| run.len()));
        let head = start.0.addr().wrapping_neg() % HUGE_PAGE;
        let pages = bytes.saturating_sub(head) / HUGE_PAGE;
        // SAFETY: the byte is inside the rows, and the read is going to replace it.
        share_out(pages, move |page| unsafe {
            { start }.0.cast::<u8>().add(head + page * HUGE_PAGE).write_volatile(0)
        });
    }

    /// Copies `bytes` of the transfer's bytes, from `offset` on, to or from `pinned`.
    ///
    /// # Safety
    /// The bytes to copy are inside the rows, and `pinned` has as many. The source is readable, and nothing
    /// else uses the target.
    pub(super) unsafe fn copy_on_threads(
        self,
        direction: Direction,
        offset: usize,
        pinned: Raw,
        bytes: usize,
    ) {
        // With several parts for each thread, a thread that comes late holds up nobody.
        let part_size = (bytes / (4 * *THREADS)).clamp(4 * PAGE, 64 * PAGE).next_multiple_of(PAGE);
        share_out(bytes.div_ceil(part_size), move |part| {
            let (pinned, start) = ({ pinned }.0.cast::<u8>(), part * part_size);
            // SAFETY: the part is inside the caller's bytes, and no other thread has this part.
            unsafe {
                self.copy(
                    direction,
                    offset + start,
                    pinned.add(start),
                    part_size.min(bytes - start),
                )
            }
        });
    }

    unsafe fn copy(&self, direction: Direction, offset: usize, pinned: *mut u8, bytes: usize) {
        let ([row, rows, _], [row_pitch, slice_pitch]) = (self.size, self.host.pitches);
        let mut done = 0;
        while done < bytes {
            let (line, x) = ((offset + done) / row, (offset + done) % row);
            let place = line / rows * slice_pitch + line % rows * row_pitch + x;
            let count = (row - x).min(bytes - done);
            // SAFETY: as the caller promises.
            unsafe {
                let (host, pinned) = (self.host.start.0.cast::<u8>().add(place), pinned.add(done));
                match direction {
                    Direction::Write => copy_past_cache(host, pinned, count),
                    Direction::Read => copy_past_cache(pinned, host, count),
                }
            }
            done += count;
        }
    }
}

/// As `ptr::copy_nonoverlapping`, with stores that go straight to memory. A device reads bytes that lie in a
/// core's cache at half the speed, and an ordinary store first fetches the line that it replaces.
#[cfg(target_arch = "x86_64")]
unsafe fn copy_past_cache(from: *const u8, into: *mut u8, bytes: usize) {
    const LINE: usize = 64;
    /// The fence after a shorter copy would cost more than the copy gains.
    const SHORTEST: usize = 2048;

    if bytes < SHORTEST {
        // SAFETY: as the caller promises.
        return unsafe { ptr::copy_nonoverlapping(from, into, bytes) };
    }
    let head = into.addr().wrapping_neg() % LINE;
    let end = bytes - (bytes - head) % LINE;
    // SAFETY: the three copies cover the caller's bytes once. The loop's stores are aligned, and it ends with
    // the fence that they need. It is assembly because the intrinsics take twenty times as long in a debug build.
    unsafe {
        ptr::copy_nonoverlapping(from, into, head);
        std::arch::asm!(
            "2:",
            "movdqu {a}, [{from} + {at}]",
            "movdqu {b}, [{from} + {at} + 16]",
            "movdqu {c}, [{from} + {at} + 32]",
            "movdqu {d}, [{from} + {at} + 48]",
            "movntdq [{into} + {at}], {a}",
            "movntdq [{into} + {at} + 16], {b}",
            "movntdq [{into} + {at} + 32], {c}",
            "movntdq [{into} + {at} + 48], {d}",
            "add {at}, 64",
            "cmp {at}, {end}",
            "jb 2b",
            "sfence",
            from = in(reg) from, into = in(reg) into, end = in(reg) end, at = inout(reg) head => _,
            a = out(xmm_reg) _, b = out(xmm_reg) _, c = out(xmm_reg) _, d = out(xmm_reg) _,
            options(nostack),
        );
        ptr::copy_nonoverlapping(from.add(end), into.add(end), bytes - end);
    }
}

#[cfg(not(target_arch = "x86_64"))]
use ptr::copy_nonoverlapping as copy_past_cache;

#[test]
fn any_part_of_any_rows_is_copied_and_nothing_else() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let size @ [row, rows, slices] =
            [random.usize(1..5000), random.usize(1..4), random.usize(1..4)];
        let row_pitch = row + random.usize(..2) * random.usize(..70);
        let pitches = [row_pitch, row_pitch * (rows + random.usize(..2))];
        let places =
            (0..slices).flat_map(|z| (0..rows).map(move |y| z * pitches[1] + y * row_pitch));
        let offset = random.usize(..row * rows * slices);
        let bytes = random.usize(..=row * rows * slices - offset);
        let places = Vec::from_iter(places.flat_map(|it| it..it + row).skip(offset).take(bytes));

        let (mut host, mut pinned) = (vec![0; slices * pitches[1]], vec![0; bytes + 1]);
        random.fill(&mut pinned[..bytes]);
        let (mut expected, mut back) = (host.clone(), vec![0; bytes + 1]);
        places.iter().zip(&pinned).for_each(|(place, byte)| expected[*place] = *byte);
        let rows = HostRows::new(HostArea { start: Raw(host.as_mut_ptr().cast()), pitches }, size);
        // SAFETY: the bytes are inside the rows, and both vectors have as many.
        unsafe {
            rows.copy(Direction::Read, offset, pinned.as_mut_ptr(), bytes);
            rows.copy(Direction::Write, offset, back.as_mut_ptr(), bytes);
        }
        assert!(host == expected && back == pinned, "{bytes} at {offset} of {rows:?}");
    }
}
