//! Reads text files within a size limit, and writes files so that none is lost.

// Each module imports only from those above it.
mod place;
mod read;

mod write;

pub use self::place::{FileId, is_stream, tagged};
pub use self::read::{read_bytes, read_text};
pub use self::write::{Reserved, check_writable, open_stream, write_whole};
