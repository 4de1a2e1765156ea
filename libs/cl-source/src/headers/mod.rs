//! What a build reads besides its source and options: headers and environment variables.

// Each module imports only from those above it.
mod directives;
mod environment;
mod regular_file;

mod search;

pub use self::directives::header_names;
pub use self::regular_file::RegularFile;
pub use self::search::{Headers, each_header};
