//! What a build reads besides its source and options: headers and environment variables.

// Each module imports only from those above it.
pub(super) mod regular_file;

pub(super) mod directives;
pub(super) mod environment;

pub(super) mod headers;
