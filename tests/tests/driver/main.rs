//! Everything that calls a real driver. Each test covers every device that the loader finds.

// Every kernel here stays inside its buffers, or is refused before it runs.
#![allow(clippy::undocumented_unsafe_blocks)]

mod access;
mod arguments;
mod bad_driver;
mod bindings;
#[cfg(unix)]
mod builds;
mod cache;
#[cfg(target_os = "linux")]
mod capture;
#[cfg(unix)]
mod clinfo;
mod clocks;
mod combinations;
#[cfg(target_os = "linux")]
mod compare;
mod derived;
mod devices;
mod drops;
mod events;
mod examples;
#[cfg(target_os = "linux")]
mod export;
#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "some concern only tracing"))]
mod faults;
#[cfg(target_os = "linux")]
mod findings;
mod gates;
mod host_memory;
mod images;
mod instruments;
mod launches;
mod layouts;
mod lifetimes;
#[cfg(target_os = "linux")]
mod lines;
mod mapping;
mod model;
#[cfg(target_os = "linux")]
mod mutations;
mod objects;
mod ordering;
mod profiler;
mod programs;
mod releases;
#[cfg(target_os = "linux")]
mod replay;
mod reuse;
mod rig;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod sanitize;
mod scopes;
mod selection;
mod staging;
mod sub_buffers;
mod svm;
#[cfg(target_os = "linux")]
mod trace;
#[cfg(target_os = "linux")]
mod trace_calls;
#[cfg(target_os = "linux")]
mod trace_extensions;
mod tracing_crate;
mod transfers;
#[cfg(target_os = "linux")]
mod tune;
mod typed;
mod typedefs;
mod unknown_drivers;
mod variants;
mod zeroing;

use cl_runtime::Device;

/// There must be one: a test that loops over no device would check nothing.
fn devices() -> Vec<Device> {
    let devices = Device::all().unwrap();
    assert!(!devices.is_empty(), "these tests need an OpenCL device: run them with ./dev test");
    devices
}
