//! `clprobe` as a user runs it.

mod info;
mod two_loaders;
