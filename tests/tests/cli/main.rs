//! `clprobe` as a user runs it.

mod info;
