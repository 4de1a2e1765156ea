//! Takes the pieces of a deferred copy out of the process's memory, as the device writes them.
//!
//! The sweeper's thread calls no driver, so the program may exit while it runs. A callback would
//! not do: Clover fails the program's own call if a gate fails under a callback.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use crate::system;

const PAUSE: Duration = Duration::from_millis(1);

struct Piece {
    bytes: *mut [u8],
    is_written: &'static AtomicU8,
}

// SAFETY: the bytes are in a mapping that stays.
unsafe impl Send for Piece {}

pub struct Sweeper(Sender<Piece>);

impl Sweeper {
    /// Starts the sweeper's thread. If that fails, the copy is still right, and only takes more
    /// memory.
    pub fn start() -> Self {
        let (sender, pieces) = channel::<Piece>();
        let _ = system::spawn_without_signals(move || {
            for piece in pieces {
                while piece.is_written.load(Relaxed) == 0 {
                    std::thread::sleep(PAUSE);
                }
                // SAFETY: the caller of `watch` promised a mapping that stays.
                unsafe { system::forget_pages(piece.bytes) };
            }
        });
        Self(sender)
    }

    /// Gives the byte that the device is to set once it has written the piece.
    ///
    /// # Safety
    /// The piece is in a [`Mapping`](system::Mapping) that stays for good.
    pub unsafe fn watch(&self, bytes: *mut [u8]) -> *mut u8 {
        let is_written = Box::leak(Box::default());
        let _ = self.0.send(Piece { bytes, is_written });
        is_written.as_ptr()
    }
}
