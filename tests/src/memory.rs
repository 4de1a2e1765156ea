//! The memory of a process, on Linux.

/// This process's resident memory.
pub fn resident_bytes() -> usize {
    status_bytes("self", "VmRSS:").unwrap()
}

/// A size from `/proc/PROCESS/status`, if the process is still there.
pub fn status_bytes(process: &str, field: &str) -> Option<usize> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let size = status.lines().find_map(|line| line.strip_prefix(field))?;
    Some(size.trim_end_matches("kB").trim().parse::<usize>().ok()? << 10)
}
