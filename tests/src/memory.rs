//! The memory of a process.

/// This process's resident memory.
#[cfg(target_os = "linux")]
pub fn resident_bytes() -> usize {
    status_bytes("self", "VmRSS:").unwrap()
}

/// This process's resident memory.
#[cfg(not(target_os = "linux"))]
pub fn resident_bytes() -> usize {
    memory_stats::memory_stats().unwrap().physical_mem
}

/// A size from `/proc/PROCESS/status`, if the process is still there.
pub fn status_bytes(process: &str, field: &str) -> Option<usize> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let size = status.lines().find_map(|line| line.strip_prefix(field))?;
    Some(size.trim_end_matches("kB").trim().parse::<usize>().ok()? << 10)
}
