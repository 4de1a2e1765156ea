//! The system's clocks that std does not offer.

use std::time::{Duration, SystemTime};

use clprobe_layer::protocol::HostNs;

fn read(clock: libc::clockid_t) -> Duration {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a `timespec`.
    unsafe { libc::clock_gettime(clock, &mut now) };
    Duration::new(now.tv_sec as u64, now.tv_nsec as u32)
}

/// Reads the monotonic clock, which the layer uses too.
pub fn now() -> HostNs {
    read(libc::CLOCK_MONOTONIC).as_nanos() as HostNs
}

pub fn threads_cpu_time() -> Duration {
    read(libc::CLOCK_THREAD_CPUTIME_ID)
}

/// The time of day at which the layer's clock read zero.
pub fn monotonic_epoch_unix_ns() -> i64 {
    let uptime = read(libc::CLOCK_MONOTONIC);
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(uptime).as_nanos() as i64
}
