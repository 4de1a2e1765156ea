//! Numbers as reports write them.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

/// The number rounded to three significant digits.
pub fn rounded(number: f64) -> String {
    let scientific = format!("{number:.2e}");
    match scientific.parse::<f64>() {
        Ok(plain @ 1e-3..1e6) => plain.to_string(),
        _ => scientific,
    }
}
