//! The bytes that a launch has really read and written, from which races are found.
//!
//! For each 32 bytes of an argument, the kernel sets bits in a word of reads and in a word of writes.

use std::ops::Range;

use super::bench::{Bench, Desk, MOST_EDGES};
use crate::hooks::capture::Refusal;
use crate::hooks::substitute::Owned;

const BYTES_PER_WORD: usize = 32;

/// The words of a footprint of this many bytes. The last two stay zero, so that every run ends.
pub fn words_for(bytes: usize) -> usize {
    2 * (bytes.div_ceil(BYTES_PER_WORD) + 1)
}

/// Gives the desk a buffer of at least this many words.
pub fn make_room(bench: &Bench, desk: &mut Desk, words: usize) -> Result<(), Refusal> {
    if desk.footprints.as_ref().map_or(0, |(_, room)| *room) < words {
        desk.footprints = None;
        let buffer = bench.device.buffer(4 * words)?;
        clear(bench, &buffer, words)?;
        desk.footprints = Some((buffer, words));
    }
    Ok(())
}

fn clear(bench: &Bench, buffer: &Owned, words: usize) -> Result<(), Refusal> {
    bench.tools()?.mark(&bench.device, buffer, 0..4 * words, 0).and_then(|()| bench.device.finish())
}

/// Bytes in a row that were touched.
pub struct Run {
    /// The index of the footprint.
    pub footprint: usize,
    pub bytes: Range<usize>,
    pub is_write: bool,
}

/// Takes the runs out of these footprints, which follow one another from the desk's first word.
pub fn take(bench: &Bench, desk: &Desk, footprints: &[Range<usize>]) -> Result<Vec<Run>, Refusal> {
    let (Some((buffer, _)), Some(last)) = (&desk.footprints, footprints.last()) else {
        return Ok(Vec::new());
    };
    let search =
        |words| bench.tools()?.edges(&bench.device, (buffer, words), (&desk.list, MOST_EDGES));
    let mut edges = Vec::new();
    match search(0..last.end)? {
        Some(all) => edges = all,
        // Of a footprint with too many runs, only the start is kept. A race of scattered accesses shows there too.
        None => {
            for Range { start, end } in footprints {
                let lengths =
                    std::iter::successors(Some(end - start), |words| Some(words / 16 * 2));
                let found =
                    lengths.map(|words| search(*start..start + words)).find_map(Result::transpose);
                edges.extend(found.transpose()?.into_iter().flatten());
            }
        }
    }
    clear(bench, buffer, last.end)?;
    Ok(runs(&edges, footprints))
}

fn runs(edges: &[u64], footprints: &[Range<usize>]) -> Vec<Run> {
    let locate = |edge: &u64| {
        let (word, bit) = (*edge as usize / 32, *edge as usize % 32);
        let footprint = footprints.partition_point(|it| it.end <= word);
        let word = word.checked_sub(footprints.get(footprint)?.start)?;
        Some((footprint, word % 2 == 1, word / 2 * BYTES_PER_WORD + bit))
    };
    let mut edges = Vec::from_iter(edges.iter().filter_map(locate));
    edges.sort_unstable();
    let planes = edges.chunk_by(|one, other| (one.0, one.1) == (other.0, other.1));
    let pairs = planes.flat_map(|plane| plane.as_chunks::<2>().0);
    pairs
        .map(|&[(footprint, is_write, start), (.., end)]| Run {
            footprint,
            bytes: start..end,
            is_write,
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edges_in_any_order_become_the_runs_of_each_footprint() {
        // The second footprint has a write across two words, and a read that was cut off before its end.
        let edges = [7 * 32 + 8, 4, 5 * 32 + 30, 0, 4 * 32 + 1];
        let found = runs(&edges, &[0..4, 4..10])
            .into_iter()
            .map(|it| (it.footprint, it.bytes, it.is_write));
        assert_eq!(Vec::from_iter(found), [(0, 0..4, false), (1, 30..40, true)]);
    }
}
