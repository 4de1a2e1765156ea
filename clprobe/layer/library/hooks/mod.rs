//! The functions that stand in for OpenCL's, generated from the table of calls.
//!
//! # Safety
//! A hook gets the arguments that the program gave OpenCL, and passes them on. It reads through a
//! pointer only where the specification says that OpenCL will, or once the driver has accepted the
//! pointer. Every `unsafe fn` in here needs such arguments, and nothing else unless it says so.

// Each module imports only from those above it.
mod argument;
mod arguments;

mod gates;
mod parents;
mod refused;

mod call;

mod enqueue;
mod queues;
mod turns;
mod uses;
mod waits;

mod command_buffers;
mod commands;
mod events;

mod capture;
mod own_reads;

mod substitute;

mod round_trips;

mod downloads;
mod uploads;

mod binaries;
mod compare;

mod programs;
mod replace;
mod sanitize;

mod launches;

mod dispatch;

pub use self::dispatch::{hook_for, install};
