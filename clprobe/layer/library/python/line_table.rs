//! Decodes the table in which a code object keeps the line of each instruction.

#[derive(Clone, Copy)]
pub enum Format {
    /// Python 3.9 has pairs of bytes: the distance to the next line's code, and the change of line.
    Starts,
    /// Python 3.10 has pairs of bytes: the length of some code, and the change of line before it.
    Lengths,
    /// From Python 3.11 on, entries have columns too. Only an entry's first byte has its top bit set.
    Locations,
}

/// In [`Format::Lengths`], this change marks code that has no line.
const NO_LINE: i8 = i8::MIN;

impl Format {
    /// How many lines after the code's first the instruction at byte `offset` is, and how many bytes of
    /// the table decide that.
    pub fn lines_to(self, offset: usize, table: &[u8]) -> (i64, usize) {
        let (mut lines, mut end, mut used) = (0i64, 0, 0);
        let entries = table.chunk_by(|_, next| next & 0x80 == 0);
        let entries: &mut dyn Iterator<Item = &[u8]> = match self {
            Self::Locations => &mut { entries },
            Self::Starts | Self::Lengths => &mut table.chunks(2),
        };
        for entry in entries {
            let (length, change) = match (self, entry) {
                (Self::Locations, [first, rest @ ..]) => location(*first, rest),
                (Self::Lengths, [length, change]) if change.cast_signed() == NO_LINE => {
                    (*length, 0)
                }
                (_, [length, change]) => (*length, change.cast_signed().into()),
                _ => break,
            };
            (end, used) = (end + usize::from(length), used + entry.len());
            if end <= offset || !matches!(self, Self::Starts) {
                lines = lines.wrapping_add(change);
            }
            if end > offset {
                break;
            }
        }
        (lines, used)
    }
}

/// The bytes of code that an entry covers, and its change of line.
fn location(first: u8, rest: &[u8]) -> (u8, i64) {
    let change = match first >> 3 & 0xf {
        form @ 10..=12 => i64::from(form) - 10,
        13 | 14 => signed_number(rest),
        _ => 0,
    };
    (2 * ((first & 7) + 1), change)
}

/// Each byte has six bits of the number, the lowest first, and a bit that says whether more follow. The
/// number's lowest bit is its sign.
fn signed_number(bytes: &[u8]) -> i64 {
    let len = bytes.iter().position(|byte| byte & 0x40 == 0).map_or(bytes.len(), |last| last + 1);
    let number =
        bytes.iter().take(len).rev().fold(0, |high, byte| high << 6 | i64::from(byte & 0x3f));
    if number & 1 == 0 { number >> 1 } else { -(number >> 1) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines<const N: usize>(format: Format, table: &[u8], offsets: [usize; N]) -> [i64; N] {
        offsets.map(|offset| format.lines_to(offset, table).0)
    }

    #[test]
    fn each_format_gives_the_lines_at_the_edges_of_its_entries() {
        let pairs = [4, 1, 6, 127, 0, 73, 2, 0xfe];
        assert_eq!(lines(Format::Starts, &pairs, [0, 2, 4, 8, 10, 12]), [0, 0, 1, 1, 201, 199]);
        assert_eq!(lines(Format::Lengths, &pairs, [0, 2, 4, 8, 10]), [1, 1, 128, 128, 199]);
        assert_eq!(lines(Format::Lengths, &[2, 1, 2, 0x80, 2, 1], [0, 2, 4]), [1, 1, 2]);

        let (same, next, far, back) =
            ([0x81, 0], [0xd8, 4, 9], [0xe8, 0x50, 6], [0xf0, 5, 0, 1, 2]);
        let table = [&same[..], &next, &far, &back].concat();
        assert_eq!(lines(Format::Locations, &table, [0, 2, 4, 6, 8]), [0, 0, 1, 201, 199]);
        assert_eq!(Format::Locations.lines_to(4, &table).1, 5);
    }
}
