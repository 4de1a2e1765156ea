//! As much of a buffer or an image as one command copies.

use super::memory::Source;
use crate::driver::Handle;

/// The most bytes of one piece.
pub const PIECE: usize = 16 << 20;

/// A part of a buffer or an image whose bytes follow each other in the capture's file.
#[derive(Clone, Copy)]
pub enum Piece {
    Bytes { buffer: Handle, offset: usize, size: usize },
    Pixels { image: Handle, pixel: usize, origin: [usize; 3], region: [usize; 3] },
}

impl Piece {
    /// The largest piece that starts after `done` of the source's `len` bytes.
    pub fn of(source: Source, done: usize, len: usize) -> Self {
        let (image, pixel, [width, height, depth]) = match source {
            Source::Buffer(buffer) => {
                return Self::Bytes { buffer, offset: done, size: PIECE.min(len - done) };
            }
            Source::Image(image, pixel, size) => (image, pixel, size),
        };
        let (done, room) = (done / pixel, (PIECE / pixel).max(1));
        let origin @ [x, y, z] = [done % width, done / width % height, done / width / height];
        let region = if width > room {
            [room.min(width - x), 1, 1]
        } else if width * height > room {
            [width, (room / width).min(height - y), 1]
        } else {
            [width, height, (room / (width * height)).min(depth - z)]
        };
        Self::Pixels { image, pixel, origin, region }
    }

    pub fn len(self) -> usize {
        match self {
            Self::Bytes { size, .. } => size,
            Self::Pixels { pixel, region, .. } => pixel * region.iter().product::<usize>(),
        }
    }
}
